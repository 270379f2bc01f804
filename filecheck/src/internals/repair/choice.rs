//! Chooses among the edits of one directive, by trying each on the whole input.

use std::ops::Range;

use super::check_file::DirectiveSite;
use super::refusal::RefusalReason;
use super::rewrite::Rewriter;
use super::window::Window;
use super::{forbidden, identity, tokens};
use crate::internals::candidates::{Candidate, CandidateSearch, without_margins};
use crate::internals::pieces::Piece;
use crate::syntax::{Kind, Origin};

/// How many different edits of one directive are tried out.
const MAX_TRIALS: usize = 8;
/// How much of a pattern has to stay where there is only one line that it can mean.
const KEPT_PERCENT_IF_PLACED: usize = 40;

/// The lines from the checkpoint on, with one directive edited, or some added before it.
pub(super) struct Edit {
    pub(super) checks: Vec<u8>,
    pub(super) added_lines: usize,
}

pub(super) struct EditChooser<'a> {
    pub(super) window: Window<'a>,
    pub(super) search: &'a CandidateSearch<'a>,
    pub(super) site: &'a DirectiveSite<'a>,
}

struct Trial<'a> {
    candidate: &'a Candidate,
    edit: Result<Edit, RefusalReason>,
    /// The line, before the edit, of the first directive that still fails.
    reach: usize,
}

