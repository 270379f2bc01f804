//! How often each test failed under `--repeat`.

use std::collections::BTreeMap;
use std::fmt::Write;

use runner::events::{Code, Record};
use runner::run::repeat::{Series, has_failed};
use system::text;

#[derive(Clone, Copy, Default)]
struct Count {
    failures: usize,
    runs: usize,
}

#[derive(Default)]
struct Tally {
    sure: Count,
    crowded: Count,
}

impl Count {
    fn rate(self) -> f64 {
        self.failures as f64 / self.runs as f64
    }
}

pub fn render(all: &[Series]) -> String {
    let mut tallies = BTreeMap::<(String, usize), Tally>::new();
    for series in all {
        let runs = series.runs.iter().map(|run| (run, false));
        for (run, is_crowded) in runs.chain(series.crowded_runs.iter().map(|run| (run, true))) {
            for record in run.parts().iter().filter(|record| has_run(record)) {
                let tally = tallies.entry((record.test.name(), record.test.suite.id)).or_default();
                let count = if is_crowded { &mut tally.crowded } else { &mut tally.sure };
                count.runs += 1;
                count.failures += usize::from(has_failed(record));
            }
        }
    }
    let (mut flaky, mut failing, mut crowded, mut steady) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for ((name, _), tally) in &tallies {
        match tally.sure {
            Count { failures: 0, .. } if tally.crowded.failures == 0 => steady += 1,
            Count { runs: 0, .. } => {
                crowded.push((tally.crowded, format!("{name} (not yet run in turns)")))
            }
            Count { failures: 0, runs } => {
                crowded.push((tally.crowded, format!("{name} (in turns: 0 of {runs})")));
            }
            count if count.failures == count.runs => failing.push((count, name.clone())),
            count => flaky.push((count, name.clone())),
        }
    }
    let mut table = section("Flaky Tests", flaky)
        + &section("Tests That Failed Every Run", failing)
        + &section("Tests That Failed Only Beside Their Own Copies", crowded);
    _ = writeln!(
        table,
        "{} of {} never failed.",
        steady,
        text::counted(tallies.len(), "repeated test")
    );
    table
}

fn has_run(record: &Record) -> bool {
    !record.result.code.is_left_out() && record.result.code != Code::Unsupported
}

fn section(title: &str, mut rows: Vec<(Count, String)>) -> String {
    let Some(width) = rows.iter().map(|(count, _)| count.runs.to_string().len()).max() else {
        return String::new();
    };
    rows.sort_by(|(a, _), (b, _)| b.rate().total_cmp(&a.rate()));
    let mut section = format!("{}\n{title} ({}):\n", "*".repeat(20), rows.len());
    for (count @ Count { failures, runs }, name) in rows {
        _ = writeln!(
            section,
            "  {:5.1}%  {failures:width$} of {runs:width$} runs  {name}",
            count.rate() * 100.0
        );
    }
    section + "\n"
}
