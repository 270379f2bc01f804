//! Changes the default target of the LLVM tools in a test's commands.

use std::path::Path;

use system::{paths, text};

use crate::script::{RunLine, TestPaths};
use crate::shell::{Dialect, ProgramCall, Word};
use crate::triple::Triple;

const DRIVERS: [&str; 5] = ["clang", "clang++", "clang-cpp", "flang", "flang-new"];
const FRONT_ENDS: [&str; 3] = ["-cc1", "-cc1as", "-fc1"];
/// These need code for the host, or for one object format.
const CONSUMERS: &str =
    "ld ld.lld ld.bfd ld.gold ld64.lld lld lld-link link wasm-ld lli llvm-jitlink llvm-rtdyld";
const HOST_COMPILERS: [&str; 5] = ["cc", "c++", "gcc", "g++", "gfortran"];
/// With one of these a driver stops before the link.
const EARLY_STOPS: &str = "-c -S -E -M -MM -### -fsyntax-only -emit-ast -extract-api -module-file-info -verify-pch \
    -rewrite-objc --precompile --analyze --compile --assemble --preprocess --version --help -help -dumpmachine \
    -dumpversion -ccc-print-phases -ccc-print-bindings -fdriver-only --cuda-device-only --offload-device-only";

/// What a test's commands have to do with the target.
#[derive(Debug, Default)]
pub struct TargetUse {
    /// The index of a RUN line, an offset in it, and the flag that takes a triple there.
    openings: Vec<(usize, usize, &'static str)>,
    /// Whether it needs code for the host, so that it cannot vary.
    pub links_or_runs: bool,
}

impl TargetUse {
    /// `contents` are those of the test's file.
    pub fn of(lines: &[RunLine], paths: &TestPaths, contents: &[u8]) -> Self {
        let mut found = Self::default();
        let output_folder = paths.output_folder();
        let is_source =
            |name: &str| paths::normalize(&text::join(&paths.folder, name)) == paths.source;
        for (index, line) in lines.iter().enumerate() {
            let mut pipes_bare_module = false;
            for command in line.calls() {
                let mut names = command.words.iter().chain(command.input());
                let reads_bare_module = (command.follows_pipe && pipes_bare_module)
                    || (names.any(|name| is_source(&name.text)) && !has_target_triple(contents));
                let keeps_module_bare = reads_bare_module && !has_flag(command.words, &["mtriple"]);
                let program = command.program();
                pipes_bare_module =
                    keeps_module_bare && ["opt", "llvm-as", "cat", "sed"].contains(&program);
                let opening = opening(&command, keeps_module_bare);
                found.openings.extend(opening.map(|(word, flag)| (index, word.span.end, flag)));
                found.links_or_runs |= links_or_runs(&command, output_folder);
            }
        }
        found
    }

    /// Whether a command leaves the target to its tool's default.
    pub fn uses_default_target(&self) -> bool {
        !self.openings.is_empty()
    }

    /// Gives each such command `triple`. `lines` are those that were studied.
    pub fn retarget(&self, lines: &mut [RunLine], triple: &Triple, dialect: Dialect) {
        for &(index, offset, flag) in self.openings.iter().rev() {
            lines[index].insert(offset, &format!(" {flag}{triple}"), dialect);
        }
    }
}

/// The word after which a triple goes, and its flag, unless the command has a target of its own.
fn opening<'a>(
    command: &ProgramCall<'a>,
    reads_bare_module: bool,
) -> Option<(&'a Word, &'static str)> {
    let words = command.words_from_compiler();
    let (word, flag, own_flags): (_, _, &[&str]) = match (words, words[0].program()) {
        ([_, mode, ..], program)
            if FRONT_ENDS.contains(&mode.text.as_str()) && is_front_end(program) =>
        {
            (mode, "-triple ", &["triple"])
        }
        // These modes choose their own system, whatever the default is.
        _ if words.iter().any(|word| {
            ["--driver-mode=cl", "--driver-mode=dxc"].contains(&word.text.as_str())
        }) =>
        {
            return None;
        }
        (_, program) if DRIVERS.contains(&program) => {
            (&words[0], "--target=", &["target", "triple", "config"])
        }
        (_, "bbc") => (&words[0], "--target=", &["target"]),
        (_, "llvm-mc") => (&words[0], "-triple=", &["triple"]),
        // The flag would override the triple of a module that has one.
        (_, "llc") if reads_bare_module => (&words[0], "-mtriple=", &[]),
        _ => return None,
    };
    (!has_flag(words, own_flags)).then_some((word, flag))
}

/// Unlike the driver, a front end ignores a triple in the program's name.
fn is_front_end(program: &str) -> bool {
    program.contains("clang") || program.contains("flang")
}

fn has_flag(words: &[Word], names: &[&str]) -> bool {
    let flags = words.iter().filter_map(|word| word.text.strip_prefix('-'));
    flags
        .filter_map(|flag| flag.trim_start_matches('-').split('=').next())
        .any(|flag| names.contains(&flag))
}

fn has_target_triple(module: &[u8]) -> bool {
    let is_triple = |line: &[u8]| {
        let rest = line.trim_ascii_start().strip_prefix(b"target");
        rest.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"triple"))
    };
    module.split(|&byte| byte == b'\n').any(is_triple)
}

fn links_or_runs(command: &ProgramCall<'_>, output_folder: &Path) -> bool {
    let (program, arguments) = (command.program(), &command.words[1..]);
    let stops_early = |word: &Word| {
        let flag = word.text.as_str();
        FRONT_ENDS.contains(&flag)
            || EARLY_STOPS.split_whitespace().any(|stop| stop == flag)
            || flag.trim_start_matches('-').starts_with("print-")
            || flag.ends_with("-header")
    };
    let is_compiler = DRIVERS.contains(&program) || HOST_COMPILERS.contains(&program);
    let name = &command.words[0].text;
    (is_compiler && !arguments.iter().any(stops_early))
        || CONSUMERS.split_whitespace().any(|consumer| consumer == program)
        || (!is_compiler
            && (text::to_path(name).starts_with(output_folder) || name.starts_with("./")))
}
