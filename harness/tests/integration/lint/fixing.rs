use std::fs;

use super::CHECKED;
use crate::support::Project;

#[test]
fn a_mended_check_runs() {
    let project = Project::native("").test("a", format!("{CHECKED}; CHECK-NEXT two\n"));
    project.run("s").has_verdicts("a=PASS");
    project.run("lint --fix s").exits(0).says("after fixing 1");
    project.run("s").has_verdicts("a=FAIL");
}

#[test]
fn every_other_byte_stays() {
    let file = |run: &[u8], check: &[u8]| {
        [
            b"\xef\xbb\xbf; ",
            run,
            b" echo | FileCheck %s\r\n; CHECK:\t\xff \n\xe9 ; ",
            check,
            b"  caf\xe9",
        ]
        .concat()
    };
    let project = Project::native("").test("a", file(b"RUN", b"CHECK-SMAE:"));
    project.run("lint --fix s").exits(0).says("after fixing 2");
    assert_eq!(fs::read(project.path("s/a.test")).unwrap(), file(b"RUN:", b"CHECK-SAME:"));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::native("").test("a", format!("{CHECKED}; CHECK : two\n"));
    fs::set_permissions(project.path("s/a.test"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("a.test", project.path("s/link.test")).unwrap();
    project.run("lint --fix s").exits(0).says("in 1 file, after fixing 1");
    assert!(project.path("s/link.test").is_symlink());
    assert_eq!(project.path("s/a.test").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(project.read("s/link.test"), format!("{CHECKED}; CHECK: two\n"));
}

#[test]
fn a_read_only_file_is_trouble_and_the_others_are_mended() {
    let test = format!("{CHECKED}; CHECK : two\n");
    let project = Project::native("").test("a", &test).test("b", &test);
    let mut permissions = project.path("s/a.test").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("s/a.test"), permissions).unwrap();
    project
        .run("lint --fix s")
        .exits(2)
        .says("a.test: the file is read-only")
        .says("after fixing 1");
    assert_eq!(project.read("s/a.test"), test);
}
