//! A warm start must not be observable, and gives a failure no second chance.

use std::process::Stdio;

use crate::support::{Project, Run, has_ended, wait_until};

/// Its first argument says what to do. It can tell a warm start, as a test needs to, by its
/// memory map. `-DEARLY=...` is what it does before `main`.
const TOOL: &str = r#"
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
static const char *mode_at_load;
static char **argv_at_load;
static void *volatile kept;
static volatile long early_status;
static pthread_t first;
static void *signal_first(void *unused) { pthread_kill(first, SIGUSR1); pause(); return unused; }
static void *idle(void *unused) { pause(); return unused; }
static int first_byte(const char *path) { FILE *f = fopen(path, "r"); int c = f ? getc(f) : 0; if (f) fclose(f); return c; }
__attribute__((constructor)) static void load(int argc, char **argv) {
  mode_at_load = getenv("MODE");
  argv_at_load = argv;
#ifdef EARLY
  EARLY;
#endif
}
static int is_warm(void) {
  char line[4096];
  for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
    if (strstr(line, "rlit-warm-start")) return 1;
  return 0;
}
int main(int argc, char **argv, char **envp) {
  const char *what = argv[1];
  if (!strcmp(what, "describe")) {
    sigset_t blocked;
    sigprocmask(0, 0, &blocked);
    printf("%s %s %s blocked=%d\n", program_invocation_name, getcwd(0, 0), mode_at_load, !sigisemptyset(&blocked));
    for (int i = 0; i < argc; i++) printf("<%s|%s>\n", argv[i], argv_at_load[i]);
    for (char **e = envp; *e; e++) if (!strstr(*e, "lit-tmp-") && strncmp(*e, "RLIT_", 5) && strncmp(*e, "PATH=", 5)) puts(*e);
    DIR *open_files = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(open_files));) printf("%s ", entry->d_name);
    for (int c; (c = getchar()) != EOF;) putchar(c);
    printf("leader=%d pipe=%p\n", getpgrp() == getpid(), (void *)signal(SIGPIPE, SIG_DFL));
    fflush(stdout);
    return system("grep -c rlit-warm /proc/self/maps; true") + 7;
  }
  if (!strcmp(what, "names")) {
    printf("%s %s %s %s\n", argv[0], program_invocation_name, program_invocation_short_name, (char *)getauxval(AT_EXECFN));
    fflush(stdout);
    return system("cat /proc/$PPID/cmdline /proc/$PPID/comm");
  }
  if (!strcmp(what, "abort")) abort();
  if (!strcmp(what, "yes")) for (;;) puts("y");
  if (!strcmp(what, "close-input")) for (close(0); access(argv[2], F_OK);) usleep(1000);
  if (!strcmp(what, "address")) printf("%p %p\n", (void *)main, malloc(1));
  if (!strcmp(what, "signal")) { pthread_t other; first = pthread_self(); pthread_create(&other, 0, signal_first, 0); pause(); }
  if (!strcmp(what, "hang")) { FILE *f = fopen("pid.new", "w"); fprintf(f, "%d", getpid()); fclose(f); rename("pid.new", "pid"); pause(); }
  if (!strcmp(what, "dlopen")) return !dlopen(argv[2], RTLD_LAZY);
  if (!strcmp(what, "early")) return early_status;
  return !strcmp(what, "fail-warm") ? is_warm() : !strcmp(what, "fail-cold") ? !is_warm() : 0;
}
"#;

pub const IN_ORDER: &str = "s -v -j1 --order=lexical --time-tests";
/// A command that passes only if it starts warm.
const STARTS_WARM: &str = "tool fail-cold";

/// Its first tests use the tool often enough for two servers to be started.
pub fn primed(config: &str, flags: &[&str]) -> Project {
    let project = Project::native(&format!("path: [../bin]\n{config}"));
    project.compile("bin/tool", TOOL, &[&["-pthread", "-w"], flags].concat());
    wait_until_settled(&project, "bin/tool");
    numbered(project, "a/", 8, "RUN: tool once && tool twice")
}

/// rlit does not trust the time of a file that has just been written.
fn wait_until_settled(project: &Project, file: &str) {
    let written = project.path(file).metadata().unwrap().modified().unwrap();
    wait_until(|| written.elapsed().is_ok_and(|age| age.as_millis() > 40));
}

