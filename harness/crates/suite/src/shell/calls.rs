//! Finds the programs that a line calls, for those who study a test without running it.

use super::prefixes::Prefixes;
use super::syntax::{Pipeline, Redirect, RedirectOperator, ShellCommand, Word, is_number};

/// Programs and words of bash that only say how to run the command after them.
const WRAPPERS: [&str; 14] = [
    "not", "env", "(", "{", "if", "then", "else", "do", "while", "time", "exec", "timeout", "nice",
    "xargs",
];
const FORTRAN_SUFFIXES: [&str; 9] = ["f", "for", "f77", "f90", "f95", "f03", "f08", "f18", "cuf"];

/// A command, seen from the program that does its work.
#[derive(Debug, Clone, Copy)]
pub struct ProgramCall<'a> {
    /// From the program on, without prefixes and wrappers such as `timeout 5`. Never empty.
    pub words: &'a [Word],
    pub redirects: &'a [Redirect],
    pub follows_pipe: bool,
    /// It is behind `not` or `!`.
    pub is_negated: bool,
}

/// Every call of a parsed line, in order.
pub fn program_calls(pipelines: &[Pipeline]) -> impl Iterator<Item = ProgramCall<'_>> {
    let commands = pipelines.iter().flat_map(|pipeline| pipeline.commands.iter().enumerate());
    commands.filter_map(|(position, command)| ProgramCall::of(command, position > 0))
}

impl<'a> ProgramCall<'a> {
    fn of(command: &'a ShellCommand, follows_pipe: bool) -> Option<Self> {
        let (mut words, mut is_negated) = (command.words.as_slice(), false);
        loop {
            let prefixes = Prefixes::read(words).ok()?;
            is_negated |= !prefixes.negations.is_empty();
            words = prefixes.words;
            let first = words.first()?;
            let is_assignment =
                first.text.split_once('=').is_some_and(|(name, _)| !name.contains(['/', '\\']));
            let is_option = words.len() < command.words.len()
                && (first.text.starts_with('-') || is_number(&first.text));
            if !WRAPPERS.contains(&first.program()) && !is_assignment && !is_option {
                let redirects = &command.redirects;
                return Some(Self { words, redirects, follows_pipe, is_negated });
            }
            is_negated |= first.program() == "not";
            words = words.get(if first.text == "-u" { 2 } else { 1 }..)?;
        }
    }

    /// The program's name, without its folder, `.exe` or `-22`.
    pub fn program(&self) -> &'a str {
        self.words[0].program()
    }

    /// The file after `<`.
    pub fn input(&self) -> Option<&'a Word> {
        let reads = |redirect: &&Redirect| redirect.operator == RedirectOperator::Read;
        self.redirects.iter().rfind(reads)?.target.as_ref()
    }

    /// The files and descriptors after `>` and its kin.
    pub fn outputs(&self) -> impl Iterator<Item = &'a Word> + use<'a> {
        let writes = |redirect: &&Redirect| redirect.operator != RedirectOperator::Read;
        self.redirects.iter().filter(writes).filter_map(|redirect| redirect.target.as_ref())
    }

    /// All the words; but of a call of `%test_errors`, `%test_modfile` or flang's scripts of those
    /// names, only the compiler and its arguments.
    pub fn words_from_compiler(&self) -> &'a [Word] {
        let is_checker = |word: &Word| {
            ["test_errors", "test_modfile"].contains(&word.program().trim_end_matches(".py"))
        };
        let Some(checker) = self.words.iter().take(3).position(is_checker) else {
            return self.words;
        };
        let compiler =
            (checker + 2..self.words.len()).find(|&at| !is_fortran_file(&self.words[at].text));
        &self.words[compiler.unwrap_or(0)..]
    }
}

/// Judges by the suffix alone.
pub fn is_fortran_file(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, end)| FORTRAN_SUFFIXES.contains(&end.to_ascii_lowercase().as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::{Dialect, parse};

    #[test]
    fn the_program_is_found_behind_prefixes_and_wrappers() {
        let line =
            "env -u A B=1 /bin/not-22 timeout -k 1 5 /bin/opt-22 x <in 2>&1 >out | ! llc; env";
        for dialect in [Dialect::Internal, Dialect::External] {
            let pipelines = parse(line, dialect).unwrap();
            let [opt, llc] = program_calls(&pipelines).collect::<Vec<_>>()[..] else { panic!() };
            assert_eq!((opt.program(), opt.is_negated, opt.follows_pipe), ("opt", true, false));
            assert_eq!((llc.program(), llc.is_negated, llc.follows_pipe), ("llc", true, true));
            assert_eq!(opt.input().unwrap().text, "in");
            assert_eq!(opt.outputs().map(|word| &word.text).collect::<Vec<_>>(), ["1", "out"]);
        }
    }
}
