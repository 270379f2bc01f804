//! Finds RUN, REQUIRES and the other directives in a test file.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use system::text;

use super::{Condition, ScriptError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Xfail,
    Requires,
    Unsupported,
    AllowRetries,
    End,
}

impl Keyword {
    const ALL: [Self; 8] = [
        Self::Run,
        Self::Define,
        Self::Redefine,
        Self::Xfail,
        Self::Requires,
        Self::Unsupported,
        Self::AllowRetries,
        Self::End,
    ];

    pub fn is_condition(self) -> bool {
        matches!(self, Self::Xfail | Self::Requires | Self::Unsupported)
    }

    pub fn spelling(self) -> &'static str {
        match self {
            Self::Run => "RUN:",
            Self::Define => "DEFINE:",
            Self::Redefine => "REDEFINE:",
            Self::Xfail => "XFAIL:",
            Self::Requires => "REQUIRES:",
            Self::Unsupported => "UNSUPPORTED:",
            Self::AllowRetries => "ALLOW_RETRIES:",
            Self::End => "END.",
        }
    }
}

static KEYWORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(aho_corasick::MatchKind::LeftmostFirst);
    builder
        .build(Keyword::ALL.map(Keyword::spelling))
        .expect("eight short words fit in an automaton")
});

#[derive(Debug, Default)]
pub struct Directives {
    pub(super) steps: Vec<Step>,
    pub xfails: Vec<Condition>,
    pub requires: Vec<Condition>,
    pub unsupported: Vec<Condition>,
    pub retries: Option<u32>,
}

impl Directives {
    /// The RUN line that starts at `line`, as it is written.
    pub fn run_text(&self, line: usize) -> Option<&str> {
        self.steps.iter().find(|step| step.first_line == line).map(|step| text::trim(&step.text))
    }

    /// Whether both say the same, on whichever lines.
    pub fn agrees_with(&self, other: &Self) -> bool {
        fn content(directives: &Directives) -> (Vec<&String>, [usize; 3], Option<u32>) {
            let Directives { steps, xfails, requires, unsupported, retries } = directives;
            let conditions = [xfails, requires, unsupported].map(Vec::len);
            (steps.iter().map(|step| &step.text).collect(), conditions, *retries)
        }
        content(self) == content(other)
    }
}

/// A RUN, DEFINE or REDEFINE directive with its continuation lines.
#[derive(Debug)]
pub(super) struct Step {
    pub keyword: Keyword,
    pub first_line: usize,
    last_line: usize,
    pub text: String,
}

impl Step {
    pub fn location(&self) -> String {
        match (self.first_line, self.last_line) {
            (first, last) if first == last => format!("at line {first}"),
            (first, last) => format!("from line {first} to {last}"),
        }
    }

    fn is_open(&self) -> bool {
        self.text.ends_with('\\')
    }

    /// The name and the value of a DEFINE or REDEFINE.
    pub fn definition(&self) -> Result<(&str, &str), String> {
        let (name, value) =
            self.text.split_once('=').ok_or("Substitution's definition does not contain '='")?;
        let name = text::trim(name);
        let is_well_formed =
            name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).is_some_and(|inner| {
                inner.starts_with(|c: char| c == '_' || c.is_ascii_alphabetic())
                    && inner.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
            });
        if !is_well_formed {
            return Err(format!(
                "Substitution name '{name}' is malformed as it must start with '%{{', it must end with '}}', and \
                 the rest must start with a letter or underscore and contain only alphanumeric characters, \
                 hyphens, underscores, and colons"
            ));
        }
        Ok((name, text::trim(value)))
    }
}

/// One line of a directive.
#[derive(Debug, Clone)]
pub struct Occurrence {
    pub keyword: Keyword,
    pub line: usize,
    /// From after the keyword to the line's end.
    pub rest: Range<usize>,
}

impl Occurrence {
    pub fn ends_script(&self, contents: &[u8]) -> bool {
        self.keyword == Keyword::End
            && text::trim(&text::decode(&contents[self.rest.clone()])).is_empty()
    }
}

/// The first keyword of each line that has one, even after `END.`.
pub fn occurrences(contents: &[u8]) -> impl Iterator<Item = Occurrence> {
    let (mut at, mut line) = (0, 1);
    std::iter::from_fn(move || {
        let found = KEYWORDS.find(&contents[at..])?;
        line += memchr::memchr_iter(b'\n', &contents[at..at + found.start()]).count();
        let start = at + found.end();
        at = memchr::memchr(b'\n', &contents[start..])
            .map_or(contents.len(), |length| start + length);
        Some(Occurrence {
            keyword: Keyword::ALL[found.pattern().as_usize()],
            line,
            rest: start..at,
        })
    })
}

pub fn parse(contents: &[u8], needs_run_line: bool) -> Result<Directives, ScriptError> {
    let mut reader = Reader::default();
    for Occurrence { keyword, line, rest } in
        occurrences(contents).take_while(|found| !found.ends_script(contents))
    {
        let rest = text::decode(&contents[rest]);
        reader.read(keyword, line, text::trim_end(&rest)).map_err(|cause| {
            ScriptError::at(
                line,
                format!("{cause}\nin {} directive on test line {line}", keyword.spelling()),
            )
        })?;
    }
    let Reader { directives, open_conditions } = reader;
    if needs_run_line && !directives.steps.iter().any(|step| step.keyword == Keyword::Run) {
        let why = if text::looks_like_utf16(contents) {
            ": the file is in UTF-16; save it as UTF-8"
        } else {
            ""
        };
        return Err(ScriptError { line: None, message: format!("Test has no 'RUN:' line{why}") });
    }
    if let Some(step) = directives.steps.iter().find(|step| step.is_open()) {
        let message = format!(
            "Test has unterminated '{}' directive (with '\\') {}",
            step.keyword.spelling(),
            step.location()
        );
        return Err(ScriptError::at(step.last_line, message));
    }
    if let Some((keyword, line, _)) = open_conditions.first() {
        return Err(ScriptError::at(
            *line,
            format!("Test has unterminated '{}' lines (with '\\')", keyword.spelling()),
        ));
    }
    Ok(directives)
}

