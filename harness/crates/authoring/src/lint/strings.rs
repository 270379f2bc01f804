//! Finds the string literals that can span lines, in which tests keep text that looks like a directive.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use filecheck::internals::outline::is_prefix_character;

/// Python's and Swift's triple quotes, C++'s and Rust's raw strings, and here-documents.
static OPENERS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(["\"\"\"", "'''", "R\"", "r#\"", "<<"]).expect("five short words fit")
});
const COMMENT_LEADERS: [&[u8]; 6] = [b"//", b"#", b";", b"!", b"*", b"--"];
/// C++'s limit on a raw string's delimiter.
const MAX_DELIMITER: usize = 16;

/// The insides of a file's long strings, in order. A docstring at the left margin is a comment, not one of them.
pub struct LongStrings(Vec<Range<usize>>);

impl LongStrings {
    pub fn of(contents: &[u8]) -> Self {
        let (mut strings, mut at) = (Vec::new(), 0);
        let mut line = 0..0;
        while let Some(opener) = OPENERS.find(&contents[at..]).map(|found| at + found.start()) {
            if opener >= line.end {
                let start = memchr::memrchr(b'\n', &contents[..opener]).map_or(0, |end| end + 1);
                let length = memchr::memchr(b'\n', &contents[opener..]);
                line = start..length.map_or(contents.len(), |length| opener + length);
                if is_comment_or_directive(&contents[line.clone()]) {
                    at = line.end;
                    continue;
                }
            }
            let (before, from_opener) =
                (&contents[line.start..opener], &contents[opener..line.end]);
            let Some((length, closer)) = read_opener(before, from_opener) else {
                at = opener + 1;
                continue;
            };
            let start = opener + length;
            let Some(length) = memchr::memmem::find(&contents[start..], &closer) else { break };
            if !matches!((before, from_opener[0]), (b"" | b"r", b'"' | b'\'')) {
                strings.push(start..start + length);
            }
            at = start + length + closer.len();
        }
        Self(strings)
    }

    /// The string that holds `offset`.
    pub fn around(&self, offset: usize) -> Option<&Range<usize>> {
        let index = self.0.partition_point(|string| string.end <= offset);
        self.0.get(index).filter(|string| string.contains(&offset))
    }
}

fn is_comment_or_directive(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    let is_in_head = |byte: &&u8| is_prefix_character(**byte) && !byte.is_ascii_lowercase();
    let head = line.iter().take_while(is_in_head).count();
    COMMENT_LEADERS.iter().any(|leader| line.starts_with(leader))
        || (head > 0 && line.get(head) == Some(&b':'))
}

/// The opener's length, and the text that ends its string.
fn read_opener(before: &[u8], rest: &[u8]) -> Option<(usize, Vec<u8>)> {
    let starts_token = before.last().is_none_or(|&last| !is_prefix_character(last) && last != b'"');
    match rest {
        [b'R', b'"', after @ ..] => {
            let length = after.iter().take(MAX_DELIMITER + 1).position(|&byte| byte == b'(')?;
            let delimiter = &after[..length];
            let is_raw = starts_token && !delimiter.iter().any(|byte| b" \")".contains(byte));
            is_raw.then(|| (length + 3, [b")", delimiter, b"\""].concat()))
        }
        [b'r', ..] => starts_token.then(|| (3, b"\"#".to_vec())),
        [b'<', b'<', after @ ..] => {
            let mut word = after.iter().skip_while(|byte| b"- '\"".contains(byte));
            // Any other word is more likely a shift's operand.
            let is_end_mark = word.next() == Some(&b'E') && word.next() == Some(&b'O');
            let last = word.next().filter(|last| is_end_mark && last.is_ascii_uppercase())?;
            let is_whole = word.next().is_none_or(|byte| b" '\"\r".contains(byte));
            is_whole.then(|| (rest.len(), vec![b'\n', b'E', b'O', *last]))
        }
        _ => Some((3, rest[..3].to_vec())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_insides_of_long_strings() {
        for (file, expected) in [
            ("a = \"\"\"x\ny\"\"\" + '''z\"\"\"'''\n", vec!["x\ny", "z\"\"\""]),
            ("f(R\"ab(x)\"\n)ab\", r#\"y\"#);", vec!["x)\"\n", "y"]),
            ("cat <<'EOF' > a\nx\nEOF\n", vec!["\nx"]),
            ("\"\"\"doc\n\"\"\"\na = \"\"\"x\"\"\"", vec!["x"]),
            ("# say \"\"\"\nCHECK: '''\na = \"\"\"x\"\"\"", vec!["x"]),
            ("\"ERROR\"(a) \"R\"(b)\" c << EOF;\nEOF", vec![]),
            ("a = \"\"\"never closed\n", vec![]),
        ] {
            let found = LongStrings::of(file.as_bytes()).0;
            assert_eq!(
                found.into_iter().map(|at| &file[at]).collect::<Vec<_>>(),
                expected,
                "{file}"
            );
        }
    }
}
