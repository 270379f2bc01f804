//! Makes a fresh fork look like a process that was started for its command.

use core::ffi::{CStr, c_char, c_int};
use core::ops::Range;

use crate::protocol::{ARGUMENT_COUNT, MAX_STRINGS, SHELL_VARIABLES, TEST_NAME_VARIABLE};
use crate::{Strings, image, libc, name};

const SIGKILL: c_int = 9;
/// glibc's record of a thread is longer than this, and has the thread's id in this part.
const THREAD_RECORD_WORDS: usize = 256;
/// What the server's arguments leave for the auxiliary vector, after a command's two vectors.
const MAX_AUXILIARY_PAIRS: usize = (ARGUMENT_COUNT - MAX_STRINGS - 2) / 2;

/// The test's name as constructors see it: `TEST_NAME_VARIABLE`, `=` and a NUL.
pub static UNNAMED_TEST: [u8; TEST_NAME_VARIABLE.len() + 2] = {
    let mut entry = [0; _];
    let (name, rest) = entry.split_at_mut(TEST_NAME_VARIABLE.len());
    name.copy_from_slice(TEST_NAME_VARIABLE.as_bytes());
    rest[0] = b'=';
    entry
};

/// `prctl_mm_map`: where `/proc` looks for the command line and the environment, among much else.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Layout {
    code_and_data: [usize; 4],
    heap: [usize; 2],
    stack: usize,
    arguments: [usize; 2],
    environment: [usize; 2],
    auxiliary: usize,
    auxiliary_size: u32,
    program: i32,
}

/// What each fork has to set anew.
pub struct Template {
    argv: Strings,
    /// glibc's copy of `argc`, which it gives to the constructors of a plugin.
    argc: *mut c_int,
    auxiliary: *mut [usize; 2],
    /// Where glibc keeps the main thread's id, which its own `fork` would renew.
    thread_id: *mut i32,
    robust_list: [usize; 2],
    layout: Layout,
    errno: c_int,
}

impl Template {
    /// None if a fork could not be made to pass for a new process.
    ///
    /// # Safety
    /// There is one thread. `argv` is the kernel's.
    pub unsafe fn of_this_process(argv: Strings) -> Option<Self> {
        // SAFETY: the environment follows the arguments, and glibc's record of a thread is readable.
        unsafe {
            let errno = *libc::__errno_location();
            let record = libc::pthread_self().cast::<i32>();
            let pid = libc::getpid();
            let words = (0..THREAD_RECORD_WORDS).map(|index| record.add(index));
            let mut ids = words.filter(|word| **word == pid);
            let thread_id = ids.next().filter(|_| ids.next().is_none())?;
            let mut robust_list = [0_usize; 2];
            let [head, length] = robust_list.each_mut().map(core::ptr::from_mut);
            libc::syscall(libc::SYS_GET_ROBUST_LIST, 0_usize, head, length);
            Some(Self {
                argv,
                argc: image::find_in_glibc(ARGUMENT_COUNT as c_int)?,
                auxiliary: auxiliary_vector(argv.add(ARGUMENT_COUNT + 1)),
                thread_id,
                robust_list,
                layout: read_layout().unwrap_or_default(),
                errno,
            })
        }
    }

    /// Gives a fork its name, its arguments and its environment, and returns the last.
    ///
    /// They overwrite the server's arguments, so a constructor that kept `argv` sees them too. The
    /// auxiliary vector follows, since some runtimes find each by walking off the end of the last.
    ///
    /// # Safety
    /// This is a fresh fork. `strings` has that many C strings, at most `MAX_STRINGS`, and a path.
    pub unsafe fn set_strings(
        &self,
        mut strings: *mut c_char,
        arguments: u32,
        variables: u32,
    ) -> Strings {
        // SAFETY: the caller's promise; the server's own arguments have room for all three vectors.
        unsafe {
            *self.thread_id = libc::syscall(libc::SYS_SET_TID_ADDRESS, self.thread_id) as i32;
            libc::syscall(libc::SYS_SET_ROBUST_LIST, self.robust_list[0], self.robust_list[1]);
            *self.argc = arguments as c_int;
            *self.argv.sub(1).cast::<usize>() = arguments as usize;
            let (mut slot, servers_name) = (self.argv, *self.argv);
            let [arguments_range, environment_range] = [arguments, variables].map(|count| {
                let start = strings as usize;
                for _ in 0..count {
                    *slot = strings;
                    (slot, strings) = (slot.add(1), strings.add(libc::strlen(strings) + 1));
                }
                *slot = core::ptr::null_mut();
                slot = slot.add(1);
                [start, strings as usize]
            });
            name::renew(servers_name, *self.argv, strings);
            set_auxiliary(self.auxiliary, libc::AT_EXECFN, strings as usize);
            let pairs =
                (1..MAX_AUXILIARY_PAIRS).take_while(|n| (*self.auxiliary.add(n - 1))[0] != 0);
            slot.cast::<[usize; 2]>().copy_from_nonoverlapping(self.auxiliary, pairs.count() + 1);
            let environment = self.argv.add(arguments as usize + 1);
            libc::environ = environment;
            // A constructor may have kept the server's vector.
            for name in [TEST_NAME_VARIABLE].into_iter().chain(SHELL_VARIABLES) {
                let vectors = [self.argv.add(ARGUMENT_COUNT + 1), environment];
                if let [Some(old), Some(new)] = vectors.map(|it| find_variable(it, name)) {
                    *old = *new;
                }
            }
            let layout = Layout {
                heap: [self.layout.heap[0], libc::sbrk(0)],
                arguments: arguments_range,
                environment: environment_range,
                program: -1,
                ..self.layout
            };
            let size = size_of::<Layout>();
            libc::prctl(libc::PR_SET_MM, libc::PR_SET_MM_MAP, &raw const layout, size, 0_usize);
            *libc::__errno_location() = self.errno;
            environment
        }
    }
}

