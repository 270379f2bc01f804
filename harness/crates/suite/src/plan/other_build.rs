//! `--tools-from`: puts the programs of another build in place of those that a test names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use system::os::{self, Environment};
use system::{host, paths, text};

use super::{Additions, Commands, ShellPlan, TestPlan};
use crate::config::RunSettings;
use crate::discovery::Test;
use crate::script::RunLine;
use crate::shell::{self, Word};

/// What ends a path inside a word, as in `--tool=PATH` or `sh -c 'PATH -x'`.
const DELIMITERS: [char; 13] = [' ', '\t', '"', '\'', '=', ',', ';', '|', '&', '<', '>', '(', ')'];
/// With these as the config has set them, a program would load the libraries of the config's build.
const LIBRARY_PATHS: [&str; 2] = ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"];

/// Another build of a suite's tools.
#[derive(Debug, Clone)]
pub struct OtherBuild {
    /// The folder of its programs.
    pub programs: PathBuf,
}

/// The programs that tests name, by their usual paths.
#[derive(Debug, Default)]
pub struct ToolUse {
    pub replaced: BTreeSet<PathBuf>,
    /// The other build lacks these.
    pub kept: BTreeSet<PathBuf>,
}

impl OtherBuild {
    /// `folder` holds the programs, or a `bin` that does.
    pub fn at(folder: &Path) -> Self {
        let folder = paths::absolute(folder);
        Self { programs: Some(folder.join("bin")).filter(|bin| bin.is_dir()).unwrap_or(folder) }
    }

    /// What becomes of the programs of those of `tests` that run RUN lines.
    pub fn survey<'a>(
        &self,
        tests: impl Iterator<Item = &'a Test>,
        settings: &RunSettings,
    ) -> ToolUse {
        let mut settings = RunSettings { no_execute: None, ..settings.clone() };
        settings.command_line.tools_from = None;
        let mut all = ToolUse::default();
        for test in tests {
            if let Ok(TestPlan { commands: Commands::Shell(mut shell), mut environment, .. }) =
                TestPlan::new(test, &settings, &Additions::default())
            {
                let ToolUse { replaced, kept } = self.apply(test, &mut shell, &mut environment);
                all.replaced.extend(replaced);
                all.kept.extend(kept);
            }
        }
        all
    }

    pub(super) fn apply(
        &self,
        test: &Test,
        plan: &mut ShellPlan,
        environment: &mut Environment,
    ) -> ToolUse {
        let ShellPlan { script, lines, dialect, .. } = plan;
        let mut swap = Swap {
            build: self,
            folder: &script.paths.folder,
            own_folder: script.paths.output_folder(),
            source_root: &test.suite.source_root,
            tools: ToolUse::default(),
        };
        for line in lines.iter_mut() {
            swap.find_on_path(line, environment);
            rewrite(line, *dialect, |path| swap.program(path));
        }
        for (name, value) in environment.iter_mut() {
            // A variable that no line names is no sign that the test runs the program.
            let is_named = lines.iter().any(|line| line.command.contains(name));
            let counted = (!is_named).then(|| std::mem::take(&mut swap.tools));
            *value = with_paths_replaced(value, |path| swap.program(path));
            counted.into_iter().for_each(|counted| swap.tools = counted);
        }
        for line in lines.iter_mut() {
            // The other build may lack the version that a name on `PATH` has, as in `clang-19`.
            let calls: Vec<_> = line.calls().map(|call| call.words[0].clone()).collect();
            for name in calls.iter().rev().filter(|name| self.named(&name.text).is_none()) {
                if let Some(other) = self.named(name.program()).filter(|_| is_bare(&name.text)) {
                    let other = text::from_os(other);
                    line.command.replace_range(name.span.clone(), &text::shell_word(&other));
                }
            }
            line.syntax = shell::parse(&line.command, *dialect);
            rewrite(line, *dialect, |path| swap.library(path));
        }
        let mut search_first = |name: &str, folder: &Path| {
            if let Some(rest) = environment.get_mut(name) {
                *rest = format!("{}{}{rest}", text::from_os(folder), host::PATH_SEPARATOR);
            }
        };
        search_first("PATH", &self.programs);
        if let Some(libraries) = libraries_beside(&self.programs) {
            LIBRARY_PATHS.iter().for_each(|name| search_first(name, &libraries));
        }
        swap.tools
    }

    fn named(&self, name: &str) -> Option<PathBuf> {
        paths::program_at(&text::join(&self.programs, name)).filter(|found| is_program(found))
    }
}

