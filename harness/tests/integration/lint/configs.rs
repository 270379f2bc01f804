//! What Python configs tell lint.

use super::findings_of;
use crate::support::Project;

#[test]
fn a_python_config_gives_its_substitutions_and_takes_parameters() {
    let config = "config.unsupported = True\n\
                  config.substitutions.append(('%check', 'FileCheck %s --check-prefixes=' + lit_config.params['on']))";
    let project = Project::python(config)
        .test("a", "; ONE: a\n; TWO-NOT: b\n; IDLE-NOT: c\n; RUN: echo | %check\n");
    assert_eq!(findings_of(&project, "-Don=ONE,TWO s"), ["a:3 unused-prefix"]);
    project.finish(project.command("lint s").env("LIT_OPTS", "-v -j2 -Don=ONE,TWO,IDLE")).exits(0);
}

#[test]
fn a_feature_that_a_config_adds_on_other_machines_is_known() {
    let config = "config.available_features.add('plugins')\nif False: config.available_features.add('plugin')";
    let project =
        Project::python(config).test("a", "; RUN: true\n; REQUIRES: plugin\n; REQUIRES: plugns\n");
    assert_eq!(findings_of(&project, "s"), ["a:3 misspelt-feature"]);
}

#[test]
fn a_feature_that_nothing_defines_is_reported_on_request() {
    let config = "import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\nimport helper\n\
                  if False: config.available_features.update(['gpu', f'cuda-{1}', 'a' + '-backend'])";
    let terms = "gpu, cuda-12, arm-backend, zlib, sm_90, system-haiku, target=a, {{.*}}, rdar123, do-not-run";
    let project = Project::python(config)
        .test("a", format!("; RUN: true\n; REQUIRES: {terms}\n; XFAIL: win32\n"));
    project.write("s/helper.py", "FEATURES = ['zlib', 'sm_%d']\n");
    assert_eq!(findings_of(&project, "s"), [""; 0]);
    assert_eq!(findings_of(&project, "--enable undefined-feature s"), ["a:3 undefined-feature"]);
}

#[test]
fn a_file_that_no_config_lists_is_reported_even_if_no_test_is_named() {
    let project = Project::python("if False: config.suffixes.append('.cu')");
    for name in ["s/a.py", "s/b.cu"] {
        project.write(name, "# RUN: true\n");
    }
    assert_eq!(findings_of(&project, "s"), ["a.py:1 unlisted-test"]);
    assert_eq!(findings_of(&project, "s/a.py"), ["a.py:1 unlisted-test"]);
    project.run("lint s/b.cu").exits(2).says("did not discover any tests");
}
