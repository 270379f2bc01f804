//! Files with RUN lines that are no tests.

use super::{CHECKED, TempSuite};

#[test]
fn a_file_whose_suffix_is_not_listed_has_one_finding() {
    let suite = TempSuite::new("");
    suite.write("a.test", "; RUN: echo data.py\n").write("a.py", &format!("import a\n{CHECKED}"));
    suite.write("bare", CHECKED).write("only/b.tset", CHECKED);
    suite.write("local/rlit.local.yaml", "suffixes: [.c]").write("local/c.test", CHECKED);
    assert_eq!(
        suite.findings(".").join(", ").replace('\\', "/"),
        "a.py:2 unlisted-test, bare:1 unlisted-test, local/c:1 unlisted-test, only/b.tset:1 unlisted-test"
    );
}

#[test]
fn inputs_documents_and_files_put_aside_are_no_tests() {
    let suite = TempSuite::new("excludes: [off.py, old]");
    suite.write("sub/a.test", "; RUN: cat %S/../named.h\n").write("b.test", CHECKED);
    suite.write("none/rlit.local.yaml", "suffixes: []");
    for name in "named.h Inputs/a.c off.py old/a.c none/a.c .hidden notes.md README b.test.off b.test~ c.disabled".split(' ') {
        suite.write(name, CHECKED);
    }
    suite.write("prose.c", "// Each RUN: line is a command.\n").write("binary.o", "\0\nRUN: a\n");
    suite.write("generator.py", "a = \"\"\"\n; RUN: b\n\"\"\"\nb = [\n  \"; RUN: c\"]\n");
    suite.write("allowed.c", &format!("; rlit-lint-allow-file(unlisted-test)\n{CHECKED}"));
    for path in [".", "b.test"] {
        assert_eq!(suite.findings(path), [""; 0], "{path}");
    }
}