impl EditChooser<'_> {
    fn kind(&self) -> Kind {
        self.search.failure.directive.kind
    }

    fn first_failing_line(&self, checks: &[u8], added_lines: usize) -> usize {
        let only_labels = self.kind() == Kind::Label;
        match self.window.trace(checks, only_labels, |trace| trace.first_failing_line(only_labels))
        {
            Some(usize::MAX) => usize::MAX,
            reach => reach.unwrap_or(0).saturating_sub(added_lines),
        }
    }

    pub(super) fn make(&self) -> Result<Edit, RefusalReason> {
        // If the later checks get further without this one, an edit would only aim it at a line of theirs.
        let if_deleted = self.first_failing_line(&self.site.deleted(), 0).max(self.site.line + 1);
        let is_elsewhere = self.search.failure.found.is_some();
        let if_unplaced =
            if is_elsewhere { self.first_failing_line(&self.site.unplaced(), 0) } else { 0 };
        let needed = if_deleted.max(if_unplaced);
        let is_placed = matches!(self.kind(), Kind::Next | Kind::Same | Kind::Empty)
            || self.only_line_in(self.search.failure.searched.clone()).is_some();
        // Where a `NOT` is near, the lines that fit less well matter too.
        if !is_placed && self.search.trace.adjacent_nots(self.search.failure.directive).count() == 0
        {
            let candidates = self.search.lines_with_rare_words(identity::LEAST_PERCENT);
            if let Some(Ok((_, edit))) = self.best(self.trials(&candidates, false, needed)) {
                return Ok(edit);
            }
        }
        let candidates = self.search.similar_lines(if is_placed {
            KEPT_PERCENT_IF_PLACED
        } else {
            identity::LEAST_PERCENT
        });
        let chosen = match self.best(self.trials(&candidates, is_placed, needed)) {
            Some(Ok((winner, _)))
                if !is_placed
                    && forbidden::has_forbidden_text_between(self.search, winner, &candidates) =>
            {
                Err(RefusalReason::Excluded)
            }
            Some(chosen) => chosen.map(|(_, edit)| edit),
            None if is_elsewhere => Err(RefusalReason::Moved),
            None => Err(RefusalReason::Gone),
        };
        match chosen {
            Err(RefusalReason::Gone) => self.replacement(needed).ok_or(RefusalReason::Gone),
            other => other,
        }
    }

    /// The edits that get as far as is `needed` and lose least, the smallest first. One that cannot be made stays
    /// in the running, so that a worse line does not win in its place.
    fn trials<'c>(
        &self,
        candidates: &'c [Candidate],
        is_placed: bool,
        needed: usize,
    ) -> Vec<Trial<'c>> {
        let (mut trials, mut tried) = (Vec::<Trial<'_>>::new(), Vec::new());
        for candidate in candidates {
            if tried.len() == MAX_TRIALS
                || trials.first().is_some_and(|best| best.candidate.lost < candidate.lost)
            {
                continue;
            }
            let is_meant = is_placed || identity::is_same_statement(self.search, candidate);
            let edit = if is_meant { self.edit(candidate) } else { Err(RefusalReason::Gone) };
            let reach = match &edit {
                Ok(edit) if tried.contains(&edit.checks) => continue,
                Ok(edit) => {
                    tried.push(edit.checks.clone());
                    self.first_failing_line(&edit.checks, edit.added_lines)
                }
                Err(_) => needed,
            };
            trials.extend((reach >= needed).then_some(Trial { candidate, edit, reach }));
        }
        trials
    }

    /// Among equals, the later checks decide.
    fn best<'c>(
        &self,
        mut trials: Vec<Trial<'c>>,
    ) -> Option<Result<(&'c Candidate, Edit), RefusalReason>> {
        let furthest = trials.iter().map(|trial| trial.reach).max()?;
        trials.retain(|trial| trial.reach == furthest);
        let Trial { candidate, edit, .. } = trials.remove(0);
        let has_rival = trials.iter().any(|other| other.candidate.lost <= candidate.lost);
        Some(edit.and_then(|edit| {
            if has_rival { Err(RefusalReason::Ambiguous) } else { Ok((candidate, edit)) }
        }))
    }

    fn only_line_in(&self, range: Range<usize>) -> Option<Range<usize>> {
        let mut lines = self
            .search
            .trace
            .lines(range)
            .filter(|line| !without_margins(self.search.text(line)).is_empty());
        lines.next().filter(|_| lines.next().is_none())
    }

    /// A lone line between two that match is the one that was meant, although little of the pattern is left.
    fn replacement(&self, needed: usize) -> Option<Edit> {
        let CandidateSearch { trace, failure, .. } = *self.search;
        let line = match self.kind() {
            Kind::Next => trace.lines(failure.searched.clone()).nth(1)?,
            Kind::Plain => self
                .enclosed_line()
                .filter(|line| identity::starts_with_similar_word(self.search, line))?,
            _ => return None,
        };
        let edit = self.edit(&self.search.candidate(line.clone(), true)?).ok()?;
        let is_enclosed = self.kind() == Kind::Plain
            || self.window.trace(&edit.checks, false, |after| {
                let mut later = after
                    .matches()
                    .skip_while(|found| found.directive.origin != failure.directive.origin);
                match later.nth(1) {
                    Some(next) => matches!(next.directive.kind, Kind::Next | Kind::Empty),
                    None => line.end + 1 >= after.input.text.len(),
                }
            })?;
        (is_enclosed && self.first_failing_line(&edit.checks, 0) >= needed).then_some(edit)
    }

    /// The only whole line between the previous match and what the next directive matches.
    fn enclosed_line(&self) -> Option<Range<usize>> {
        let searched = &self.search.failure.searched;
        let next_match = self.window.trace(&self.site.deleted(), false, |trace| {
            let is_later = |origin| matches!(origin, Origin::Line(line) if line > self.site.line);
            trace
                .matches()
                .filter(|found| is_later(found.directive.origin))
                .map(|found| found.start())
                .min()
        })??;
        let text = self.search.trace.input.text.get(searched.start..next_match)?;
        let start = if searched.start == 0 { 0 } else { memchr::memchr(b'\n', text)? };
        self.only_line_in(searched.start + start..searched.start + memchr::memrchr(b'\n', text)?)
    }

    fn edit(&self, candidate: &Candidate) -> Result<Edit, RefusalReason> {
        let (pieces, line) = (self.search.pieces, self.search.text(&candidate.line));
        if candidate.alignment.lost(pieces).any(Piece::is_block)
            || tokens::glues_a_block(pieces, &candidate.alignment, line)
            || tokens::moves_a_block(pieces, &candidate.alignment, line)
        {
            return Err(RefusalReason::ChangesBlock);
        } else if identity::changes_symbol_name(self.search, candidate)
            || (candidate.alignment.cost == 0 && candidate.passed.is_empty())
        {
            return Err(RefusalReason::Gone);
        }
        let rewriter =
            Rewriter { search: self.search, site: self.site, checkpoint: self.window.checkpoint };
        let pattern =
            (candidate.alignment.cost > 0).then(|| rewriter.pattern(candidate)).transpose()?;
        forbidden::check_nots_still_apply(self.search, candidate)?;
        let new_patterns =
            candidate.passed.iter().map(|line| rewriter.whole_line(self.search.text(line)));
        let checks =
            self.site.edited(&new_patterns.collect::<Result<Vec<_>, _>>()?, pattern.as_deref())?;
        Ok(Edit { checks, added_lines: candidate.passed.len() })
    }
}