/// The replacements for one test.
struct Swap<'a> {
    build: &'a OtherBuild,
    /// Where the test's commands start.
    folder: &'a Path,
    /// Where it makes files.
    own_folder: &'a Path,
    source_root: &'a Path,
    tools: ToolUse,
}

impl Swap<'_> {
    /// Counts the programs that the line finds on `PATH`.
    fn find_on_path(&mut self, line: &RunLine, environment: &Environment) {
        for name in line.calls().map(|call| &call.words[0].text).filter(|name| is_bare(name)) {
            match paths::find_program(name, environment) {
                Some(usual) => _ = self.program(&text::from_os(usual)),
                None => self.tools.replaced.extend(self.build.named(name)),
            }
        }
    }

    fn program(&mut self, path: &str) -> Option<PathBuf> {
        let usual = paths::program_at(&self.resolve(path)?).filter(|found| is_program(found))?;
        // What the test makes, or brings as its input, may well have a tool's name.
        let in_suite = usual.strip_prefix(self.source_root).unwrap_or(Path::new(""));
        if usual.starts_with(self.own_folder) || in_suite.iter().any(|part| part == "Inputs") {
            return None;
        }
        let name = Word::plain(text::from_os(usual.file_name()?));
        let other = self.build.named(&name.text).or_else(|| self.build.named(name.program()));
        if other.is_some() { &mut self.tools.replaced } else { &mut self.tools.kept }.insert(usual);
        other
    }

    /// Plugins and built-in headers belong to the programs of their build.
    fn library(&self, path: &str) -> Option<PathBuf> {
        let usual = self.resolve(path)?;
        let folders = self.tools.replaced.iter().filter_map(|it| libraries_beside(it.parent()?));
        let rest = folders.filter_map(|it| Some(usual.strip_prefix(it).ok()?.to_owned())).next()?;
        Some(libraries_beside(&self.build.programs)?.join(rest)).filter(|other| other.exists())
    }

    /// None for a word that is no path.
    fn resolve(&self, path: &str) -> Option<PathBuf> {
        let is_path = text::to_path(path).has_root() || (path.starts_with('.') && !is_bare(path));
        is_path.then(|| paths::normalize(&text::join(self.folder, path)))
    }
}

fn libraries_beside(programs: &Path) -> Option<PathBuf> {
    Some(programs.with_file_name("lib")).filter(|it| programs.ends_with("bin") && it.is_dir())
}

fn is_bare(name: &str) -> bool {
    !name.contains(['/', '\\'])
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| os::is_executable(path, &file))
}

/// Replaces each path in the line's words for which `other` has another.
fn rewrite(
    line: &mut RunLine,
    dialect: shell::Dialect,
    mut other: impl FnMut(&str) -> Option<PathBuf>,
) {
    let pipelines = line.syntax.as_deref().unwrap_or_default();
    let commands = pipelines.iter().flat_map(|pipeline| &pipeline.commands);
    let words: Vec<Word> = commands.flat_map(|command| command.words.clone()).collect();
    for Word { text: whole, span, .. } in words.into_iter().rev() {
        let written = &line.command[span.clone()];
        let quoted = |path: &str| text::shell_word(path).into_owned();
        let new = match other(&whole) {
            Some(path) => quoted(&text::from_os(path)),
            None if written.contains(['"', '\'']) => with_paths_replaced(written, &mut other),
            None => with_paths_replaced(written, |path| {
                Some(text::to_path(&quoted(&text::from_os(other(path)?))))
            }),
        };
        line.command.replace_range(span, &new);
    }
    line.syntax = shell::parse(&line.command, dialect);
}

fn with_paths_replaced(text: &str, mut other: impl FnMut(&str) -> Option<PathBuf>) -> String {
    let mut replaced = String::new();
    for part in text.split_inclusive(DELIMITERS) {
        let path = part.strip_suffix(DELIMITERS).unwrap_or(part);
        replaced += &other(path).map_or_else(|| path.to_owned(), text::from_os);
        replaced += &part[path.len()..];
    }
    replaced
}
