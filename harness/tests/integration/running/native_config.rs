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
fn substitutions_are_whole_words_in_order() {
    let project = Project::native(
        "substitutions: {'%all': '%cc %cc_flags', '%cc': gcc, '%cc_flags': -O2, opt: /x/opt}",
    )
    .test("a", "RUN: echo %all opt llvm-opt opt-x a.opt > %t");
    project.run("s").exits(0);
    assert_eq!(project.read("s/Output/a.test.tmp"), "gcc -O2 /x/opt llvm-opt opt-x a.opt\n");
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

#[cfg(unix)]
#[test]
fn a_bad_config_names_file_line_and_cause() {
    let configs: [&[u8]; 12] = [
        b"tools:\n  cc: {requird: true}",
        b"name: s\ntimeout: soon",
        b"substitutions:\n  %cc: gcc",
        b"substitutions:\n  a: x\n  a: y",
        b"name: s\nenvironment:\n  A: ${param.nope}",
        b"parameters:\n  mode:",
        b"name: s\ntools:\n  no-such-tool: {required: true}",
        b"name: s\nparallelism_group: gpu",
        b"version: 2",
        b"name: s\n# caf\xe9",
        b"\xff\xfen\0a\0m\0e\0",
        b"features: &a [x]\nexcludes: &b [*b]",
    ];
    let message =
        |config| Project::empty().file("s/rlit.yaml", config).run("s").exits(2).stderr.clone();
    insta::assert_snapshot!(configs.map(message).concat());
}

#[test]
fn a_config_means_the_same_however_it_was_saved() {
    let clean = "suffixes: [.test]\nenvironment:\n  A: b\nfeatures:\n  - f\n";
    for saved in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace("  ", "\t"),
        clean.trim().into(),
    ] {
        let project = Project::empty()
            .file("s/rlit.yaml", saved)
            .test("a", "REQUIRES: f\nRUN: env | FileCheck %s\nCHECK: A=b");
        project.run("s").has_verdicts("a=PASS");
    }
}

#[test]
fn a_python_local_config_is_not_silently_ignored() {
    let project = Project::native("")
        .file("s/sub/lit.local.cfg", "config.unsupported = True")
        .test("sub/a", "RUN: :");
    project.run("s").exits(2).says("write rlit.local.yaml");
}
