//! Turns findings into marks, each of which lies under one line of the input.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use crate::matching::{Finding, Verdict};
use crate::printer::style;
use crate::source::Source;
use crate::syntax::{Directive, Kind, Origin};

/// The first, middle and last character of a mark.
type MarkCharacters = [u8; 3];
const BLANK: MarkCharacters = *b"   ";

#[derive(Clone)]
pub(super) struct Mark<'a> {
    pub(super) line: usize,
    /// Counted from 1. Column 0 is the margin, where a range that starts with its line opens.
    pub(super) first_column: usize,
    pub(super) last_column: usize,
    pub(super) stroke: MarkCharacters,
    pub(super) label: Rc<str>,
    pub(super) note: &'a [u8],
    pub(super) style: &'static str,
    pub(super) is_error: bool,
    pub(super) is_good_match: bool,
    /// Whether it goes on from the line above.
    pub(super) is_continued: bool,
}

enum Place {
    /// Under the text, which may span lines.
    Text(Range<usize>),
    /// Between these columns of one line.
    Columns { line: usize, first: usize, last: usize },
}

/// Something to show, before it has a label and is cut into lines.
struct Annotation<'a> {
    finding: &'a Finding<'a>,
    place: Place,
    stroke: MarkCharacters,
    note: &'a [u8],
    /// Overrides the red or green of the finding.
    style: Option<&'static str>,
    is_good_match: bool,
}

/// The marks in order of line, and on one line in the order of the searches.
pub(super) fn lay_out<'a>(input: &Source, findings: &'a [Finding<'a>]) -> Vec<Mark<'a>> {
    let mut items = Vec::new();
    findings.iter().for_each(|finding| add_items(input, finding, &mut items));
    let key = |item: &Annotation<'a>| std::ptr::from_ref(item.finding.directive);
    // For each directive, how many items it has and how many have been labelled.
    let mut counts: HashMap<_, (usize, usize)> = HashMap::new();
    items.iter().for_each(|item| counts.entry(key(item)).or_default().0 += 1);
    let mut marks = Vec::new();
    for item in items {
        let (total, labelled) = counts.entry(key(&item)).or_default();
        let label = label(item.finding.directive, (*total > 1).then_some(*labelled));
        *labelled += 1;
        add_marks(input, item, label.into(), &mut marks);
    }
    marks.sort_by_key(|mark| mark.line);
    marks
}

fn label(directive: &Directive<'_>, index: Option<usize>) -> String {
    let kind = match directive.kind {
        Kind::Plain if directive.count > 1 => "count".into(),
        Kind::Plain => "check".into(),
        Kind::EndOfInput => "eof".into(),
        kind => kind.suffix()[1..].to_ascii_lowercase(),
    };
    let index = index.map_or(String::new(), |index| format!("'{index}"));
    match directive.origin {
        Origin::Line(line) => format!("{kind}:{line}{index}"),
        Origin::Implicit(number) => format!("{kind}:imp{number}{index}"),
    }
}

fn line_and_column(input: &Source, offset: usize) -> (usize, usize) {
    let line_start = memchr::memrchr(b'\n', &input.text[..offset]).map_or(0, |newline| newline + 1);
    (input.line_number(offset), offset - line_start + 1)
}

fn add_items<'a>(input: &Source, finding: &'a Finding<'a>, items: &mut Vec<Annotation<'a>>) {
    let item = |place, stroke, note: &'a [u8]| Annotation {
        finding,
        place,
        stroke,
        note,
        style: None,
        is_good_match: false,
    };
    let mut range_end = None;
    if finding.is_error() || finding.found.is_none() {
        let Range { start, end } = finding.searched;
        let (line, column) = line_and_column(input, start);
        // A range that ends with a newline closes after it, not on the next line.
        let (last_line, last_column) = line_and_column(input, end.max(start + 1) - 1);
        let (first, last) = (column - 1, last_column + usize::from(end > start));
        if line == last_line {
            items.push(item(
                Place::Columns { line, first, last },
                *b"{ }",
                b"search range (exclusive bounds)",
            ));
        } else {
            items.push(item(
                Place::Columns { line, first, last: first },
                *b"{  ",
                b"search range start (exclusive)",
            ));
            let place = Place::Columns { line: last_line, first: last, last };
            range_end = Some(item(place, *b"}  ", b"search range end (exclusive)"));
        }
    }

    let at = |offset| Place::Text(offset..offset);
    let underline = if finding.is_error() { *b"!~~" } else { *b"^~~" };
    let found = Place::Text(finding.found.clone().unwrap_or_default());
    items.extend(match finding.verdict {
        Verdict::Found => Some(Annotation { is_good_match: true, ..item(found, underline, b"") }),
        Verdict::FoundButExcluded => Some(item(found, underline, b"error: no match expected")),
        Verdict::FoundOnWrongLine => Some(item(found, underline, b"error: match on wrong line")),
        Verdict::FoundButDiscarded => Some(Annotation {
            style: Some(style::CYAN),
            ..item(found, *b"!~~", b"discard: overlaps earlier match")
        }),
        Verdict::AbsentAsRequired => None,
        Verdict::AbsentButExpected => {
            Some(item(at(finding.start()), BLANK, b"error: no match found in search range"))
        }
        Verdict::Unusable => {
            Some(item(at(finding.start()), BLANK, b"error: match failed for invalid pattern"))
        }
    });
    items.extend(finding.notes.iter().map(|note| item(at(finding.start()), BLANK, note)));
    items.extend(
        finding
            .captures
            .iter()
            .map(|capture| item(Place::Text(capture.span.clone()), underline, &capture.note)),
    );
    if let Some(offset) = finding.near_miss {
        items.push(Annotation {
            style: Some(style::MAGENTA),
            ..item(at(offset), *b"?  ", b"possible intended match")
        });
    }
    items.extend(range_end);
}

fn add_marks<'a>(input: &Source, item: Annotation<'a>, label: Rc<str>, marks: &mut Vec<Mark<'a>>) {
    let (line, first_column, last_column) = match item.place {
        Place::Columns { line, first, last } => (line, first, last),
        Place::Text(Range { start, .. }) => {
            let (line, column) = line_and_column(input, start);
            (line, column, column)
        }
    };
    let Annotation { stroke, note, is_good_match, .. } = item;
    let is_error = item.finding.is_error();
    let style = item.style.unwrap_or(if is_error { style::RED } else { style::GREEN });
    let mut mark = Mark {
        line,
        first_column,
        last_column,
        stroke,
        label,
        note,
        style,
        is_error,
        is_good_match,
        is_continued: false,
    };
    let span = match item.place {
        Place::Text(span) if !span.is_empty() => span,
        _ => return marks.push(mark),
    };
    for piece in input.text[span].split_inclusive(|&byte| byte == b'\n') {
        marks.push(Mark { last_column: mark.first_column + piece.len() - 1, ..mark.clone() });
        mark = Mark {
            line: mark.line + 1,
            first_column: 1,
            stroke: *b"~~~",
            note: b"",
            is_continued: true,
            ..mark
        };
    }
}
