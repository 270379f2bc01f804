//! `still-enabled` and `directive-in-data`. lit finds its keywords anywhere in a line, even inside a word.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

use filecheck::internals::outline::{Call, is_prefix_character};
use suite::script::{self, Keyword, Occurrence};
use system::text;

use crate::lint::check_uses::TestUses;
use crate::lint::finding::Problem;
use crate::lint::rule::Rule;
use crate::lint::spelling::{has_disabling_word, words};
use crate::lint::strings::LongStrings;
use crate::lint::test_script::{TestScript, before_keyword, keyword_span, opens_line};

/// Before a keyword, each of these says that the line is not to be read.
const OFF_WORDS: &str = "COM X XX XXX NO DONT OFF SKIP SKIPPED DISABLE DISABLED";
const END_EARLIER: &str = "write `END.` in a comment after the test's last real directive";

pub fn check(script: &TestScript<'_>, uses: &TestUses<'_>) -> Vec<Problem> {
    let contents = &script.contents;
    let runs = || script.occurrences.iter().filter(|found| found.keyword == Keyword::Run);
    let layout = Layout {
        strings: LongStrings::of(contents),
        first_run: runs().next().map(|found| found.rest.start),
        parts: &uses.parts,
        parts_with_commands: runs().filter_map(|found| part_of(&uses.parts, found)).collect(),
        has_single_leader: runs().any(|found| !is_commented_twice(before_keyword(contents, found))),
    };
    let prefixes = LazyCell::new(|| CheckPrefixes::of(script, uses));
    let has_effect = |found: &&Occurrence| {
        found.keyword != Keyword::End && !contents[found.rest.clone()].trim_ascii().is_empty()
    };
    let judge = |found| {
        let is_check = || !opens_line(contents, found) && prefixes.have_check_at(contents, found);
        match layout.holder(found).or_else(|| is_check().then_some("a check")) {
            Some(holder) => Some(in_data(found, holder)),
            None => in_word(contents, found).or_else(|| marked_off(contents, found, &layout)),
        }
    };
    let problems = script.occurrences.iter().filter(has_effect).filter_map(judge);
    problems.chain(early_end(script)).collect()
}

/// Where a test keeps its data, and where its commands.
struct Layout<'a> {
    strings: LongStrings,
    first_run: Option<usize>,
    parts: &'a [Range<usize>],
    /// By index. Some tests put each command beside the part that it reads.
    parts_with_commands: HashSet<usize>,
    has_single_leader: bool,
}

impl Layout<'_> {
    /// The kind of data that holds the directive.
    fn holder(&self, found: &Occurrence) -> Option<&'static str> {
        let is_script =
            |string: &Range<usize>| self.first_run.is_some_and(|at| string.contains(&at));
        if self.strings.around(found.rest.start).is_some_and(|string| !is_script(string)) {
            return Some("a string");
        }
        let part = part_of(self.parts, found).filter(|_| found.keyword.is_condition())?;
        (!self.parts_with_commands.contains(&part)).then_some("a part that `split-file` cuts")
    }
}

fn part_of(parts: &[Range<usize>], found: &Occurrence) -> Option<usize> {
    let index = parts.partition_point(|part| part.end <= found.rest.start);
    parts.get(index).is_some_and(|part| part.contains(&found.rest.start)).then_some(index)
}

/// The prefixes that a test gives FileCheck.
struct CheckPrefixes<'a> {
    /// One call for each set of them, on the test's own file.
    calls: Vec<&'a Call>,
    /// The words of its commands. A prefix that ends in a keyword can keep lit from reading any call.
    written: HashSet<String>,
}

impl<'a> CheckPrefixes<'a> {
    fn of(script: &TestScript<'_>, uses: &'a TestUses<'_>) -> Self {
        let mut seen = HashSet::new();
        let own = uses.commands.iter().filter(|command| command.own_part.is_some());
        let calls = own.map(|command| &*command.call).filter(|it| seen.insert(it.check_prefixes()));
        let written = words(&script.written_commands()).map(str::to_owned).collect();
        Self { calls: calls.collect(), written }
    }

