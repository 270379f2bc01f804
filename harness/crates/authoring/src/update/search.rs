//! Edits copies of a test's files until it passes, each time by the first means that applies: the
//! config's updaters, the script in its NOTE line, or rlit's own edits.

use std::cmp::Reverse;
use std::path::Path;

use results::{CommandResult, TestCode, TestResult, Update};
use runner::run::{Attempt, FailedTest};
use suite::script::{self, RunLine};
use suite::shell::{self, Dialect, program_calls};
use system::{paths, text};

use super::draft::TestPart;
use super::error::{Place, UpdateError};
use super::expectations::CheckerRun;
use super::generator::{self, Generator};
use super::workspace::Workspace;
use super::{named_files, readers};
use crate::expectations::{Checker, Report, SourceLine};
use crate::files;

/// A larger file that a RUN line names is a program or its input, and not expected output.
const MAX_COPIED: u64 = 16 << 20;

pub struct Search<'a> {
    test: &'a FailedTest<'a>,
    workspace: Workspace<'a>,
    /// The scripts that the test names, until they have been tried.
    generators: Vec<String>,
    /// Whether rlit's own edits, or a script, made the test's file what it is. A config's updaters
    /// may change anything.
    guards_directives: bool,
    pub remarks: Vec<String>,
}

/// What made the latest edit.
enum Editor {
    ConfigUpdater,
    Script,
    Rlit,
}

impl<'a> Search<'a> {
    /// `folder` is empty.
    pub fn new(test: &'a FailedTest<'a>, folder: &Path) -> Self {
        let (workspace, remarks) = (Workspace::new(test, folder), Vec::new());
        let generators = generator::named_in(&test.plan.script.contents);
        Self { test, workspace, generators, guards_directives: true, remarks }
    }

    /// Each run has to get further into the test than the one before, so there is an end to them.
    pub fn edit_until_passing(&mut self, first: &Attempt) -> Result<(), UpdateError> {
        let mut latest = None;
        loop {
            let failure = latest.as_ref().unwrap_or(first);
            let editor = self.edit(failure)?;
            let next = self.workspace.run_trial();
            let (before, after) = (progress(&failure.result), progress(&next.result));
            let place = self.run_line(&next);
            if !next.result.code.is_failure() {
                return self.check_directives(&editor);
            } else if next.result.code != TestCode::Fail {
                return Err(UpdateError::NoVerdict(next.result.code));
            } else if after <= before {
                return Err(match editor {
                    Editor::Rlit if after < before => UpdateError::ConflictingRunLines(place),
                    Editor::Rlit => UpdateError::UnstableOutput(place),
                    Editor::ConfigUpdater | Editor::Script => UpdateError::StillFails(place),
                });
            }
            latest = Some(next);
        }
    }

    pub fn into_update(self) -> Result<Update, UpdateError> {
        Ok(Update { edits: self.workspace.into_edits()?, remarks: self.remarks })
    }

    fn run_line(&self, attempt: &Attempt) -> Place {
        let line = attempt.result.output.failing_step().and_then(|step| step.line);
        Place(self.test.plan.script.paths.source.clone(), line.or(Some(1)))
    }

    fn edit(&mut self, failure: &Attempt) -> Result<Editor, UpdateError> {
        let failed = failed_programs(&failure.result);
        if self.ask_config(&failed)? {
            return Ok(Editor::ConfigUpdater);
        } else if failed.iter().all(|program| program == "FileCheck")
            && self.report(failure).is_none()
            && self.regenerate()?
        {
            return Ok(Editor::Script);
        }
        match (&failure.mismatch, self.report(failure)) {
            (Some(call), _) => self.workspace.repair_checks(call)?,
            (None, Some(report)) => self.edit_expectations(failure, report)?,
            (None, None) if self.test.plan.dialect == Dialect::External => {
                return Err(UpdateError::ExternalShell);
            }
            (None, None) => return Err(UpdateError::NotAMismatch(self.run_line(failure))),
        }
        Ok(Editor::Rlit)
    }

