//! Marks the words in which two lines differ, and fits a marked line to the screen.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// How much is shown before the first mark, when the start of a line has to go.
const LEAD: usize = 20;
/// Comparing takes quadratic time, so longer lines get no marks.
const MAX_WORDS: usize = 5000;

/// A line, and for each of its characters whether it stands out.
pub struct Marked(Vec<(char, bool)>);

impl Marked {
    /// A line with no marks.
    pub fn plain(line: &str) -> Self {
        Self::of([(line, false)])
    }

    pub(super) fn of<'a>(parts: impl IntoIterator<Item = (&'a str, bool)>) -> Self {
        Self(
            parts
                .into_iter()
                .flat_map(|(text, is_marked)| text.chars().map(move |c| (c, is_marked)))
                .collect(),
        )
    }

    /// Two lines, each with the words marked that the other lacks.
    pub fn pair(old: &str, new: &str) -> [Self; 2] {
        let [old_words, new_words] = [old, new].map(words);
        if old_words.len() + new_words.len() > MAX_WORDS {
            return [old, new].map(Self::plain);
        }
        let changes = similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words);
        let side = |words: &[&str], pick: fn(&similar::DiffOp) -> Range<usize>| {
            Self::of(changes.iter().flat_map(|change| {
                words[pick(change)].iter().map(|word| (*word, change.tag() != DiffTag::Equal))
            }))
        };
        [side(&old_words, similar::DiffOp::old_range), side(&new_words, similar::DiffOp::new_range)]
    }

    pub(super) fn between(self, before: &str, after: &str) -> Self {
        Self([Self::plain(before).0, self.0, Self::plain(after).0].concat())
    }

    /// How many characters to leave out at the start, for the marks to show in `room` columns.
    pub fn scroll(&self, room: usize) -> usize {
        let marks = self
            .0
            .iter()
            .position(|(_, is_marked)| *is_marked)
            .zip(self.0.iter().rposition(|(_, is_marked)| *is_marked));
        marks.map_or(0, |(first, last)| {
            (last + LEAD).min(self.0.len()).saturating_sub(room).min(first.saturating_sub(LEAD))
        })
    }

    /// The `room` characters from `scroll` on, as runs that are marked or not. `…` stands at a cut.
    pub fn runs(&self, scroll: usize, room: usize) -> Vec<(String, bool)> {
        let mut shown: Vec<_> = self.0.iter().copied().skip(scroll).take(room).collect();
        let cuts = [
            (scroll > 0, 0),
            (self.0.len() > scroll.saturating_add(room), shown.len().saturating_sub(1)),
        ];
        for (_, at) in cuts.into_iter().filter(|(is_cut, _)| *is_cut) {
            shown.get_mut(at).into_iter().for_each(|place| *place = ('…', false));
        }
        let runs = shown.chunk_by(|first, second| first.1 == second.1);
        runs.map(|run| (run.iter().map(|(c, _)| c).collect(), run[0].1)).collect()
    }
}

/// Each word, and each character between words.
fn words(mut line: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut words = Vec::new();
    while let Some(first) = line.chars().next() {
        let length = if is_word(first) {
            line.find(|c| !is_word(c)).unwrap_or(line.len())
        } else {
            first.len_utf8()
        };
        words.push(&line[..length]);
        line = &line[length..];
    }
    words
}
