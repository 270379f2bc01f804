//! Takes out of a failure's text what differs between two runs of one failure.
//!
//! Whatever is taken out can hide a new failure, so each rule is narrow and all else counts.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::log::{Step, regex};

/// A larger step is compared byte for byte.
const MAX_NORMALIZED: usize = 2 << 20;
const SEPARATORS: [char; 2] = ['/', '\\'];
/// Top folders that are the same on every machine of a platform.
const SYSTEM: [&str; 10] = ["usr", "lib", "lib32", "lib64", "bin", "sbin", "etc", "dev", "sys", "System"];
const PERSONAL: [&str; 5] = ["tmp", "var", "private", "home", "Users"];

/// The folders of a run, as far as its result file tells.
#[derive(Debug, Default)]
pub struct Places {
    /// Each with its stand-in, the longest first.
    roots: Vec<(String, &'static str)>,
}

impl Places {
    pub fn new(source_root: &str, exec_root: &str, repository: &str) -> Self {
        let mut roots = Vec::new();
        for (root, name) in [(source_root, "<source>"), (exec_root, "<exec>"), (repository, "<top>")] {
            let root = root.trim_end_matches(['/', '\\']);
            if root.contains(['/', '\\']) {
                let spellings = [root.to_owned(), root.replace('\\', "/"), root.replace('\\', "\\\\")];
                roots.extend(spellings.map(|spelling| (spelling, name)));
            }
        }
        roots.sort_by_key(|(root, _)| std::cmp::Reverse(root.len()));
        roots.dedup();
        Self { roots }
    }

    fn replace_roots<'a>(&self, line: &'a str) -> Cow<'a, str> {
        let in_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        let mut line = Cow::Borrowed(line);
        for (root, name) in &self.roots {
            if !line.contains(root) {
                continue;
            }
            let (mut replaced, mut done) = (String::new(), 0);
            for (at, _) in
                line.match_indices(root).filter(|(at, _)| !line[at + root.len()..].starts_with(in_name))
            {
                replaced.extend([&line[done..at], name]);
                done = at + root.len();
            }
            line = Cow::Owned(replaced + &line[done..]);
        }
        line
    }
}

fn top_folder(path: &str) -> Option<&str> {
    path.strip_prefix('/')?.split('/').next()
}

struct Rules<'a> {
    places: &'a Places,
    /// The top folders below which only a file's name counts; None for all but the system's.
    moving: Option<Vec<&'a str>>,
}

pub fn normalize(step: &Step<'_>, places: &Places) -> String {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:# \| )?[ \t]*[\^~][\^~ ]*$"));
    static DUMP_MARKS: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:# \| )?[a-z-]+:[a-z0-9']+ "));
    static COLUMN: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(:[0-9]+):[0-9]+(: (?:note|error|warning|remark): )"));
    if step.text.len() > MAX_NORMALIZED {
        return step.text.clone().into_owned();
    }
    let programs = step.words().filter(|word| word.contains("/bin/"));
    let own = places.roots.iter().map(|(root, _)| root.as_str()).chain(programs).filter_map(top_folder);
    let rules = Rules { places, moving: (!places.roots.is_empty()).then(|| own.chain(PERSONAL).collect()) };

    let mismatch = Mismatch::of(&step.text);
    let mut lines: Vec<Cow<'_, str>> = Vec::new();
    let (mut in_dump, mut has_changed) = (false, false);
    for line in step.text.lines() {
        match line.strip_prefix("# | ").unwrap_or(line) {
            "<<<<<<" => in_dump = true,
            ">>>>>>" => in_dump = false,
            _ => {}
        }
        // How far FileCheck underlines its input depends on the length of the paths in it.
        if in_dump && DUMP_MARKS.is_match(line) {
            let words = line.split([' ', '~']).filter(|word| !word.is_empty());
            lines.push(words.collect::<Vec<_>>().join(" ").into());
        } else if has_changed && MARKS.is_match(line) {
            // So does a column in a quoted line that had a path.
            if let [.., heading, _] = &mut lines[..] {
                *heading = COLUMN.replace(heading, "$1$2").into_owned().into();
            }
            has_changed = false;
        } else {
            let normal = rules.apply(line);
            has_changed = normal != line;
            lines.push(if in_dump { mismatch.without_other_numbers(normal) } else { normal });
        }
    }
    lines.join("\n")
}

/// The lines of FileCheck's input that a failure is about.
struct Mismatch {
    cited: BTreeSet<usize>,
    /// Any line from here on may be the one that a directive was meant to match.
    searched_from: usize,
}

impl Mismatch {
    fn of(step: &str) -> Self {
        let mut mismatch = Self { cited: BTreeSet::new(), searched_from: usize::MAX };
        for (place, note) in step.lines().filter_map(|line| line.split_once(": note: ")) {
            let Some(line) = place.rsplit(':').nth(1).and_then(|line| line.parse().ok()) else { continue };
            mismatch.cited.insert(line);
            if note == "scanning from here" {
                mismatch.searched_from = mismatch.searched_from.min(line);
            }
        }
        mismatch
    }

    /// For a line of the dump. One that is only context keeps its words, while its sizes and
    /// offsets move with the length of the paths that the tool has written.
    fn without_other_numbers<'a>(&self, line: Cow<'a, str>) -> Cow<'a, str> {
        static NUMBER: LazyLock<Regex> =
            LazyLock::new(|| regex(r"(?-u:\b)(?:0x[0-9a-fA-F]+|[0-9]+)(?-u:\b)"));
        let label = line.trim_start_matches("# | ").split_once(": ").map(|(label, _)| label.trim());
        match label.and_then(|label| label.parse().ok()) {
            Some(at) if at < self.searched_from && !self.cited.is_empty() && !self.cited.contains(&at) => {
                replace(line, &NUMBER, "<number>")
            }
            _ => line,
        }
    }
}