    /// Whether an updater of the config has taken the test.
    fn ask_config(&mut self, failed: &[String]) -> Result<bool, UpdateError> {
        let FailedTest { test, plan, settings, .. } = *self.test;
        // Running the test again under lit is slow, and lit's own updater takes nothing but `diff`.
        let may_take = settings.has_own_updaters || failed.iter().any(|program| program == "diff");
        let Some(run_updaters) = self.test.run_updaters.filter(|_| may_take) else {
            return Ok(false);
        };
        let mirror = self.workspace.mirror()?;
        let script = &plan.script;
        let named = named_files::files_of(&script.contents, &plan.lines, &script.paths);
        for file in named.into_iter().chain(named_after(&script.paths.source)) {
            if file.starts_with(&test.suite.source_root)
                && !file.starts_with(script.paths.output_folder())
                && file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_COPIED)
            {
                mirror.copy(&file, &files::read(&file)?)?;
            }
        }
        let result = run_updaters(&mirror.path_of(&test.suite.source_root));
        if result.code == TestCode::Unresolved {
            return Err(UpdateError::UpdaterBroke(Box::new(result)));
        }
        let Some(message) = result.updater_messages.iter().flatten().last() else {
            return Ok(false);
        };
        self.remarks.push(format!("The config's updater: {}", mirror.with_original_paths(message)));
        self.guards_directives = false;
        self.generators.clear();
        Ok(true)
    }

    /// Whether the test's scripts have changed it.
    fn regenerate(&mut self) -> Result<bool, UpdateError> {
        let mut generators = Vec::new();
        for name in std::mem::take(&mut self.generators) {
            let Some(generator) = Generator::find(&name, self.test) else {
                self.remarks.push(format!(
                    "{name} wrote these checks, but is neither in a folder above the test nor on \
                     its PATH. Without it, they can only be edited line by line."
                ));
                return Ok(false);
            };
            generators.push(generator);
        }
        if generators.is_empty() {
            return Ok(false);
        }
        self.workspace.mirror()?;
        let (before, links) = (self.workspace.contents()?, self.workspace.folder.join("bin"));
        let mut printed = Vec::new();
        for generator in &generators {
            printed.push(generator.run(self.test, self.workspace.mirror()?, &links)?);
        }
        let after = self.workspace.contents()?;
        for (Generator { name, .. }, printed) in generators.iter().zip(printed) {
            let outcome =
                if after == before { "changed nothing" } else { "regenerated the checks" };
            let printed =
                if printed.is_empty() { printed } else { format!(" It printed:\n{printed}") };
            self.remarks.push(format!("{name} {outcome}.{printed}"));
        }
        match generator::line_with_fewer_labels(self.test, &before, &after) {
            Some(line) => {
                let source = self.test.plan.script.paths.source.clone();
                Err(UpdateError::FewerLabels(Place(source, Some(line))))
            }
            None => Ok(after != before),
        }
    }

    fn report(&self, failure: &Attempt) -> Option<Report> {
        Report::of(failure.result.output.failing_step()?, &self.workspace.trial_paths())
    }

    fn edit_expectations(
        &mut self,
        failure: &Attempt,
        mut report: Report,
    ) -> Result<(), UpdateError> {
        // The compiler has not seen the drafts, which may have moved lines.
        let is_stale = self.workspace.has_drafts();
        self.workspace.mirror()?;
        if is_stale || report.is_truncated {
            let again = self.report(&self.workspace.run_trial());
            report = again.ok_or_else(|| UpdateError::UnstableOutput(self.run_line(failure)))?;
        }
        let (paths, contents) = (&self.test.plan.script.paths, self.workspace.contents()?);
        let places = report.differences.iter().flat_map(|it| it.places());
        let mut parts = std::collections::BTreeMap::new();
        for SourceLine { file, .. } in places {
            parts.entry(file).or_insert_with(|| {
                let original = self.workspace.original_of(file);
                if original == paths::real(&paths.source) {
                    return Some(TestPart::whole(&contents));
                }
                let is_made_by_test = original.starts_with(paths::real(paths.output_folder()));
                TestPart::find(&files::read(file).ok().filter(|_| is_made_by_test)?, &contents)
            });
        }
        let run = CheckerRun {
            checker: report.checker,
            differences: &report.differences,
            prefixes: &self.prefixes(report.checker, self.run_line(failure).1),
            own_line: &|place| Some(parts.get(&place.file)?.as_ref()?.line_in_test(place.line)),
        };
        let updated = run.update(&contents);
        let refused =
            |(line, why)| UpdateError::Expectation(Place(paths.source.clone(), line), why);
        let updated = updated.map_err(refused)?;
        Ok(self.workspace.mirror()?.write(&paths.source, &updated)?)
    }

    /// Those of a RUN line's `-verify=a,b`. The one that the fewest other lines share comes first.
    fn prefixes(&self, checker: Checker, failing_line: Option<usize>) -> Vec<String> {
        let of_line = |line: &RunLine| {
            let flags = line.calls().flat_map(|call| call.words).map(|word| word.text.as_str());
            let lists = flags.filter_map(|flag| match flag {
                "-verify" => Some("expected"),
                _ => flag.strip_prefix("-verify="),
            });
            lists.flat_map(|list| list.split(',')).map(str::to_owned).collect::<Vec<_>>()
        };
        let lines = &self.test.plan.lines;
        let failing = lines.iter().filter(|line| line.line == failing_line);
        let mut prefixes: Vec<_> = failing.flat_map(of_line).collect();
        if prefixes.is_empty() || checker != Checker::Clang {
            return vec!["expected".to_owned()];
        }
        let all: Vec<_> = lines.iter().flat_map(of_line).collect();
        prefixes.sort_by_key(|prefix| all.iter().filter(|other| *other == prefix).count());
        prefixes
    }

    /// A tool's output must not become a directive for lit.
    fn check_directives(&mut self, editor: &Editor) -> Result<(), UpdateError> {
        let script = &self.test.plan.script;
        let new = script::parse(&self.workspace.drafted_contents()?, false);
        if !self.guards_directives || new.is_ok_and(|new| new.agrees_with(&script.directives)) {
            return Ok(());
        }
        let file = script.paths.source.clone();
        Err(match editor {
            Editor::Script => UpdateError::ChangesDirective(file),
            _ => UpdateError::NewDirective(file),
        })
    }
}

