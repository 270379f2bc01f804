//! Parses RUN, REQUIRES and the other directives of a test file.

use system::text;

use super::error::{ScriptError, ScriptFault};
use super::keyword::{Keyword, Occurrence, occurrences};
use crate::features::Condition;

/// What a test says to lit.
#[derive(Debug, Default)]
pub struct Directives {
    pub(super) steps: Vec<Step>,
    pub xfails: Vec<Condition>,
    pub requires: Vec<Condition>,
    pub unsupported: Vec<Condition>,
    pub retries: Option<u32>,
}

impl Directives {
    /// The conditions of REQUIRES, UNSUPPORTED and XFAIL.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.requires.iter().chain(&self.unsupported).chain(&self.xfails)
    }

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
    pub fn definition(&self) -> Result<(&str, &str), ScriptFault> {
        let (name, value) = self.text.split_once('=').ok_or(ScriptFault::DefinitionWithoutValue)?;
        let name = text::trim(name);
        let is_well_formed =
            name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).is_some_and(|inner| {
                inner.starts_with(|c: char| c == '_' || c.is_ascii_alphabetic())
                    && inner.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
            });
        if !is_well_formed {
            return Err(ScriptFault::MalformedName(name.to_owned()));
        }
        Ok((name, text::trim(value)))
    }
}

/// Reads the directives up to `END.`.
pub fn parse(contents: &[u8], needs_run_line: bool) -> Result<Directives, ScriptError> {
    let mut reader = Reader::default();
    for Occurrence { keyword, line, rest } in
        occurrences(contents).take_while(|found| !found.ends_script(contents))
    {
        let rest = text::decode(&contents[rest]);
        reader.read(keyword, line, text::trim_end(&rest)).map_err(|cause| {
            ScriptFault::InDirective { keyword, line, cause: Box::new(cause) }.at(line)
        })?;
    }
    let Reader { directives, open_conditions } = reader;
    if needs_run_line && !directives.steps.iter().any(|step| step.keyword == Keyword::Run) {
        let is_utf16 = text::looks_like_utf16(contents);
        return Err(if is_utf16 { ScriptFault::Utf16 } else { ScriptFault::NoRunLine }.at(None));
    }
    if let Some(step) = directives.steps.iter().find(|step| step.is_open()) {
        let (keyword, location) = (step.keyword, step.location());
        return Err(ScriptFault::UnterminatedCommand { keyword, location }.at(step.last_line));
    }
    if let Some(open) = open_conditions.first() {
        return Err(ScriptFault::UnterminatedCondition(open.keyword).at(open.line));
    }
    Ok(directives)
}

#[derive(Default)]
struct Reader {
    directives: Directives,
    /// Expressions that ended in a backslash, at most one for a keyword.
    open_conditions: Vec<ConditionText>,
}

struct ConditionText {
    keyword: Keyword,
    line: usize,
    text: String,
}

impl Reader {
    fn read(&mut self, keyword: Keyword, line: usize, rest: &str) -> Result<(), ScriptFault> {
        match keyword {
            Keyword::Run | Keyword::Define | Keyword::Redefine => {
                self.read_step(keyword, line, &with_line_numbers(rest, line))
            }
            Keyword::Xfail | Keyword::Requires | Keyword::Unsupported => {
                self.read_conditions(keyword, line, rest)
            }
            Keyword::AllowRetries => {
                let retries = text::trim(rest).parse();
                let retries =
                    retries.map_err(|_| ScriptFault::RetriesNotANumber(rest.to_owned()))?;
                match self.directives.retries.replace(retries) {
                    Some(_) => Err(ScriptFault::RetriesTwice),
                    None => Ok(()),
                }
            }
            Keyword::End => Ok(()),
        }
    }

    fn read_step(&mut self, keyword: Keyword, line: usize, rest: &str) -> Result<(), ScriptFault> {
        let steps = &mut self.directives.steps;
        let mut step = match steps.pop_if(|last| last.keyword == keyword && last.is_open()) {
            None => Step { keyword, first_line: line, last_line: line, text: rest.to_owned() },
            Some(_) if keyword != Keyword::Run && rest.is_empty() => {
                return Err(ScriptFault::EmptyDefinitionContinuation);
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

    fn read_conditions(
        &mut self,
        keyword: Keyword,
        line: usize,
        rest: &str,
    ) -> Result<(), ScriptFault> {
        let parts = rest.split(',').map(text::trim).filter(|part| !part.is_empty());
        let mut parts: Vec<_> =
            parts.map(|part| ConditionText { keyword, line, text: part.to_owned() }).collect();
        if let Some(open) = self.open_conditions.iter().position(|open| open.keyword == keyword) {
            let start = self.open_conditions.remove(open);
            let first = parts.first_mut().ok_or(ScriptFault::EmptyConditionContinuation)?;
            *first = ConditionText { text: start.text + &first.text, ..start };
        }
        if let Some(mut unfinished) = parts.pop_if(|last| last.text.ends_with('\\')) {
            unfinished.text.pop();
            self.open_conditions.push(unfinished);
        }
        let conditions = match keyword {
            Keyword::Xfail => &mut self.directives.xfails,
            Keyword::Requires => &mut self.directives.requires,
            _ => &mut self.directives.unsupported,
        };
        for part in parts {
            let is_wildcard = keyword == Keyword::Xfail && part.text == "*";
            let mut condition =
                if is_wildcard { Condition::always() } else { Condition::parse(&part.text)? };
            condition.line = Some(part.line);
            conditions.push(condition);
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
