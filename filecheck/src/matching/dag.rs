//! The text that the directives of one `CHECK-DAG` group have taken so far.

use std::ops::Range;

struct MatchedRange {
    range: Range<usize>,
    /// The last search from the end of `range`: the number of its pattern, and what it found. Without this,
    /// n equal directives would search n * n / 2 times.
    next_match: Option<(usize, Range<usize>)>,
}

/// In order and disjoint.
#[derive(Default)]
pub(super) struct Group(Vec<MatchedRange>);

impl Group {
    /// The index of the first range, from index `from` on, that ends after `found` starts.
    fn place(&self, found: &Range<usize>, from: usize) -> usize {
        let is_before = |taken: &MatchedRange| taken.range.end <= found.start;
        match self.0.get(from) {
            Some(taken) if is_before(taken) => from + self.0[from..].partition_point(is_before),
            _ => from,
        }
    }

    /// The index of the first range, from index `from` on, that `found` overlaps.
    pub(super) fn overlap(&self, found: &Range<usize>, from: usize) -> Option<usize> {
        let index = self.place(found, from);
        self.0.get(index).filter(|taken| taken.range.start < found.end).map(|_| index)
    }

    pub(super) fn range(&self, index: usize) -> Range<usize> {
        self.0[index].range.clone()
    }

    pub(super) fn insert(&mut self, range: Range<usize>, from: usize) {
        self.0.insert(self.place(&range, from), MatchedRange { range, next_match: None });
    }

    /// For groups whose matches may overlap, and of which only the extent matters.
    pub(super) fn widen(&mut self, range: Range<usize>) {
        let extent = self.extent().unwrap_or(range.clone());
        self.0.clear();
        self.insert(extent.start.min(range.start)..extent.end.max(range.end), 0);
    }

    /// Notes that `pattern`, searched from the end of the range at `index`, finds `found`.
    pub(super) fn remember(&mut self, index: usize, pattern: usize, found: Range<usize>) {
        self.0[index].next_match = Some((pattern, found));
    }

    /// Passes over the matches of `pattern` after the range at `index` that are known to overlap, and returns
    /// the index of the range after which it has to search.
    pub(super) fn skip_known_overlaps(&self, mut index: usize, pattern: usize) -> usize {
        while let Some((known, found)) = &self.0[index].next_match
            && *known == pattern
            && let Some(overlapped) = self.overlap(found, index + 1)
        {
            index = overlapped;
        }
        index
    }

    pub(super) fn extent(&self) -> Option<Range<usize>> {
        Some(self.0.first()?.range.start..self.0.last()?.range.end)
    }
}
