//! Result files written by hand, for histories and sizes that real runs would take too long to make.

#![allow(dead_code, reason = "some serve only the tests that need the database")]

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

pub fn git(folder: &Path, args: &str) -> String {
    let settings = "-c user.name=t -c user.email=t@example.invalid -c commit.gpgsign=false -c core.autocrlf=false";
    let output = Command::new("git")
        .args(shlex::split(&format!("{settings} {args}")).unwrap())
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// A commit's id, which starts with its number.
pub fn commit(number: usize) -> String {
    format!("{number:010}{}", "c".repeat(30))
}

pub fn passed(name: &str) -> Value {
    json!({ "name": format!("s :: {name}"), "code": "PASS", "seconds": 0.01 })
}

pub fn unsupported(name: &str) -> Value {
    json!({ "name": format!("s :: {name}"), "code": "UNSUPPORTED", "file": format!("/top/s/{name}") })
}

pub fn failed(name: &str, output: &str) -> Value {
    let failure = json!({
        "attempts": 1, "file": format!("/top/s/{name}"), "digest": "d", "select": [format!("s/{name}")],
        "source_root": "/top/s", "exec_root": "/top/build", "output": output,
    });
    json!({ "name": format!("s :: {name}"), "code": "FAIL", "seconds": 0.01, "failure": failure })
}

/// A whole run of commit `number`, whose parent has the number before. Each is a run of its own.
pub fn results(platform: &str, number: usize, tests: &[Value]) -> String {
    results_of(platform, &commit(number), &[&commit(number - 1)], tests)
}

pub fn results_of(platform: &str, commit: &str, parents: &[&str], tests: &[Value]) -> String {
    let header = json!({
        "rlit_results": 1, "platform": platform, "host": "Linux x64", "started": fastrand::u32(..), "root": "/top",
        "commit": commit, "parents": parents,
    });
    let tests_lines: String = tests.iter().map(|test| format!("{{\"test\":{test}}}\n")).collect();
    let end = json!({ "end": { "seconds": 1, "results": tests.len(), "unfinished": 0 } });
    format!("{header}\n{}\n{tests_lines}{end}\n", json!({ "plan": { "tests": tests.len() } }))
}

/// The lines that Markdown does not put in a code block. Every block must be closed.
pub fn outside_fences(markdown: &str) -> Vec<&str> {
    let (mut outside, mut open) = (Vec::new(), None);
    for line in markdown.split(['\n', '\r']) {
        let ticks = line.trim_start().bytes().take_while(|&byte| byte == b'`').count().min(255);
        match open {
            Some(fence) if ticks >= fence && line.trim().bytes().all(|byte| byte == b'`') => {
                open = None
            }
            Some(_) => {}
            None if ticks >= 3 => open = Some(ticks),
            None => outside.push(line),
        }
    }
    assert_eq!(open, None);
    outside
}