fn replace<'a>(line: Cow<'a, str>, pattern: &Regex, with: impl regex::Replacer) -> Cow<'a, str> {
    // Much quicker than a search that keeps track of groups.
    if !pattern.is_match(&line) {
        return line;
    }
    Cow::Owned(pattern.replace_all(&line, with).into_owned())
}

impl Rules<'_> {
    fn apply<'a>(&self, line: &'a str) -> Cow<'a, str> {
        let mut line = if line.contains(['/', '\\']) { self.without_paths(line) } else { line.into() };
        if line.contains("0x") {
            line = without_addresses(line);
        }
        if line.bytes().any(|byte| byte.is_ascii_digit()) { without_times_and_ids(line) } else { line }
    }

    fn without_paths<'a>(&self, line: &'a str) -> Cow<'a, str> {
        // What clang's driver and mktemp add to the name of a temporary file.
        static RANDOM: LazyLock<Regex> =
            LazyLock::new(|| regex(r"-[0-9a-f]{6}(\.|$)|^\.?tmp\.?[A-Za-z0-9_]{6,10}(\.|$)"));
        let line = self.places.replace_roots(line);
        let (mut replaced, mut done) = (String::new(), 0);
        for path in absolute_paths(&line) {
            let Some((folder, name)) =
                line[path.clone()].trim_end_matches(SEPARATORS).rsplit_once(SEPARATORS)
            else {
                continue;
            };
            let is_moving = top_folder(folder).is_none_or(|top| {
                !SYSTEM.contains(&top) && self.moving.as_ref().is_none_or(|moving| moving.contains(&top))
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

/// Those that start a word or an option's value, with `/` or with a drive.
fn absolute_paths(line: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut next) = (line.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let first = next + memchr::memchr2(b'/', b'\\', &bytes[next..])?;
            let length = bytes[first..].iter().position(|byte| b" \t'\"`()[]<>,;:=*|".contains(byte));
            next = length.map_or(bytes.len(), |length| first + length);
            let starts_word = |start: usize| match &bytes[..start] {
                [] | [.., b'-', b'I' | b'L' | b'o'] => true,
                before @ [.., last] => b" \t'\"`([=,;@".contains(last) || before.ends_with(b"json:"),
            };
            match bytes[..first] {
                [.., drive, b':'] if drive.is_ascii_alphabetic() && starts_word(first - 2) => {
                    return Some(first - 2..next);
                }
                _ if bytes[first] == b'/' && bytes.get(first + 1) != Some(&b'/') && starts_word(first) => {
                    return Some(first..next);
                }
                _ => {}
            }
        }
    })
}

fn without_addresses(line: Cow<'_, str>) -> Cow<'_, str> {
    static CRASH_REPORT: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^(?:# \| )?(?: *[0-9]+: )? *(?:#[0-9]+ +0x|[0-9]+ +[^ ]+ +0x[0-9a-f]{16}(?: [^ ]+ \+ [0-9]+)|==[0-9]+==)",
        )
    });
    static HEX: LazyLock<Regex> = LazyLock::new(|| regex("0x[0-9a-fA-F]+"));
    static BUILD_ID: LazyLock<Regex> = LazyLock::new(|| regex(r" \(BuildId: [0-9a-f]+\)"));
    if CRASH_REPORT.is_match(&line) {
        // A null pointer is another bug than a wild one.
        let unless_small = |found: &Captures<'_>| match found[0][2..].trim_start_matches('0').len() {
            0..=3 => found[0].to_owned(),
            _ => "<address>".to_owned(),
        };
        return replace(replace(line, &BUILD_ID, ""), &HEX, unless_small);
    }
    // Elsewhere a number may be what the test is about, so it must look like a randomized pointer.
    replace(line, &HEX, |found: &Captures<'_>| {
        let digits = found[0][2..].trim_start_matches('0').to_ascii_lowercase();
        let is_pointer = digits.len() == 12
            && ["5", "6", "7", "aaa", "ffff"].iter().any(|start| digits.starts_with(start))
            && !["0000000", "fffffff", "5555555", "aaaaaaa"].iter().any(|run| digits.contains(run));
        if is_pointer { "<address>".to_owned() } else { found[0].to_owned() }
    })
}

fn without_times_and_ids(line: Cow<'_, str>) -> Cow<'_, str> {
    static RULES: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
        let duration = r"[0-9]+(?:\.[0-9]+)? ?(?:[nuµm]?s|secs?|(?:milli)?seconds)(?-u:\b)";
        let moment = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?";
        [
            (
                regex(&format!(r"(\(|(?-u:\b)(?:in|[Tt]ook|after|[Ee]lapsed:?|[Tt]ime:?) ){duration}")),
                "$1<time>",
            ),
            (regex(&format!(r"^((?:# \| )?\[?){moment}")), "$1<time>"),
            (regex("==[0-9]+=="), "==<pid>=="),
            (regex(r"((?-u:\b)(?:pid|PID)[ =:]+|thread '[^']*' \()[0-9]+"), "$1<pid>"),
            // How bash reports a command that a signal has ended.
            (
                regex(r"(: line [0-9]+:|^ ) *[0-9]+ (Segmentation|Abort|Illegal|Killed|Bus|Trace|Done|Exit)"),
                "$1 <pid> $2",
            ),
        ]
    });
    // Few lines have any, and one search tells.
    static ANY: LazyLock<Regex> =
        LazyLock::new(|| regex(&RULES.each_ref().map(|(pattern, _)| pattern.as_str()).join("|")));
    if !ANY.is_match(&line) {
        return line;
    }
    RULES.iter().fold(line, |line, (pattern, with)| replace(line, pattern, *with))
}
