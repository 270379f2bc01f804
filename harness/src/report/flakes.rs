//! How often each test failed under `--repeat`.

use std::fmt::Write;

use runner::events::{FailureCount, FailureRate};
use system::text;

use super::test_lines::heading;

pub fn render(counts: &[FailureCount]) -> String {
    let (mut flaky, mut failing, mut crowded, mut steady) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for FailureCount { name, sure, beside_copies } in counts {
        match *sure {
            FailureRate { failures: 0, .. } if beside_copies.failures == 0 => steady += 1,
            FailureRate { runs: 0, .. } => {
                crowded.push((*beside_copies, format!("{name} (not yet run in turns)")));
            }
            FailureRate { failures: 0, runs } => {
                crowded.push((*beside_copies, format!("{name} (in turns: 0 of {runs})")));
            }
            rate if rate.failures == rate.runs => failing.push((rate, name.clone())),
            rate => flaky.push((rate, name.clone())),
        }
    }
    section("Flaky Tests", flaky)
        + &section("Tests That Failed Every Run", failing)
        + &section("Tests That Failed Only Beside Their Own Copies", crowded)
        + &format!("{steady} of {} never failed.\n", text::counted(counts.len(), "repeated test"))
}

fn section(title: &str, mut rows: Vec<(FailureRate, String)>) -> String {
    let Some(width) = rows.iter().map(|(rate, _)| rate.runs.to_string().len()).max() else {
        return String::new();
    };
    let percent = |rate: &FailureRate| rate.failures as f64 / rate.runs as f64 * 100.0;
    rows.sort_by(|(a, _), (b, _)| percent(b).total_cmp(&percent(a)));
    let mut section = heading(title, rows.len());
    for (rate @ FailureRate { failures, runs }, name) in &rows {
        let percent = percent(rate);
        _ = writeln!(section, "  {percent:5.1}%  {failures:width$} of {runs:width$} runs  {name}");
    }
    section + "\n"
}
