//! Words the result of each search, as diagnostics at once and as findings for the input dump.

use std::ops::Range;

use super::near_miss;
use super::search::Searcher;
use super::variables::EvaluationError;
use crate::limits::Limit;
use crate::options::{DumpInput, Options};
use crate::printer::{Printer, Severity, bytes};
use crate::source::Source;
use crate::syntax::{Directive, Kind, Substitution, Symbols, Variable};

/// One search for a directive's pattern.
pub(super) struct PatternSearch<'a> {
    pub(super) directive: &'a Directive<'a>,
    pub(super) range: Range<usize>,
    /// Which of a `COUNT`'s matches it looks for, from 1.
    pub(super) number: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Found,
    FoundButExcluded,
    FoundOnWrongLine,
    FoundButDiscarded,
    AbsentAsRequired,
    AbsentButExpected,
    Unusable,
}

pub(crate) struct Finding<'a> {
    pub(crate) directive: &'a Directive<'a>,
    pub(crate) verdict: Verdict,
    pub(crate) searched: Range<usize>,
    pub(crate) found: Option<Range<usize>>,
    /// Remarks that have no place of their own in the input.
    pub(crate) notes: Vec<Vec<u8>>,
    /// The value in each of the pattern's placeholders, where it has one.
    pub(crate) values: Vec<Option<Vec<u8>>>,
    pub(crate) captures: Vec<Capture<'a>>,
    pub(crate) near_miss: Option<usize>,
}

/// A variable that a match has defined.
pub(crate) struct Capture<'a> {
    pub(crate) span: Range<usize>,
    pub(crate) name: &'a [u8],
    pub(crate) note: Vec<u8>,
}

impl<'a> Finding<'a> {
    fn new(attempt: &PatternSearch<'a>, verdict: Verdict, found: Option<Range<usize>>) -> Self {
        let (directive, searched) = (attempt.directive, attempt.range.clone());
        let (notes, values, captures) = Default::default();
        Self { directive, verdict, searched, found, notes, values, captures, near_miss: None }
    }

    pub(crate) fn is_error(&self) -> bool {
        !matches!(
            self.verdict,
            Verdict::Found | Verdict::FoundButDiscarded | Verdict::AbsentAsRequired
        )
    }

    pub(crate) fn start(&self) -> usize {
        self.found.as_ref().unwrap_or(&self.searched).start
    }
}

pub(super) struct Reporter<'a, 'p, 'w> {
    input: &'a Source,
    symbols: &'a Symbols<'a>,
    options: &'a Options,
    printer: &'p mut Printer<'w>,
    /// `None` if there will be no dump, in which case remarks are printed like errors.
    findings: Option<Vec<Finding<'a>>>,
}

impl<'a, 'p, 'w> Reporter<'a, 'p, 'w> {
    pub(super) fn new(
        input: &'a Source,
        symbols: &'a Symbols<'a>,
        options: &'a Options,
        printer: &'p mut Printer<'w>,
    ) -> Self {
        let findings = (options.dump_input() != DumpInput::Never).then(Vec::new);
        Self { input, symbols, options, printer, findings }
    }

