//! Compares the engine with a slow matcher that is plainly right.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use proptest::prelude::*;

use super::anchor::Gap;
use super::parse::{Ast, Atom, Term};
use super::*;

type Positions = BTreeSet<usize>;

fn after_group(ast: &Ast, group: u32, text: &[u8], starts: &Positions) -> Positions {
    let branch = |terms: &Vec<Term>| {
        terms.iter().fold(starts.clone(), |at, term| after_term(ast, *term, text, at))
    };
    ast.groups[group as usize].iter().flat_map(branch).collect()
}

fn after_term(ast: &Ast, term: Term, text: &[u8], mut at: Positions) -> Positions {
    let byte_that = |at: &Positions, fits: &dyn Fn(u8) -> bool| -> Positions {
        at.iter()
            .filter(|&&start| text.get(start).is_some_and(|&byte| fits(byte)))
            .map(|start| start + 1)
            .collect()
    };
    let once = |at: &Positions| match term.atom {
        Atom::Byte(wanted) => byte_that(at, &|byte| byte == wanted),
        Atom::Set(set) => byte_that(at, &|byte| ast.sets[set as usize].contains(byte)),
        Atom::Anchor(anchor) => {
            at.iter().copied().filter(|&at| Gap::at(text, at).satisfies(anchor)).collect()
        }
        Atom::Group(group) => after_group(ast, group, text, at),
        Atom::BackReference(_) => unreachable!("none are generated"),
    };
    for _ in 0..term.min {
        at = once(&at);
    }
    let mut newest = at.clone();
    for _ in usize::from(term.min)..term.max.map_or(usize::MAX, usize::from) {
        newest = &once(&newest) - &at;
        if newest.is_empty() {
            break;
        }
        at.extend(&newest);
    }
    at
}

fn ends_by_sets(pattern: &str, text: &[u8], start: usize) -> Positions {
    after_group(&parse::parse(pattern.as_bytes(), &[], false).unwrap(), 0, text, &[start].into())
}

fn find_by_sets(pattern: &str, text: &[u8]) -> Option<Range<usize>> {
    let ast = parse::parse(pattern.as_bytes(), &[], false).unwrap();
    (0..=text.len())
        .find_map(|start| Some(start..*after_group(&ast, 0, text, &[start].into()).last()?))
}

fn compile(pattern: &[u8]) -> Result<Regex, RegexError> {
    Regex::new(&RegexText { bytes: pattern.to_vec(), ..RegexText::default() }, false)
}

fn find(pattern: &str, text: &[u8]) -> (Option<Range<usize>>, Vec<usize>) {
    let (regex, mut slots) = (compile(pattern.as_bytes()).unwrap(), Vec::new());
    let found = regex.find(
        text,
        Some(&mut slots),
        &mut Scratch::default(),
        Cancel(&AtomicBool::new(false)),
    );
    (found.unwrap(), slots)
}

/// Regexes without anchors.
fn body() -> impl Strategy<Value = String> {
    let leaf =
        r"((a|b|c|ab|\.|\[ab\]|\[\^a\]|\[\[:space:\]\])(\*|\+|\?|\{2\}|\{1,3\}|\{0,2\}|||)){1,3}";
    leaf.prop_recursive(2, 8, 3, |inner| {
        (prop::collection::vec(inner.clone(), 1..4), r"\*|\+|\?|\{2,\}|", prop::option::of(inner))
            .prop_map(|(branches, repeat, tail)| {
                format!("({}){repeat}{}", branches.join("|"), tail.unwrap_or_default())
            })
    })
}

fn anchored() -> impl Strategy<Value = String> {
    (r"\^|||", body(), r"\$|||").prop_map(|(start, body, end)| format!("{start}({body}){end}"))
}

