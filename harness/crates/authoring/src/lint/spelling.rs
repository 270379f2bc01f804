//! Tells a slip of the fingers from another word, and a sentence from a pattern.

use filecheck::internals::outline::is_prefix_character;

/// Words that carry a sentence, and those with which people talk about directives.
const PROSE: &str = "a all also an and are as at be because but by can cannot do does doesn't don't for from \
    has have here how if in into is isn't it its may must no not of on only or should since so than that the \
    their then there these this those to use uses was we when whether which will with without won't would \
    above below case cases check checks directive directives line lines prefix prefixes test tests";
/// Of those, the ones that also start an instruction or a statement.
const KEYWORDS: [&str; 8] = ["and", "or", "not", "test", "if", "for", "do", "case"];

/// The colon's key without shift, and both in full width.
pub const COLON_LOOKALIKES: [char; 3] = [';', '\u{ff1a}', '\u{ff1b}'];
/// With one of these in its head, a line is a remark, or is switched off on purpose.
const DISABLING_WORDS: [&str; 4] = ["FIXME", "TODO", "DISABLE", "BROKEN"];

pub fn has_disabling_word(head: &str) -> bool {
    let upper = head.to_ascii_uppercase();
    DISABLING_WORDS.iter().any(|word| upper.contains(word))
}

/// A space or a tab, or what an editor shows as one or not at all.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || ['\u{200b}', '\u{feff}'].contains(&c)
}

/// The runs of characters that a prefix can have.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii() || !is_prefix_character(c as u8))
        .filter(|word| !word.is_empty())
}

/// The number of edits, letter case aside, if it is at most 2.
pub fn distance(written: &str, meant: &str) -> Option<usize> {
    let is_comparable = written.len().abs_diff(meant.len()) <= 2 && written.len() <= 100;
    let edits = || strsim::osa_distance(&written.to_ascii_uppercase(), &meant.to_ascii_uppercase());
    is_comparable.then(edits).filter(|&edits| edits <= 2)
}

/// Whether the two differ only in letter case, `-` and `_`.
pub fn is_respelling(written: &str, meant: &str) -> bool {
    let letters = |word| {
        str::bytes(word).filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_uppercase())
    };
    letters(written).eq(letters(meant))
}

/// Whether two neighbouring letters have changed places. Swapped digits make another name.
pub fn is_transposition(written: &str, meant: &str) -> bool {
    let differing: Vec<_> =
        written.bytes().zip(meant.bytes()).filter(|(a, b)| !a.eq_ignore_ascii_case(b)).collect();
    written.len() == meant.len()
        && differing.len() == 2
        && differing.iter().all(|(byte, _)| byte.is_ascii_alphabetic())
        && distance(written, meant) == Some(1)
}

pub fn has_pattern_syntax(text: &str) -> bool {
    let has_pair = |open, close| {
        text.split_once(open).is_some_and(|(_, rest): (_, &str)| rest.contains(close))
    };
    has_pair("{{", "}}") || has_pair("[[", "]]")
}

fn bare_words(text: &str) -> Vec<String> {
    let bare = |word| str::trim_end_matches(word, ['.', ',', ':', ';']).to_ascii_lowercase();
    text.split_whitespace().take(30).map(bare).collect()
}

/// Whether `text` is several words, with few numbers and symbols among them.
pub fn is_mostly_words(text: &str) -> bool {
    let words = bare_words(text);
    let is_plain = |word: &&String| {
        word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"'-".contains(&byte))
    };
    words.len() > 2
        && words.iter().filter(is_plain).count() * 4 >= words.len() * 3
        && !has_pattern_syntax(text)
}

/// Whether `text` has no number, and no symbol but a sentence's punctuation.
pub fn is_only_words(text: &str) -> bool {
    text.chars().all(|c| c.is_alphabetic() || " \t'-.,!?".contains(c))
}

/// Whether `text` starts as a statement, an instruction or a compiler's message does, whatever its words.
pub fn starts_like_code(text: &str) -> bool {
    let Some((first, rest)) = text.split_once([' ', '\t']) else { return false };
    let has_operands = rest.split_whitespace().next().is_some_and(|operand| operand.ends_with(','));
    ["error:", "warning:", "remark:", "note:"].contains(&first)
        || (KEYWORDS.contains(&first) && (has_operands || !is_mostly_words(text)))
}

/// Whether `text` names an IR value or a register, as `@main` and `%ymm0` do.
pub fn has_sigil(text: &str) -> bool {
    let mut names =
        text.split([' ', '\t', '(', ',']).filter_map(|word| word.strip_prefix(['@', '%']));
    // `%s` and `%t` belong to commands.
    names.any(|name| {
        name.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count() > 2
    })
}

/// Whether `text` reads like the rest of a sentence.
pub fn is_prose(text: &str) -> bool {
    let is_common = |word: &String| PROSE.split_whitespace().any(|common| common == word);
    let words = bare_words(text);
    (words.len() > 1 && is_common(&words[0]))
        || (is_mostly_words(text) && words.iter().any(is_common))
}
