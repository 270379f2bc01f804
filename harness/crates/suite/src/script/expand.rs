//! Applies substitutions to RUN lines, in order, as DEFINE and REDEFINE change them.

use std::borrow::Cow;
use std::fmt::Write;

use system::text;

use super::conditional_text::{self, Judge};
use super::directives::{Directives, Step};
use super::error::{ScriptError, ScriptFault};
use super::keyword::Keyword;
use super::path_substitutions::{self, PathSubstitution, TestPaths};
use crate::config::{Config, ShellFormat, Substitution, TempDir};
use crate::features::Condition;
use crate::shell::{self, Dialect, Pipeline, ProgramCall, SyntaxError};

const MAX_LINE: usize = 16 << 20;
/// Stands for `%%` while the others expand. It is lit's own, since a pattern's `\b` can see it.
const HIDDEN_PERCENT: &str = "#_MARKER_#";

/// A RUN line after its substitutions.
#[derive(Debug, Clone)]
pub struct RunLine {
    /// Such as "RUN: at line 3".
    pub label: String,
    /// None for a command of the config's preamble.
    pub line: Option<usize>,
    pub command: String,
    /// The tree of `command`, whose spans are offsets in it.
    pub syntax: Result<Vec<Pipeline>, SyntaxError>,
}

impl RunLine {
    /// The programs that it calls; none if it cannot be parsed.
    pub fn calls(&self) -> impl Iterator<Item = ProgramCall<'_>> {
        shell::program_calls(self.syntax.as_deref().unwrap_or_default())
    }

    /// Inserts `text` at a byte offset of the command, and parses it again.
    pub fn insert(&mut self, offset: usize, text: &str, dialect: Dialect) {
        self.command.insert_str(offset, text);
        self.syntax = shell::parse(&self.command, dialect);
    }
}

enum Rule<'a> {
    Configured(&'a Substitution),
    Path(&'a PathSubstitution),
    Defined { name: &'a str, value: &'a str },
}

impl Rule<'_> {
    fn key(&self) -> &str {
        match self {
            Self::Configured(substitution) => substitution.pattern.source(),
            Self::Path(substitution) => &substitution.key,
            Self::Defined { name, .. } => name,
        }
    }
}

/// One pass over a test's RUN lines. [`Script::run_lines`](super::Script::run_lines) makes the usual one.
pub struct Expansion<'a> {
    config: &'a Config,
    format: &'a ShellFormat,
    paths: &'a TestPaths,
    rules: Vec<Rule<'a>>,
    judge: Option<Judge<'a>>,
}

impl<'a> Expansion<'a> {
    /// Starts with the substitutions of `config` and `paths`.
    pub fn new(config: &'a Config, paths: &'a TestPaths) -> Self {
        let format = config.shell_format();
        let configured = format.extra_substitutions.iter().chain(&config.substitutions);
        let mut rules: Vec<_> =
            configured.map(|substitution| Rule::Configured(substitution)).collect();
        rules.extend(path_substitutions::all(config.temp_dir == TempDir::Expands).map(Rule::Path));
        Self { config, format, paths, rules, judge: None }
    }

    /// Lets `judge` choose the arms of each `%if`, in place of the config's features.
    pub fn judged_by(self, judge: Judge<'a>) -> Self {
        Self { judge: Some(judge), ..self }
    }

    /// The config's preamble, and then the RUN lines.
    pub fn run_lines(mut self, directives: &'a Directives) -> Result<Vec<RunLine>, ScriptError> {
        let mut lines = Vec::new();
        for command in &self.format.preamble {
            lines.push(self.run_line("preamble command line", None, command)?);
        }
        for step in &directives.steps {
            if step.keyword == Keyword::Run {
                let label = format!("RUN: at line {}", step.first_line);
                lines.push(self.run_line(&label, Some(step.first_line), &step.text)?);
            } else {
                self.define(step).map_err(|fault| fault.at(step.first_line))?;
            }
        }
        Ok(lines)
    }

    /// What `command` would become as a test's first RUN line.
    pub fn command(&self, command: &str) -> Result<RunLine, ScriptError> {
        self.run_line("RUN: at line 1", Some(1), command)
    }