proptest! {
    #[test]
    fn finds_the_leftmost_longest_match(pattern in anchored(), text in "[abc \n]{0,16}") {
        prop_assert_eq!(find(&pattern, text.as_bytes()).0, find_by_sets(&pattern, text.as_bytes()));
    }

    #[test]
    fn a_repeat_takes_all_that_the_rest_can_spare(
        first in r"\.\*|\[ab\]\+|\(a\|ab\|abb\)|\(a\|bc\)\*",
        second in body(),
        text in "[abc]{0,12}",
    ) {
        let text = text.as_bytes();
        if let (Some(found), slots) = find(&format!("({first})({second})"), text) {
            let fits = |middle: &usize| ends_by_sets(&second, text, *middle).contains(&found.end);
            let middle = ends_by_sets(&first, text, found.start).into_iter().rfind(fits);
            prop_assert_eq!((slots[2], Some(slots[3])), (found.start, middle));
        }
    }

    #[test]
    fn a_back_reference_repeats_its_group(group in body(), gap in "|c|\\.\\*", text in "[abc]{0,12}") {
        let text = text.as_bytes();
        let expected = (0..=text.len()).find_map(|start| {
            let ends = ends_by_sets(&group, text, start).into_iter().flat_map(|middle| {
                let copies = ends_by_sets(&format!("({gap})"), text, middle).into_iter();
                copies.filter(move |&at| text[at..].starts_with(&text[start..middle])).map(move |at| at + middle - start)
            });
            Some(start..ends.max()?)
        });
        prop_assert_eq!(find(&format!("({group}){gap}\\1"), text).0, expected);
    }

    #[test]
    fn a_long_candidate_hides_no_later_start(text in "[abc]{0,12}") {
        let doubled = text.as_bytes().windows(2).position(|pair| pair[0] == pair[1]);
        let line = text + &"z".repeat(LONG_CANDIDATE);
        prop_assert_eq!(find(r"([abc])\1.*", line.as_bytes()).0, doubled.map(|start| start..line.len()));
    }

    #[test]
    fn escaped_text_matches_itself(text in prop::collection::vec(any::<u8>(), 1..20)) {
        let mut pattern = Vec::new();
        escape_into(&mut pattern, &text);
        let found = compile(&pattern).unwrap().find(&text, None, &mut Scratch::default(), Cancel(&false.into()));
        prop_assert_eq!(found, Ok(Some(0..text.len())));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn the_bit_parallel_scan_passes_over_no_match(body in body(), text in "[abcxy \n]{0,30}") {
        let pattern = format!("({body})[xy]");
        let regex = compile(pattern.as_bytes()).unwrap();
        let (mut scratch, flag) = (Scratch::default(), AtomicBool::new(false));
        let nfa = Nfa::new(&regex.program, text.as_bytes(), &mut scratch, Cancel(&flag));
        let (Scan::HandOver(skipped) | Scan::NoMatchBefore(skipped)) = bits::scan(&nfa, 0..usize::MAX).ok().unwrap();
        let found = find(&pattern, text.as_bytes()).0;
        prop_assert!(found.as_ref().is_none_or(|found| skipped <= found.start));
        let is_exact = !body.contains(['^', '$', '<', '>']) && regex.program.len() < 128;
        prop_assert!(!is_exact || found.is_some() || skipped > text.len());
    }

    #[test]
    fn a_long_way_in_changes_nothing(
        body in body().prop_filter("it could match the separator", |body| !body.contains(['.', '^'])),
        filler in "[abc \n]{1,9}",
        tail in "[abcxy \n]{0,30}",
    ) {
        let pattern = format!("[ab]({body})[xy]");
        let text = filler.repeat(2 * NFA_BYTES_BEFORE_DFA / filler.len()) + "\n#\n" + &tail;
        let offset = text.len() - tail.len();
        let expected = find(&pattern, tail.as_bytes()).0.map(|found| found.start + offset..found.end + offset);
        prop_assert_eq!(find(&pattern, text.as_bytes()).0, expected);
    }
}

#[test]
fn a_match_is_found_after_the_step_cache_overflows() {
    // Every way of filling the last 14 places with `a` and `b` is a state of its own.
    let bits = (0u32..4000)
        .flat_map(|number| (0..16).map(move |bit| b'a' + (number.pow(2) >> bit & 1) as u8));
    let text: Vec<u8> = bits.chain(*b"abbbbbbbbbbbbbbx").collect();
    assert_eq!(find("[a][ab]{14}[xy]", &text).0, Some(text.len() - 16..text.len()));
}

#[test]
fn characters_have_posix_names() {
    assert_eq!(
        find("[[.tab.]][[.zero.]][[=underscore=]][[.tilde.]][[.DEL.]]", b"\t0_~\x7f").0,
        Some(0..5)
    );
}
