//! Watching, where rlit sees what the tests use.

use super::watcher::{Watcher, save};
use crate::support::Project;

fn project() -> Project {
    Project::native("path: [../bin]\nexcludes: [Inputs]")
        .script("bin/driver", "#!/bin/sh\n. \"$0.settings\"\nexec \"$0-linker\"\n")
        .file("bin/driver.settings", "")
        .script("bin/driver-linker", "#!/bin/sh\nexit 0\n")
        .test("a", "RUN: driver")
        .test("b", "RUN: true")
}

#[test]
fn what_no_command_names_is_watched() {
    let project = project();
    let watcher = Watcher::start(&project, "s");
    watcher.round().has_verdicts("a=PASS b=PASS");
    let project = project.script("bin/driver-linker", "#!/bin/sh\nexit 1\n");
    watcher.round().has_verdicts("a=FAIL").says("Changed: bin/driver-linker");
    save(&project, "bin/driver.settings", "exit 0");
    watcher.round().has_verdicts("a=PASS");
    save(&project, "bin/driver.settings", "exit 0");
    watcher.round().has_verdicts("").says("nothing changed").says("No failures in 2 tests");
    save(&project, "s/b.test", "RUN: true");
    watcher.round().has_verdicts("b=PASS");
}

#[test]
fn with_affected_it_starts_from_the_records() {
    let project = project();
    project.run("s --affected").exits(0);
    let watcher = Watcher::start(&project, "s --affected");
    watcher.round().has_verdicts("");
    save(&project, "bin/driver.settings", "exit 1");
    watcher.round().has_verdicts("a=FAIL");
}
