//! Finds the "possible intended match" of a pattern that failed.

use std::borrow::Cow;

use crate::distance::EditDistance;
use crate::source::is_blank;
use crate::syntax::{Directive, Substitution};

/// These three are LLVM's, and decide whether the note appears.
const BYTES_SEARCHED: usize = 4096;
const MAX_WORK: usize = 4096 * 2048;
const MAX_SCORE: f64 = 50.0;

/// The offset in `text` of the stretch that is fewest edits from the pattern, unless that is far, or is where
/// the search began. Each line passed counts as a hundredth of an edit.
pub(super) fn find(directive: &Directive<'_>, text: &[u8]) -> Option<usize> {
    let example = example(directive);
    let searched = text.len().min(BYTES_SEARCHED);
    if searched * example.len() > MAX_WORK {
        return None;
    }
    let mut distance = EditDistance::new(&example);
    let (mut best, mut best_score) = (0, MAX_SCORE);
    let mut line = 0u32;
    // A lower bound on the edits at `start`: moving the window by one byte saves two at most.
    let mut at_least = 0usize;
    for (start, &byte) in text[..searched].iter().enumerate() {
        at_least = at_least.saturating_sub(2);
        if byte == b'\n' || (start > 0 && text[start - 1] == b'\n') {
            line += u32::from(byte == b'\n');
            at_least = 0;
        }
        let score = |edits: usize| edits as f64 + f64::from(line) / 100.0;
        if is_blank(byte) || score(at_least) >= best_score {
            continue;
        }
        let window = &text[start..text.len().min(start + example.len())];
        let window = &window[..memchr::memchr(b'\n', window).unwrap_or(window.len())];
        if score(example.len() - window.len()) >= best_score {
            continue;
        }
        at_least = distance.to(window);
        if score(at_least) < best_score {
            (best, best_score) = (start, score(at_least));
        }
    }
    (best > 0).then_some(best)
}

/// What LLVM compares with: the fixed text, or else the regex's own text without the values of variables.
fn example<'a>(directive: &'a Directive<'_>) -> Cow<'a, [u8]> {
    let Some(template) = directive.pattern.template() else {
        return Cow::Borrowed(directive.text());
    };
    let mut regex = Cow::Borrowed(&template.regex[..]);
    for placeholder in template.placeholders.iter().rev() {
        if let Substitution::BackReference(group) = placeholder.substitution {
            regex
                .to_mut()
                .splice(placeholder.offset..placeholder.offset, format!("\\{group}").into_bytes());
        }
    }
    regex
}