fn invited(flags: &[&str]) -> Project {
    primed("warm_tools: [tool]", flags)
}

fn numbered(project: Project, start: &str, count: usize, test: &str) -> Project {
    (0..count).fold(project, |project, n| project.test(&format!("{start}{n:02}"), test))
}

pub fn warm_starts(run: &Run) -> usize {
    run.stdout.split_once("Warm starts: ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_tool_sees_the_same_world() {
    let test = "RUN: mkdir -p %t.dir && cd %t.dir\nRUN: echo input | not tool describe 'a b' '' > %t\n\
                RUN: env MODE=other not tool describe >> %t";
    let project = invited(&[]).test("z", test);
    project.run(&format!("{IN_ORDER} --cold")).exits(0).says("Warm starts: 0 of");
    let cold = project.read("s/Output/z.test.tmp");
    let before = warm_starts(&project.run(&format!("{IN_ORDER} --filter-out z.test")));
    assert_eq!(warm_starts(project.run(IN_ORDER).exits(0)), before + 1);
    assert_eq!(project.read("s/Output/z.test.tmp"), cold);
}

/// Where the kernel has huge pages, a run of this length maps copies over both tables.
#[test]
fn large_code_and_constants_keep_their_bytes() {
    let source = r#"
enum { WORDS = 3 << 20, STEP = 1024 };
#define TABLE(name, section) extern const volatile int name[WORDS]; \
  __asm__(".pushsection " section "; .balign 4; " #name ": .set n, 0; .rept 3072;" \
          ".fill 1024, 4, n; .set n, n + 1; .endr; .popsection");
TABLE(code, ".text") TABLE(constants, ".rodata")
static int is_damaged(const volatile int *table) {
  for (int at = 0; at < WORDS; at += STEP) if (table[at] != at / STEP) return 1;
  return 0;
}
__attribute__((constructor)) static void use_code(void) { is_damaged(code); }
int main(void) { return is_damaged(code) || is_damaged(constants); }
"#;
    let project = Project::native("path: [../bin]\nwarm_tools: [tool]");
    project.compile("bin/tool", source, &[]);
    wait_until_settled(&project, "bin/tool");
    let run = numbered(project, "", 100, "RUN: tool check").run(IN_ORDER);
    assert_eq!(warm_starts(run.exits(0).does_not_say("note:")), 100);
}

/// `other` is a link to the tool, and only this test uses it.
fn with_other_name(flags: &[&str], test: &str) -> Project {
    let project = primed("warm_tools: [tool, other]", flags).test("z", test);
    std::os::unix::fs::symlink("tool", project.path("bin/other")).unwrap();
    project
}

#[test]
fn a_link_to_a_tool_has_its_servers_and_a_name_of_its_own() {
    let project = with_other_name(&[], "RUN: other names > %t");
    project.run(&format!("{IN_ORDER} --cold")).exits(0);
    let cold = project.read("s/Output/z.test.tmp");
    assert!(cold.ends_with("other\0names\0other\n"), "{cold}");
    let before = warm_starts(&project.run(&format!("{IN_ORDER} --filter-out z.test")));
    assert_eq!(warm_starts(project.run(IN_ORDER).exits(0)), before + 1);
    assert_eq!(project.read("s/Output/z.test.tmp"), cold);
}

#[test]
fn a_tool_that_reads_its_name_before_main_is_warm_under_that_name_alone() {
    let names = [
        "argv[0]",
        "program_invocation_name",
        "program_invocation_short_name",
        "(char *)getauxval(AT_EXECFN)",
    ];
    for name in names {
        let early = format!("-DEARLY=early_status = !!strstr({name}, \"other\")");
        let test = format!("RUN: not other early\nRUN: tool early && {STARTS_WARM}");
        with_other_name(&[&early], &test).run(IN_ORDER).exits(0).does_not_say("note:");
    }
    let asks =
        ["-DEARLY=char to[9]; early_status = readlink((char *)getauxval(AT_EXECFN), to, 9) > 0"];
    with_other_name(&asks, "RUN: not other early").run(IN_ORDER).exits(0).does_not_say("note:");
    let keeps = ["-DEARLY=mode_at_load = program_invocation_short_name"];
    let test = "RUN: not other describe | FileCheck %s\nCHECK: /s other blocked";
    with_other_name(&keeps, test).run(IN_ORDER).exits(0).does_not_say("note:");
}

#[test]
fn a_link_that_is_turned_to_another_tool_leaves_the_servers_of_the_first() {
    let test = "RUN: other once\nRUN: ln -sf ../new/tool %S/../bin/other\nRUN: not other once";
    let project = with_other_name(&[], test);
    project.compile("new/tool", "int main(void) { return 1; }", &[]);
    project.run(IN_ORDER).exits(0).does_not_say("note:");
}

#[test]
fn signals_and_timeouts_reach_a_fork() {
    let project = invited(&[])
        .test("y", format!("RUN: ! tool signal\nRUN: {STARTS_WARM}"))
        .test("z", "RUN: tool hang");
    let run = project.run(&format!("{IN_ORDER} --timeout 3"));
    run.says("\nPASS: s :: y.test").says("TIMEOUT: s :: z.test");
    assert!(has_ended(&project.read("s/pid")));
}

#[test]
fn a_test_for_nondeterminism_can_still_fail() {
    let project = invited(&[])
        .test("z", "RUN: tool address > %t.1\nRUN: tool address > %t.2\nRUN: not diff %t.1 %t.2");
    let before = warm_starts(&project.run(&format!("{IN_ORDER} --filter-out z.test")));
    assert_eq!(warm_starts(project.run(IN_ORDER).says("\nPASS: s :: z.test")), before + 2);
}

#[test]
fn a_tool_that_learns_what_can_differ_starts_cold_and_the_user_is_told() {
    let actions = [
        ("kept = argv[1]", "keeps its arguments"),
        ("kept = strdup(argv[argc - 1])", "reads its arguments"),
        ("kept = malloc(4); *(int *)kept = argc", "keeps its arguments"),
        ("early_status = argc > 2", "uses the number of its arguments"),
        ("kept = getenv(\"LIT_CURRENT_TESTCASE\")", "the test's name"),
        ("kept = getenv(\"PWD\")", "PWD"),
        ("early_status = *getenv(\"_\")", "PWD"),
        ("early_status = access(getenv(\"PWD\"), F_OK)", "PWD"),
        ("srand(time(0))", "reads the clock"),
        ("srand(getpid())", "asks for a process id"),
        ("srand(*(int *)getauxval(AT_RANDOM))", "a seed"),
        ("int seed; getrandom(&seed, 4, 0); srand(seed)", "draws random numbers"),
        ("srand(first_byte(\"/dev/urandom\"))", "looks at /dev/urandom"),
        ("first_byte(\"/proc/self/cmdline\")", "looks at /proc/self/cmdline"),
        ("kept = getcwd(0, 0)", "uses its current folder"),
        ("setenv(\"MODE\", \"set\", 1)", "changes its environment"),
        ("unsetenv(\"PATH\")", "changes its environment"),
        ("pthread_create(&first, 0, idle, 0)", "starts a thread"),
        ("fopen(\"/proc/self/exe\", \"r\")", "leaves a file open"),
        ("write(2, \"\", 0)", "prints"),
        ("isatty(0)", "looks at its standard input"),
        ("mmap(0, 1, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0)", "maps shared memory"),
        ("alarm(100)", "makes system call"),
    ];
    for (action, reason) in actions {
        let environment = if reason == "PWD" { "environment: {PWD: /, _: tool}" } else { "" };
        let project =
            primed(&format!("warm_tools: [tool]\n{environment}"), &[&format!("-DEARLY={action}")]);
        let run = project.run(IN_ORDER);
        assert_eq!(warm_starts(&run), 0, "{action}");
        run.exits(0).says("rlit: note: no warm starts for tool: ").says(reason);
    }
}

#[test]
fn what_a_constructor_finds_in_the_folder_is_the_commands_own() {
    let project = invited(&["-DEARLY=early_status = !access(\"strict\", F_OK)"])
        .file("s/z/strict", "")
        .test("y", format!("RUN: tool early && {STARTS_WARM}"))
        .test("z/strict", "RUN: not tool early");
    project.run(IN_ORDER).exits(0).does_not_say("note:");
}

#[test]
fn a_file_that_was_read_before_main_may_change() {
    let project = invited(&["-DEARLY=early_status = first_byte(getenv(\"LEVEL\")) == '1'"]);
    let config = "suffixes: [.test]\npath: [../bin]\nwarm_tools: [tool]\nenvironment: {LEVEL: ";
    let config = format!("{config}{}}}", project.path("level").display());
    let project = project
        .file("s/rlit.yaml", config)
        .file("level", "0")
        .test("y", format!("RUN: {STARTS_WARM}\nRUN: echo 1 > %S/../level"))
        .test("z", "RUN: not tool early");
    wait_until_settled(&project, "level");
    project.run(IN_ORDER).exits(0).does_not_say("note:");
}

#[test]
fn a_library_that_appears_earlier_on_the_run_path_is_loaded() {
    let project = Project::native("path: [../bin]\nwarm_tools: [tool]");
    for (folder, status) in [("late", 0), ("new", 1)] {
        let source = format!("int status(void) {{ return {status}; }}");
        project.compile(&format!("{folder}/libstatus.so"), &source, &["-shared", "-fPIC"]);
    }
    let link = ["-Llate", "-lstatus", "-Wl,-rpath,$ORIGIN/../early:$ORIGIN/../late"];
    project.compile("bin/tool", "int status(void); int main(void) { return status(); }", &link);
    wait_until_settled(&project, "bin/tool");
    let project = numbered(project, "a/", 8, "RUN: tool")
        .test("y", "RUN: mv %S/../new %S/../early")
        .test("z", "RUN: not tool");
    assert!(warm_starts(project.run(IN_ORDER).exits(0).does_not_say("note:")) > 0);
}

#[test]
fn a_plugin_is_bound_lazily_as_after_a_cold_start() {
    let test = format!("RUN: tool dlopen %S/../plugin.so\nRUN: {STARTS_WARM}");
    let project = invited(&["-Wl,-z,lazy"]).test("z", test);
    let source = "int missing(void); int unused(void) { return missing(); }";
    project.compile("plugin.so", source, &["-shared", "-fPIC", "-Wl,-z,lazy"]);
    project.run(IN_ORDER).exits(0).does_not_say("note:");
}

#[test]
fn a_tool_can_be_replaced_in_every_way() {
    let ways = [
        "mv %S/../new/tool %S/../bin/tool",
        "cp %S/../new/tool %S/../bin/tool",
        "cp %S/../new/tool %S/../bin",
        "cat %S/../new/tool > %S/../bin/tool",
        "sh -c 'cp %S/../new/tool %S/../bin/tool; true'",
    ];
    for way in ways {
        let project = invited(&[]).test("y", format!("RUN: {way}")).test("z", "RUN: not tool once");
        project.compile("new/tool", "int main(void) { return 1; }", &[]);
        assert!(warm_starts(project.run(IN_ORDER).exits(0)) > 0, "{way}");
    }
}

#[test]
fn a_failure_stands_although_its_rerun_passes() {
    let test = "RUN: tool once\nRUN: sh -c 'test -e seen || ! touch seen'";
    let run = invited(&[]).test("z", test).run(IN_ORDER);
    run.exits(1).says("\nFAIL: s :: z.test").says("note: this test passed when it was run again");
}

#[test]
fn few_of_many_failures_are_run_again() {
    let project = numbered(invited(&[]), "z", 40, "RUN: echo >> runs\nRUN: not tool once");
    project.run(IN_ORDER).exits(1).says("Failed: 40 ");
    assert_eq!(project.read("s/runs").lines().count(), 40 + 6);
}

#[test]
fn a_tool_that_fails_only_when_warm_is_proved_guilty_and_starts_cold() {
    // No test fails before the first ones have ended, and so had the tool traced.
    let test = "RUN: sh -c 'until test $(wc -l < primed) -ge 8; do :; done'\n\
                RUN: echo once >> %t\nRUN: count 1 < %t\nRUN: tool fail-warm";
    let project = numbered(invited(&[]), "a/", 8, "RUN: tool once && echo >> ../primed");
    let project = numbered(project, "z", 30, test).file("s/primed", "");
    let run = project.run("s -j6 --order=lexical");
    run.exits(0).says("Passed: 38 ").does_not_say("FAIL");
    run.says("no warm starts for tool: s :: z").says("failed each time it started warm");
}

#[test]
fn a_late_proof_corrects_earlier_failures_and_passes() {
    let project = numbered(invited(&[]), "w", 2, "RUN: not tool once")
        .test("x", "RUN: tool fail-warm")
        .test("y", format!("RUN: {STARTS_WARM}"))
        .test("z", "RUN: tool fail-warm");
    let run = project.run(&format!("{IN_ORDER} --results r.jsonl"));
    let heading = "this test has another result --\n";
    run.says(&format!("{heading}PASS: s :: x.test")).says(&format!("{heading}FAIL: s :: y.test"));
    run.exits(1).says("Failed Tests (3):\n  s :: w00.test\n  s :: w01.test\n  s :: y.test\n");
    assert_eq!(run.stdout.matches(heading).count(), 2);
    let comment = project.run("premerge comment r.jsonl");
    comment.exits(1).says("3 tests failed").says("y.test").does_not_say("x.test");
}

#[test]
fn verify_warm_catches_a_pass_that_needs_warmth() {
    let project = invited(&[]).test("z", format!("RUN: {STARTS_WARM}"));
    project.run(IN_ORDER).exits(0);
    let run = project.run(&format!("{IN_ORDER} --verify-warm"));
    run.exits(1).says("after it had passed with warm starts");
}

#[test]
fn a_tool_with_llvm_linked_in_needs_no_invitation() {
    let project = primed("", &["-DEARLY=kept = \"LLVM ERROR: \""]);
    // So few tests would not repay a server.
    assert_eq!(warm_starts(project.run(&format!("{IN_ORDER} --max-tests 5")).exits(0)), 0);
    let project = (0..6).fold(project, |it, n| it.test(&format!("z{n}"), "RUN: tool nothing"));
    assert!(warm_starts(project.run(IN_ORDER).exits(0)) > 0);
}

#[test]
fn the_temporary_folder_may_have_any_name() {
    let project = invited(&[]).file("my tmp:1/keep", "");
    let run = project.finish(project.command(IN_ORDER).env("TMPDIR", project.path("my tmp:1")));
    assert!(warm_starts(run.exits(0)) > 0);
}

#[test]
fn doubtful_tools_start_cold() {
    for config in ["", "warm_tools: ['*']\ncold_tools: [tool]"] {
        let run = primed(config, &[]).run(IN_ORDER);
        assert_eq!(warm_starts(run.exits(0).does_not_say("note:")), 0, "{config}");
    }
    let run = primed("warm_tools: [tool]\nenvironment: {LD_BIND_NOT: '1'}", &[]).run(IN_ORDER);
    assert_eq!(warm_starts(run.exits(0).says("tool: LD_BIND_NOT is set")), 0);
    let script = invited(&[]).script("bin/tool", "#!/bin/sh\necho ran >> \"$0.log\"");
    assert_eq!(warm_starts(script.run(IN_ORDER).exits(0).says("not linked dynamically")), 0);
    assert_eq!(script.read("bin/tool.log").lines().count(), 16);
}

#[test]
fn no_server_outlives_a_killed_rlit() {
    let project = invited(&[]).test("z", "RUN: tool hang").file("tmp/keep", "");
    let mut command = project.command(IN_ORDER);
    let mut rlit =
        command.env("TMPDIR", project.path("tmp")).stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| project.path("s/pid").exists());
    let list = ["-o", "pid=", "--ppid", &rlit.id().to_string()];
    let children = std::process::Command::new("ps").args(list).output().unwrap().stdout;
    let children = String::from_utf8(children).unwrap();
    rlit.kill().unwrap();
    rlit.wait().unwrap();
    // SAFETY: no memory is involved, and the process is this test's own.
    unsafe { libc::kill(project.read("s/pid").parse().unwrap(), libc::SIGKILL) };
    assert!(children.lines().count() >= 3, "two servers and a fork: {children}");
    wait_until(|| children.lines().all(has_ended));
}
