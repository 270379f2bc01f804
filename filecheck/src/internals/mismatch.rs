//! Says what the first failing directive expected, and what the input has in its place.

use std::ops::Range;

use super::align::Alignment;
use super::candidates::{Candidate, CandidateSearch, MAX_NEW_LINES, without_margins};
use super::pieces::{self, Piece, splits_a_word};
use super::trace::{Case, Trace};
use crate::matching::Verdict;
use crate::printer::bytes;
use crate::source::is_blank;
use crate::syntax::{Kind, Origin};

const LINES_AROUND: usize = 2;
/// How much of a pattern a line needs, to be shown as the one that was meant.
const SIMILAR_PERCENT: usize = 50;

/// The first directive that failed, beside the lines of input that show why.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// In the check file. `None` for an `--implicit-check-not`.
    pub line: Option<usize>,
    /// Such as `CHECK-NEXT: ret [[RESULT]]`.
    pub directive: Vec<u8>,
    pub problem: String,
    /// Each variable or expression that the pattern uses, and its value.
    pub values: Vec<(Vec<u8>, Vec<u8>)>,
    pub lines: Vec<InputLine>,
    /// The line of the first directive that fails in each later `LABEL` block.
    pub later_failures: Vec<usize>,
}

/// One line of the excerpt of a [`Mismatch`].
#[derive(Clone, Debug)]
pub struct InputLine {
    /// `None` for a line that was only expected.
    pub number: Option<usize>,
    pub text: Vec<u8>,
    pub role: Role,
    /// Of an `Actual` line, the part that stands where the expected text should.
    pub compared: Option<Range<usize>>,
}

/// Why an [`InputLine`] is shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Context,
    /// The pattern, filled in, and nothing of the line around it. The line that it differs from follows, if any is like it.
    Expected,
    /// The line that was probably meant.
    Actual,
    /// A line that should not be there, and the part of it that is to blame.
    Unwanted(Range<usize>),
}

/// `None` if the call passes, or fails for a fault in the checks rather than in the input.
pub fn explain(case: &Case<'_>, checks: &[u8]) -> Option<Mismatch> {
    case.trace_every_block(checks, |trace| {
        let failure = trace.failure().filter(|failure| failure.verdict != Verdict::Unusable)?;
        let directive = failure.directive;
        let pieces = pieces::of(failure.directive, &failure.values, trace.options.ignore_case);
        let (problem, lines) = diagnose(&CandidateSearch { trace, failure, pieces: &pieces });
        let mut values = Vec::new();
        for (placeholder, value) in directive.pattern.placeholders().iter().zip(&failure.values) {
            let named = value
                .clone()
                .map(|value| (directive.source.text[placeholder.span.clone()].to_vec(), value));
            values.extend(named.filter(|named| !values.contains(named)));
        }
        let (line, directive) = match directive.origin {
            Origin::Line(line) => (Some(line), bytes!(directive.name(), ": ", directive.text())),
            Origin::Implicit(_) => (None, bytes!("--implicit-check-not=", directive.text())),
        };
        Some(Mismatch {
            line,
            directive,
            problem,
            values,
            lines,
            later_failures: later_failures(trace),
        })
    })?
}

fn later_failures(trace: &Trace<'_>) -> Vec<usize> {
    let mut failures: Vec<_> = trace.failures().collect();
    // The `NOT`s that search one range are of one block, and are all reported.
    failures.dedup_by_key(|failure| failure.searched.clone());
    let lines = failures.iter().skip(1).filter_map(|failure| match failure.directive.origin {
        Origin::Line(line) => Some(line),
        Origin::Implicit(_) => None,
    });
    lines.collect()
}