#[derive(Default)]
struct Reader {
    directives: Directives,
    /// Expressions that ended in a backslash, at most one for a keyword.
    open_conditions: Vec<(Keyword, usize, String)>,
}

impl Reader {
    fn read(&mut self, keyword: Keyword, line: usize, rest: &str) -> Result<(), String> {
        match keyword {
            Keyword::Run | Keyword::Define | Keyword::Redefine => {
                self.read_step(keyword, line, &with_line_numbers(rest, line))
            }
            Keyword::Xfail | Keyword::Requires | Keyword::Unsupported => {
                self.read_conditions(keyword, line, rest)
            }
            Keyword::AllowRetries => {
                let retries = text::trim(rest).parse();
                let retries = retries.map_err(|_| {
                    format!("INTEGER parser requires the input to be an integer (got {rest})")
                })?;
                match self.directives.retries.replace(retries) {
                    Some(_) => Err("Test has more than one ALLOW_RETRIES lines".to_owned()),
                    None => Ok(()),
                }
            }
            Keyword::End => Ok(()),
        }
    }

    fn read_step(&mut self, keyword: Keyword, line: usize, rest: &str) -> Result<(), String> {
        let steps = &mut self.directives.steps;
        let mut step = match steps.pop_if(|last| last.keyword == keyword && last.is_open()) {
            None => Step { keyword, first_line: line, last_line: line, text: rest.to_owned() },
            Some(_) if keyword != Keyword::Run && rest.is_empty() => {
                return Err("Substitution's continuation is empty".to_owned());
            }
            Some(mut step) => {
                step.text.pop();
                if keyword == Keyword::Run {
                    step.text.push_str(rest);
                } else {
                    step.text.truncate(text::trim_end(&step.text).len());
                    step.text.extend([" ", text::trim_start(rest)]);
                }
                step
            }
        };
        step.last_line = line;
        if keyword != Keyword::Run && !step.is_open() {
            step.definition()?;
        }
        steps.push(step);
        Ok(())
    }

    fn read_conditions(&mut self, keyword: Keyword, line: usize, rest: &str) -> Result<(), String> {
        let mut parts: Vec<String> =
            rest.split(',').map(text::trim).filter(|p| !p.is_empty()).map(str::to_owned).collect();
        if let Some(open) = self.open_conditions.iter().position(|(other, ..)| *other == keyword) {
            let (.., start) = self.open_conditions.remove(open);
            parts.first_mut().ok_or("The continuation is empty")?.insert_str(0, &start);
        }
        if let Some(mut unfinished) = parts.pop_if(|last| last.ends_with('\\')) {
            unfinished.pop();
            self.open_conditions.push((keyword, line, unfinished));
        }
        let conditions = match keyword {
            Keyword::Xfail => &mut self.directives.xfails,
            Keyword::Requires => &mut self.directives.requires,
            _ => &mut self.directives.unsupported,
        };
        for part in parts {
            let is_wildcard = keyword == Keyword::Xfail && part == "*";
            conditions.push(if is_wildcard {
                Condition::always()
            } else {
                Condition::parse(&part)?
            });
        }
        Ok(())
    }
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, line: usize) -> String {
    let offset = |inside: &str| {
        let signed = inside.trim_start_matches(' ');
        let digits = signed.strip_prefix(['+', '-']).map(|digits| digits.trim_start_matches(' '));
        let amount = digits
            .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?
            .parse::<u64>()
            .ok()?;
        Some(if signed.starts_with('-') { -i128::from(amount) } else { i128::from(amount) })
    };
    let mut pieces = text.split("%(line");
    let mut replaced = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let read = piece.split_once(')').and_then(|(inside, after)| {
            Some((if inside.is_empty() { 0 } else { offset(inside)? }, after))
        });
        match read {
            Some((offset, after)) => replaced.extend([&(line as i128 + offset).to_string(), after]),
            None => replaced.extend(["%(line", piece]),
        }
    }
    replaced
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn line_endings_change_nothing(
            file in r"((RUN:|DEFINE:|REDEFINE:|XFAIL:|REQUIRES:|END\.|ALLOW_RETRIES:)?( |a|1|,|=|\*|%\{a\}|%\(line-9\)|\\){0,4}\n){0,5}"
        ) {
            let read = |file: &str| format!("{:?}", parse(file.as_bytes(), true));
            prop_assert_eq!(read(&file), read(&file.replace('\n', "\r\n")));
            prop_assert_eq!(read(&file), read(file.trim_end_matches('\n')));
        }

        #[test]
        fn continued_lines_join(words in prop::collection::vec("[a-z]{1,3}", 1..6)) {
            let file = format!("RUN: {}", words.join(" \\\nnoise\n// RUN:"));
            let steps = parse(file.as_bytes(), true).unwrap().steps;
            prop_assert_eq!(steps.iter().map(|step| step.text.trim()).collect::<Vec<_>>(), [words.join(" ")]);
        }
    }
}
