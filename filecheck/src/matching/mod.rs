//! Applies directives to the input: which range each one searches, and where its match may lie.

mod dag;
mod near_miss;
mod report;
mod search;
mod variables;

use std::collections::HashMap;
use std::ops::Range;

pub(crate) use report::{Capture, Finding, Verdict};
use report::{PatternSearch, Reporter};
use search::{SearchResult, Searcher};
pub(crate) use variables::{EvaluationError, Variables};

use crate::limits::{Cancel, Interrupt};
use crate::options::Options;
use crate::printer::Printer;
use crate::source::Source;
use crate::syntax::{Directive, Kind, Symbols};

#[derive(Clone, Copy)]
pub(crate) struct ParsedChecks<'a> {
    pub(crate) directives: &'a [Directive<'a>],
    /// The `NOT` directives that come before each ordered one.
    pub(crate) implicit: &'a [Directive<'a>],
    pub(crate) symbols: &'a Symbols<'a>,
}

/// Where matching starts, which is the top of the input unless the check is resumed.
#[derive(Clone)]
pub(crate) struct FirstBlock {
    /// Its label is searched for from here.
    pub(crate) start: usize,
    /// From the end of the last match, to where the block ends if no label is among the directives.
    pub(crate) rest: Range<usize>,
}

/// Why there is no verdict. A limit has been reported.
pub(crate) enum StopReason {
    AtLimit,
    Cancelled,
}

/// `Ok(None)` is a failure that has been reported.
type MatchResult<T> = Result<Option<T>, StopReason>;

/// Prints diagnostics as it goes. Returns whether the input matches, and what a dump of it would show.
pub(crate) fn verify<'a>(
    program: ParsedChecks<'a>,
    variables: Variables<'a>,
    input: &'a Source,
    first_block: FirstBlock,
    options: &'a Options,
    printer: &mut Printer<'_>,
    cancel: Cancel<'a>,
) -> Result<(bool, Vec<Finding<'a>>), StopReason> {
    let searcher =
        Searcher::new(&input.text, program.symbols, variables, options.ignore_case, cancel);
    let reporter = Reporter::new(input, program.symbols, options, printer);
    let mut verifier = Verifier { program, input: &input.text, options, searcher, reporter };
    let matched = verifier.blocks(first_block)?;
    Ok((matched, verifier.reporter.into_findings()))
}

struct Verifier<'a, 'p, 'w> {
    program: ParsedChecks<'a>,
    input: &'a [u8],
    options: &'a Options,
    searcher: Searcher<'a>,
    reporter: Reporter<'a, 'p, 'w>,
}

impl<'a> Verifier<'a, '_, '_> {
    /// Each label is found first and confines the directives before it, so every block can report a failure.
    fn blocks(&mut self, first: FirstBlock) -> Result<bool, StopReason> {
        let mut matched = true;
        let mut start = first.start;
        let blocks =
            self.program.directives.split_inclusive(|directive| directive.kind == Kind::Label);
        for (index, block) in blocks.enumerate() {
            let mut end = self.input.len();
            if let Some(label) = block.last().filter(|last| last.kind == Kind::Label) {
                let Some(found) = self.expect(label, start..end)? else { return Ok(false) };
                end = found.end;
            } else if index == 0 {
                end = first.rest.end;
            }
            if index == 0 {
                start = first.rest.start.min(end);
            } else if self.options.scope_variables {
                self.searcher.variables.forget_locals(self.program.symbols);
            }
            if matched || !self.options.is_observed || self.options.observes_every_block {
                matched &= self.block(block, start..end)?.is_some();
            }
            start = end;
        }
        Ok(matched)
    }

