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
