//! What rlit says of a run on standard error, in lit's words where lit has any.

use runner::events::StopReason;
use suite::diagnostics::{Diagnostics, say};
use suite::discovery::{Selected, Shard};

/// Says which shard was taken, and why no test is left if none is.
pub fn selection(selected: &Selected, allows_empty: bool, diagnostics: &Diagnostics) {
    if selected.matching.is_empty() {
        let advice = if allows_empty {
            "Suppressing error because '--allow-empty-runs' was specified."
        } else {
            "Use '--allow-empty-runs' to suppress this error."
        };
        let discovered = selected.tests.len();
        say(format!(
            "error: filter did not match any tests (of {discovered} discovered).  {advice}"
        ));
        if let Some(why) = &selected.why_no_failures {
            say(format!("rlit: note: --filter-failed: {why}"));
        }
    } else if let Some(shard) = selected.shard {
        let size = selected.in_shard.len();
        diagnostics.note(shard_note(shard, size, selected.matching.len(), selected.timed));
        if size == 0 {
            say(
                "warning: shard does not contain any tests.  Consider decreasing the number of shards.",
            );
        }
    }
}

fn shard_note(shard: Shard, size: usize, total: usize, timed: Option<usize>) -> String {
    let Shard { number, count } = shard;
    let start = format!("Selecting shard {number}/{count} = size {size}/{total}");
    if let Some(timed) = timed {
        return format!("{start}, balanced by the times of {timed} tests");
    }
    let mut first: Vec<_> = (0..size.min(3)).map(|k| (k * count + number).to_string()).collect();
    first.extend((size > 3).then(|| "...".to_owned()));
    format!("{start} = tests #({count}*k)+{number} = [{}]", first.join(", "))
}

/// Says why tests were skipped. An error is left to whoever gets it from the run.
pub fn early_stop(reason: &StopReason) {
    match reason {
        StopReason::Interrupted(_) => say("  interrupted by user, skipping remaining tests"),
        StopReason::MaxFailures => {
            say("warning: reached maximum number of test failures, skipping remaining tests");
        }
        StopReason::MaxTime => say("warning: reached timeout, skipping remaining tests"),
        StopReason::Failed(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_lists_its_first_three_tests_unless_it_is_balanced() {
        let note = |size, timed| shard_note(Shard { number: 2, count: 3 }, size, 12, timed);
        let start = "Selecting shard 2/3 = size";
        assert_eq!(note(0, None), format!("{start} 0/12 = tests #(3*k)+2 = []"));
        assert_eq!(note(4, None), format!("{start} 4/12 = tests #(3*k)+2 = [2, 5, 8, ...]"));
        assert_eq!(note(4, Some(9)), format!("{start} 4/12, balanced by the times of 9 tests"));
    }
}