    fn run_line(
        &self,
        label: &str,
        line: Option<usize>,
        command: &str,
    ) -> Result<RunLine, ScriptError> {
        // lit's patterns see this prefix, so under lit `^tool` never matches, and must not here.
        let expanded =
            self.expand(&format!("%dbg({label}) {command}")).map_err(|fault| fault.at(line))?;
        let expanded = expanded.replace(HIDDEN_PERCENT, "%");
        let labelled = expanded.strip_prefix("%dbg(").and_then(|rest| rest.split_once(')'));
        let (label, command) = labelled.unwrap_or(("command line", &expanded));
        let command = text::trim_start(command).to_owned();
        let syntax = shell::parse(&command, self.format.dialect);
        Ok(RunLine { label: label.to_owned(), line, command, syntax })
    }

    fn expand(&self, original: &str) -> Result<String, ScriptFault> {
        let mut line = self.expand_once(original)?;
        let Some(limit) = self.config.recursion_limit else { return Ok(line) };
        if line == original {
            return Ok(line);
        }
        for _ in 0..limit {
            let again = self.expand_once(&line)?;
            if again == line {
                return Ok(line);
            }
            line = again;
        }
        Err(ScriptFault::RecursionLimit { line: original.to_owned(), limit })
    }

    fn expand_once(&self, line: &str) -> Result<String, ScriptFault> {
        let by_features = |condition: &Condition| condition.holds(&self.config.features);
        let mut line = conditional_text::resolve(
            &line.replace("%%", HIDDEN_PERCENT),
            self.judge.unwrap_or(&by_features),
        )?;
        for rule in &self.rules {
            let replaced = match rule {
                Rule::Configured(Substitution { pattern, replacement, .. }) => {
                    match pattern.replace_all(&line, replacement)? {
                        Cow::Owned(replaced) => replaced,
                        Cow::Borrowed(_) => continue,
                    }
                }
                _ if !line.contains(rule.key()) => continue,
                Rule::Path(substitution) => {
                    replace(&line, &substitution.key, &substitution.value(self.paths))?
                }
                Rule::Defined { name, value } => replace(&line, name, value)?,
            };
            check_length(replaced.len())?;
            line = if replaced.contains("%%") {
                replaced.replace("%%", HIDDEN_PERCENT)
            } else {
                replaced
            };
        }
        if self.config.temp_dir == TempDir::Refused && line.contains("%T") {
            return Err(ScriptFault::TempDirRemoved);
        }
        Ok(text::trim(&line).to_owned())
    }

    fn define(&mut self, step: &'a Step) -> Result<(), ScriptFault> {
        let (name, value) = step.definition()?;
        let similar: Vec<usize> =
            (0..self.rules.len()).filter(|&at| self.rules[at].key().contains(name)).collect();
        let directive = format!("'{}' directive {}", step.keyword, step.location());
        let mut message = match (step.keyword, similar.as_slice()) {
            (Keyword::Define, []) => {
                self.rules.insert(0, Rule::Defined { name, value });
                return Ok(());
            }
            (Keyword::Define, _) => {
                format!(
                    "Substitution whose pattern contains '{name}' is already defined before {directive}"
                )
            }
            (_, &[at]) if self.rules[at].key() == name => {
                self.rules[at] = Rule::Defined { name, value };
                return Ok(());
            }
            (_, []) => format!("No substitution for '{name}' is defined before {directive}"),
            (_, [_]) => format!(
                "Existing substitution whose pattern contains '{name}' does not have the pattern specified by \
                 {directive}\nExpected pattern: {name}"
            ),
            _ => format!(
                "Multiple substitutions whose patterns contain '{name}' are defined before {directive}"
            ),
        };
        for at in similar {
            _ = write!(message, "\nExisting pattern: {}", self.rules[at].key());
        }
        Err(ScriptFault::DefinitionConflict(message))
    }
}

/// Measures first: a DEFINE that doubles itself must not fill memory.
fn replace(line: &str, key: &str, value: &str) -> Result<String, ScriptFault> {
    check_length(line.matches(key).count().saturating_mul(value.len()))?;
    Ok(line.replace(key, value))
}

fn check_length(length: usize) -> Result<(), ScriptFault> {
    if length > MAX_LINE { Err(ScriptFault::LineTooLong) } else { Ok(()) }
}
