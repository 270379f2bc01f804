//! `lit.cfg.py`, with whatever lit package there is, and with none.

use crate::support::{Project, Run};

/// Runs under a Python that sees no installed package.
fn run_without_lit(project: Project, args: &str) -> Run {
    project
        .script("python", "#!/bin/sh\nexec python3 -S \"$@\"")
        .run(&format!("--python ./python {args}"))
}

fn with_local_configs() -> Project {
    let config = "import lit.util\nconfig.targets = {'x86'}\nconfig.environment['SH'] = lit.util.which('sh')\n\
                  config.substitutions.append((r'(?<![-/.\\w])cc\\b(?!-)', r'c:\\cc'))\nprint('hello from the config')";
    Project::python(config)
        .test("top", "UNSUPPORTED: asm\nRUN: echo 'cc cc-x' | FileCheck %s\nCHECK: c:\\cc cc-x")
        .file(
            "s/asm/lit.local.cfg",
            "config.suffixes = ['.s']\nconfig.available_features.add('asm')",
        )
        .file("s/asm/a.s", "REQUIRES: asm\nRUN: printenv SH")
        .file("s/off/lit.local.cfg.py", "config.unsupported = 'arm' not in config.root.targets")
        .test("off/b", "RUN: false")
}

#[test]
fn local_configs_change_a_copy_with_or_without_a_lit_package() {
    for run in [with_local_configs().run("s"), run_without_lit(with_local_configs(), "s")] {
        run.has_verdicts("asm/a.s=PASS off/b=UNSUPPORTED top=PASS");
        assert!(run.stdout.starts_with("hello from the config\n"));
    }
}

#[test]
fn a_config_that_needs_lit_is_told_what_to_install() {
    run_without_lit(Project::python("import lit.llvm"), "s")
        .exits(2)
        .says("lit.llvm needs the lit package")
        .says("pip install lit");
}

#[test]
fn a_safe_path_keeps_all_of_pythonpath() {
    let project = Project::python("import mine").file("modules/mine.py", "").test("a", "RUN: :");
    let mut rlit = project.command("s");
    rlit.env("PYTHONSAFEPATH", "1").env("PYTHONPATH", project.path("modules"));
    project.finish(&mut rlit).has_verdicts("a=PASS");
}

const SOURCE_CONFIG: &str = "import os\nconfig.test_source_root = os.path.dirname(__file__)\nconfig.test_exec_root = config.build";
const SITE_CONFIG: &str = "import os\nconfig.build = os.path.dirname(__file__)\n\
                           lit_config.load_config(config, os.path.join(config.build, '../../s/lit.cfg.py'))";

#[test]
fn a_site_config_names_tests_through_the_build_tree() {
    let project = Project::python(SOURCE_CONFIG)
        .file("build/test/lit.site.cfg.py", SITE_CONFIG)
        .test("sub/a", "RUN: pwd > %t");
    project.run("build/test/sub/a.test").has_verdicts("sub/a=PASS");
    assert_eq!(project.read("build/test/sub/Output/a.test.tmp"), "$ROOT/build/test/sub\n");
}

#[test]
fn a_build_trees_launcher_maps_source_folders_to_site_configs() {
    let launcher = "#!/usr/bin/env python3\nimport os\ntop = os.path.realpath(os.path.join(__file__, '../../..'))\n\
                    builtin_parameters = {'config_map': {top + '/s/lit.cfg.py': top + '/build/test/lit.site.cfg.py'}}\n\
                    if __name__ == '__main__':\n    raise SystemExit('lit itself was started')";
    let project = Project::python(SOURCE_CONFIG)
        .file("build/test/lit.site.cfg.py", SITE_CONFIG)
        .file("build/CMakeCache.txt", "")
        .file("build/bin/llvm-lit", launcher)
        .test("a", "RUN: :");
    project
        .finish(project.command("../s").current_dir(project.path("build")))
        .has_verdicts("a=PASS");
    project.run("--llvm-lit build/bin/llvm-lit s").has_verdicts("a=PASS");
}

