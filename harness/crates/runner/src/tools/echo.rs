//! `echo`. lit has its own for a command that stands alone, and uses the system's in a pipeline.

use system::text;

use super::call::{Call, ToolError};

/// An escape that lit's `echo -e` cannot read.
#[derive(Debug, thiserror::Error)]
pub enum EscapeError {
    #[error("echo -e: U+{0:X} is not a character")]
    NotACharacter(u32),
    #[error("echo -e: \\{0} needs {1} hexadecimal digits")]
    TooFewDigits(char, usize),
    #[error("echo -e: an argument ends in a backslash")]
    FinalBackslash,
    #[error("echo -e: write \\u and the character's number in place of \\N")]
    NamedCharacter,
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Lit,
    Gnu,
}

/// The output of lit's own `echo`.
pub fn echo_alone(args: &[String]) -> Result<Vec<u8>, EscapeError> {
    let (flags, words) =
        args.split_at(args.iter().take_while(|arg| *arg == "-e" || *arg == "-n").count());
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let spell = |word: &String| {
        let word = text::encode(word);
        if has("-e") { unescape(&word, Dialect::Lit) } else { Ok(word.into_owned()) }
    };
    let mut output = words.iter().map(spell).collect::<Result<Vec<_>, _>>()?.join(&b' ');
    output.extend((!has("-n")).then_some(b'\n'));
    Ok(output)
}

/// Systems disagree about options and backslashes, so those are left to the system's, if it has one.
pub(super) fn run(call: &mut Call<'_>) -> Result<(), ToolError> {
    let args = &call.args[1..];
    let is_plain = !args.first().is_some_and(|first| first.starts_with('-'))
        && !args.iter().any(|arg| arg.contains('\\'));
    if !is_plain && call.may_decline {
        return Err(ToolError::Declined);
    }
    let is_flag = |arg: &&String| {
        arg.strip_prefix('-').is_some_and(|l| !l.is_empty() && l.chars().all(|c| "neE".contains(c)))
    };
    let (flags, words) = args.split_at(args.iter().take_while(is_flag).count());
    let flags = flags.concat();
    let mut output = text::encode(&words.join(" ")).into_owned();
    if flags.rfind('e') > flags.rfind('E') {
        output = unescape(&output, Dialect::Gnu).map_err(std::io::Error::other)?;
    }
    output.extend((!flags.contains('n')).then_some(b'\n'));
    Ok(call.stdout.write_all(&output)?)
}

fn unescape(mut rest: &[u8], dialect: Dialect) -> Result<Vec<u8>, EscapeError> {
    let is_lit = dialect == Dialect::Lit;
    let mut output = Vec::new();
    while let Some((&byte, after)) = rest.split_first() {
        let escape = if byte == b'\\' { read_escape(after, dialect)? } else { None };
        let (value, length) = escape.unwrap_or((byte.into(), 0));
        rest = &after[length..];
        // lit reads each byte as Latin-1 and writes UTF-8, so `\xff` comes out as two bytes.
        match char::from_u32(value) {
            Some(c) if is_lit => output.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            None if is_lit => return Err(EscapeError::NotACharacter(value)),
            _ => output.push(value as u8),
        }
    }
    Ok(output)
}

/// The value and the length of the escape after a backslash, if it is one.
fn read_escape(rest: &[u8], dialect: Dialect) -> Result<Option<(u32, usize)>, EscapeError> {
    let is_lit = dialect == Dialect::Lit;
    let number = |skip: usize, radix: u32, most: usize| {
        let digits =
            rest[skip..].iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        digits.fold((0, skip), |(value, length), digit| (value * radix + digit, length + 1))
    };
    let exactly = |digits: usize| match number(1, 16, digits) {
        (value, length) if length == digits + 1 => Ok(Some((value, length))),
        _ => Err(EscapeError::TooFewDigits(rest[0].into(), digits)),
    };
    let simple = |value: u8| Ok(Some((value.into(), 1)));
    match rest.first() {
        None if is_lit => Err(EscapeError::FinalBackslash),
        Some(b'a') => simple(0x07),
        Some(b'b') => simple(0x08),
        Some(b'e') if !is_lit => simple(0x1b),
        Some(b'f') => simple(0x0c),
        Some(b'n') => simple(b'\n'),
        Some(b'r') => simple(b'\r'),
        Some(b't') => simple(b'\t'),
        Some(b'v') => simple(0x0b),
        Some(b'\\') => simple(b'\\'),
        Some(&quote @ (b'\'' | b'"')) if is_lit => simple(quote),
        Some(b'0') if !is_lit => Ok(Some(number(1, 8, 3))),
        Some(b'0'..=b'7') => Ok(Some(number(0, 8, 3))),
        Some(b'x') if !is_lit => Ok(Some(number(1, 16, 2)).filter(|&(_, length)| length > 1)),
        Some(b'x') => exactly(2),
        Some(b'u') if is_lit => exactly(4),
        Some(b'U') if is_lit => exactly(8),
        Some(b'N') if is_lit => Err(EscapeError::NamedCharacter),
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::testing::Folder;

    #[test]
    fn lit_and_the_system_read_escapes_differently() {
        let alone = |word: &str| echo_alone(&["-n", "-e", word].map(str::to_owned));
        assert_eq!(alone(r"\t\101\xe9\'\e").unwrap(), "\tAé'\\e".as_bytes());
        assert!(matches!(alone(r"\x4"), Err(EscapeError::TooFewDigits('x', 2))));
        let piped = Folder::with(&[]).run(r"echo -ne \t\0101\x9\'\e", "");
        assert_eq!(piped.stdout, "\tA\t\\'\x1b");
    }
}
