//! The rules. Some judge a test's script, and some a file that holds check lines.

mod accidental;
mod colons;
mod escapes;
mod features;
mod head;
mod implicit;
mod keywords;
mod malformed;
mod pipes;
mod prefixes;
mod suffixes;
mod swallowed;
mod target;
mod unlisted;

pub use features::KnownFeatures;
pub use unlisted::check as of_unlisted_files;

use super::check_file::CheckFile;
use super::check_uses::TestUses;
use super::finding::Problem;
use super::test_script::TestScript;

/// Judges a test's directives and commands.
pub fn of_script(
    script: &TestScript<'_>,
    uses: &TestUses<'_>,
    features: &KnownFeatures,
) -> Vec<Problem> {
    let calls = &uses.commands;
    let mut problems = keywords::check(script, calls, features);
    // A misspelt RUN explains why there is none, or why one is never finished.
    if problems.is_empty() {
        problems.extend(malformed::directives(script));
    }
    problems.extend(malformed::line_endings(script));
    problems.extend(malformed::commands(script));
    problems.extend(accidental::check(script, uses));
    problems.extend(features::check(script, features));
    problems.extend(implicit::check(script, calls));
    problems.extend(pipes::check(script, calls));
    problems.extend(target::check(script, calls));
    problems
}

/// Judges the check lines of a file.
pub fn of_check_file(file: &CheckFile<'_>) -> Vec<Problem> {
    let mut problems = escapes::check(file);
    problems.extend(swallowed::check(file));
    if file.uses.is_input {
        return problems;
    }
    problems.extend(colons::too_early(file));
    let mut first_words = file.ignored_words();
    let suffixed = prefixes::SuffixedWords::among(&first_words);
    first_words.retain(|first| {
        let problem =
            suffixes::check(file, first, &suffixed).or_else(|| colons::check(file, first));
        let is_unexplained = problem.is_none();
        problems.extend(problem);
        is_unexplained
    });
    problems.extend(prefixes::check(file, &first_words, &suffixed));
    problems
}
