//! Makes a fresh fork look like a process that was started for its command.

use core::ffi::{c_char, c_int};

use crate::{MAX_STRINGS, Request, libc};

const MAX_AUXILIARY_WORDS: usize = 128;
const SIGKILL: c_int = 9;
/// glibc's record of a thread is longer than this, and has the thread's id in this part.
const THREAD_RECORD_WORDS: usize = 256;

/// The arguments, the environment and the auxiliary vector, one after another as the kernel lays
/// them out: some runtimes find each by walking off the end of the last.
static mut VECTORS: [usize; MAX_STRINGS + 2 + MAX_AUXILIARY_WORDS] = [0; _];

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

pub struct Template {
    auxiliary: *const usize,
    /// Where glibc keeps the main thread's id, which its own `fork` would renew.
    thread_id: *mut i32,
    robust_list: [usize; 2],
    layout: Layout,
    errno: c_int,
}

impl Template {
    /// None if a fork could not be made to pass for a new process.
    pub unsafe fn of_this_process(argc: c_int, argv: *mut *mut c_char) -> Option<Self> {
        // SAFETY: the kernel ends the environment with a null, and puts the auxiliary vector next.
        unsafe {
            let errno = *libc::__errno_location();
            let variables = argv.add(argc as usize + 1);
            let count = (0..).take_while(|&index| !(*variables.add(index)).is_null()).count();
            // What a constructor has set would be lost with the rest of this environment.
            let (first, last) = (*argv as usize, *argv as usize + (4 << 20));
            let is_own = |index| (first..last).contains(&(*variables.add(index) as usize));
            let auxiliary = variables.add(count + 1).cast::<usize>();
            if libc::environ != variables || !(0..count).all(is_own) || *auxiliary == 0 {
                return None;
            }
            let record = libc::pthread_self().cast::<i32>();
            let mut ids = (0..THREAD_RECORD_WORDS)
                .map(|index| record.add(index))
                .filter(|word| **word == libc::getpid());
            let thread_id = ids.next().filter(|_| ids.next().is_none())?;
            let mut robust_list = [0_usize; 2];
            libc::syscall(
                libc::SYS_GET_ROBUST_LIST,
                0_usize,
                &raw mut robust_list[0],
                &raw mut robust_list[1],
            );
            Some(Self {
                auxiliary,
                thread_id,
                robust_list,
                layout: read_layout().unwrap_or_default(),
                errno,
            })
        }
    }

    /// Gives the arguments and the environment for `main`.
    pub unsafe fn become_command(&self, request: &Request) -> (*mut *mut c_char, *mut *mut c_char) {
        let [stdin, stdout, stderr, folder] = request.descriptors;
        // SAFETY: the request holds as many C strings as its header says, and they fit in `VECTORS`.
        unsafe {
            *self.thread_id = libc::syscall(libc::SYS_SET_TID_ADDRESS, self.thread_id) as i32;
            libc::syscall(libc::SYS_SET_ROBUST_LIST, self.robust_list[0], self.robust_list[1]);
            let steps = [
                libc::setpgid(0, request.header.detail),
                libc::fchdir(folder),
                libc::dup2(stdin, 0),
                libc::dup2(stdout, 1),
                libc::dup2(stderr, 2),
            ];
            if steps.contains(&-1) {
                // No exit code would do: `not` accepts them all.
                libc::raise(SIGKILL);
            }
            for descriptor in request.descriptors {
                libc::close(descriptor);
            }

            let (mut slot, mut string) = ((&raw mut VECTORS).cast::<*mut c_char>(), request.body);
            let mut list = |count: u32| {
                let (vector, start) = (slot, string as usize);
                for _ in 0..count {
                    *slot = string;
                    (slot, string) = (slot.add(1), string.add(libc::strlen(string) + 1));
                }
                slot = slot.add(1);
                (vector, [start, string as usize])
            };
            let (argv, arguments) = list(request.header.arguments);
            let (variables, environment) = list(request.header.variables);
            let pairs = (0..MAX_AUXILIARY_WORDS / 2 - 1)
                .take_while(|pair| *self.auxiliary.add(2 * pair) != 0)
                .count();
            slot.cast::<usize>().copy_from_nonoverlapping(self.auxiliary, 2 * pairs);
            (libc::environ, libc::program_invocation_name) = (variables, *argv);

            let heap = [self.layout.heap[0], libc::sbrk(0)];
            let layout = Layout { heap, arguments, environment, program: -1, ..self.layout };
            libc::prctl(
                libc::PR_SET_MM,
                libc::PR_SET_MM_MAP,
                &raw const layout,
                size_of::<Layout>(),
                0_usize,
            );
            *libc::__errno_location() = self.errno;
            (argv, variables)
        }
    }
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
