//! Input past a limit is refused with its place and the limit's name.

use super::support::Folder;
use crate::internals::Status;

#[track_caller]
fn is_refused(pattern: &str, input: &str, flags: &[&str], reason: &str) {
    // A refusal must not count as the absence that CHECK-NOT wants.
    let (status, stderr) = Folder::new(format!("CHECK-NOT: {pattern}\n")).check(input, flags);
    let headline = stderr.lines().next().unwrap_or_default();
    assert_eq!(status, Status::LimitExceeded, "{headline}");
    assert!(headline.contains(&format!(": error: limit exceeded: {reason}")), "{headline}");
}

fn nested(depth: usize, core: &str) -> String {
    format!("{}{core}{}", "(".repeat(depth), ")".repeat(depth))
}

#[test]
fn nesting() {
    let at_limit = format!("CHECK: {{{{{}}}}}[[#{}]]\n", nested(100, "a"), nested(100, "1"));
    assert_eq!(Folder::new(at_limit).run("a1", &[]).0, 0);
    is_refused(&format!("{{{{{}}}}}", nested(100_000, "a")), "b", &[], "regex groups nest");
    is_refused(&format!("[[#{}]]", nested(100_000, "1")), "b", &[], "numeric expression nests");
}

#[test]
fn regex_size() {
    is_refused("{{((((a{255}){255}){255}){255})}}", "b", &[], "repeats make this regex");
}

#[test]
fn back_reference_work() {
    let names = || (0..30).map(|number| format!("V{number}"));
    let definitions: String = names().map(|name| format!("[[{name}:(a|aa)*]]")).collect();
    let uses: String = names().map(|name| format!("[[{name}]]")).collect();
    let input = format!("<{}={}>", "a".repeat(60), "a".repeat(61));
    is_refused(&format!("<{definitions}={uses}>"), &input, &[], "matching back-references");
}

#[test]
fn number_size() {
    is_refused("[[#%.2000000d,1]]", "b", &[], "precision");
    is_refused("a", "b", &[&["-D#N=2"][..], &["-D#N=mul(N,N)"; 30]].concat(), "product");
}

#[test]
fn response_files() {
    let folder = (0..20).fold(Folder::new("CHECK: a\n").with("20", ""), |folder, number| {
        folder.with(&number.to_string(), format!("@{0} @{0}", number + 1))
    });
    let (status, stderr) = folder.check("a", &["@0"]);
    assert_eq!(status, Status::LimitExceeded);
    assert!(stderr.contains("limit exceeded: response files"), "{stderr}");
}