    fn block(&mut self, block: &'a [Directive<'a>], mut range: Range<usize>) -> MatchResult<()> {
        let mut nots = Vec::new();
        for step in block.split_inclusive(|directive| directive.kind.is_ordered()) {
            let (ordered, unordered) = step.split_last().expect("a split has no empty parts");
            nots.clear();
            nots.extend(self.program.implicit);
            for group in unordered.chunk_by(|first, second| first.kind == second.kind) {
                if group[0].kind == Kind::Not {
                    nots.extend(group);
                    continue;
                }
                let Some(covered) = self.dag_group(group, range.clone())? else { return Ok(None) };
                let Some(()) = self.exclude(&nots, range.start..covered.start)? else {
                    return Ok(None);
                };
                nots.clear();
                range.start = covered.end;
            }
            let Some(found) = self.expect(ordered, range.clone())? else { return Ok(None) };
            let Some(()) = self.check_line(ordered, range.clone(), found.clone()) else {
                return Ok(None);
            };
            let Some(()) = self.exclude(&nots, range.start..found.start)? else { return Ok(None) };
            range.start = found.end;
        }
        Ok(Some(()))
    }

    fn search(&mut self, attempt: &PatternSearch<'a>) -> Result<SearchResult, StopReason> {
        self.searcher.search(attempt.directive, attempt.range.clone()).map_err(|interrupt| {
            match interrupt {
                Interrupt::Cancelled => StopReason::Cancelled,
                Interrupt::Limit(limit) => {
                    self.reporter.limit(attempt, limit);
                    StopReason::AtLimit
                }
            }
        })
    }

    /// Finds a pattern that has to be there, and reports only its absence.
    fn find(&mut self, attempt: &PatternSearch<'a>) -> MatchResult<Range<usize>> {
        match self.search(attempt)? {
            SearchResult::Found(found) => return Ok(Some(found)),
            SearchResult::Absent => self.reporter.absent(attempt, &self.searcher),
            SearchResult::Unusable(errors) => {
                self.reporter.unusable(attempt, &errors, &self.searcher)
            }
        }
        Ok(None)
    }

    /// Finds as many matches as the directive counts, and returns the range from the first to the last.
    fn expect(
        &mut self,
        directive: &'a Directive<'a>,
        range: Range<usize>,
    ) -> MatchResult<Range<usize>> {
        let mut attempt = PatternSearch { directive, range, number: 1 };
        let mut first = None;
        for number in 1..=directive.count {
            attempt.number = number;
            let Some(found) = self.find(&attempt)? else { return Ok(None) };
            self.reporter.found(&attempt, found.clone(), &self.searcher);
            first = first.or(Some(found.start));
            attempt.range.start = found.end;
        }
        Ok(first.map(|start| start..attempt.range.start))
    }

    /// Checks that the match of a `NEXT`, `EMPTY` or `SAME` is on the right line.
    fn check_line(
        &mut self,
        directive: &'a Directive<'a>,
        range: Range<usize>,
        found: Range<usize>,
    ) -> Option<()> {
        let wanted = match directive.kind {
            Kind::Next | Kind::Empty => 1,
            Kind::Same => 0,
            _ => return Some(()),
        };
        let skipped = &self.input[..found.start];
        let next_line = after_line_break(skipped, range.start);
        let breaks =
            next_line.map_or(0, |line| 1 + usize::from(after_line_break(skipped, line).is_some()));
        if breaks != wanted {
            self.reporter.wrong_line(
                &PatternSearch { directive, range, number: 1 },
                found,
                next_line,
            );
        }
        (breaks == wanted).then_some(())
    }

    /// Reports each of `nots` that matches within `range`.
    fn exclude(&mut self, nots: &[&'a Directive<'a>], range: Range<usize>) -> MatchResult<()> {
        let mut holds = true;
        for &directive in nots {
            let attempt = PatternSearch { directive, range: range.clone(), number: 1 };
            let searched = self.search(&attempt)?;
            holds &= matches!(searched, SearchResult::Absent);
            match searched {
                SearchResult::Found(found) => self.reporter.found(&attempt, found, &self.searcher),
                SearchResult::Absent => self.reporter.absent(&attempt, &self.searcher),
                SearchResult::Unusable(errors) => {
                    self.reporter.unusable(&attempt, &errors, &self.searcher)
                }
            }
        }
        Ok(holds.then_some(()))
    }

    /// Gives each directive the first match that overlaps no earlier one, and returns the range of them all.
    fn dag_group(
        &mut self,
        group: &'a [Directive<'a>],
        range: Range<usize>,
    ) -> MatchResult<Range<usize>> {
        let mut taken = dag::Group::default();
        let mut pattern_numbers = HashMap::new();
        for (index, directive) in group.iter().enumerate() {
            // Searches can be shared between equal patterns without variables, unless each is to be reported.
            let is_shared = !directive.pattern.has_variables() && !self.options.very_verbose;
            let pattern = is_shared.then(|| {
                *pattern_numbers.entry((directive.text(), directive.literal)).or_insert(index)
            });
            let mut attempt = PatternSearch { directive, range: range.clone(), number: 1 };
            let mut passed = 0;
            let found = loop {
                let Some(found) = self.find(&attempt)? else { return Ok(None) };
                if self.options.allow_dag_overlap {
                    taken.widen(found.clone());
                    break found;
                }
                let Some(mut overlapped) = taken.overlap(&found, passed) else {
                    taken.insert(found.clone(), passed);
                    break found;
                };
                self.reporter.discarded(
                    &attempt,
                    found.clone(),
                    taken.range(overlapped),
                    &self.searcher,
                );
                if let Some(pattern) = pattern {
                    if passed > 0 {
                        taken.remember(passed - 1, pattern, found);
                    }
                    overlapped = taken.skip_known_overlaps(overlapped, pattern);
                }
                attempt.range.start = taken.range(overlapped).end;
                passed = overlapped + 1;
            };
            self.reporter.found(&attempt, found, &self.searcher);
        }
        Ok(taken.extent())
    }
}

/// The offset after the first line break from `start` on: LF, CR, or one of each in either order.
fn after_line_break(text: &[u8], start: usize) -> Option<usize> {
    let first = start + memchr::memchr2(b'\n', b'\r', &text[start..])?;
    Some(
        first
            + if matches!(text[first..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]) { 2 } else { 1 },
    )
}
