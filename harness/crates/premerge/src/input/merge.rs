//! Makes one platform of its files, counts each test once, and says what is missing.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use results::TestId;
use results::formats::{InputFormat, Report, junit};

use super::build::Ending;
use super::{IGNORE_FAIL, shards};
use crate::platform::{Incomplete, Platform, TestSummary};
use crate::runs::Runs;

/// A file that has been read.
pub struct InputFile {
    pub path: PathBuf,
    pub report: Report<TestSummary>,
    /// Its run exited with 0 whatever its tests did.
    pub ignores_failures: bool,
}

impl InputFile {
    pub fn new(path: PathBuf, mut report: Report<TestSummary>) -> Self {
        // Taken out, since runs that differ in it alone are runs of the same tests.
        let flags = report.header.as_mut().map(|header| &mut header.flags);
        let ignores_failures =
            flags.is_some_and(|flags| flags.extract_if(.., |flag| flag == IGNORE_FAIL).count() > 0);
        Self { path, report, ignores_failures }
    }
}

pub fn merge(name: String, mut files: Vec<InputFile>) -> (Platform, Ending) {
    files.iter_mut().for_each(|file| number_namesakes(&mut file.report.tests));
    remove_copies(&mut files, InputFormat::LitJson, TestId::to_string);
    remove_copies(&mut files, InputFormat::Junit, junit::full_name);
    let mut platform = Platform { name, ..Platform::default() };
    platform.runs = Runs::of(files.iter().map(|file| &file.report));
    platform.problems = shards::problems(files.iter().filter_map(|file| file.report.shard));
    let (has_files, ending) = (!files.is_empty(), Ending::of(&files));
    for InputFile { path, report, .. } in &mut files {
        let problems = report.problems.drain(..);
        platform.problems.extend(problems.map(|problem| Incomplete::File(path.clone(), problem)));
        if let Some(header) = report.header.take() {
            report.tests.iter_mut().for_each(|test| test.run = platform.starts.len());
            platform.starts.push(header.started);
            if platform.commit.is_none() {
                (platform.commit, platform.parents) = (header.commit, header.parents);
            } else if header.commit.is_some() && header.commit != platform.commit {
                platform.problems.push(Incomplete::SeveralCommits);
            }
        }
    }
    let (logs, runs): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| file.report.format == Some(InputFormat::NinjaLog));
    let has_several_runs = runs.len() > 1;
    for mut run in runs {
        platform.tests.append(&mut run.report.tests);
    }
    if has_several_runs {
        remove_repeats(&mut platform.tests);
    }
    ending.add_logs(&mut platform, logs);
    // Each shard's job may have failed in the same step.
    remove_repeats(&mut platform.build_errors);
    platform.problems.dedup();
    let counts = platform.counts();
    if counts.passed + counts.failed == 0 && !platform.has_unaffected_tests() {
        platform.problems.push(match counts.skipped {
            _ if !has_files => Incomplete::NoFiles,
            0 if !platform.build_errors.is_empty() => Incomplete::BuildFailed,
            0 => Incomplete::NoTests,
            skipped => Incomplete::AllSkipped(skipped),
        });
    }
    (platform, ending)
}

/// Tells apart the tests of one file that have one name, such as `t` and `t (2)`, so that a new
/// failure cannot hide behind its namesake's. A failure is numbered only among those like it, since
/// the order of the tests may differ from run to run.
fn number_namesakes(tests: &mut [TestSummary]) {
    let mut firsts = HashMap::<&TestId, usize>::with_capacity(tests.len());
    let mut groups = HashMap::<usize, Vec<usize>>::new();
    for (at, test) in tests.iter().enumerate() {
        let first = *firsts.entry(&test.id).or_insert(at);
        if first != at {
            groups.entry(first).or_insert_with(|| vec![first]).push(at);
        }
    }
    for mut group in groups.into_values() {
        group.sort_by_key(|&at| Reverse(tests[at].severity()));
        let mut alike = HashMap::<Option<String>, usize>::new();
        for (place, at) in group.into_iter().enumerate() {
            let TestSummary { id, failure, .. } = &mut tests[at];
            let number = match failure {
                Some(failure) => {
                    *alike.entry(failure.signature.clone()).and_modify(|n| *n += 1).or_insert(1)
                }
                None => place + 1,
            };
            if number > 1 {
                let title = failure.as_mut().map(|failure| &mut failure.title);
                for name in [Some(&mut id.path), id.case.as_mut(), title].into_iter().flatten() {
                    *name += &format!(" ({number})");
                }
            }
        }
    }
}

