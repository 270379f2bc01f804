//! Finds the expectations in a file's comments.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use runner::tools::annotation;
use system::text;

use super::Checker;

/// Up to the braces before the text.
static START: LazyLock<Regex> = LazyLock::new(|| {
    let name =
        "(?<prefix>[A-Za-z][A-Za-z0-9_-]*)-(?<level>error|warning|remark|note)(?<regex>-re)?";
    let place = r"(?:[ \t]*@(?<place>[^ \t{]+))?";
    let count = r"(?<count>[ \t]*(?:[0-9]+(?:\+|-[0-9]+)?|\+)?)";
    Regex::new(&format!(r"{name}{place}{count}[ \t]*(?<braces>\{{\{{+)"))
        .expect("the pattern is fixed")
});

/// A file with its expectations. Lines are numbered from 1.
pub struct AnnotatedFile {
    /// With their line ends.
    pub lines: Vec<String>,
    /// In the file's order.
    pub expectations: Vec<Expectation>,
}

/// Such as `expected-error@+1 2 {{text}}` or `ERROR: text`. The ranges are in its line.
#[derive(Debug, Clone, Default)]
pub struct Expectation {
    pub line: usize,
    /// The line from which the checker counts, which for clang is where the comment starts.
    pub comment_line: usize,
    pub span: Range<usize>,
    pub prefix: Range<usize>,
    pub level: Range<usize>,
    pub is_regex: bool,
    /// After the `@`.
    pub place: Option<Range<usize>>,
    /// With the blanks before it.
    pub count: Range<usize>,
    pub text: Range<usize>,
}

impl AnnotatedFile {
    pub fn parse(contents: &[u8], checker: Checker) -> Self {
        let lines: Vec<_> =
            text::decode(contents).split_inclusive('\n').map(str::to_owned).collect();
        let (mut expectations, mut comment_line) = (Vec::new(), 1);
        let (mut is_continued, mut is_in_block) = (false, false);
        for (line, content) in (1..).zip(&lines) {
            if checker != Checker::Clang || !(is_continued || is_in_block) {
                comment_line = line;
            }
            let found = match checker {
                Checker::TestErrors => Vec::from_iter(labelled(content)),
                _ => braced(content, checker),
            };
            expectations.extend(found.into_iter().map(|it| Expectation {
                line,
                comment_line,
                ..it
            }));
            let code = if is_in_block { content } else { before_line_comment(content) };
            is_continued = (is_continued || code.len() < content.len()) && is_spliced(content);
            let (start, end) = (code.rfind("/*"), code.rfind("*/"));
            is_in_block = start > end || (is_in_block && end.is_none());
        }
        Self { lines, expectations }
    }

    pub fn part(&self, expectation: &Expectation, part: &Range<usize>) -> &str {
        &self.lines[expectation.line - 1][part.clone()]
    }

    pub fn text_of(&self, expectation: &Expectation) -> &str {
        self.part(expectation, &expectation.text).trim()
    }

    pub fn on_line(&self, line: usize) -> &[Expectation] {
        let start = self.expectations.partition_point(|it| it.line < line);
        &self.expectations[start..self.expectations.partition_point(|it| it.line <= line)]
    }

    /// Those of the comments that start on a line.
    pub fn in_comment_at(&self, line: usize) -> impl Iterator<Item = &Expectation> {
        let start = self.expectations.partition_point(|it| it.comment_line < line);
        self.expectations[start..].iter().take_while(move |it| it.comment_line == line)
    }

    /// The `ERROR:` lines and their like that belong to a line of code.
    pub fn above(&self, line: usize) -> impl Iterator<Item = &Expectation> {
        (1..line).rev().map_while(|line| self.on_line(line).first())
    }

    /// The line that a place such as `+1` or `12` names.
    pub fn numbered_target(&self, expectation: &Expectation) -> Option<usize> {
        let place = self.part(expectation, expectation.place.as_ref()?);
        let base = if place.starts_with(['+', '-']) { expectation.comment_line } else { 0 };
        base.checked_add_signed(place.parse().ok()?)
    }

    /// `@above` and `@below` pass over the lines that have an expectation.
    pub fn mlir_target(&self, expectation: &Expectation) -> Option<usize> {
        let is_code = |line: &usize| self.on_line(*line).is_empty();
        match expectation.place.as_ref().map(|place| self.part(expectation, place)) {
            None => Some(expectation.line),
            Some("above") => (1..expectation.line).rfind(is_code),
            Some("below") => (expectation.line..).find(is_code),
            Some(_) => self.numbered_target(expectation),
        }
    }
}

/// Whether the line ends in a backslash, which makes the next one a part of it.
pub fn is_spliced(line: &str) -> bool {
    line.trim_end().ends_with('\\')
}

fn before_line_comment(line: &str) -> &str {
    line.split("//").next().unwrap_or(line)
}

fn labelled(line: &str) -> Option<Expectation> {
    let (level, message) = annotation(line)?;
    let (start, end) = (line.find(level)?, line.trim_end().len());
    let (span, level, text) = (start..end, start..start + level.len(), end - message.len()..end);
    Some(Expectation { span, level, text, ..Expectation::default() })
}

fn braced(line: &str, checker: Checker) -> Vec<Expectation> {
    let (mut found, mut at) = (Vec::new(), 0);
    while line[at..].contains("{{")
        && let Some(start) = START.captures_at(line, at)
    {
        let range = |name| start.name(name).map(|part| part.range());
        let (is_regex, all_braces) =
            (range("regex").is_some(), range("braces").unwrap_or_default());
        // To clang, more braces are a longer delimiter. To MLIR, the text ends with the line.
        let braces = if checker == Checker::Clang && !is_regex { all_braces.len() } else { 2 };
        let text_start = all_braces.start + braces;
        let length = match checker {
            Checker::Clang => closing_braces(&line[text_start..], braces),
            _ => line[text_start..].rfind("}}"),
        };
        let Some(length) = length else { break };
        at = text_start + length + braces;
        let prefix = range("prefix").unwrap_or_default();
        found.push(Expectation {
            span: prefix.start..at,
            prefix,
            level: range("level").unwrap_or_default(),
            is_regex,
            place: range("place"),
            count: range("count").unwrap_or_default(),
            text: text_start..text_start + length,
            ..Expectation::default()
        });
    }
    found
}

/// The offset of the braces that close `text`, in which others may nest.
fn closing_braces(text: &str, count: usize) -> Option<usize> {
    let [opening, closing] = [b'{', b'}'].map(|brace| vec![brace; count]);
    let (mut depth, mut at) = (0_usize, 0);
    while let Some(rest) = text.as_bytes().get(at..).filter(|rest| !rest.is_empty()) {
        if rest.starts_with(&closing) && depth == 0 {
            return Some(at);
        } else if rest.starts_with(&closing) {
            (depth, at) = (depth - 1, at + count);
        } else if rest.starts_with(&opening) {
            (depth, at) = (depth + 1, at + count);
        } else {
            at += 1;
        }
    }
    None
}