fn diagnose(search: &CandidateSearch<'_>) -> (String, Vec<InputLine>) {
    let CandidateSearch { trace, failure, .. } = *search;
    let (kind, start) = (failure.directive.kind, failure.searched.start);
    let excerpt = Excerpt(trace);
    if let (Verdict::FoundButExcluded, Some(found)) = (failure.verdict, &failure.found) {
        let line = excerpt.line_at(found.start);
        let blamed = found.start - line.start..found.end.min(line.end) - line.start;
        return (
            "found, but must not be there".to_owned(),
            excerpt.around(&line, vec![excerpt.row(&line, Role::Unwanted(blamed))]),
        );
    }
    let previous = excerpt.line_at(start);
    if let Some(found) = &failure.found {
        let between = excerpt.lines_after(&previous).take_while(|line| line.end < found.start);
        let between: Vec<_> = between.take(MAX_NEW_LINES + 1).collect();
        if found.start <= previous.end {
            let rows = vec![excerpt.row(&previous, Role::Actual)];
            return (
                "found on the same line as the previous match".to_owned(),
                excerpt.around(&previous, rows),
            );
        } else if kind != Kind::Same
            && between.len() <= MAX_NEW_LINES
            && let Some((first, last)) = between.first().zip(between.last())
        {
            let rows = between.iter().map(|line| excerpt.unwanted(line)).collect();
            return (
                "found, but other lines come first".to_owned(),
                excerpt.around(&(first.start..last.end), rows),
            );
        }
    }
    let counted = trace.counted(failure);
    if counted > 0 {
        return (
            format!("found {counted} of {} times", failure.directive.count),
            excerpt.absence(search, &previous),
        );
    }
    let next_line = || {
        trace
            .lines(failure.searched.clone())
            .nth(1)
            .filter(|_| matches!(kind, Kind::Next | Kind::Empty))
    };
    let best =
        search.similar_lines(SIMILAR_PERCENT).into_iter().next().filter(|_| kind != Kind::Empty);
    let best = best.or_else(|| search.candidate(next_line()?, true));
    let problem = match kind {
        Kind::Next | Kind::Empty => "not on the next line",
        Kind::Same => "not on the same line",
        _ if best.is_some() => "not found",
        _ if trace.finds(&pieces::regex_of(search.pieces), &trace.input.text[..start]) => {
            "found only before the previous match"
        }
        _ => "not found, nor anything like it",
    };
    let lines = best.map_or_else(
        || excerpt.absence(search, &previous),
        |best| excerpt.difference(search, &best),
    );
    (problem.to_owned(), lines)
}

