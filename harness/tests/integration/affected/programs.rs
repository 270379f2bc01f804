//! Which tests a rebuilt program affects.

use std::process::Command;

use super::{affected, shell};
use crate::support::{Project, Run};

const TOOL: &str = include_str!("tool.c");
/// By the number of their edit.
const EDITED: [&str; 10] =
    ["code", "string", "table", "callee", "pointer", "variable", "jump", "child", "exec", "real"];

fn project(config: &str, commands: &[&str]) -> Project {
    let project = Project::native(&format!("path: [..]\n{config}"));
    commands.iter().fold(project, |project, name| project.test(name, format!("RUN: tool {name}")))
}

fn build(project: &Project, edit: usize, flags: &[&str]) {
    project.compile("tool", TOOL, &[flags, &["-w", &format!("-DEDIT={edit}")]].concat());
}

fn ran(run: &Run, test: &str) -> bool {
    run.verdicts().split(' ').any(|verdict| verdict == format!("{test}=PASS"))
}

/// Every edit reruns the test whose output it changes. One of code reruns no other.
fn check_edits(config: &str, flags: &[&str]) {
    let project = project(config, &[&EDITED[..], &["idle"]].concat());
    let output = |name| Command::new(project.path("tool")).arg(name).output().unwrap().stdout;
    build(&project, 0, flags);
    affected(&project, "").exits(0);
    for (edit, name) in (1..).zip(EDITED) {
        let before = output(name);
        build(&project, edit, flags);
        assert_ne!(before, output(name), "{name}");
        let run = affected(&project, "");
        assert!(ran(&run, name), "{name}: {}", run.stdout);
        if !["real", "pointer", "variable"].contains(&name) {
            run.has_verdicts(&format!("{name}=PASS"));
        }
    }
    build(&project, 11, flags);
    affected(&project, "").has_verdicts("").says("reached by no recorded test:\n  unused\n");
    build(&project, 12, flags);
    assert!(ran(&affected(&project, ""), "idle"));
}

#[test]
#[ignore = "needs Linux 6.7 and userfaultfd"]
fn edits_of_an_optimised_program() {
    check_edits("", &["-O2", "-fPIE", "-pie"]);
}

#[test]
#[ignore = "needs Linux 6.7 and userfaultfd"]
fn edits_of_a_program_with_a_fixed_address() {
    check_edits("", &["-O1", "-fno-pie", "-no-pie"]);
}

#[test]
#[ignore = "needs Linux 6.7 and userfaultfd"]
fn edits_of_an_unoptimised_program_that_starts_warm() {
    check_edits("warm_tools: [tool]", &["-O0", "-g"]);
}

#[test]
#[ignore = "needs Linux 6.7 and userfaultfd"]
fn a_static_program_behind_a_shell_is_seen_in_parts() {
    let project = project("", &[]).test("code", "RUN: sh -c 'env -i %S/../tool code'");
    // Until its first system call, a process also maps the neighbours of its pages, by chance.
    let project = (0..8).fold(project, |it, n| it.test(&format!("{n}-idle"), "RUN: tool idle"));
    build(&project, 0, &["-O2", "-static-pie"]);
    affected(&project, "").exits(0);
    build(&project, 1, &["-O2", "-static-pie"]);
    let run = affected(&project, "");
    run.says("code.test: it reaches code");
    assert!(run.stdout.matches("idle.test: it reaches code").count() < 8, "{run:?}");
}

#[test]
#[ignore = "needs Linux 6.7 and userfaultfd"]
fn a_library_is_seen_in_parts_but_its_interface_counts_for_all() {
    let project = project("", &["idle", "code"]);
    let build_library = |value: u8, more: &str| {
        let apart = "__attribute__((aligned(4096)))";
        let source = format!(
            "{apart} int code(void) {{ return {value}; }} {apart} int idle(void) {{ return 0; }} {more}"
        );
        project.compile("libtool.so", &source, &["-shared", "-fPIC"]);
    };
    build_library(0, "");
    let main =
        "int code(), idle(); int main(int n, char **a) { return *a[1] == 'c' ? code() : idle(); }";
    project.compile("tool", main, &["-L.", "-ltool", "-Wl,-rpath,$ORIGIN"]);
    affected(&project, "").exits(0);
    build_library(1, "");
    affected(&project, "").has_verdicts("code=FAIL").says("1 function of libtool.so changed");
    build_library(1, "int getpid(void) { return 1; }");
    affected(&project, "").has_verdicts("code=FAIL idle=PASS").says("the symbols that it shares");
}

