//! Takes out the folders that differ between machines and between runs.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use results::formats::TestSource;

use super::patterns::{regex, replace};

const SEPARATORS: [char; 2] = ['/', '\\'];
/// Top folders that are the same on every machine of a platform.
const SYSTEM: [&str; 10] =
    ["usr", "lib", "lib32", "lib64", "bin", "sbin", "etc", "dev", "sys", "System"];
const PERSONAL: [&str; 5] = ["tmp", "var", "private", "home", "Users"];

/// The folders of a run, as far as its result file tells, and how one failure's paths are treated.
pub struct Folders {
    /// Each with its stand-in, the longest first.
    roots: Vec<(String, &'static str)>,
    /// The top folders below which only a file's name counts; None for all but the system's.
    moving: Option<Vec<String>>,
}

impl Folders {
    /// `words` are those of the failing command.
    pub fn new<'a>(source: &TestSource, words: impl Iterator<Item = &'a str>) -> Self {
        let TestSource { source_root, exec_root, repository, .. } = source;
        let mut roots = Vec::new();
        for (root, name) in
            [(source_root, "<source>"), (exec_root, "<exec>"), (repository, "<top>")]
        {
            let root = root.trim_end_matches(['/', '\\']);
            if root.contains(['/', '\\']) {
                let spellings =
                    [root.to_owned(), root.replace('\\', "/"), root.replace('\\', "\\\\")];
                roots.extend(spellings.map(|spelling| (spelling, name)));
            }
        }
        roots.sort_by_key(|(root, _)| std::cmp::Reverse(root.len()));
        roots.dedup();
        let programs = words.filter(|word| word.contains("/bin/")).filter_map(top_folder);
        let mut moving: Vec<String> = programs.chain(PERSONAL).map(str::to_owned).collect();
        moving.extend(roots.iter().filter_map(|(root, _)| top_folder(root)).map(str::to_owned));
        Self { moving: (!roots.is_empty()).then_some(moving), roots }
    }

    fn replace_roots<'a>(&self, line: &'a str) -> Cow<'a, str> {
        let in_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        let mut line = Cow::Borrowed(line);
        for (root, name) in &self.roots {
            if !line.contains(root) {
                continue;
            }
            let (mut replaced, mut done) = (String::new(), 0);
            for (at, _) in line
                .match_indices(root)
                .filter(|(at, _)| !line[at + root.len()..].starts_with(in_name))
            {
                replaced.extend([&line[done..at], name]);
                done = at + root.len();
            }
            line = Cow::Owned(replaced + &line[done..]);
        }
        line
    }

    /// Puts stand-ins in place of the folders in `line` that would differ on another machine.
    pub fn normalize<'a>(&self, line: &'a str) -> Cow<'a, str> {
        // What clang's driver and mktemp add to the name of a temporary file.
        static RANDOM: LazyLock<Regex> =
            LazyLock::new(|| regex(r"-[0-9a-f]{6}(\.|$)|^\.?tmp\.?[A-Za-z0-9_]{6,10}(\.|$)"));
        let line = self.replace_roots(line);
        let (mut replaced, mut done) = (String::new(), 0);
        for path in absolute_paths(&line) {
            let Some((folder, name)) =
                line[path.clone()].trim_end_matches(SEPARATORS).rsplit_once(SEPARATORS)
            else {
                continue;
            };
            let is_moving = top_folder(folder).is_none_or(|top| {
                !SYSTEM.contains(&top)
                    && self.moving.as_ref().is_none_or(|moving| moving.iter().any(|own| own == top))
            });
            if is_moving && folder.contains(SEPARATORS) {
                replaced.extend([
                    &line[done..path.start],
                    "<folder>/",
                    &replace(name.into(), &RANDOM, "<random>$1$2"),
                ]);
                done = path.start + folder.len() + 1 + name.len();
            }
        }
        let line = if done == 0 { line } else { Cow::Owned(replaced + &line[done..]) };
        // In LLVM IR, the type of a string is its length.
        static IR_STRING: LazyLock<Regex> =
            LazyLock::new(|| regex(r#"\[[0-9]+( x i8\] c"[^"]*<(?:source|exec|top|folder)>)"#));
        replace(line, &IR_STRING, "[<length>$1")
    }
}

fn top_folder(path: &str) -> Option<&str> {
    path.strip_prefix('/')?.split('/').next()
}

/// Those that start a word or an option's value, with `/` or with a drive.
fn absolute_paths(line: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut next) = (line.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let first = next + memchr::memchr2(b'/', b'\\', &bytes[next..])?;
            let length =
                bytes[first..].iter().position(|byte| b" \t'\"`()[]<>,;:=*|".contains(byte));
            next = length.map_or(bytes.len(), |length| first + length);
            let starts_word = |start: usize| match &bytes[..start] {
                [] | [.., b'-', b'I' | b'L' | b'o'] => true,
                before @ [.., last] => {
                    b" \t'\"`([=,;@".contains(last) || before.ends_with(b"json:")
                }
            };
            match bytes[..first] {
                [.., drive, b':'] if drive.is_ascii_alphabetic() && starts_word(first - 2) => {
                    return Some(first - 2..next);
                }
                _ if bytes[first] == b'/'
                    && bytes.get(first + 1) != Some(&b'/')
                    && starts_word(first) =>
                {
                    return Some(first..next);
                }
                _ => {}
            }
        }
    })
}