/// The pattern with the values of its variables, and its regexes as they are written.
fn filled(pieces: &[Piece<'_>]) -> Vec<u8> {
    pieces.iter().flat_map(|piece| piece.fixed_text().unwrap_or(piece.written)).copied().collect()
}

/// Likewise, but a regex reads as what it matches in `line`. Beside a lost piece it may have matched
/// what took that piece's place, so there it stays as it is written.
fn filled_from(pieces: &[Piece<'_>], alignment: &Alignment, line: &[u8]) -> Vec<u8> {
    let is_kept = |index: Option<usize>| index.is_none_or(|at| alignment.places[at].is_some());
    let says_something = |index: &usize| says_something(&pieces[*index]);
    let text = |(index, piece): (usize, &Piece<'_>)| {
        let is_held = || {
            is_kept((0..index).rfind(says_something))
                && is_kept((index + 1..pieces.len()).find(says_something))
        };
        match (&alignment.places[index], piece.fixed_text()) {
            (Some(place), fixed) if fixed.is_some() || is_held() => line[place.clone()].to_vec(),
            (_, fixed) => fixed.unwrap_or(piece.written).to_vec(),
        }
    };
    pieces.iter().enumerate().flat_map(text).collect()
}

fn says_something(piece: &Piece<'_>) -> bool {
    piece.is_block() || piece.weight() > 0
}

fn expected(text: Vec<u8>) -> InputLine {
    InputLine { number: None, text, role: Role::Expected, compared: None }
}

/// The part of `line` that stands for the pattern. Where the pattern has lost its first or last
/// pieces, that takes in as many words of the line as were lost.
fn compared_part(pieces: &[Piece<'_>], alignment: &Alignment, line: &[u8]) -> Range<usize> {
    let is_kept = |at: &usize| alignment.places[*at].is_some() && says_something(&pieces[*at]);
    let (Some(first), Some(last)) =
        ((0..pieces.len()).find(is_kept), (0..pieces.len()).rfind(is_kept))
    else {
        return without_margins(line);
    };
    let count_words = |lost: &[Piece<'_>]| {
        filled(lost).split(|&byte| is_blank(byte)).filter(|word| !word.is_empty()).count()
    };
    let place = |index: usize| alignment.places[index].clone().unwrap_or_default();
    let (mut start, mut end) = (place(first).start, place(last).end);
    for _ in 0..count_words(&pieces[..first]) {
        start = without_margins(&line[..start]).end;
        start -= line[..start].iter().rev().take_while(|&&byte| !is_blank(byte)).count();
    }
    let word_end = |mut end: usize| {
        end += line[end..].iter().take_while(|&&byte| is_blank(byte)).count();
        end + line[end..].iter().take_while(|&&byte| !is_blank(byte)).count()
    };
    let kept_end = end;
    // What was joined to the last kept piece stands for no word of its own.
    let is_joined = pieces.get(last + 1).is_some_and(says_something);
    let ends_word = line.get(end).is_none_or(|&byte| is_blank(byte));
    // The alignment has found the successor of a single word.
    let lost = Vec::from_iter(pieces[last + 1..].iter().filter(|piece| says_something(piece)));
    let is_replaced = matches!(lost[..], [only] if only.is_word() && !only.is_block())
        && !line[end..alignment.span.end.max(end)].trim_ascii().is_empty();
    for _ in usize::from((is_joined && ends_word) || is_replaced)..count_words(&pieces[last + 1..])
    {
        end = word_end(end);
    }
    // Operands that have changed places lie beyond the last one that matches.
    for moved in
        alignment.lost(pieces).filter(|piece| piece.is_word()).filter_map(Piece::fixed_text)
    {
        let next = word_end(word_end(end));
        if let Some(at) = memchr::memmem::find(&line[end..next], moved)
            && !splits_a_word(line, end + at)
            && !splits_a_word(line, end + at + moved.len())
            && memchr::memmem::find(&line[start..end], moved).is_none()
        {
            end += at + moved.len();
        }
    }
    // The comma after the last operand leads on to what the pattern never spoke of.
    let has_comma = pieces.last().is_some_and(|piece| piece.written == b",");
    end -= usize::from(end > kept_end && line[end - 1] == b',' && !has_comma);
    start.min(alignment.span.start)..end.max(alignment.span.end)
}

/// Picks lines of the input to show.
struct Excerpt<'a>(&'a Trace<'a>);

impl Excerpt<'_> {
    fn line_at(&self, offset: usize) -> Range<usize> {
        let text = &self.0.input.text;
        let start = memchr::memrchr(b'\n', &text[..offset]).map_or(0, |edge| edge + 1);
        start..memchr::memchr(b'\n', &text[offset..]).map_or(text.len(), |length| offset + length)
    }

    fn lines_after(&self, line: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        self.0.lines(line.end..self.0.input.text.len()).skip(1)
    }

    fn row(&self, line: &Range<usize>, role: Role) -> InputLine {
        let number = Some(self.0.input.line_number(line.start));
        InputLine { number, text: self.0.input.text[line.clone()].to_vec(), role, compared: None }
    }

    fn unwanted(&self, line: &Range<usize>) -> InputLine {
        self.row(line, Role::Unwanted(0..0))
    }

    /// Puts `rows`, which stand for the whole lines in `lines`, between their neighbours.
    fn around(&self, lines: &Range<usize>, rows: Vec<InputLine>) -> Vec<InputLine> {
        let above = |line: &Range<usize>| Some(self.line_at(line.start.checked_sub(1)?));
        let mut before: Vec<_> =
            std::iter::successors(above(lines), above).take(LINES_AROUND).collect();
        before.reverse();
        let context = |line: Range<usize>| self.row(&line, Role::Context);
        let after = self.lines_after(lines).take(LINES_AROUND).map(context);
        before.into_iter().map(context).chain(rows).chain(after).collect()
    }

    fn difference(&self, search: &CandidateSearch<'_>, candidate: &Candidate) -> Vec<InputLine> {
        let Candidate { line: part, passed, alignment, .. } = candidate;
        let (line, text) = (self.line_at(part.start), search.text(part));
        let compared = compared_part(search.pieces, alignment, text);
        let mut wanted = filled_from(search.pieces, alignment, text);
        // Each piece matches, but not all together, as when a line uses a variable that it defines.
        if wanted == text[compared.clone()] {
            wanted = filled(search.pieces);
        }
        let offset = part.start - line.start;
        let compared = Some(offset + compared.start..offset + compared.end);
        let mut rows: Vec<_> = passed.iter().map(|line| self.unwanted(line)).collect();
        rows.extend([expected(wanted), InputLine { compared, ..self.row(&line, Role::Actual) }]);
        self.around(&(passed.first().unwrap_or(&line).start..line.end), rows)
    }

    /// No line is like the pattern, so it is shown where the search began.
    fn absence(&self, search: &CandidateSearch<'_>, previous: &Range<usize>) -> Vec<InputLine> {
        let mut rows = vec![self.row(previous, Role::Context), expected(filled(search.pieces))];
        if search.failure.searched.start == 0 {
            rows.reverse();
        }
        rows.retain(|row| row.number.is_none() || previous.start < self.0.input.text.len());
        self.around(previous, rows)
    }
}
