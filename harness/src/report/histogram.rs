//! `--time-tests`: the slowest tests, and how the times are spread.

use std::fmt::Write;

use runner::events::Record;

const BAR_WIDTH: usize = 40;

pub fn render(records: &[Record], slowest: usize) -> String {
    let mut timed: Vec<&Record> =
        records.iter().filter(|record| record.result.seconds() > 0.0).collect();
    timed.sort_by(|a, b| b.result.seconds().total_cmp(&a.result.seconds()));
    let Some(longest) = timed.first().map(|record| record.result.seconds()) else {
        return String::new();
    };
    let (total, rule) = (timed.len(), "-".repeat(BAR_WIDTH + 34));

    let mut text = format!("Slowest Tests ({} of {total}):\n{rule}\n", slowest.min(total));
    for record in timed.iter().take(slowest) {
        _ = writeln!(text, "{:.2}s: {}", record.result.seconds(), record.test.name());
    }

    // The widest round step that gives more than ten rows.
    let magnitude = longest.log10().ceil() as i32;
    let steps = (magnitude - 3..=magnitude)
        .rev()
        .flat_map(|power| [5.0, 2.0, 1.0].map(|digit| digit * 10_f64.powi(power)));
    let step = steps.into_iter().find(|step| longest / step > 10.0).unwrap_or(longest);
    let mut counts = vec![0_usize; (longest / step).ceil() as usize];
    let last_row = counts.len() - 1;
    for record in &timed {
        counts[((record.result.seconds() / step) as usize).min(last_row)] += 1;
    }

    let decimals = (3 - magnitude).max(0) as usize;
    let width = format!("{:.decimals$}", step * counts.len() as f64).len();
    let digits = total.to_string().len();
    let (range_width, count_width) = (2 * width + 3, 2 * digits + 1);
    _ = writeln!(text, "\nTest Times ({total}):\n{rule}");
    _ = writeln!(
        text,
        "[{:^range_width$}] :: [{:^BAR_WIDTH$}] :: [{:^count_width$}]\n{rule}",
        "Range", "Percentage", "Count"
    );
    for (row, count) in counts.iter().enumerate().rev() {
        let (low, high, bar) =
            (row as f64 * step, (row + 1) as f64 * step, "*".repeat(BAR_WIDTH * count / total));
        _ = writeln!(
            text,
            "[{low:width$.decimals$}s,{high:width$.decimals$}s) :: [{bar:BAR_WIDTH$}] :: [{count:digits$}/{total}]"
        );
    }
    let starts = || records.iter().map(|record| record.result.starts);
    let warm: u64 = starts().map(|starts| u64::from(starts.warm)).sum();
    let cold: u64 = starts().map(|starts| u64::from(starts.cold)).sum();
    format!("{text}{rule}\nWarm starts: {warm} of {} processes\n", warm + cold)
}
