//! What rlit and the preloaded library say to each other. Both are built from this file.
//!
//! The tool is started as a probe or as a server. A probe is traced by rlit, and reports by
//! writing to negative descriptors: `Traps` to `BEFORE_CONSTRUCTORS`, and once they have run, the
//! tool's variables to `STATIC_DATA` and nothing to `BEFORE_MAIN`.
//!
//! A server has `ARGUMENT_COUNT` arguments and a packet socket as its standard input, and sends
//! one number when it is ready. Each request starts with a `Header`, comes with four descriptors,
//! and is answered with a number that is positive on success. The server ends when the socket
//! closes, which happens however rlit ends.

#![allow(dead_code, reason = "each side uses a part")]

/// Leaves room for a command's own vectors, and is unlikely to be in memory by chance.
pub const ARGUMENT_COUNT: usize = 9973;
/// Ends a probe's `LD_PRELOAD`, where it means nothing to the loader.
pub const PROBE_MARK: &str = ":";
/// The same for a probe whose constructors must not read its name either.
pub const NAMELESS_PROBE_MARK: &str = "::";
/// It may differ between the commands of a server.
pub const TEST_NAME_VARIABLE: &str = "LIT_CURRENT_TESTCASE";
/// So may the values of these, which bash sets for each command.
pub const SHELL_VARIABLES: [&str; 3] = ["PWD", "OLDPWD", "_"];

pub const PACKET_SIZE: usize = 128 * 1024;
/// The most arguments and variables that a command may have together.
pub const MAX_STRINGS: usize = 8192;

pub const BEFORE_CONSTRUCTORS: i32 = -1001;
pub const BEFORE_MAIN: i32 = -1002;
pub const STATIC_DATA: i32 = -1005;
/// Written to after `BEFORE_MAIN` if a constructor has changed the environment.
pub const ENVIRONMENT_CHANGED: i32 = -1003;
/// Written to if the library cannot run first, or does not know this glibc.
pub const UNSUPPORTED_RUNTIME: i32 = -1004;

/// What a probe's constructors must not touch.
#[repr(C)]
pub struct Traps {
    /// Unreadable memory, in place of the arguments, the values that may differ and the kernel's random
    /// bytes. Each variable has a part of its own, after a readable part that ends with its name.
    pub guard: usize,
    /// Functions that give the time or random numbers with no system call; 0 if not loaded.
    pub functions: [usize; 4],
}

/// The length of each part of `Traps::guard`, and a multiple of every page size.
pub const GUARD_SIZE: usize = 64 * 1024;
/// From the start of the first to the end of the last.
pub const GUARDS_SIZE: usize = GUARD_SIZE * (1 + 2 * SHELL_VARIABLES.len());

/// How a `Header` is sent.
pub type HeaderWords = [usize; 4];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Header {
    /// The arguments, the environment and the program's path follow as C strings. The descriptors
    /// are the three streams and the folder. The answer is the new process's id.
    Fork { group: i32, arguments: u32, variables: u32 },
    /// Maps the first descriptor, which has the same bytes, over this memory.
    Remap { address: usize, length: usize, protection: i32 },
    /// Resolves the calls between libraries, so that no fork has to.
    Bind,
}

impl Header {
    pub fn to_words(self) -> HeaderWords {
        match self {
            Self::Fork { group, arguments, variables } => {
                [0, group as usize, arguments as usize, variables as usize]
            }
            Self::Remap { address, length, protection } => {
                [1, address, length, protection as usize]
            }
            Self::Bind => [2, 0, 0, 0],
        }
    }

    pub fn from_words(words: HeaderWords) -> Self {
        match words {
            [0, group, arguments, variables] => Self::Fork {
                group: group as i32,
                arguments: arguments as u32,
                variables: variables as u32,
            },
            [1, address, length, protection] => {
                Self::Remap { address, length, protection: protection as i32 }
            }
            _ => Self::Bind,
        }
    }
}