/// The files beside a test that share its stem, as `a.golden` does with `a.c`.
fn named_after(test: &Path) -> impl Iterator<Item = std::path::PathBuf> {
    let stem = |file: &Path| {
        readers::stem_of(&text::from_os(file.file_name().unwrap_or_default())).to_owned()
    };
    let entries = test.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
    let own = stem(test);
    entries.flatten().map(|entry| entry.path()).filter(move |file| stem(file) == own)
}

/// The commands that failed in the last pipeline. The external shell does not tell.
fn failed_commands(result: &TestResult) -> impl Iterator<Item = &CommandResult> {
    let step = result.output.failing_step();
    let commands = step.and_then(|step| step.commands.get(step.last_pipeline_start()..));
    commands.unwrap_or_default().iter().filter(|command| command.status != 0)
}

/// A negated command counts as `not`.
fn failed_programs(result: &TestResult) -> Vec<String> {
    let program = |command: &CommandResult| {
        let parsed = shell::parse(&command.command, Dialect::External).unwrap_or_default();
        let call = program_calls(&parsed).next().filter(|call| !call.is_negated);
        call.map_or("not", |call| call.program()).to_owned()
    };
    failed_commands(result).map(program).collect()
}

/// How many RUN lines have started, how many commands the last of them has run, and how few of
/// those have failed.
fn progress(result: &TestResult) -> Option<(usize, usize, Reverse<usize>)> {
    let steps = &result.output.transcript()?.steps;
    Some((steps.len(), steps.last()?.commands.len(), Reverse(failed_commands(result).count())))
}
