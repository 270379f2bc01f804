//! A file as its FileCheck calls see it: the directives that run, and the lines that only look like one.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use filecheck::internals::outline::{Call, Directive};
use memchr::memmem::Finder;
use suite::script;
use system::text;

use super::check_uses::{CheckFileUses, FileCheckUse};
use super::checker::Checker;
use super::first_words::{FirstWord, first_words, marker_before};
use super::spelling::words;
use super::test_script::keyword_span;

pub struct CheckFile<'a> {
    pub contents: &'a [u8],
    pub uses: &'a CheckFileUses,
    /// By offset.
    pub directives: BTreeMap<usize, Directive>,
    /// Each enabled prefix, with the parts of the file in which it is.
    enabled: BTreeMap<String, Vec<Range<usize>>>,
    /// Prefixes that may run where rlit cannot see it, or that a disabled RUN line names.
    possible_prefixes: HashSet<String>,
    used: HashSet<&'a [u8]>,
    comment_prefixes: Vec<&'a [u8]>,
    /// How this file's directives, FileCheck's and lit's, are commented.
    markers: BTreeSet<Option<u8>>,
    /// The indices of the lines that hold a keyword of lit.
    lit_lines: HashSet<usize>,
}

impl<'a> CheckFile<'a> {
    pub fn new(contents: &'a [u8], uses: &'a CheckFileUses) -> Self {
        let (mut directives, mut enabled) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        let (mut scanned, mut comment_prefixes) = (HashSet::new(), BTreeSet::new());
        for FileCheckUse { call, checker, part } in &uses.calls {
            let part = part.start.min(contents.len())..part.end.min(contents.len());
            let key = (call.check_prefixes(), call.comment_prefixes(), checker, part.clone());
            if !scanned.insert(key) {
                continue;
            }
            comment_prefixes.extend(call.comment_prefixes());
            for prefix in call.check_prefixes() {
                enabled.entry(text::decode(prefix)).or_default().push(part.clone());
            }
            for mut found in call.directives(contents, part) {
                if *checker == Checker::Llvm {
                    directives.insert(found.prefix.start, found);
                } else {
                    // Python gives these their meaning, unless LLVM's FileCheck reads the line too.
                    found.escapes.clear();
                    directives.entry(found.prefix.start).or_insert(found);
                }
            }
        }
        let for_lit: Vec<_> = script::occurrences(contents).collect();
        let lit_lines = for_lit.iter().map(|found| found.line - 1).collect();
        let mut possible_prefixes = prefixes_of_disabled_calls(contents, &lit_lines);
        possible_prefixes.extend(uses.possible_prefixes.iter().cloned());
        Self {
            contents,
            uses,
            enabled,
            possible_prefixes,
            used: directives
                .values()
                .map(|directive| &contents[directive.prefix.clone()])
                .collect(),
            comment_prefixes: comment_prefixes.into_iter().collect(),
            markers: directives
                .keys()
                .copied()
                .chain(for_lit.iter().map(|found| keyword_span(found).start))
                .map(|start| marker_before(contents, start))
                .collect(),
            lit_lines,
            directives,
        }
    }

    /// The words that open a comment on a line where FileCheck finds nothing.
    pub fn ignored_words(&self) -> Vec<FirstWord<'a>> {
        let is_ignored = |first: &FirstWord<'_>| {
            let is_in_comment = first.is_in_common_comment()
                || self.markers.contains(&first.marker)
                || (self.markers.is_empty() && first.marker.is_none());
            is_in_comment
                && !self.lit_lines.contains(&first.line_index)
                && self.directives.range(first.line.clone()).next().is_none()
        };
        first_words(self.contents).filter(is_ignored).collect()
    }

    pub fn enabled_at(&self, offset: usize) -> impl Iterator<Item = &str> {
        let is_here =
            move |parts: &Vec<Range<usize>>| parts.iter().any(|part| part.contains(&offset));
        self.enabled
            .iter()
            .filter(move |(_, parts)| is_here(parts))
            .map(|(prefix, _)| prefix.as_str())
    }

    pub fn may_be_enabled(&self, prefix: &str) -> bool {
        self.possible_prefixes.contains(prefix)
    }

    pub fn has_directives(&self, prefix: &str) -> bool {
        self.used.contains(prefix.as_bytes())
    }

    /// Whether FileCheck, given `prefix`, would take `head` for a directive in the place of `first`.
    pub fn would_read(&self, first: &FirstWord<'_>, prefix: &str, head: &str) -> bool {
        let before = &self.contents[first.line.start..first.start];
        let line = [before, head.as_bytes(), b": pattern\n"].concat();
        let found = Call::with_prefix(prefix.as_bytes(), &self.comment_prefixes)
            .directives(&line, 0..line.len());
        found.first().is_some_and(|directive| directive.prefix.start == before.len())
    }

    /// Whether the nearest line above or below that is not blank is a directive that runs, indented alike.
    pub fn is_among_directives(&self, first: &FirstWord<'_>) -> bool {
        let indent = &self.contents[first.line.start..first.start];
        let (above, below) =
            (self.contents[..first.line.start].trim_ascii_end(), &self.contents[first.line.end..]);
        let next = self.contents.len() - below.trim_ascii_start().len();
        [above.len(), next].into_iter().any(|within| {
            let start = memchr::memrchr(b'\n', &self.contents[..within]).map_or(0, |end| end + 1);
            self.contents[start..].starts_with(indent)
                && self.directives.contains_key(&(start + indent.len()))
        })
    }
}

/// Whoever leaves `FIXME: tool | FileCheck --check-prefix=NEW` in a test knows that `NEW` does not run.
fn prefixes_of_disabled_calls(contents: &[u8], lit_lines: &HashSet<usize>) -> HashSet<String> {
    let mut prefixes = HashSet::new();
    let flag = Finder::new("check-prefix");
    let programs = [Finder::new("FileCheck "), Finder::new("| filecheck ")];
    for (index, line) in contents.split(|&byte| byte == b'\n').enumerate() {
        if lit_lines.contains(&index) {
            continue;
        } else if let Some(start) = flag.find(line) {
            prefixes.extend(words(&text::decode(&line[start..])).map(str::to_owned));
        } else if let Some(start) = programs.iter().find_map(|program| program.find(line))
            && line[start..].contains(&b'%')
        {
            prefixes.insert("CHECK".to_owned());
        }
    }
    prefixes
}
