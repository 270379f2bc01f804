//! A Python script that starts warm must not be able to tell, and its imports must not leak between commands.

use crate::support::{Project, Run};

const IN_ORDER: &str = "s -v -j1 --order=lexical --time-tests";

/// A suite whose tests have these RUN lines, after two that only run `tool.py`.
fn project(script: &str, module: &str, tests: &[&str]) -> Project {
    // `python3` may be a wrapper, which cannot start warm.
    let config = "config.substitutions.append(('%tool', '%python %S/../tool.py'))\n\
                  config.substitutions.append(('%python', sys.executable))";
    let project = Project::python(config).file("tool.py", script).file("heavy.py", module);
    let all = ["%tool || true"; 2].iter().chain(tests).enumerate();
    all.fold(project, |it, (number, line)| {
        it.test(&format!("{number:02}"), format!("RUN: {line}\n"))
    })
}

fn run_warm(project: &Project) -> Run {
    // A file that has only just been written may change again unseen, and is not served.
    std::thread::sleep(std::time::Duration::from_millis(30));
    project.run(&format!("{IN_ORDER} --warm tool.py"))
}

#[test]
fn a_fork_sees_and_does_what_a_new_python_would() {
    let script = r#""""Its docstring."""
import os, sys, threading
from heavy import arguments, kept, out
print(sys.argv, arguments, sys.orig_argv[1:], sys.path[0], os.getcwd(), os.environ["LIT_CURRENT_TESTCASE"])
print(__file__, __doc__, type(__loader__), sorted(globals()), sorted(sys.modules), len(sys.meta_path))
print(sys._getframe().f_back, os.listdir("/proc/self/fd"), threading.main_thread().native_id == os.getpid())
print(sys.stdin.seekable(), sys.stdout.seekable(), repr(sys.stdin.read()), file=out, flush=True)
os.system("echo $LIT_CURRENT_TESTCASE")
exec(sys.argv[-1] if sys.argv[1:] else "")
"#;
    let module = "import atexit, sys\narguments, kept, out = sys.argv, [], sys.stdout\n\
                  atexit.register(print, 'at exit')";
    let tests = [
        "cd / && echo é | %tool 'a b' 'exit(7)'",
        "%tool '1/0'",
        "%tool 'sys.exit(\"words\")'",
        "%tool 'raise KeyboardInterrupt' 2> /dev/null < %s",
        "%tool 'raise KeyboardInterrupt' 2> /dev/null < %s",
        "%tool 'raise KeyboardInterrupt' 2> /dev/null < %s",
        "%tool 'sys.stdout = open(1, \"w\", closefd=False); print(\"new\"); out.write(\"old\")'",
        "%tool 'kept.append(open(\"late\", \"w\")); kept[0].write(\"unflushed\")' && cat late && rm late",
        "%tool 'kept.append(type(\"A\", (), {\"__del__\": lambda _, w=os.write: w(1, b\"freed\")})())'",
        "%tool 'threading.Timer(0.05, print, [\"from a thread\"]).start()'",
        "%tool 'os.abort()'",
    ];
    // A failure would be shown from its cold rerun.
    let tests = tests.map(|line| format!("{line} || true"));
    let project = project(script, module, &tests.each_ref().map(String::as_str));
    let cold = project.run("s -a -j1 --order=lexical --cold");
    cold.says("| unflushed").says("| freed").says("| from a thread").says("ZeroDivisionError");
    let warm = project.run("s -a -j1 --order=lexical --time-tests --warm python");
    let before_times = warm.stdout.split("Slowest Tests").next().unwrap();
    for (warm, cold) in before_times.lines().zip(cold.stdout.lines()) {
        assert_eq!(warm, cold);
    }
    warm.says("Warm starts: 9 of").does_not_say("no warm starts");
}

