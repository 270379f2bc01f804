use crate::support::Project;

#[test]
fn a_new_suite_passes_at_once() {
    let project = Project::empty();
    insta::assert_snapshot!(project.run("init 'my tests'").exits(0).stdout.replace('\\', "/"));
    project.run("'my tests'").exits(0).has_verdicts("example=PASS");
    project.write(
        "my tests/example.test",
        project.read("my tests/example.test").replace("is 42", "is lost"),
    );
    project.run("'my tests'").has_verdicts("example=FAIL");
}

#[test]
fn the_commented_settings_are_sound() {
    let project = Project::empty().file("build/bin/mycc", "");
    project.run("init test").exits(0);
    let config = project
        .read("test/rlit.yaml")
        .replace("\n# ", "\n## ")
        .replace("\n##  ", "\n#  ")
        .replace("\n#", "\n");
    project.write("test/rlit.yaml", config);
    project.run("test --show-suites").exits(0).says("%mycc -O2");
}

#[test]
fn nothing_is_overwritten() {
    let project = Project::empty().file("example.test", "RUN: : mine").file("old/lit.cfg.py", "");
    project.run("init").exits(0).says("Kept");
    assert_eq!(project.read("example.test"), "RUN: : mine");
    project.run("init").exits(2).says("a suite already");
    project.run("init old").exits(2).says("lit.cfg.py: this folder is a suite already");
    project.run("init example.test").exits(2).says("cannot create example.test");
}

#[test]
fn a_folder_with_a_subcommands_name_gets_a_path() {
    Project::empty().run("init report").says("rlit -v ./report");
}
