//! The annotated input.

use insta::assert_snapshot;

use super::support::transcript;

fn dump(checks: &str, input: &str, flags: &[&str]) -> String {
    let transcript = transcript(checks, input, flags);
    transcript[transcript.find("<<<<<<").expect("a dump")..].to_owned()
}

fn rows(count: usize) -> String {
    (1..=count).map(|row| format!("row{row};\n")).collect()
}

#[test]
fn follows_the_diagnostics() {
    assert_snapshot!(transcript(
        "CHECK: entry:\nCHECK-NEXT: free x\n",
        "entry:\nif active {\nfree x\n}\n",
        &[]
    ));
}

#[test]
fn marks_each_kind_of_error() {
    assert_snapshot!(
        [
            dump("CHECK: [[V:.]]:\nCHECK: store [[V]]\n", "a:\nload\nstore b\nend", &[]),
            dump("CHECK: a\nCHECK-SAME: b\nCHECK-LABEL: c\n", "a x c\n", &[]),
            dump("CHECK: a\n", "a\ntrap\n", &["--implicit-check-not=trap"]),
            dump("CHECK: [[U]]\n", "a\n", &[]),
            dump("CHECK: a\n", "", &["--allow-empty"]),
        ]
        .concat()
    );
}

#[test]
fn marks_successes_when_verbose() {
    let checks = "CHECK-DAG: a[[V:.]]\nCHECK-DAG: a{{.[[:space:]]b}}\nCHECK-NOT: x\n";
    let dumps =
        ["-v", "-vv"].map(|level| dump(checks, "a1 b\na2\nb c\n", &[level, "--dump-input=always"]));
    assert_snapshot!(dumps.concat());
}

#[test]
fn filters_choose_the_lines() {
    let checks = "CHECK: row1;{{([[:space:]]row.;)+}}\nCHECK: row15;\nCHECK-NEXT: row17;\n";
    let dumps = ["error", "annotation", "annotation-full"].map(|filter| {
        dump(checks, &rows(30), &["-v", "--dump-input-context=1", "--dump-input-filter", filter])
    });
    assert_snapshot!(dumps.concat());
}

#[test]
fn the_most_telling_of_several_values_wins() {
    let flags = [
        "--dump-input=always",
        "--dump-input=never",
        "--dump-input-filter=all",
        "--dump-input-filter=error",
    ];
    assert_eq!(dump("CHECK: row\n", &rows(40), &flags).matches("row").count(), 40);
}