#[test]
fn imports_that_a_fork_could_not_repeat_start_cold() {
    let cases = [
        ("import sys\nn = len(sys.argv)", "looks at its arguments"),
        ("import os\nname = os.getenv('LIT_CURRENT_TESTCASE')", "reads the test's name"),
        ("import os\nname = os.getenvb(b'LIT_CURRENT_TESTCASE')", "reads the test's name"),
        ("import sys\ndata = sys.stdin.read()", "its standard"),
        ("import threading\nthreading.Thread().start()", "starts a thread or a process"),
        ("open('log', 'a').write('x')", "prints or writes a file"),
        ("import os\npid = os.getpid()", "asks for a process id"),
        ("import random\nrandom.seed(1)", "seeds or uses random"),
        ("import random\nown = random.Random()", "draws random numbers"),
        ("file = open(__file__)", "leaves a file open"),
        ("open('/dev/zero').close()", "looks at /dev/zero"),
        ("import os\nos.sep = 'changed'", "changes what an earlier import gave"),
    ];
    for (module, reason) in cases {
        let project = project("from os import sep\nimport heavy\n", module, &["%tool || true"]);
        let run = run_warm(&project);
        run.exits(0).says("Warm starts: 0 of").says("no warm starts for tool.py: it").says(reason);
        if module.contains("'log'") {
            assert_eq!(project.read("s/log"), "xxx");
        }
    }
}

#[test]
fn each_command_has_its_own_folder_and_the_modules_as_they_are() {
    let script = "import sys, heavy\nsys.exit(sys.argv[1:] != [heavy.word + heavy.folder])\n";
    let module = "import os\nword, folder = 'one', os.path.basename(os.getcwd())\nos.fstat(0)\n";
    let tests = [
        "%tool ones",
        "cd Output && %tool oneOutput",
        "sed -i s/one/newer/ ../heavy.py && sleep 0.03 && %tool newers",
        "mkdir ../heavy && echo word = folder = __name__ > ../heavy/__init__.py && %tool heavyheavy",
    ];
    run_warm(&project(script, module, &tests)).exits(0).does_not_say("Warm starts: 0");
}

#[test]
fn dataclasses_that_forks_compile_for_each_other_are_their_own() {
    let script = r#"import dataclasses, sys
kind = dataclasses.make_dataclass("A", [(name, int, len(sys.argv)) for name in sys.argv[1:]], frozen=True)
print(kind(), kind() == kind(), hash(kind()), kind.__init__.__code__.co_filename)
dataclasses.dataclass(type("B", (), {"__annotations__": {"not a name": int}}))
"#;
    let many = Vec::from_iter((0..400).map(|number| format!("field{number}"))).join(" ");
    let lines = ["a", "a", "a b", "b", "a", &many, &many].map(|it| format!("not %tool {it}"));
    let project = project(script, "", &lines.each_ref().map(String::as_str));
    let flags = "s -a -j1 --order=lexical";
    let cold = project.run(&format!("{flags} --cold"));
    cold.exits(0).says("A(a=3, b=3) True").says("SyntaxError");
    let warm = project.run(&format!("{flags} --time-tests --warm python"));
    warm.says("Warm starts: 7 of");
    assert!(
        cold.stdout.starts_with(warm.stdout.split("Slowest Tests").next().unwrap()),
        "{warm:?}"
    );
}

#[test]
fn seeds_differ_where_they_would_under_lit() {
    let script = "import random, sys\nprint(random.random() if sys.argv[1:] else hash('a'))\n";
    let tests =
        ["%tool r > a", "%tool r > b && not diff a b", "%tool > a && %tool > b && not diff a b"];
    let project =
        project(script, "", &tests).test("00", "RUN: %tool > a").test("01", "RUN: %tool > a");
    run_warm(&project).exits(0).says("Warm starts: 4 of");
}

#[test]
fn scripts_that_begin_alike_share_a_server() {
    let project = (0..5).fold(project("", "import sys\nname = sys.argv[0]", &[]), |project, n| {
        let script = format!("# RUN: %python %s\nimport json\nimport {}\n", ["re", "io"][n % 2]);
        let named = "# RUN: %python %s\nimport heavy\nassert heavy.name == __file__\n";
        project.test(&format!("a{n}"), script).test(&format!("b/{n}"), named)
    });
    project.write("s/b/heavy.py", project.read("heavy.py"));
    std::thread::sleep(std::time::Duration::from_millis(30));
    project.run(&format!("{IN_ORDER} --warm python")).exits(0).says("Warm starts: 6 of");
}

#[test]
fn a_run_that_would_gain_names_the_flag() {
    let project = project("import heavy\n", "import time\ntime.sleep(1)", &["%tool"; 10]);
    // On a busy machine the tests' own time could hide a smaller gain.
    project.run("s -j12").exits(0).says("with --warm tool.py it would be about");
    project.run("s -j12 --warm tool.py").exits(0).does_not_say("--warm");
}