#[test]
fn configs_for_lit_22_and_23_both_load() {
    for format in ["ShTest(True)", "ShTest(execute_external=True, force_execute_external=True)"] {
        let config = format!(
            "config.test_format = lit.formats.{format}\nlit_config.maxIndividualTestTime = 2\nassert not lit_config.quiet"
        );
        let project = Project::python(&config)
            .test("a", "RUN: test $((2 + 3)) = 5")
            .test("b", "RUN: sleep 300");
        project.run("s").has_verdicts("a=PASS b=TIMEOUT");
    }
}

#[test]
fn an_old_lit_package_has_its_own_defaults_and_conditions() {
    let as_version = |version| {
        let config = format!(
            "lit.__versioninfo__ = ({version}, 0, 0)\nconfig.target_triple = 'x86_64-pc-linux'\n\
             del config.standalone_tests"
        );
        Project::python(&config).test("a", "XFAIL: linux\nRUN: :").run("s")
    };
    as_version(15).has_verdicts("a=XPASS");
    as_version(16).has_verdicts("a=PASS");
}

#[test]
fn a_yaml_local_config_is_reported_once() {
    let run = Project::python("")
        .file("s/sub/rlit.local.yaml", "unsupported: true")
        .test("sub/a", "RUN: false")
        .run("s --triple aarch64-linux-gnu");
    run.has_verdicts("sub/a=FAIL").says("rlit.local.yaml has no effect").says("1 warning(s)");
}

#[test]
fn a_config_that_switches_execution_off_is_reported() {
    let project = Project::python("lit_config.noExecute = True").test("a", "RUN: false");
    project.run("s").says("warning: a config sets lit_config.noExecute, so no test is run");
    project.run("doctor s").says("0 of 1 test ready");
    project.run("s --print-script").says("\n  false || exit");
}

#[test]
fn preambles_extra_substitutions_and_recursion() {
    let config = "config.test_format = lit.formats.ShTest(False, [('%{word}', 'approved')], ['grep %{word} %s'])\n\
                  config.substitutions += [('%{inner}', 'x'), ('%{outer}', '%{inner}')]\n\
                  config.recursiveExpansionLimit = int(lit_config.params['limit'])";
    let project = Project::python(config)
        .test("bare", "approved")
        .test("deep", "approved\nRUN: test %{outer} = x")
        .test("no", "RUN: :");
    project.run("s -Dlimit=3").has_verdicts("bare=PASS deep=PASS no=FAIL");
    project.run("s/deep.test -Dlimit=0").has_verdicts("deep=UNRESOLVED");
}

#[test]
fn config_diagnostics_decide_the_exit_code() {
    let run = |line| Project::python(line).test("a", "RUN: :").run("s");
    run("lit_config.warning('careful')")
        .exits(0)
        .says("lit.cfg.py:5: warning: careful")
        .says("1 warning(s) in tests");
    run("lit_config.error('wrong')").exits(2).says("1 errors, exiting.");
    run("lit_config.fatal('stop')").exits(2).says("lit.cfg.py:5: fatal: stop");
    run("no_such_name").exits(2).says("lit.cfg.py\", line 5");
    run("config.substitutions.append(('%x', None))").has_verdicts("a=UNRESOLVED");
}

#[test]
fn exit_handlers_wait_for_the_end_of_the_run() {
    let config = "import tempfile\nconfig.made = tempfile.TemporaryDirectory()\nconfig.substitutions.append(('%made', config.made.name))";
    let project = Project::python(config).test("a", "RUN: ls -d %made > %t");
    project.run("s").has_verdicts("a=PASS");
    assert!(!std::path::Path::new(project.read("s/Output/a.test.tmp").trim()).exists());
}

#[test]
fn the_cmake_launcher_hands_over_to_rlit() {
    let project = Project::python("").test("a", "RUN: false");
    project.write("run-lit.py", project.run("launcher").exits(0).stdout.clone());
    let mut python = std::process::Command::new("python3");
    project
        .finish(python.args(["run-lit.py", "-sv", "s"]).current_dir(project.root()))
        .exits(1)
        .has_verdicts("a=FAIL");
}
