//! A shortened flag that lit understands keeps its meaning, however many flags rlit adds.

const LIT_FLAGS: &str = "allow-empty-runs config-prefix debug diagnostic-level echo-all-commands exclude-xfail \
    filter filter-failed filter-out gtest-sharding help ignore-fail incremental max-failures max-retries-per-test \
    max-tests max-time min-output-interval no-execute no-gtest-sharding no-progress-bar no-terse-summary \
    num-shards order output param path per-test-coverage print-result-after progress-bar quiet relative-paths \
    report-failures-only resultdb-output run-shard show-all show-excluded show-fixed show-flakypass show-pass \
    show-skipped show-suites show-tests show-unsupported show-used-features show-xfail shuffle \
    skip-test-time-recording succinct terse-summary test-output threads time-tests time-trace-output timeout \
    unsupported unsupported-not update-tests use-unique-output-file-name verbose version vg vg-arg vg-leak \
    workers xfail xfail-not xunit-xml-output";

/// Writes out each prefix that only one of lit's flags has. clap sees to the others.
pub fn spell_out(mut args: Vec<String>, command: &clap::Command) -> Vec<String> {
    let named = |name: &str| command.get_arguments().find(|flag| flag.get_long() == Some(name));
    let mut is_value = false;
    for arg in args.iter_mut().skip(1) {
        if std::mem::take(&mut is_value) {
            continue;
        } else if arg == "--" {
            break;
        }
        let Some(flag) = arg.strip_prefix("--") else { continue };
        let (given, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
        let mut candidates = LIT_FLAGS.split_whitespace().filter(|name| name.starts_with(given));
        let name = match (candidates.next(), candidates.next()) {
            (Some(only), None) if named(given).is_none() => only,
            _ => given,
        };
        is_value =
            value.is_empty() && named(name).is_some_and(clap::Arg::is_allow_hyphen_values_set);
        *arg = format!("--{name}{value}");
    }
    args
}
