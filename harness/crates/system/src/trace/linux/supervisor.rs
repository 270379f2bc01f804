//! Answers the calls that one filter stops, and tells each to the observer of the caller's test.
//!
//! A filter is made for one test. But a fork server that the test starts keeps it, and its forks
//! belong to later tests. So a call is attributed by the caller's process group first.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use super::calls::{self, Access, Call, OWN_ARCHITECTURE, PathUse};
use super::listener::{Answer, Listener, Notification};
use super::notice::Notice;
use super::observer::Observer;
use super::resolve::{absolute, read_memory, read_path};
use crate::sync::lock;
use crate::trace::{BlindSpot, Trace};

type SharedObserver = Arc<Mutex<Observer>>;

/// The observers of the running tests and of the servers, by process group.
static GROUPS: Mutex<BTreeMap<i32, SharedObserver>> = Mutex::new(BTreeMap::new());

pub fn forget_group(group: i32) {
    lock(&GROUPS).remove(&group);
}

pub struct Supervisor {
    listener: Arc<Listener>,
    wants_single_pages: bool,
    /// That of the filter's own test, while it runs.
    own: Option<SharedObserver>,
    /// All that have had calls from this filter.
    served: Vec<Weak<Mutex<Observer>>>,
    ignored: HashSet<i32>,
    last_id: Option<u64>,
}

impl Supervisor {
    pub fn new(listener: Arc<Listener>, wants_single_pages: bool) -> Self {
        let (own, served, ignored, last_id) = Default::default();
        Self { listener, wants_single_pages, own, served, ignored, last_id }
    }

    /// Serves until `Notice::Done`. The test's processes are in `group`.
    pub fn serve_test(&mut self, group: i32) -> Trace {
        let observer = Arc::new(Mutex::new(Observer::new(false)));
        lock(&GROUPS).insert(group, Arc::clone(&observer));
        self.own = Some(Arc::clone(&observer));
        while self.own.is_some() {
            self.serve_one();
        }
        forget_group(group);
        self.ignored.clear();
        let mut observer = lock(&observer);
        observer.finish();
        std::mem::take(&mut observer.trace)
    }

    /// Serves until no process has the filter.
    pub fn serve_the_rest(&mut self) {
        while self.listener.wait() {
            self.serve_one();
        }
    }

    fn serve_one(&mut self) {
        let Some(call) = self.listener.receive() else { return };
        let thread = call.pid.cast_signed();
        // SAFETY: it takes no pointer.
        let group = unsafe { libc::getpgid(thread) };
        let observer = lock(&GROUPS).get(&group).or(self.own.as_ref()).cloned();
        self.check_sequence(call.id, observer.as_ref());
        let is_native = call.data.arch == OWN_ARCHITECTURE;
        let number = i64::from(call.data.nr);
        let meaning = calls::decode(number, call.data.args).filter(|_| is_native);
        let meaning = meaning.unwrap_or(Call::Blind(BlindSpot::SystemCall(number)));
        let [value, length, ..] = call.data.args;
        let notice = Notice::from_length(length).filter(|_| matches!(meaning, Call::RobustList));
        let answer = match (notice, &observer) {
            (Some(notice), _) => self.take_notice(notice, thread, value as i32, observer.as_ref()),
            (None, Some(observer)) if !self.ignored.contains(&thread) => {
                self.take_call(meaning, &call, observer)
            }
            _ => Answer::Proceed,
        };
        self.listener.answer(&call, answer);
    }

    /// Calls are numbered. One that is missing was interrupted by a signal while it waited, and may
    /// have failed with EINTR where it never does without tracing.
    fn check_sequence(&mut self, id: u64, observer: Option<&SharedObserver>) {
        if let Some(observer) = observer.map(Arc::downgrade)
            && !self.served.iter().any(|served| served.ptr_eq(&observer))
        {
            self.served.retain(|served| served.strong_count() > 0);
            self.served.push(observer);
        }
        if self.last_id.replace(id).is_some_and(|last| last.wrapping_add(1) != id) {
            for observer in self.served.iter().filter_map(Weak::upgrade) {
                lock(&observer).trace.is_disturbed = true;
            }
        }
    }

    fn take_notice(
        &mut self,
        notice: Notice,
        thread: i32,
        value: i32,
        observer: Option<&SharedObserver>,
    ) -> Answer {
        match (notice, observer) {
            (Notice::Done, _) => self.own = None,
            (Notice::Ignore, _) => _ = self.ignored.insert(thread),
            (Notice::Heed, _) => _ = self.ignored.remove(&value),
            (Notice::Server, _) => {
                let server = Arc::new(Mutex::new(Observer::new(true)));
                lock(&GROUPS).insert(thread, server);
            }
            (Notice::Inherit, Some(observer)) => return inherit(observer, value),
            (Notice::Offer, Some(observer)) => lock(observer).note_offer(thread, value),
            (Notice::Inherit | Notice::Offer, None) => {}
        }
        Answer::Skip
    }