    /// Whether the directive's keyword is in the head or the pattern of a check.
    fn have_check_at(&self, contents: &[u8], found: &Occurrence) -> bool {
        let keyword = keyword_span(found);
        let line_start = keyword.start - before_keyword(contents, found).len();
        let head = text::decode(&contents[line_start..keyword.end]);
        let is_prefix = |word: &str| word.len() >= keyword.len() && self.written.contains(word);
        words(&head).last().is_some_and(is_prefix)
            || self.calls.iter().any(|call| {
                let directives = call.directives(contents, line_start..found.rest.end);
                directives.first().is_some_and(|directive| directive.prefix.start < keyword.start)
            })
    }
}

fn effect(keyword: Keyword) -> &'static str {
    match keyword {
        Keyword::Run => "runs the rest of the line",
        _ => "applies it to the whole test",
    }
}

fn in_data(found: &Occurrence, holder: &str) -> Problem {
    let keyword = found.keyword;
    let message = format!("this `{keyword}` is in {holder}, but lit {}", effect(keyword));
    let help = format!("{END_EARLIER}; if this one is real, move it up there");
    Problem::new(Rule::DirectiveInData, keyword_span(found), message, help)
}

/// `xRUN:`, or `case NOT_UNSUPPORTED: ...`.
fn in_word(contents: &[u8], found: &Occurrence) -> Option<Problem> {
    let before = before_keyword(contents, found);
    let glued = before.iter().rev().take_while(|&&byte| is_prefix_character(byte)).count();
    let (leader, glued) = before.split_at(before.len() - glued);
    // `--` starts a comment, and so does a C in the first column of Fortran.
    if glued.iter().all(|&byte| byte == b'-') || before.eq_ignore_ascii_case(b"c") {
        return None;
    }
    let (keyword, end) = (found.keyword, found.rest.start);
    let span = keyword_span(found).start - glued.len()..end;
    let word = text::decode(&contents[span.clone()]);
    let message = format!("lit finds `{keyword}` inside `{word}`, and {}", effect(keyword));
    Some(if leader.iter().any(u8::is_ascii_alphanumeric) {
        Problem::new(Rule::DirectiveInData, span, message, END_EARLIER)
    } else {
        Problem::new(Rule::StillEnabled, span, message, how_to_switch_off(keyword))
    })
}

/// `COM: RUN:`, `FIXME: RUN:`, or `// // RUN:` among `// RUN:` lines.
fn marked_off(contents: &[u8], found: &Occurrence, layout: &Layout<'_>) -> Option<Problem> {
    let (keyword, before) = (found.keyword, before_keyword(contents, found));
    let before_text = text::decode(before);
    // `FIXME: XFAIL: *` is as often a remark on a condition that is meant to hold.
    let is_off_word = |word: &&str| {
        OFF_WORDS.split(' ').any(|off| off == *word)
            || (keyword == Keyword::Run && has_disabling_word(word))
    };
    let mark = match words(&before_text).find(|word| !word.starts_with('-')) {
        Some(word) => format!("`{}`", Some(word).filter(is_off_word)?),
        None if layout.has_single_leader && is_commented_twice(before) => {
            "a second comment mark".to_owned()
        }
        None => return None,
    };
    let message = format!("{mark} hides nothing from lit, which {}", effect(keyword));
    Some(Problem::new(Rule::StillEnabled, keyword_span(found), message, how_to_switch_off(keyword)))
}

fn is_commented_twice(before: &[u8]) -> bool {
    let mut marks = before.split(u8::is_ascii_whitespace).filter(|mark| !mark.is_empty());
    marks.next().is_some_and(|first| marks.next() == Some(first))
}

fn how_to_switch_off(keyword: Keyword) -> String {
    let name = keyword.spelling().trim_end_matches(':');
    format!("to switch the line off, write `{name}X:`; to keep it, write only `{keyword}`")
}

/// A line that happens to end in `END.`, above directives that lit therefore never reads.
fn early_end(script: &TestScript<'_>) -> Option<Problem> {
    let contents = &script.contents;
    let mut later = script::occurrences(contents).skip_while(|found| found.rest.start < script.end);
    let end = later.next().filter(|end| !opens_line(contents, end))?;
    let lost = later.find(|found| found.keyword != Keyword::End && opens_line(contents, found))?;
    let message = format!(
        "lit stops reading at this `END.`, so it ignores the `{}` on line {}",
        lost.keyword, lost.line
    );
    let help = "reword the line; or, to stop here, give `END.` a comment of its own";
    Some(Problem::new(Rule::DirectiveInData, keyword_span(&end), message, help))
}
