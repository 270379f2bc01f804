//! One self-contained HTML page of the results. The page gets them as JSON, and draws only what is in view.

mod failed_step;

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub use self::failed_step::FailedStep;
use crate::platform::{Platform, Severity};

/// All logs together, so that the page still opens when everything fails.
const LOG_BUDGET: usize = 32 << 20;

/// Whether a file that begins with `start`, 256 bytes or all, is a page that `render` made.
pub fn is_page(start: &[u8]) -> bool {
    start.len() >= 200 && include_str!("page.html").as_bytes().starts_with(&start[..200])
}

/// The whole page, which loads nothing from elsewhere.
pub fn render(platforms: &[Platform], title: &str) -> String {
    let failures = platforms.iter().map(|platform| platform.failures().count()).sum::<usize>();
    let log_size = (LOG_BUDGET / failures.max(1)).max(300);
    let tests = platforms.iter().flat_map(Platform::steps_and_tests);
    let mut rows: BTreeMap<String, usize> = tests.map(|test| (test.id.to_string(), 0)).collect();
    rows.values_mut().enumerate().for_each(|(at, row)| *row = at);
    let data = json!({
        "title": title,
        "names": rows.keys().collect::<Vec<_>>(),
        "platforms": platforms.iter().map(|platform| describe(platform, &rows, log_size)).collect::<Vec<_>>(),
    });
    // Nothing in a script element can end it, or start a comment in it, without a `<`.
    let data = data.to_string().replace('<', "\\u003c");
    let parts = [include_str!("table.js"), include_str!("timeline.js"), include_str!("page.js")];
    include_str!("page.html")
        .replacen("/*style*/", include_str!("page.css"), 1)
        .replacen("/*script*/", &parts.concat(), 1)
        .replacen("/*data*/", &data, 1)
}

fn describe(platform: &Platform, rows: &BTreeMap<String, usize>, log_size: usize) -> Value {
    let milliseconds = |seconds: f64| (seconds * 1e4).round() / 10.0;
    let (mut states, mut times) = (vec![b'-'; rows.len()], vec![0.0; rows.len()]);
    let (mut failures, mut lanes) =
        (BTreeMap::<usize, Vec<Value>>::new(), BTreeMap::<_, Vec<Value>>::new());
    for test in platform.steps_and_tests() {
        let row = rows[&test.id.to_string()];
        let state = match test.severity() {
            Severity::Skipped => b's',
            Severity::Passed => b'p',
            Severity::PassedOnRetry => b'r',
            Severity::Failed if test.failure.iter().all(|failure| failure.is_new()) => b'f',
            Severity::Failed => b'k',
        };
        // A test can fail in two ways, of which only one is known.
        states[row] = if states[row] == b'f' { b'f' } else { state };
        times[row] = milliseconds(test.seconds);
        if let Some(failure) = &test.failure {
            let log = failure.excerpt.shortened(log_size);
            let details = json!({ "log": log, "cause": failure.cause, "reproduce": failure.reproduce, "advice": failure.advice });
            failures.entry(row).or_default().push(details);
        }
        if let Some(slot) = test.slot {
            lanes
                .entry((test.run, slot.worker))
                .or_default()
                .extend([json!(row), json!(milliseconds(slot.start))]);
        }
    }
    json!({
        "name": platform.name,
        "commit": platform.commit,
        "problems": platform.problems.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "notes": platform.notes,
        "states": String::from_utf8_lossy(&states),
        "times": times,
        "failures": failures,
        "lanes": lanes.into_values().collect::<Vec<_>>(),
    })
}
