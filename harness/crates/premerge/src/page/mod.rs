//! One self-contained HTML page of the results. The page gets them as JSON, and draws only what is in view.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::log;
use super::model::{Case, Outcome, Platform};

/// All logs together, so that the page still opens when everything fails.
const LOG_BUDGET: usize = 32 << 20;

/// Whether a file that begins with `start`, 256 bytes or all, is a page that `render` made.
pub fn is_page(start: &[u8]) -> bool {
    start.len() >= 200 && include_str!("page.html").as_bytes().starts_with(&start[..200])
}

pub fn render(platforms: &[Platform], title: &str) -> String {
    let failures = platforms.iter().map(|platform| platform.failures().count()).sum::<usize>();
    let log_size = (LOG_BUDGET / failures.max(1)).max(300);
    let mut rows: BTreeMap<&str, usize> =
        platforms.iter().flat_map(cases).map(|case| (case.name.as_str(), 0)).collect();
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

fn cases(platform: &Platform) -> impl Iterator<Item = &Case> {
    platform.build_errors.iter().chain(&platform.cases)
}

fn describe(platform: &Platform, rows: &BTreeMap<&str, usize>, log_size: usize) -> Value {
    let milliseconds = |seconds: f64| (seconds * 1e4).round() / 10.0;
    let (mut states, mut times) = (vec![b'-'; rows.len()], vec![0.0; rows.len()]);
    let (mut failures, mut lanes) =
        (BTreeMap::<usize, Vec<Value>>::new(), BTreeMap::<_, Vec<Value>>::new());
    for case in cases(platform) {
        let row = rows[case.name.as_str()];
        let state = match &case.outcome {
            Outcome::Skipped => b's',
            Outcome::Passed => b'p',
            Outcome::PassedOnRetry => b'r',
            Outcome::Failed(failure) if failure.is_new() => b'f',
            Outcome::Failed(_) => b'k',
        };
        // A test can fail in two ways, of which only one is known.
        states[row] = if states[row] == b'f' { b'f' } else { state };
        times[row] = milliseconds(case.seconds);
        if let Some(failure) = case.failure() {
            let log = log::shorten(&failure.log, log_size);
            let details = json!({ "log": log, "cause": failure.cause, "reproduce": failure.reproduce, "advice": failure.advice });
            failures.entry(row).or_default().push(details);
        }
        if let Some(slot) = case.slot {
            lanes
                .entry((slot.run, slot.worker))
                .or_default()
                .extend([json!(row), json!(milliseconds(slot.start))]);
        }
    }
    json!({
        "name": platform.name,
        "commit": platform.commit,
        "problems": platform.problems,
        "notes": platform.notes,
        "states": String::from_utf8_lossy(&states),
        "times": times,
        "failures": failures,
        "lanes": lanes.into_values().collect::<Vec<_>>(),
    })
}
