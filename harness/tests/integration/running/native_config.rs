//! `rlit.yaml` and `rlit.local.yaml`.

use crate::support::Project;

#[test]
fn folders_override_their_parents() {
    let project =
        Project::native("excludes: [Inputs]\nfeatures: [top]\nsubstitutions: {'%who': top}")
            .test("a", "REQUIRES: top && !sub\nRUN: echo %who | FileCheck %s\nCHECK: top")
            .test("Inputs/data", "RUN: nothing")
            .file(
                "s/sub/rlit.local.yaml",
                "suffixes: [.t]\nfeatures: [sub]\nsubstitutions: {'%who': sub}",
            )
            .file(
                "s/sub/deep/b.t",
                "REQUIRES: top && sub\nRUN: echo %who | FileCheck %s\nCHECK: sub",
            )
            .test("sub/other", "RUN: nothing")
            .file("s/off/rlit.local.yaml", "unsupported: true")
            .test("off/c", "RUN: nothing")
            .file("s/arm/rlit.local.yaml", "requires: [arm]")
            .test("arm/d", "RUN: nothing");
    project
        .run("s")
        .exits(0)
        .has_verdicts("a=PASS arm/d=UNSUPPORTED off/c=UNSUPPORTED sub/deep/b.t=PASS");
}

#[test]
fn parameters_and_variables_reach_the_tests() {
    let config = "parameters: {level: '0', out: build}\nexec_root: ${param.out}\npass_environment: [OUTER]\n\
                  environment: {LEVEL: '${param.level}/${env.OUTER}/$${x}', HOME: null}";
    let project = Project::native(config).test("a", "RUN: env > %t");
    project
        .finish(
            project.command("s -Dlevel=3").env("OUTER", "o").env("HIDDEN", "h").env("HOME", "/"),
        )
        .exits(0);
    let environment = project.read("s/build/Output/a.test.tmp");
    let set = |name: &str| environment.lines().find(|line| line.starts_with(name));
    assert_eq!(
        ["LEVEL=", "OUTER=", "HIDDEN=", "HOME="].map(set),
        [Some("LEVEL=3/o/${x}"), Some("OUTER=o"), None, None]
    );
}

#[test]
fn a_missing_tool_is_a_missing_feature_with_its_hint() {
    let config = format!(
        "tools:\n  runner: {{names: [no-such-name, '{}']}}\n  absent: {{hint: install it}}",
        std::path::absolute(crate::support::RLIT).unwrap().display()
    );
    let project = Project::native(&config)
        .test("found", "REQUIRES: runner\nRUN: %runner --version | FileCheck %s\nCHECK: rlit")
        .test("missing", "REQUIRES: absent\nRUN: %absent")
        .test("forgot", "RUN: %absent");
    project
        .run("s")
        .has_verdicts("forgot=FAIL found=PASS missing=UNSUPPORTED")
        .says("absent (1 test): absent was not found; install it");
}

#[cfg(unix)]
#[test]
fn a_probe_runs_once_and_only_when_asked() {
    let config = "probes:\n  works: {run: [sh, -c, 'echo ran >> works.log; echo v2'], matches: 'v[2-9]'}\n  \
                  old: {run: [echo, v1], matches: 'v[2-9]'}\n  broken: {run: [sh, -c, 'echo why; exit 3']}\n  \
                  unasked: {run: [touch, unasked.log]}";
    let project = Project::native(config)
        .test("a", "REQUIRES: works\nRUN: :")
        .test("b", "REQUIRES: {{wor.*}}\nRUN: :")
        .test("c", "REQUIRES: old || broken\nRUN: :");
    project
        .run("s")
        .has_verdicts("a=PASS b=PASS c=UNSUPPORTED")
        .says("exited 3: why")
        .says("did not print");
    assert_eq!(project.read("s/works.log"), "ran\n");
    assert!(!project.path("s/unasked.log").exists());
}

#[test]
fn a_bad_config_ends_the_run_with_its_place() {
    let run = Project::native("timeout: soon").test("a", "RUN: :").run("s");
    run.exits(2).says("rlit: error: $ROOT").says("rlit.yaml:2: timeout: invalid type");
}

#[test]
fn a_python_local_config_is_not_silently_ignored() {
    let project = Project::native("")
        .file("s/sub/lit.local.cfg", "config.unsupported = True")
        .test("sub/a", "RUN: :");
    project.run("s").exits(2).says("write rlit.local.yaml");
}
