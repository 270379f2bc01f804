use crate::support::Project;

#[test]
fn tests_are_grouped_by_their_reason() {
    let project =
        Project::native("features: [slow]\ntools:\n  no-such-objdump: { hint: install binutils }")
            .test("a", "RUN: :\nREQUIRES: no-such-objdump")
            .test(
                "b",
                "REQUIRES: slow, no-such-objdump\nREQUIRES: slow && \\\nREQUIRES: arm\nRUN: :",
            )
            .test("c", "UNSUPPORTED: fast\nUNSUPPORTED: slow\nRUN: :")
            .test("named", "RUN: :")
            .test("runs", "RUN: :")
            .file("s/off/rlit.local.yaml", "unsupported: true")
            .file("s/off/below/rlit.local.yaml", "pipefail: false")
            .test("off/below/d", "RUN: :")
            .file("s/arm/rlit.local.yaml", "requires: [arm]")
            .test("arm/e", "RUN: :");
    let run = project.run("s -s --no-progress-bar --explain-unsupported --unsupported named.test");
    insta::assert_snapshot!(run.exits(0).stdout.replace('\\', "/").split_once("--\n").unwrap().1);
    project.run("s --show-unsupported").does_not_say("Why");
}

#[cfg(unix)]
#[test]
fn a_python_config_is_named() {
    let project = Project::python("")
        .file("s/off/lit.local.cfg", "config.unsupported = True")
        .test("off/a", "RUN: :");
    project
        .run("s --explain-unsupported --no-execute")
        .says("s/off/lit.local.cfg sets unsupported (1 test)");
}