/// Forks a child of rlit, which so waits for it and ends it like any other. Returns as `fork` does.
///
/// # Safety
/// There is one thread, and the child calls `Template::set_strings` before it runs the tool's code.
pub unsafe fn fork_sibling() -> i32 {
    let (flags, unused) = (libc::CLONE_PARENT | libc::SIGCHLD, 0_usize);
    // SAFETY: the caller's promise.
    unsafe { libc::syscall(libc::SYS_CLONE, flags, unused, unused, unused, unused) as i32 }
}

/// Joins a process group, and takes the three streams and the folder.
pub fn enter(group: i32, descriptors: [c_int; 4]) {
    let [stdin, stdout, stderr, folder] = descriptors;
    // SAFETY: no memory is involved.
    unsafe {
        let steps = [
            libc::setpgid(0, group),
            libc::fchdir(folder),
            libc::dup2(stdin, 0),
            libc::dup2(stdout, 1),
            libc::dup2(stderr, 2),
        ];
        if steps.contains(&-1) {
            // No exit code would do: `not` accepts them all.
            libc::kill(libc::getpid(), SIGKILL);
        }
        for descriptor in descriptors {
            libc::close(descriptor);
        }
    }
}

/// Whether a constructor has set or removed a variable, which a fork's own environment would undo.
/// A probe has some variables in `guards`.
///
/// # Safety
/// As for `Template::of_this_process`.
pub unsafe fn has_changed_environment(argv: Strings, guards: Range<usize>) -> bool {
    // SAFETY: the kernel puts the environment after the arguments, and the auxiliary vector next.
    unsafe {
        let environment = argv.add(ARGUMENT_COUNT + 1);
        let kernels_strings = argv as usize..argv as usize + (4 << 20);
        let is_original = |slot: Strings| {
            [&guards, &kernels_strings].iter().any(|it| it.contains(&(*slot as usize)))
        };
        // Removing a variable leaves a second null at the end.
        let has_shrunk = (*auxiliary_vector(environment))[0] == 0;
        libc::environ != environment || !slots(environment).all(is_original) || has_shrunk
    }
}

/// # Safety
/// `environment` is the kernel's, which puts this vector after it.
pub unsafe fn auxiliary_vector(environment: Strings) -> *mut [usize; 2] {
    // SAFETY: the caller's promise.
    unsafe { environment.add(slots(environment).count() + 1).cast() }
}

/// # Safety
/// `vector` is the kernel's auxiliary vector.
pub unsafe fn set_auxiliary(mut vector: *mut [usize; 2], kind: usize, value: usize) {
    // SAFETY: the vector ends with the kind 0.
    unsafe {
        while let [found @ (1..), slot] = &mut *vector {
            if *found == kind {
                *slot = value;
            }
            vector = vector.add(1);
        }
    }
}

/// # Safety
/// `environment` has C strings up to a null.
pub unsafe fn find_variable(environment: Strings, name: &str) -> Option<Strings> {
    // SAFETY: the caller's promise.
    unsafe {
        slots(environment).find(|slot| {
            let rest = CStr::from_ptr(**slot).to_bytes().strip_prefix(name.as_bytes());
            rest.is_some_and(|rest| rest.starts_with(b"="))
        })
    }
}

/// # Safety
/// `vector` ends with a null.
unsafe fn slots(vector: Strings) -> impl Iterator<Item = Strings> {
    // SAFETY: the caller's promise.
    (0..)
        .map(move |index| vector.wrapping_add(index))
        .take_while(|slot| unsafe { !(**slot).is_null() })
}

fn read_layout() -> Option<Layout> {
    let mut stat = [0_u8; 2048];
    // SAFETY: the path is a C string, and the length is the buffer's.
    let length = unsafe {
        let file = libc::open(c"/proc/self/stat".as_ptr(), 0);
        let length = libc::read(file, stat.as_mut_ptr().cast(), stat.len());
        libc::close(file);
        length
    };
    let after_name =
        stat.get(..usize::try_from(length).ok()?)?.rsplit(|&byte| byte == b')').next()?;
    // Numbered as in proc(5).
    let field = |number: usize| {
        str::from_utf8(after_name.split(|&byte| byte == b' ').nth(number - 2)?).ok()?.parse().ok()
    };
    Some(Layout {
        code_and_data: [field(26)?, field(27)?, field(45)?, field(46)?],
        heap: [field(47)?, 0],
        stack: field(28)?,
        ..Layout::default()
    })
}
