//! The flags of a command that reproduces a failure, for the failure view and the results file.

use clap::ValueEnum;
use suite::discovery::Order;
use system::{paths, text};

use super::flags::Flags;

/// The flags that can change the verdict of a test that failed, in a form that works from any
/// folder. `--triple` is left to the caller, since it differs from test to test.
pub fn verdict_flags(
    Flags { config, selection, execution, gpus, workflow, .. }: &Flags,
) -> Vec<String> {
    let absolute = |path: &String| text::from_os(paths::absolute(&text::to_path(path)));
    let mut words: Vec<String> = config.params.iter().map(|param| format!("-D{param}")).collect();
    words.extend(config.path.iter().map(|folder| format!("--path={}", absolute(folder))));
    let values = [
        ("config-prefix", config.config_prefix.clone()),
        ("tools-from", config.tools_from.as_ref().map(absolute)),
        ("python", config.python.clone()),
        ("lit-package", config.lit_package.as_ref().map(absolute)),
        ("llvm-lit", config.llvm_lit.as_ref().map(absolute)),
        ("timeout", execution.timeout.map(|seconds| seconds.to_string())),
        ("max-retries-per-test", execution.max_retries_per_test.map(|count| count.to_string())),
        ("warm", (!execution.warm.is_empty()).then(|| execution.warm.join(","))),
        ("verify-warm", execution.verify_warm.map(|count| count.to_string())),
        (
            "gpu-check",
            gpus.gpu_check.and_then(|it| Some(it.to_possible_value()?.get_name().to_owned())),
        ),
        ("gpu-suppressions", gpus.gpu_suppressions.as_ref().map(absolute)),
        ("repeat", workflow.repeat.map(|times| times.to_string())),
        ("xfail", selection.xfail.clone()),
        ("xfail-not", selection.xfail_not.clone()),
        ("unsupported-not", selection.unsupported_not.clone()),
    ];
    for (flag, value) in values {
        words.extend(value.map(|value| format!("--{flag}={value}")));
    }
    let switches = [
        ("no-execute", execution.no_execute),
        ("external-tools", execution.external_tools),
        ("cold", execution.cold),
        ("require-gpu", gpus.require_gpu),
        ("gpus", gpus.gpus),
        ("gpu-strict", gpus.gpu_strict),
        // It shuffles the cases of a GoogleTest program too.
        ("shuffle", selection.shuffle || selection.order == Order::Random),
        ("no-gtest-sharding", execution.no_gtest_sharding),
        ("per-test-coverage", execution.per_test_coverage),
        ("vg", execution.vg),
        ("vg-leak", execution.vg_leak),
    ];
    for (flag, is_given) in switches {
        words.extend(is_given.then(|| format!("--{flag}")));
    }
    words.extend(execution.vg_arg.iter().map(|arg| format!("--vg-arg={arg}")));
    words.extend(gpus.gpu_sanitizer_arg.iter().map(|arg| format!("--gpu-sanitizer-arg={arg}")));
    words
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;

    /// These choose tests, end the run, edit files or say more. None changes how a test fails.
    const LEFT_OUT: &str = "triple debug debugger reduce filter filter-out filter-failed allow-empty-runs \
        exclude-xfail unsupported max-tests order incremental num-shards run-shard max-time \
        max-failures ignore-fail tests-per-device update-tests propose-updates gtest-sharding \
        skip-test-time-recording affected explain-affected no-tracing watch print-script explain-unsupported gpu-partial";

    #[test]
    fn each_flag_that_reaches_a_test_is_kept_or_known_to_be_harmless() {
        let groups = ["Configs", "Choosing tests", "Running tests", "GPUs", "Working on tests"];
        let command = Flags::command();
        for group in groups {
            let in_group = |flag: &&clap::Arg| flag.get_help_heading() == Some(group);
            let flags: Vec<_> = command.get_arguments().filter(in_group).collect();
            assert!(!flags.is_empty(), "{group}");
            for flag in flags {
                let name = flag.get_long().unwrap();
                if LEFT_OUT.split(' ').any(|harmless| harmless == name) {
                    continue;
                }
                let (value, others) = match name {
                    "gpu-check" => ("", &["rlit", "s"][..]),
                    _ if flag.get_action().takes_values() => {
                        ("=7", &["rlit", "s", "--gpu-check"][..])
                    }
                    _ => ("", &["rlit", "s", "--gpu-check"][..]),
                };
                let kept =
                    |args: &[&str]| verdict_flags(&Flags::parse_from([others, args].concat()));
                let given = format!("--{name}{value}");
                assert_ne!(kept(&[&given]), kept(&[]), "{given}");
            }
        }
    }
}
