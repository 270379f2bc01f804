//! This process's trace file. A record is one unbuffered, appending write, so threads need no lock.

use core::ffi::{CStr, c_int};
use core::fmt::{self, Display, Write};
use core::sync::atomic::{AtomicI32, Ordering::SeqCst};

use crate::format::{HEADER, RAW_SUFFIX, RAW_VARIABLE, Record, SUFFIX};
use crate::libc;

static FILE: AtomicI32 = AtomicI32::new(-1);
static RAW_FILE: AtomicI32 = AtomicI32::new(-1);
/// A forked child inherits the file, and must not end its parent's trace.
static OWNER: AtomicI32 = AtomicI32::new(0);

pub const LONG_LINE: usize = 8192;
const SHORT_LINE: usize = 512;

/// A record on the stack. What does not fit is dropped.
pub struct Line<const CAPACITY: usize> {
    bytes: [u8; CAPACITY],
    length: usize,
}

impl<const CAPACITY: usize> Line<CAPACITY> {
    pub fn new() -> Self {
        Self { bytes: [0; CAPACITY], length: 0 }
    }

    /// One byte is kept back for the end of the line.
    pub fn room(&self) -> usize {
        CAPACITY - 1 - self.length
    }

    fn push(&mut self, bytes: &[u8]) {
        let fitting = &bytes[..bytes.len().min(self.room())];
        self.bytes[self.length..][..fitting.len()].copy_from_slice(fitting);
        self.length += fitting.len();
    }

    /// After a failed write nothing more is written, so the trace has no end record.
    pub fn send(&mut self) {
        self.send_to(&FILE);
    }

    fn send_to(&mut self, target: &AtomicI32) {
        let file = target.load(SeqCst);
        if file < 0 || !is_own_process() {
            return;
        }
        self.bytes[self.length] = b'\n';
        let length = self.length + 1;
        // SAFETY: the buffer has that many bytes, and `errno` is this thread's.
        unsafe {
            let programs_errno = *libc::__errno_location();
            let mut written = libc::write(file, self.bytes.as_ptr().cast(), length);
            while written < 0 && *libc::__errno_location() == libc::EINTR {
                written = libc::write(file, self.bytes.as_ptr().cast(), length);
            }
            if written != length as isize {
                target.store(-1, SeqCst);
            }
            *libc::__errno_location() = programs_errno;
        }
    }
}

impl<const CAPACITY: usize> Write for Line<CAPACITY> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes());
        Ok(())
    }
}

/// Bytes from elsewhere, made safe to put in a record.
pub struct Text<'a>(pub &'a [u8]);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            let characters = chunk.valid().chars().chain(chunk.invalid().iter().map(|_| '?'));
            characters
                .map(|c| if c.is_control() { '?' } else { c })
                .try_for_each(|c| out.write_char(c))?;
        }
        Ok(())
    }
}

pub fn write(record: Record<&dyn Display>) {
    write_line(&record);
}

fn write_line(text: &dyn Display) {
    let mut line = Line::<SHORT_LINE>::new();
    _ = write!(line, "{text}");
    line.send();
}

pub fn is_own_process() -> bool {
    libc::getpid() == OWNER.load(SeqCst)
}

pub fn wants_raw() -> bool {
    RAW_FILE.load(SeqCst) >= 0
}

/// Each line starts with its thread.
pub fn write_raw(text: fmt::Arguments<'_>) {
    let mut line = Line::<SHORT_LINE>::new();
    _ = write!(line, "{:x} {text}", libc::pthread_self());
    line.send_to(&RAW_FILE);
}

/// Starts a new trace in `folder`, and says whether it could.
pub fn open(folder: &CStr) -> bool {
    let file = create(folder, SUFFIX);
    OWNER.store(libc::getpid(), SeqCst);
    FILE.store(file, SeqCst);
    if libc::variable(RAW_VARIABLE).is_some() {
        RAW_FILE.store(create(folder, RAW_SUFFIX), SeqCst);
    }
    write_line(&HEADER);
    write(Record::Process(&Text(own_path(&mut [0; 4096]))));
    file >= 0
}

fn create(folder: &CStr, suffix: &str) -> c_int {
    let mut path = Line::<LONG_LINE>::new();
    path.push(folder.to_bytes());
    // The id alone would not do: `exec` keeps it.
    _ = write!(path, "/{}-XXXXXX{suffix}", libc::getpid());
    let flags = libc::O_APPEND | libc::O_CLOEXEC;
    // SAFETY: the buffer's last byte is still 0.
    unsafe { libc::mkostemps(path.bytes.as_mut_ptr().cast(), suffix.len() as c_int, flags) }
}

pub fn own_path(buffer: &mut [u8; 4096]) -> &[u8] {
    // SAFETY: the length is the buffer's.
    let length = unsafe {
        libc::readlink(c"/proc/self/exe".as_ptr(), buffer.as_mut_ptr().cast(), buffer.len())
    };
    &buffer[..length.max(0) as usize]
}
