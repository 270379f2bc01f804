//! The rules. Some judge a test's script, and some a file that holds check lines.

mod colons;
mod escapes;
mod features;
mod implicit;
mod keywords;
mod pipes;
mod prefixes;
mod suffixes;
mod target;

pub use features::KnownFeatures;

use super::check_file::CheckFile;
use super::finding::Problem;
use super::readers::Invocation;
use super::test_script::TestScript;

pub fn of_script(
    script: &TestScript<'_>,
    calls: &[Invocation<'_>],
    features: &KnownFeatures,
) -> Vec<Problem> {
    let mut problems = keywords::check(script, calls, features);
    problems.extend(features::check(script, features));
    problems.extend(implicit::check(script, calls));
    problems.extend(pipes::check(script, calls));
    problems.extend(target::check(script, calls));
    problems
}

pub fn of_check_file(file: &CheckFile<'_>) -> Vec<Problem> {
    let mut problems = escapes::check(file);
    if file.readers.is_input {
        return problems;
    }
    let mut leads = file.idle_leads();
    let prefixed = prefixes::Prefixed::among(&leads);
    leads.retain(|lead| {
        let problem = suffixes::check(file, lead, &prefixed).or_else(|| colons::check(file, lead));
        let is_unexplained = problem.is_none();
        problems.extend(problem);
        is_unexplained
    });
    problems.extend(prefixes::check(file, &leads, &prefixed));
    problems
}
