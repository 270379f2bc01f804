//! What rlit and the library in a test's shell say to each other. Both are built from this file.
//!
//! A child of the shell that is about to execute a program connects to rlit, and sends one packet
//! with its three streams: the number of arguments as a `u32`, and then the program's path, the
//! arguments and the environment as C strings. If rlit closes the socket, the child executes the
//! program. Else rlit sends `STARTED`, and later the exit code or minus the signal, each as an `i32`.

/// Has the socket's abstract address. The library removes it, and `LD_PRELOAD`, before the shell starts.
pub const ADDRESS_VARIABLE: &str = "RLIT_SHELL_HOOK";
pub const PACKET_SIZE: usize = 128 * 1024;
pub const STARTED: i32 = 1;
