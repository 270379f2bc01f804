//! Drives the `rlit` and `FileCheck` programs on suites in scratch folders.

mod filecheck;
mod fixing;
mod gpu;
mod lint;
mod premerge;
mod running;
mod support;
mod triples;
mod workflow;
