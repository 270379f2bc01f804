//! Takes out the numbers that differ between runs: addresses, times and process ids.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::patterns::{regex, replace};

pub fn without_addresses(line: Cow<'_, str>) -> Cow<'_, str> {
    static CRASH_REPORT: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^(?:# \| )?(?: *[0-9]+: )? *(?:#[0-9]+ +0x|[0-9]+ +[^ ]+ +0x[0-9a-f]{16}(?: [^ ]+ \+ [0-9]+)|==[0-9]+==)",
        )
    });
    static HEX: LazyLock<Regex> = LazyLock::new(|| regex("0x[0-9a-fA-F]+"));
    static BUILD_ID: LazyLock<Regex> = LazyLock::new(|| regex(r" \(BuildId: [0-9a-f]+\)"));
    if CRASH_REPORT.is_match(&line) {
        // A null pointer is another bug than a wild one.
        let unless_small = |found: &Captures<'_>| match found[0][2..].trim_start_matches('0').len()
        {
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

pub fn without_times_and_ids(line: Cow<'_, str>) -> Cow<'_, str> {
    static RULES: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
        let duration = r"[0-9]+(?:\.[0-9]+)? ?(?:[nuµm]?s|secs?|(?:milli)?seconds)(?-u:\b)";
        let moment = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?";
        [
            (
                regex(&format!(
                    r"(\(|(?-u:\b)(?:in|[Tt]ook|after|[Ee]lapsed:?|[Tt]ime:?) ){duration}"
                )),
                "$1<time>",
            ),
            (regex(&format!(r"^((?:# \| )?\[?){moment}")), "$1<time>"),
            (regex("==[0-9]+=="), "==<pid>=="),
            (regex(r"((?-u:\b)(?:pid|PID)[ =:]+|thread '[^']*' \()[0-9]+"), "$1<pid>"),
            // How bash reports a command that a signal has ended.
            (
                regex(
                    r"(: line [0-9]+:|^ ) *[0-9]+ (Segmentation|Abort|Illegal|Killed|Bus|Trace|Done|Exit)",
                ),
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
