//! Turns callbacks into records, and credits each to the call that the program itself made.

use core::cell::Cell;
use core::sync::atomic::{AtomicU32, Ordering::SeqCst};

use crate::calls::{self, ApiCall};
use crate::format::{Action, Call, Memory, NO_API, Record, api};
use crate::log::{self, Text};
use crate::{driver, exit, graphs, libc, site};

/// The answer to a query, and no failure.
const NOT_READY: u64 = 600;

static THREAD_KEY: AtomicU32 = AtomicU32::new(0);

/// The calls that a thread is in.
#[derive(Default)]
struct Thread {
    runtime: Cell<Option<&'static [u8]>>,
    driver: Cell<Option<&'static [u8]>>,
    /// Whether the driver has been seen to do what the runtime call is for.
    has_reached_driver: Cell<bool>,
    /// The driver call only adds a node to a graph.
    is_captured: Cell<bool>,
    /// While the tracer itself calls the driver: whether a callback has come of that.
    own_call: Cell<Option<bool>>,
}

pub fn prepare() {
    // SAFETY: the values are blocks from `calloc`, and no callback comes before this returns.
    if unsafe { libc::pthread_key_create(THREAD_KEY.as_ptr(), libc::free) } != 0 {
        libc::abort();
    }
}

fn thread() -> &'static Thread {
    let key = THREAD_KEY.load(SeqCst);
    // SAFETY: the key holds null, or this thread's block, which lasts until the thread ends.
    unsafe {
        let mut state = libc::pthread_getspecific(key).cast::<Thread>();
        if state.is_null() {
            state = libc::calloc(1, size_of::<Thread>()).cast();
            if state.is_null() {
                libc::abort();
            }
            state.write(Thread::default());
            libc::pthread_setspecific(key, state.cast());
        }
        &*state
    }
}

impl Thread {
    fn api(&self) -> Text<'static> {
        Text(self.runtime.get().or(self.driver.get()).unwrap_or(NO_API.as_bytes()))
    }

    /// Credits `action` to the program's call.
    fn write(&self, action: Action, context: usize) {
        let call = Call { context: context as u64, api: &self.api() as _, site: site::current() };
        log::write(Record::Action(action, call));
    }

    fn write_work(&self, call: &ApiCall) {
        log::write(Record::Work { context: call.context as u64, api: &self.api() });
    }

    /// A release is written before the driver acts on it: afterwards another thread could be given
    /// the address, and write that first.
    fn write_release(&self, memory: Memory, address: u64, call: &ApiCall) {
        self.write(Action::Free { memory, address }, call.context);
        self.has_reached_driver.set(true);
    }

    /// Records a failed call, and the addresses that it was given.
    ///
    /// # Safety
    /// `call.parameters` points to the parameters of the function `name`.
    unsafe fn write_failure(&self, name: &[u8], call: &ApiCall, status: u64, is_outermost: bool) {
        let is_new = is_outermost && !calls::repeats_status(name);
        self.write(
            if is_new { Action::Error { status } } else { Action::InnerError { status } },
            call.context,
        );
        // SAFETY: promised by the caller.
        for address in unsafe { calls::addresses(name, call.parameters) }.filter(|_| is_outermost) {
            self.write(Action::FailedAccess { address: address as u64 }, call.context);
        }
    }

    /// Runs `ask`, whose calls of the driver are not the program's. Also says whether CUPTI reported any.
    fn ask_driver<T>(&self, ask: impl FnOnce() -> T) -> (T, bool) {
        self.own_call.set(Some(false));
        (ask(), self.own_call.take() == Some(true))
    }

    /// Follows graphs from their capture to their launches.
    ///
    /// # Safety
    /// The driver function `name` has just succeeded with the parameters of `call`.
    unsafe fn follow_graphs(&self, name: &[u8], call: &ApiCall) {
        // SAFETY: each arm reads only what its function's structure has.
        let word = |index| unsafe { *call.parameters.add(index) };
        let instantiate = |executable| {
            if self.ask_driver(|| graphs::instantiate(executable, word(1))).0.is_none() {
                log::write(Record::Blind(&"the driver did not list a graph's nodes"));
            }
        };
        match name {
            _ if name.starts_with(b"cuStreamBeginCapture") => graphs::note_capture(),
            // SAFETY: the first parameter points to the new handle.
            _ if name.starts_with(b"cuGraphInstantiate") => {
                instantiate(unsafe { *(word(0) as *const usize) })
            }
            b"cuGraphExecUpdate" => instantiate(word(0)),
            b"cuGraphExecDestroy" => graphs::forget(word(0)),
            b"cuGraphLaunch" => {
                for graphs::Effect { address, size, .. } in graphs::effects_of(word(0)) {
                    let memory = Memory::Pool;
                    let allocation = size.map(|size| Action::Alloc { memory, address, size });
                    self.write(
                        allocation.unwrap_or(Action::Free { memory, address }),
                        call.context,
                    );
                }
            }
            _ => {}
        }
    }
}

