//! Drives the `rlit` and `FileCheck` programs on suites in scratch folders.

#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
mod affected;
mod filecheck;
mod fixing;
mod gpu;
mod lint;
mod premerge;
mod running;
mod support;
mod triples;
mod workflow;
