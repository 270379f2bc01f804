//! `--affected`, through the binary.

mod files;
mod formats;
mod programs;
mod reports;
mod tracing;

use crate::support::{Project, Run};

/// Runs the suite `s`. If the kernel has reclaimed memory meanwhile, the records are made anew, so
/// that the next run is as sharp as it can be.
fn affected(project: &Project, flags: &str) -> Run {
    let run = || project.run(&format!("s --explain-affected {flags}"));
    let (first, mut attempts) = (run(), 0..20);
    let mut is_coarse = first.stderr.contains("reclaimed memory");
    while is_coarse && attempts.next().is_some() {
        std::fs::remove_dir_all(project.path("s/Output/.rlit-affected")).unwrap();
        is_coarse = run().stderr.contains("reclaimed memory");
    }
    first
}

fn shell(project: &Project, script: &str) {
    let mut shell = std::process::Command::new("sh");
    assert!(shell.args(["-ec", script]).current_dir(project.root()).status().unwrap().success());
}
