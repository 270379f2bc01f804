//! Word from the system that a file has been saved. It is only a hint: much may go unreported.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

#[cfg(target_os = "linux")]
pub use linux::Saves;
#[cfg(not(target_os = "linux"))]
pub use unsupported::Saves;