    fn take_call(&self, meaning: Call, call: &Notification, shared: &SharedObserver) -> Answer {
        let (thread, observer) = (call.pid.cast_signed(), &mut *lock(shared));
        let is_own = self.own.as_ref().is_some_and(|own| Arc::ptr_eq(own, shared));
        let mut noted = Ok(());
        observer.trace.calls += 1;
        match meaning {
            Call::Paths(first, second) => {
                noted = note_path(observer, thread, first);
                noted = noted.and(second.map_or(Ok(()), |it| note_path(observer, thread, it)));
            }
            Call::OpenHow(path, how) => noted = note_open_how(observer, thread, path, how),
            Call::List(descriptor) => {
                let folder = absolute(PathBuf::new(), descriptor, thread);
                noted = folder.map(|folder| observer.note_path(thread, folder, Access::List, true));
            }
            Call::Socket(access, address, length) => {
                noted = note_socket(observer, thread, access, address, length);
            }
            Call::Start => return observer.note_start(call, true, self.wants_single_pages),
            Call::RobustList => return observer.note_start(call, false, self.wants_single_pages),
            Call::Exit => observer.note_exit(thread),
            Call::ChangeGroup if !is_own && !observer.is_server => {
                observer.note_blind_spot(BlindSpot::Action("leaves its process group"));
            }
            Call::Conflict => observer.trace.is_disturbed = true,
            Call::Blind(blind_spot) => observer.note_blind_spot(blind_spot),
            Call::ChangeGroup | Call::Harmless => {}
        }
        // With these the call itself fails, whatever the files are, or its caller is dead.
        let harmless = [libc::EFAULT, libc::ENAMETOOLONG, libc::ENOENT, libc::ESRCH];
        if noted.is_err_and(|error| !harmless.contains(&error.raw_os_error().unwrap_or(0))) {
            observer.note_blind_spot(BlindSpot::HiddenProcess);
        }
        Answer::Proceed
    }
}

/// A notice that proceeds fails, which has the server replaced. A server that has lost pages would make every test that uses it depend on its whole program.
fn inherit(observer: &SharedObserver, pid: i32) -> Answer {
    /// Where memory is always short, new servers would do no better.
    const MAX_REPLACED: usize = 32;
    static REPLACED: AtomicUsize = AtomicUsize::new(0);
    let Some(server) = lock(&GROUPS).get(&pid).cloned().filter(|it| !Arc::ptr_eq(it, observer))
    else {
        return Answer::Proceed;
    };
    let mut server = lock(&server);
    server.finish_start(pid);
    if server.trace.has_lost_pages && REPLACED.fetch_add(1, Relaxed) < MAX_REPLACED {
        return Answer::Proceed;
    }
    lock(observer).inherit(&server.trace);
    Answer::Skip
}

fn note_path(observer: &mut Observer, thread: i32, path: PathUse) -> io::Result<()> {
    let name = read_path(thread, path.address)?;
    // `fstat`, of a file that was noted when it was opened.
    if !(name.as_os_str().is_empty() && path.access == Access::Look) {
        let name = absolute(name, path.folder, thread)?;
        observer.note_path(thread, name, path.access, path.follows_link);
    }
    Ok(())
}

fn note_open_how(observer: &mut Observer, thread: i32, path: PathUse, how: u64) -> io::Result<()> {
    let how = read_memory(thread, how, size_of::<[u64; 3]>() as u64)?;
    let [flags, _, resolve] = [0, 1, 2].map(|word| u64::from_ne_bytes(how.as_chunks().0[word]));
    if resolve & libc::RESOLVE_IN_ROOT != 0 {
        observer.note_blind_spot(BlindSpot::Action("changes what paths mean"));
    }
    note_path(observer, thread, path.opened_with(flags as i32))
}

fn note_socket(
    observer: &mut Observer,
    thread: i32,
    access: Access,
    address: u64,
    length: u64,
) -> io::Result<()> {
    let length = u64::from(length as u32).min(size_of::<libc::sockaddr_un>() as u64);
    let address = read_memory(thread, address, length)?;
    let Some(name) = address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes()) else {
        return Ok(());
    };
    match name.split(|&byte| byte == 0).next().unwrap_or_default() {
        [] => observer.note_blind_spot(BlindSpot::Action("uses a socket that has no file")),
        name => {
            let path = absolute(OsStr::from_bytes(name).into(), libc::AT_FDCWD, thread)?;
            observer.note_path(thread, path, access, true);
        }
    }
    Ok(())
}