    pub(super) fn into_findings(self) -> Vec<Finding<'a>> {
        self.findings.unwrap_or_default()
    }

    #[inline]
    pub(super) fn found(
        &mut self,
        attempt: &PatternSearch<'a>,
        found: Range<usize>,
        searcher: &Searcher<'a>,
    ) {
        let verdict = match attempt.directive.kind {
            Kind::Not => Verdict::FoundButExcluded,
            Kind::EndOfInput if !self.options.very_verbose => return,
            _ if !self.options.verbose() => return,
            _ => Verdict::Found,
        };
        self.report(attempt, Finding::new(attempt, verdict, Some(found)), searcher);
    }

    #[inline]
    pub(super) fn discarded(
        &mut self,
        attempt: &PatternSearch<'a>,
        found: Range<usize>,
        earlier: Range<usize>,
        searcher: &Searcher<'a>,
    ) {
        if self.options.very_verbose {
            self.report(
                attempt,
                Finding::new(attempt, Verdict::FoundButDiscarded, Some(found)),
                searcher,
            );
            if self.findings.is_none() {
                let message = "match discarded, overlaps earlier DAG match here";
                self.printer.diagnostic(self.input, earlier, Severity::Note, message);
            }
        }
    }

    pub(super) fn absent(&mut self, attempt: &PatternSearch<'a>, searcher: &Searcher<'a>) {
        let verdict = match attempt.directive.kind {
            Kind::Not if !self.options.very_verbose => return,
            Kind::Not => Verdict::AbsentAsRequired,
            _ => Verdict::AbsentButExpected,
        };
        self.report(attempt, Finding::new(attempt, verdict, None), searcher);
    }

    pub(super) fn unusable(
        &mut self,
        attempt: &PatternSearch<'a>,
        errors: &[(usize, EvaluationError)],
        searcher: &Searcher<'a>,
    ) {
        let source = attempt.directive.source;
        let mut finding = Finding::new(attempt, Verdict::Unusable, None);
        for (offset, error) in errors {
            let mut message = error.message(source);
            if matches!(error, EvaluationError::Overflow) {
                message = bytes!("unable to substitute variable or numeric expression: ", message);
            }
            self.printer.error(source, *offset, &message);
            finding.notes.push(message);
        }
        self.report(attempt, finding, searcher);
    }

    /// `next_line` is the start of the line after the previous match, if the match is on that or a later one.
    pub(super) fn wrong_line(
        &mut self,
        attempt: &PatternSearch<'a>,
        found: Range<usize>,
        next_line: Option<usize>,
    ) {
        let Directive { source, prefix, kind, pattern, .. } = attempt.directive;
        let skipped_line = next_line.filter(|_| *kind != Kind::Same);
        let problem = match (next_line, skipped_line) {
            (None, _) => ": is on the same line as previous match",
            (Some(_), None) => ": is not on the same line as the previous match",
            (Some(_), Some(_)) => ": is not on the line after the previous match",
        };
        self.printer.error(source, pattern.span.start, bytes!(prefix, kind.suffix(), problem));
        self.printer.note(self.input, found.start, "'next' match was here");
        self.printer.note(self.input, attempt.range.start, "previous match ended here");
        if let Some(line) = skipped_line {
            self.printer.note(self.input, line, "non-matching line after previous match is here");
        }
        let Some(findings) = &mut self.findings else { return };
        match findings.last_mut().filter(|_| self.options.verbose()) {
            Some(recorded_as_good) => recorded_as_good.verdict = Verdict::FoundOnWrongLine,
            None => findings.push(Finding::new(attempt, Verdict::FoundOnWrongLine, Some(found))),
        }
    }

    pub(super) fn limit(&mut self, attempt: &PatternSearch<'a>, limit: Limit) {
        self.printer.error(
            attempt.directive.source,
            attempt.directive.pattern.span.start,
            limit.to_string(),
        );
        self.printer.note(self.input, attempt.range.start, "scanning from here");
    }

    fn report(
        &mut self,
        attempt: &PatternSearch<'a>,
        mut finding: Finding<'a>,
        searcher: &Searcher<'a>,
    ) {
        let directive = attempt.directive;
        let first_substitution = finding.notes.len();
        finding.values = values(directive, searcher);
        finding.notes.extend(substitutions(directive, &finding.values));
        let mut captures: Vec<_> = searcher.captures.iter().collect();
        captures.sort_by_key(|&&(variable, ref span)| {
            (span.start, matches!(variable, Variable::Number(_)), self.symbols.name(variable))
        });
        for (variable, span) in captures {
            let name = self.symbols.name(*variable);
            finding.captures.push(Capture {
                span: span.clone(),
                name,
                note: bytes!("captured var \"", name, "\""),
            });
        }
        if finding.found.is_none() && directive.kind != Kind::Not && !self.options.is_observed {
            let offset = near_miss::find(directive, &self.input.text[attempt.range.clone()]);
            finding.near_miss = offset.map(|offset| attempt.range.start + offset);
        }
        if finding.is_error() || self.findings.is_none() {
            if finding.verdict != Verdict::Unusable {
                self.print_headline(attempt, &finding);
            }
            for note in &finding.notes[first_substitution..] {
                self.printer.note(self.input, finding.start(), note);
            }
            for Capture { span, note, .. } in &finding.captures {
                self.printer.diagnostic(self.input, span.clone(), Severity::Note, note);
            }
            if let Some(offset) = finding.near_miss {
                self.printer.note(self.input, offset, "possible intended match here");
            }
        }
        if let Some(findings) = &mut self.findings {
            findings.push(finding);
        }
    }

    fn print_headline(&mut self, attempt: &PatternSearch<'a>, finding: &Finding<'a>) {
        let directive = attempt.directive;
        let role = if directive.kind == Kind::Not { "excluded" } else { "expected" };
        let result = if finding.found.is_some() { "found" } else { "not found" };
        let mut message = bytes!(directive.name(), ": ", role, " string ", result, " in input");
        if directive.count > 1 {
            message.extend(format!(" ({} out of {})", attempt.number, directive.count).bytes());
        }
        let severity = if finding.is_error() { Severity::Error } else { Severity::Remark };
        let start = directive.pattern.span.start;
        self.printer.diagnostic(directive.source, start..start, severity, message);
        match &finding.found {
            Some(found) => {
                self.printer.diagnostic(self.input, found.clone(), Severity::Note, "found here")
            }
            None => self.printer.note(self.input, attempt.range.start, "scanning from here"),
        }
    }
}

fn values(directive: &Directive<'_>, searcher: &Searcher<'_>) -> Vec<Option<Vec<u8>>> {
    let values = directive.pattern.placeholders().iter().map(|placeholder| {
        match &placeholder.substitution {
            Substitution::BackReference(_) => None,
            Substitution::String(id) => searcher.variables.string(*id).map(<[u8]>::to_vec),
            Substitution::Number(expression, format) => {
                searcher.variables.format(expression, *format).ok().map(String::into_bytes)
            }
        }
    });
    values.collect()
}

/// A note for each of the directive's substitutions that has a value.
fn substitutions(
    directive: &Directive<'_>,
    values: &[Option<Vec<u8>>],
) -> impl Iterator<Item = Vec<u8>> {
    directive.pattern.placeholders().iter().zip(values).filter_map(|(placeholder, value)| {
        let name = escape(&directive.source.text[placeholder.span.clone()]);
        Some(bytes!("with \"", name, "\" equal to ", quote(value.as_ref()?)))
    })
}

/// Backslashes alone, as in Windows paths, are left as they are.
fn quote(value: &[u8]) -> Vec<u8> {
    if value.iter().all(|&byte| matches!(byte, b' '..=b'~') && byte != b'"') {
        bytes!("\"", value, "\"")
    } else {
        bytes!("\"", escape(value), "\" (escaped value)")
    }
}

fn escape(text: &[u8]) -> Vec<u8> {
    let mut escaped = Vec::with_capacity(text.len());
    for &byte in text {
        match byte {
            b'\\' | b'"' => escaped.extend([b'\\', byte]),
            b'\t' => escaped.extend(b"\\t"),
            b'\n' => escaped.extend(b"\\n"),
            b' '..=b'~' => escaped.push(byte),
            _ => escaped.extend(format!("\\{byte:03o}").bytes()),
        }
    }
    escaped
}
