//! Bracket expressions such as `[^[:alpha:]_]`, and the sets of bytes that they stand for.

use super::error::RegexError;

const UNBALANCED: RegexError = RegexError::Syntax("brackets ([ ]) not balanced");
const BAD_RANGE: RegexError = RegexError::Syntax("invalid character range");
const BAD_CLASS: RegexError = RegexError::Syntax("invalid character class");
const BAD_ELEMENT: RegexError = RegexError::Syntax("invalid collating element");

/// POSIX's names for the characters from NUL on, as in `[[.tab.]]`. Letters have none, hence the dashes.
const CHARACTER_NAMES: &str = "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline \
    VT/vertical-tab FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC \
    IS4/FS IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark number-sign dollar-sign percent-sign \
    ampersand apostrophe left-parenthesis right-parenthesis asterisk plus-sign comma hyphen/hyphen-minus \
    period/full-stop slash/solidus zero one two three four five six seven eight nine colon semicolon \
    less-than-sign equals-sign greater-than-sign question-mark commercial-at \
    - - - - - - - - - - - - - - - - - - - - - - - - - - left-square-bracket backslash/reverse-solidus \
    right-square-bracket circumflex/circumflex-accent underscore/low-line grave-accent \
    - - - - - - - - - - - - - - - - - - - - - - - - - - left-brace/left-curly-bracket vertical-line \
    right-brace/right-curly-bracket tilde DEL";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    pub(super) fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }

    fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    /// Every other byte, except the newline.
    pub(super) fn complement_within_line(mut self) -> Self {
        self.insert(b'\n');
        Self(self.0.map(|word| !word))
    }

    fn with_both_cases(mut self) -> Self {
        for lower in b'a'..=b'z' {
            let upper = lower.to_ascii_uppercase();
            if self.contains(lower) || self.contains(upper) {
                self.extend([lower, upper]);
            }
        }
        self
    }
}

impl Extend<u8> for ByteSet {
    fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
        bytes.into_iter().for_each(|byte| self.insert(byte));
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = Self::default();
        set.extend(bytes);
        set
    }
}

pub(super) fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

/// Reads from just after the opening bracket through the closing one.
pub(super) fn parse(rest: &mut &[u8], ignore_case: bool) -> Result<ByteSet, RegexError> {
    let mut set = ByteSet::default();
    let negated = eat(rest, b"^");
    if let [first @ (b']' | b'-'), after @ ..] = rest {
        set.insert(*first);
        *rest = after;
    }
    loop {
        match *rest {
            [] => return Err(UNBALANCED),
            [b']', ..] => break,
            [b'-', b']', ..] => set.extend(rest.split_off_first().copied()),
            [b'-', ..] => return Err(BAD_RANGE),
            [b'[', b':' | b'='] => return Err(UNBALANCED),
            [b'[', b':', after @ ..] => {
                *rest = after;
                let is_member = class(rest)?;
                set.extend((0..128).filter(is_member));
            }
            [b'[', b'=', b'-' | b']', ..] => return Err(BAD_ELEMENT),
            [b'[', b'=', after @ ..] => {
                *rest = after;
                set.insert(named_character(rest, b"=]")?);
            }
            _ => set.extend(range(rest)?),
        }
    }
    *rest = &rest[1..];
    let set = if ignore_case { set.with_both_cases() } else { set };
    Ok(if negated { set.complement_within_line() } else { set })
}

fn class(rest: &mut &[u8]) -> Result<fn(&u8) -> bool, RegexError> {
    let name;
    (name, *rest) =
        rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
    let is_member: fn(&u8) -> bool = match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => |byte| *byte != 0 && byte.is_ascii_control(),
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return Err(BAD_CLASS),
    };
    if eat(rest, b":]") {
        Ok(is_member)
    } else if rest.is_empty() {
        Err(UNBALANCED)
    } else {
        Err(BAD_CLASS)
    }
}

/// One character, or two with a dash between. They compare as signed bytes, as in LLVM on x86.
fn range(rest: &mut &[u8]) -> Result<impl Iterator<Item = u8> + use<>, RegexError> {
    let first = character(rest)?.cast_signed();
    let mut last = first;
    if matches!(rest, [b'-', next, ..] if *next != b']') {
        *rest = &rest[1..];
        last = character(rest)?.cast_signed();
    }
    if first <= last { Ok((first..=last).map(i8::cast_unsigned)) } else { Err(BAD_RANGE) }
}

fn character(rest: &mut &[u8]) -> Result<u8, RegexError> {
    if eat(rest, b"[.") {
        named_character(rest, b".]")
    } else {
        rest.split_off_first().copied().ok_or(UNBALANCED)
    }
}

fn named_character(rest: &mut &[u8], closer: &[u8]) -> Result<u8, RegexError> {
    let length = memchr::memmem::find(rest, closer).ok_or(UNBALANCED)?;
    let name = &rest[..length];
    *rest = &rest[length + closer.len()..];
    if let [byte] = name {
        return Ok(*byte);
    }
    let is_named = |names: &str| names.split('/').any(|known| known.as_bytes() == name);
    CHARACTER_NAMES.split(' ').position(is_named).map(|code| code as u8).ok_or(BAD_ELEMENT)
}
