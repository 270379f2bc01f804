//! Drives `rlit gpu` and CUDA suites, against stand-ins for NVIDIA's libraries.

mod judging;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod discovery;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod sanitizer;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod scheduling;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod stand_in;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod suite_check;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod tracing;
