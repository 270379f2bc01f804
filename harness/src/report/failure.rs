//! A failure in a few lines: the RUN line, what was expected beside what came, and how to run it again.

use std::fmt::Write;
use std::path::Path;

use authoring::expectations::Report;
use authoring::explain::{self, Ending, Explanation, OutputLine};
use results::cause::Cause;
use results::crash::signal_name;
use results::{CommandResult, FailedCheck, LineRole, RerunLine, TestCode};
use runner::events::Record;
use suite::discovery::{Kind, Test};
use suite::triple::Triple;
use system::{os, paths, text};

use super::expectations;
use super::screen::{Screen, harmless, style};

/// How many of a test's other failing checks are named.
const MAX_LATER: usize = 6;

/// How the run was started, as far as that can change what a test does.
#[derive(Debug, Clone)]
pub struct Rerun {
    pub words: Vec<String>,
    pub triples: Vec<Triple>,
}

impl Rerun {
    fn command(&self, test: &Test) -> String {
        let mut words = self.words.clone();
        let triples = test.triple.as_ref().map_or(&self.triples[..], std::slice::from_ref);
        words.extend(triples.iter().map(|triple| format!("--triple={triple}")));
        let path = match &test.kind {
            Kind::GoogleTest(program) => {
                text::from_os(paths::relative(&program.path, &test.suite.source_root))
            }
            _ => test.path.clone(),
        };
        let path = paths::shown(&test.suite.argument_for(&path));
        // A bare name could be taken for a subcommand, a flag or a response file.
        let is_plain =
            path.starts_with(|c| c != '-' && c != '@') && path.contains(['.', '/', '\\']);
        words.push(if is_plain { path } else { format!("./{path}") });
        words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ")
    }
}

/// `heading` is the result line, and `additions` whatever else there is to say of the test.
pub fn render(
    heading: &str,
    record: &Record,
    additions: &str,
    rerun: &Rerun,
    screen: Screen,
) -> String {
    let Record { test, result } = record;
    let mut page = Page { text: screen.paint(style::ERROR, heading.trim_end()) + "\n", screen };
    if let Some(explanation) = explain::explain(result) {
        page.explanation(&explanation, test);
    } else if result.code == TestCode::Xpass {
        page.line("The test passed, although it is marked XFAIL.");
    } else {
        page.text.extend([text::printable(result.output.to_string()).trim_end(), "\n"]);
    }
    page.notes(record);
    page.text += additions;
    page.line(&format!(
        "{} {}\n",
        screen.paint(style::DIM, "Rerun:"),
        harmless(&rerun.command(test))
    ));
    page.text
}

/// A failure in two lines, since an earlier one with its cause has been shown in full.
pub fn render_repeat(
    heading: &str,
    record: &Record,
    additions: &str,
    (cause, example): (&Cause, &str),
    screen: Screen,
) -> String {
    let mut page = Page { text: screen.paint(style::ERROR, heading.trim_end()) + "\n", screen };
    let explanation = explain::explain(&record.result);
    let check = explanation.as_ref().and_then(|it| it.culprit?.failed_check.as_deref());
    let place = match check {
        Some(check) => page.place(&text::to_path(&check.file), check.line),
        None => page.place(&record.test.file(), explanation.and_then(|it| it.step.line)),
    };
    let like = screen.paint(style::DIM, &format!("(like {})", harmless(example)));
    page.line(&format!("{place} {} {like}", harmless(&cause.title)));
    check.into_iter().for_each(|check| page.later_failures(check));
    page.notes(record);
    page.text + additions
}

/// How a command failed, to follow its name.
pub fn ending(failed: &CommandResult) -> String {
    match Ending::of(failed) {
        Ending::Negated => "did not end as 'not' requires".to_owned(),
        Ending::Crashed(status) if failed.is_exception => {
            format!("was ended by {}", signal_name(status))
        }
        Ending::Crashed(status) => {
            format!("was ended by {} ({})", signal_name(status), os::describe_crash(status))
        }
        Ending::Status(status) => format!("exited with status {status}"),
    }
}

/// The parentheses keep the shell that it is pasted into where it is.
fn pasteable(RerunLine { folder, command }: &RerunLine) -> String {
    let folder = text::to_path(folder);
    if std::env::current_dir().is_ok_and(|here| paths::identity(&here) == folder) {
        return command.clone();
    }
    let folder = paths::shown(&folder);
    let start = if folder.starts_with('-') { "./" } else { "" };
    format!("(cd {start}{} && {command})", text::shell_word(&folder))
}

struct Page {
    text: String,
    screen: Screen,
}

impl Page {
    fn line(&mut self, line: &str) {
        _ = writeln!(self.text, "  {line}");
    }

    fn notes(&mut self, record: &Record) {
        for note in &record.result.notes {
            note.to_string().lines().for_each(|line| self.line(&harmless(line)));
        }
    }

