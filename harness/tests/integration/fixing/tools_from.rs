use crate::support::Project;

/// Two builds, whose `cc` says which it is. Only the usual one has `ld`.
fn two_builds(config: &str) -> Project {
    let says = |build| format!("#!/bin/sh\necho {build} \"$@\"\n");
    let start = "import os\nnew = os.path.join(os.path.dirname(__file__), '..', 'new')\n\
        config.substitutions += [('%cc', new + '/bin/cc'), ('%build', new)]\n\
        config.environment.update(PATH=new + '/bin:' + os.environ['PATH'], CC=new + '/bin/cc')\n";
    Project::python(&format!("{start}{config}"))
        .script("new/bin/cc", &says("new"))
        .script("new/bin/cc-19", &says("new"))
        .script("new/bin/ld", &says("new"))
        .script("old build/bin/cc", &says("old"))
        .file("new/lib/plugin", "new")
        .file("old build/lib/plugin", "old")
}

#[test]
fn the_tool_is_replaced_however_it_is_named() {
    let commands = [
        "%cc",
        "cc",
        "cc-19",
        "%build/bin/cc-19",
        "env A=1 not not %cc",
        "../new/bin/cc",
        "sh -c '\"$CC\"'",
        "sh -c '\"${0#*=}\"' --tool=%cc",
        "%cc > /dev/null && cat %build/lib/plugin",
        "sh -c 'echo $LD_LIBRARY_PATH' | cut -d: -f1 | grep -o 'old b'",
    ];
    let mut project = two_builds("config.environment['LD_LIBRARY_PATH'] = new + '/lib'");
    for (number, command) in commands.iter().enumerate() {
        let test = format!("RUN: {command} | FileCheck %s\nCHECK: {{{{^}}}}old");
        project = project.test(&number.to_string(), test);
    }
    project.run("s").exits(1).does_not_say("PASS");
    project.run("-v s --tools-from 'old build'").exits(0).says("from old build/bin: cc\n");
    project.run("s --tools-from 'old build/bin'").exits(0);
}

#[test]
fn a_tests_own_programs_stay() {
    let test = "RUN: %cc && %S/Inputs/cc | FileCheck %s\nCHECK: own";
    let project = two_builds("").script("s/Inputs/cc", "#!/bin/sh\necho own\n").test("a", test);
    project.run("s --tools-from 'old build'").exits(0);
}

#[test]
fn no_verdict_of_the_usual_build_passes_for_one_of_the_other() {
    let project = two_builds("").test("a", "RUN: cc").test("b", "RUN: ld");
    let warning = "not in old build/bin, so from the usual build: ld\n";
    project.run("s --tools-from 'old build'").says(warning);
    project.run("s/b.test --tools-from 'old build'").exits(2).says("has none of the tools");
    project.run("s --tools-from nowhere").exits(2).says("nowhere is not a folder");
    let config = "import lit.formats\nconfig.test_format = lit.formats.GoogleTest('.', 'Tests')";
    let project = project.file("s/unit/lit.local.cfg", config);
    let project = project.script("s/unit/ATests", "#!/bin/sh\nprintf 'A.\\n  b\\n'\n");
    let run = project.run("-v s --tools-from 'old build'");
    run.exits(1).says("UNRESOLVED: s :: unit/").says("replaces only the programs of RUN lines");
}
