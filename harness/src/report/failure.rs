//! A failure in a few lines: the RUN line, what was expected beside what came, and how to run it again.

use std::fmt::Write;
use std::path::Path;

use authoring::expectations::Report;
use authoring::explain::{self, Culprit, Ending, Explanation};
use results::{FailedCheck, LineRole, TestCode};
use runner::events::Record;
use suite::discovery::{Kind, Test};
use suite::triple::Triple;
use system::{paths, text};

use super::expectations;
use super::screen::{Screen, harmless, style};

/// How many lines of a failed command's output are shown, from each end.
const HEAD: usize = 12;
const TAIL: usize = 4;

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
    for note in &result.notes {
        note.to_string().lines().for_each(|line| page.line(&harmless(line)));
    }
    page.text += additions;
    page.line(&format!(
        "{} {}\n",
        screen.paint(style::DIM, "Rerun:"),
        harmless(&rerun.command(test))
    ));
    page.text
}

struct Page {
    text: String,
    screen: Screen,
}

impl Page {
    fn line(&mut self, line: &str) {
        _ = writeln!(self.text, "  {line}");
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
        match culprit {
            Some(Culprit::Command { command, ending, output }) => {
                self.command(command, ending, output)
            }
            Some(Culprit::Check(check)) => self.failed_check(check),
            None => self.line("The test was ended."),
        }
    }

    fn command(&mut self, words: &str, ending: &Ending, output: &str) {
        let ending = match ending {
            Ending::Negated => "did not end as 'not' requires".to_owned(),
            Ending::Signal(signal) => format!("was ended by signal {signal}"),
            Ending::Status(status) => format!("exited with status {status}"),
        };
        self.line(&format!("$ {}", harmless(words)));
        let lines: Vec<&str> = output.trim_end().lines().collect();
        let left_out = lines.len().saturating_sub(HEAD + TAIL);
        let bar = self.screen.paint(style::DIM, "|");
        for (index, line) in lines.iter().enumerate() {
            if left_out <= 1 || !(HEAD..HEAD + left_out).contains(&index) {
                self.line(
                    format!("{bar} {}", harmless(&console::strip_ansi_codes(line))).trim_end(),
                );
            } else if index == HEAD {
                self.line(&self.screen.paint(
                    style::DIM,
                    &format!("| ({left_out} more lines; --transcript shows them)"),
                ));
            }
        }
        self.line(&self.screen.paint(style::BOLD, &format!("The command {ending}.")));
    }

    fn failed_check(&mut self, check: &FailedCheck) {
        let FailedCheck { file, line, directive, problem, values, lines } = check;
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