    fn place(&self, file: &Path, line: Option<usize>) -> String {
        let line = line.map_or_else(String::new, |line| format!(":{line}"));
        self.screen.paint(style::NOTE, &format!("{}{line}:", harmless(&paths::shown(file))))
    }

    fn explanation(&mut self, Explanation { step, culprit }: &Explanation<'_>, test: &Test) {
        let test_file = &test.source_path();
        if let Some(source) = &step.source {
            self.line(&format!("{} RUN: {}", self.place(test_file, step.line), harmless(source)));
        }
        if let Some(report) = Report::of(step, &test.paths()) {
            return expectations::render(&report, self.screen)
                .iter()
                .for_each(|line| self.line(line));
        }
        let Some(culprit) = culprit else { return self.line("The test was ended.") };
        match &culprit.failed_check {
            Some(check) => {
                self.failed_check(check);
                self.later_failures(check);
            }
            None => self.command(culprit),
        }
    }

    fn command(&mut self, failed: &CommandResult) {
        let words = failed.rerun.as_deref().map_or_else(|| failed.command.clone(), pasteable);
        self.line(&format!("$ {}", harmless(&words)));
        let bar = self.screen.paint(style::DIM, "|");
        for line in explain::telling_lines(&console::strip_ansi_codes(&failed.messages())) {
            let line = match line {
                OutputLine::Text(text) => harmless(text),
                OutputLine::Frame { number, function, place } => {
                    let place = self.screen.paint(style::DIM, &harmless(place));
                    format!("#{number} {}", format!("{} {place}", harmless(&function)).trim_start())
                }
                OutputLine::Gap(count) => {
                    let gap = format!("({count} more lines; --transcript shows them)");
                    self.screen.paint(style::DIM, &gap)
                }
            };
            self.line(format!("{bar} {line}").trim_end());
        }
        self.line(&self.screen.paint(style::BOLD, &format!("The command {}.", ending(failed))));
    }

    fn later_failures(&mut self, FailedCheck { file, later_failures: all, .. }: &FailedCheck) {
        if all.is_empty() {
            return;
        }
        let mut lines: Vec<_> = all.iter().take(MAX_LATER).map(usize::to_string).collect();
        lines.extend((all.len() > MAX_LATER).then(|| "…".to_owned()));
        let blocks = text::counted(all.len(), "more CHECK-LABEL block");
        let (verb, file) = (if all.len() == 1 { "fails" } else { "fail" }, text::to_path(file));
        let places = format!("{}:{}", harmless(&paths::shown(&file)), lines.join(", "));
        self.line(&format!(
            "{}, at {places}",
            self.screen.paint(style::BOLD, &format!("{blocks} {verb}"))
        ));
    }

    fn failed_check(&mut self, check: &FailedCheck) {
        let FailedCheck { file, line, directive, problem, values, lines, .. } = check;
        self.line(&format!("{} {}", self.place(&text::to_path(file), *line), harmless(directive)));
        let values: Vec<_> = values
            .iter()
            .map(|(name, value)| format!("{} = {}", harmless(name), harmless(value)))
            .collect();
        let values =
            if values.is_empty() { String::new() } else { format!(", with {}", values.join(", ")) };
        self.line(&format!("{}{values}:", self.screen.paint(style::BOLD, problem)));

        let digits =
            lines.iter().filter_map(|line| line.number).max().unwrap_or(0).to_string().len();
        let margin = "    ".len() + digits + " + ".len();
        let room = self
            .screen
            .columns
            .map_or(usize::MAX, |columns| columns.saturating_sub(margin).max(20));
        let marked = explain::mark_differences(lines, harmless);
        // One scroll for the lines that are compared keeps their columns together.
        let scroll = marked
            .iter()
            .map(|line| line.scroll(room))
            .filter(|&scroll| scroll > 0)
            .min()
            .unwrap_or(0);
        for (line, marked) in lines.iter().zip(&marked) {
            let (sign, styles, scroll) = match line.role {
                LineRole::Context => (" ", [style::PLAIN; 2], 0),
                LineRole::Expected => ("-", [style::REMOVED, style::REMOVED_WORD], scroll),
                LineRole::Actual | LineRole::Unwanted(_) => {
                    ("+", [style::ADDED, style::ADDED_WORD], scroll)
                }
            };
            let number = format!(
                "{:>digits$}",
                line.number.map(|number| number.to_string()).unwrap_or_default()
            );
            let (number, sign) =
                (self.screen.paint(style::DIM, &number), self.screen.paint(styles[0], sign));
            self.line(
                format!(
                    "  {number} {sign} {}",
                    self.screen.paint_marked(marked, scroll, room, styles)
                )
                .trim_end(),
            );
        }
    }
}
