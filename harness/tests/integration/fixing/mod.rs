//! Drives what helps with a failing test: the view at a glance, and the updater.

mod causes;
#[cfg(unix)]
mod debugger;
mod glance;
#[cfg(unix)]
mod reduce;
#[cfg(unix)]
mod tools_from;
mod update;
mod update_expectations;
mod update_files;
mod update_scripts;

use crate::support::Project;

/// A test `a` that checks `output` with `checks`, which start on its second line.
fn checking(output: &str, flags: &str, checks: &str) -> Project {
    let test = format!("; RUN: cat %S/out | FileCheck %s {flags}\n{checks}");
    Project::native("").file("s/out", output).test("a", test)
}