/// The function's plain name, what it releases, and its status once it has returned.
///
/// # Safety
/// `call` is the data of a CUPTI callback that has not returned: its name lives for ever, and its
/// parameters and result are those of that function.
unsafe fn read(call: &ApiCall) -> (&'static [u8], Option<(Memory, u64)>, Option<u64>) {
    // SAFETY: the name is a global constant, a release has a first parameter, and there is a result
    // once the call has returned.
    unsafe {
        let name = api::plain_name(libc::bytes(call.name));
        let release = api::release(name)
            .map(|memory| (memory, *call.parameters as u64))
            .filter(|(_, at)| *at != 0);
        let status = || {
            call.result
                .as_ref()
                .filter(|_| calls::has_status(name))
                .map_or(0, |&status| status.into())
        };
        (name, release, (call.has_returned != 0).then(status))
    }
}

/// Records the entry to a driver function, or the return from it.
///
/// # Safety
/// As for `read`, and the callback is of the driver's domain.
pub unsafe fn driver_call(call: &ApiCall) {
    // SAFETY: promised by the caller.
    let (thread, (name, release, status)) = (thread(), unsafe { read(call) });
    if thread.own_call.get().is_some() {
        return thread.own_call.set(Some(true));
    }
    thread.driver.set(Some(name));
    if status == Some(0) {
        // SAFETY: the call has succeeded.
        unsafe { thread.follow_graphs(name, call) };
    }
    let is_captured = thread.is_captured.take();
    match status {
        None => {
            if let Some(place) = calls::capturable_stream(name) {
                // SAFETY: that parameter is the function's stream, and the name is a global constant.
                let (stream, full_name) =
                    unsafe { (*call.parameters.add(place), libc::bytes(call.name)) };
                let ask = || graphs::is_capturing(stream, full_name.ends_with(b"_ptsz"));
                thread.is_captured.set(thread.ask_driver(ask).0);
            }
            if let Some((memory, address)) = release.filter(|_| !thread.is_captured.get()) {
                thread.write_release(memory, address, call);
            }
            return;
        }
        Some(0) if is_captured => thread.has_reached_driver.set(true),
        // What the runtime does to set up a context is not the program's work.
        Some(0) if api::is_work(name) && thread.runtime.get().is_none_or(api::is_work) => {
            thread.write_work(call);
            thread.has_reached_driver.set(true);
        }
        Some(0) => {
            // SAFETY: the call has succeeded.
            let allocation = unsafe { calls::allocation(name, call.parameters) };
            if let Some((memory, address, size)) =
                allocation.filter(|(_, address, _)| *address != 0)
            {
                thread.write(
                    Action::Alloc { memory, address: address as u64, size: size as u64 },
                    call.context,
                );
                thread.has_reached_driver.set(true);
            }
        }
        Some(NOT_READY) => {}
        Some(status) => {
            if let Some((memory, address)) = release.filter(|_| !is_captured) {
                thread.write(Action::NotFreed { memory, address, status }, call.context);
            }
            // SAFETY: promised by the caller.
            unsafe { thread.write_failure(name, call, status, thread.runtime.get().is_none()) };
        }
    }
    thread.driver.set(None);
}

/// Records the entry to a runtime function, or the return from it.
///
/// # Safety
/// As for `read`, and the callback is of the runtime's domain.
pub unsafe fn runtime_call(call: &ApiCall) {
    // SAFETY: the name is a global constant.
    if calls::is_generated_call(unsafe { libc::bytes(call.name) }) {
        return;
    }
    // SAFETY: promised by the caller.
    let (thread, (name, release, status)) = (thread(), unsafe { read(call) });
    thread.runtime.set(Some(name));
    let has_reached_driver = thread.has_reached_driver.replace(false);
    match status {
        None => return,
        Some(0) if has_reached_driver => {}
        Some(0) if api::is_work(name) => thread.write_work(call),
        Some(0) => {
            // SAFETY: the first parameter of an allocation points to the new address.
            let has_address = || unsafe {
                (*call.parameters as *const usize).as_ref().is_some_and(|at| *at != 0)
            };
            // Without the driver's callbacks, every leak would pass.
            if release.is_some() || (calls::is_runtime_allocation(name) && has_address()) {
                log::write(Record::Blind(&format_args!(
                    "{} succeeded with no driver call that the tracer knows",
                    Text(name)
                )));
            }
        }
        Some(NOT_READY) => {}
        Some(status) => {
            if let Some((memory, address)) = release.filter(|_| !has_reached_driver) {
                thread.write_release(memory, address, call);
                thread.write(Action::NotFreed { memory, address, status }, call.context);
            }
            // SAFETY: promised by the caller.
            unsafe { thread.write_failure(name, call, status, true) };
        }
    }
    thread.runtime.set(None);
}

/// Whether CUPTI still reports the driver's calls to the tracer.
pub fn hears_driver() -> bool {
    let mut context = 0_usize;
    // SAFETY: the function takes a pointer to a context.
    thread()
        .ask_driver(|| unsafe { driver::CURRENT_CONTEXT.call([&raw mut context as usize, 0, 0]) })
        .1
}

pub fn context_created(context: usize, device: u32) {
    exit::register_handler();
    thread().write(Action::Create { device: device.into() }, context);
}

pub fn context_destroyed(context: usize) {
    thread().write(Action::Destroy, context);
}