/// Removes from the files of `format` each result that a richer format holds too, with the same
/// output. A test that has another result there takes its id from there, and stays.
///
/// `name_of` gives the name that `format` has for a test.
fn remove_copies(files: &mut [InputFile], format: InputFormat, name_of: fn(&TestId) -> String) {
    let (own, others): (Vec<_>, Vec<_>) =
        files.iter_mut().map(|file| &mut file.report).partition(|it| it.format == Some(format));
    let richer = others.iter().filter(|report| report.format < Some(format));
    if own.is_empty() || richer.clone().next().is_none() {
        return;
    }
    // None where two tests have one name.
    let mut ids = HashMap::<String, Option<&TestId>>::new();
    let mut results = HashSet::new();
    for test in richer.flat_map(|report| &report.tests) {
        let name = name_of(&test.id);
        results.insert((name.clone(), test.severity(), test.output_hash));
        ids.entry(name).or_insert(Some(&test.id)).take_if(|id| **id != test.id);
    }
    for report in own {
        report.tests.retain_mut(|test| {
            let name = name_of(&test.id);
            if let Some(&Some(id)) = ids.get(&name) {
                test.id = id.clone();
            }
            !results.contains(&(name, test.severity(), test.output_hash))
        });
    }
}

/// A test that is reported twice counts once, by its worse result. No way of failing is dropped.
fn remove_repeats(tests: &mut Vec<TestSummary>) {
    let mut worst = HashMap::<&TestId, usize>::with_capacity(tests.len());
    let mut failures = HashSet::new();
    let mut is_kept = vec![false; tests.len()];
    for (at, test) in tests.iter().enumerate() {
        let kept = worst.entry(&test.id).or_insert(at);
        if test.severity() > tests[*kept].severity() {
            *kept = at;
        }
        if let Some(failure) = &test.failure {
            is_kept[at] = failures.insert((&test.id, &failure.signature));
        }
    }
    worst.into_values().for_each(|at| is_kept[at] = true);
    let mut is_kept = is_kept.into_iter();
    tests.retain(|_| is_kept.next() == Some(true));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each test is a path and its output, which is empty for a pass.
    fn lit_json(tests: &[(&str, &str)]) -> String {
        let entry = |(path, output): &(&str, &str)| {
            let code = if output.is_empty() { "PASS" } else { "FAIL" };
            json!({ "name": format!("s :: {path}"), "code": code, "output": output })
        };
        json!({ "tests": Vec::from_iter(tests.iter().map(entry)) }).to_string()
    }

    fn junit(class: &str, output: &str) -> String {
        let body = if output.is_empty() { "" } else { &format!("<failure>{output}</failure>") };
        format!("<testsuite><testcase classname='{class}' name='t'>{body}</testcase></testsuite>")
    }

    fn merged(files: &[&str]) -> Platform {
        let read =
            |text: &&str| InputFile::new(PathBuf::new(), results::formats::read(text.as_bytes()));
        merge("P".to_owned(), files.iter().map(read).collect()).0
    }

    fn results(files: &[&str]) -> Vec<String> {
        let shown = |test: &TestSummary| {
            let output = test.failure.as_ref().map(|failure| failure.excerpt.shortened(99));
            format!("{}={}", test.id, output.unwrap_or_default())
        };
        merged(files).tests.iter().map(shown).collect()
    }

    #[test]
    fn one_run_in_two_formats_counts_once() {
        let json = lit_json(&[("v1.2/t", "boom\n"), ("t", "")]);
        let files = [&*junit("s.v1_2", "boom"), &json, &junit("s.s", "")];
        assert_eq!(results(&files), ["s :: v1.2/t=boom\n", "s :: t="]);
    }

    #[test]
    fn another_runs_failure_is_never_taken_for_a_copy() {
        let other = junit("s.s", "bang");
        assert_eq!(results(&[&lit_json(&[("t", "")]), &other]), ["s :: t=bang"]);
        assert_eq!(results(&[&lit_json(&[("t", "boom")]), &other]), ["s :: t=boom", "s :: t=bang"]);
        assert_eq!(results(&[&lit_json(&[("t", "boom")]), &junit("s.s", "")]), ["s :: t=boom"]);
    }

    #[test]
    fn a_junit_name_of_two_tests_is_given_to_neither() {
        let json = lit_json(&[("a.b/t", ""), ("a_b/t", "boom")]);
        let files = [&*json, &junit("s.a_b", ""), &junit("s.a_b", "boom"), &junit("s.a_b", "bang")];
        assert_eq!(results(&files), ["s :: a.b/t=", "s :: a_b/t=boom", "s.a_b/t=bang"]);
    }

    #[test]
    fn namesakes_in_one_file_are_numbered_whatever_their_order() {
        for tests in [["", "boom", "bang", "boom"], ["boom", "boom", "", "bang"]] {
            let mut found = results(&[&lit_json(&tests.map(|output| ("t", output)))]);
            found.sort();
            assert_eq!(found, ["s :: t (2)=boom", "s :: t (4)=", "s :: t=bang", "s :: t=boom"]);
        }
    }

    #[test]
    fn a_failed_run_accounts_for_one_step_that_ran_lit() {
        let (json, xml) = (lit_json(&[("t", "boom")]), junit("s.s", "boom"));
        let (one, two) = ("FAILED: one\nbin/llvm-lit one\n", "FAILED: two\nbin/llvm-lit two\n");
        assert_eq!(merged(&[&json, &xml, one]).build_errors.len(), 0);
        assert_eq!(merged(&[&json, &xml, one, two]).build_errors.len(), 2);
        assert_eq!(merged(&[&lit_json(&[("t", "")]), one]).build_errors.len(), 1);
    }
}
