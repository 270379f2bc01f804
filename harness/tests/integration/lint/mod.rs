//! `rlit lint`, through the binary. The rules have their tests in the `authoring` crate.

mod configs;
mod fixing;
mod output;
mod properties;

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