#[test]
#[ignore = "needs Linux 6.7, userfaultfd and a C++ compiler"]
fn a_new_override_and_a_changed_handler_are_seen() {
    let source = r#"
        #define APART __attribute__((noinline, aligned(4096)))
        struct Base { APART virtual int f() { return 0; } };
        struct Derived : Base { OVERRIDE };
        struct Error {};
        APART int call(Base &&base) { return base.f(); }
        APART int derived() { return call(Derived()); }
        APART void fail() { throw Error(); }
        APART int handled() { try { fail(); } catch (CAUGHT &) { return 0; } return 2; }
        APART int main(int, char **a) { return *a[1] == 'd' ? derived() : *a[1] == 'h' ? handled() : 0; }
        APART void end() { try { fail(); } catch (Base &) { call(Base()); } }"#;
    let project = project("", &["derived", "handled", "idle"]).file("tool.cpp", source);
    let build = |flags: &str| {
        shell(&project, &format!("c++ -O1 -fno-ipa-pure-const tool.cpp -o tool {flags}"))
    };
    build("-DOVERRIDE= -DCAUGHT=Error");
    affected(&project, "").exits(0);
    build("-DOVERRIDE= -DCAUGHT=Base");
    affected(&project, "").says("FAIL: s :: handled").does_not_say("idle.test");
    build("'-DOVERRIDE=int f() { return 1; }' -DCAUGHT=Base");
    affected(&project, "").has_verdicts("derived=FAIL handled=FAIL");
}

/// The program exits with 0, and with 1 once `old` in its source has become `new`.
fn check_data_edit(compiler: &str, source: &str, old: &str, new: &str) {
    let project = project("", &["edited"]).file("first.c", "const char first[256] = {1};");
    for (source, verdict) in [(source, "edited=PASS"), (&source.replace(old, new), "edited=FAIL")] {
        project.write("tool.c", format!("#define APART __attribute__((aligned(4096)))\n{source}"));
        shell(&project, &format!("{compiler} -w -fno-inline first.c tool.c -o tool"));
        affected(&project, "").has_verdicts(verdict);
    }
}

#[test]
fn a_table_that_is_indexed_from_before_its_start_is_seen() {
    let zeros = "int find(int n) { static const int table[40] = {0,1,0,0};
          for (long i = 1; i <= n; i++) if (table[i - 1]) return i; return 0; }
        int main(int n, char **a) { return find(n + 5) != 2; }";
    check_data_edit("cc -O2", zeros, "0,1,0,0", "0,0,1,0");
    let tokens = r#"char before[8192] = {1}; const char *names[] = {"iff", "else"}; char after[8192] = {1};
        const char *name(long token) { return names[token - 258]; }
        int main(int n, char **a) { return name(n + 257)[1] != 'l'; }
        APART void unused(void) { for (int i = 0; i < 2; i++) puts(names[i]); }
        APART void end(void) {}"#;
    check_data_edit("cc -O1 -fno-pie -no-pie -include stdio.h", tokens, "else", "esle");
}

#[test]
#[ignore = "needs clang 22: ci/install-compilers"]
fn a_string_in_a_table_of_offsets_is_seen_however_a_loop_walks_it() {
    let source = r#"static const char *const names[] = {"aaa", "bbb", "ccc", "ddd"};
        int found;
        void take(const char *name) { found |= name[1] == 'x'; }
        void walk(int n) { for (int i = 0; i < n; i++) take(names[i]); }
        int main(int n, char **a) { walk(n + 1); return found; }
        APART void unused(void) { take("bbb"); take("usage"); }
        APART void end(void) {}"#;
    check_data_edit("clang-22 -O2", source, "bbb", "bxb");
}

#[test]
fn what_cannot_be_seen_in_parts_counts_as_a_whole() {
    let project = project("", &["killed"])
        .test("reads", "RUN: tool idle && cksum %S/../tool")
        .test("stripped", "RUN: stripped idle")
        .test("other", "RUN: true");
    for edit in [10, 11] {
        build(&project, edit, &["-O2"]);
        shell(&project, "strip tool -o stripped");
        let expected = if edit == 10 { "other=PASS " } else { "" };
        affected(&project, "")
            .has_verdicts(&format!("killed=PASS {expected}reads=PASS stripped=PASS"));
    }
}

#[test]
fn a_program_that_loses_its_mode_its_symbols_or_its_index_affects_its_tests() {
    let project = project("", &["idle"]);
    for (change, verdict) in [
        ("chmod -x tool", "idle=FAIL"),
        ("strip tool", "idle=PASS"),
        ("rm s/Output/.rlit-affected/*.program; echo >> tool", "idle=PASS"),
        ("head -c 5000 tool > half; chmod +x half; mv half tool", "idle=FAIL"),
    ] {
        build(&project, 0, &["-O2"]);
        affected(&project, "").exits(0);
        shell(&project, change);
        affected(&project, "").has_verdicts(verdict);
    }
}
