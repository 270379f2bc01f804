//! Drives the `rlit` program on suites in scratch folders.

#[allow(dead_code, reason = "some helpers serve only the tests of one system")]
mod support;

mod native_config;
