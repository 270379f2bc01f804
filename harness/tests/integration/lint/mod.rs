//! `rlit lint`, through the binary.

mod check_lines;
mod fixing;
mod output;
mod prefixes;
mod properties;
mod scripts;

use crate::support::Project;

const CHECKED: &str = "; RUN: echo one | FileCheck %s\n; CHECK: one\n";

/// Each finding as `file:line rule`, with the suite's folder and `.test` left out.
fn findings_of(project: &Project, args: &str) -> Vec<String> {
    let run = project.run(&format!("lint --format json {args}"));
    let report: serde_json::Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    let findings = report["findings"].as_array().unwrap();
    run.exits(i32::from(!findings.is_empty()));
    let describe = |finding: &serde_json::Value| {
        let file = finding["file"].as_str().unwrap()[2..].replace('\\', "/").replace(".test", "");
        format!("{file}:{} {}", finding["line"], finding["rule"].as_str().unwrap())
    };
    findings.iter().map(describe).collect()
}

/// The findings in one test of a native suite, each as `line rule`.
fn findings_in(config: &str, test: &str) -> String {
    findings_of(&Project::native(config).test("a", test), "s").join(", ").replace("a:", "")
}

/// For each line, added alone to `start`: the line, its rules, and what `--fix` makes of it.
fn table(config: &str, start: &str, lines: &[&str]) -> String {
    let project = Project::native(config);
    for (number, line) in lines.iter().enumerate() {
        project.write(&format!("s/{number}.test"), format!("{start}{line}\n"));
    }
    let findings = findings_of(&project, "s");
    project.run("lint --fix s");
    let row = |(number, line): (usize, &&str)| {
        let own = findings.iter().filter(|finding| finding.starts_with(&format!("{number}:")));
        let rules: Vec<&str> = own.map(|finding| finding.split_once(' ').unwrap().1).collect();
        let after = project.read(&format!("s/{number}.test"));
        let fixed = after.strip_prefix(start).unwrap().trim_end_matches('\n');
        let change = if fixed == *line { String::new() } else { format!(" => {fixed}") };
        format!("{line:46} [{}]{change}\n", rules.join(", "))
    };
    lines.iter().enumerate().map(row).collect()
}

#[track_caller]
fn assert_all_clean(config: &str, start: &str, lines: &[&str]) {
    let table = table(config, start, lines);
    assert!(table.lines().all(|row| row.ends_with(" []")), "\n{table}");
}
