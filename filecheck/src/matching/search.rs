//! One search for one pattern: fills in its variables, finds it, and stores what it captures.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use memchr::memmem::Finder;

use super::variables::{EvaluationError, Variables};
use crate::limits::{Cancel, Interrupt};
use crate::regex::{self, Regex, RegexError, RegexText, Scratch};
use crate::syntax::{
    Body, Directive, Kind, NumberId, Origin, Substitution, Symbols, Template, Variable,
};

/// The cache of compiled regexes starts afresh at this many.
const CACHED_REGEXES: usize = 256;

pub(super) enum SearchResult {
    Found(Range<usize>),
    Absent,
    /// A substitution has no value. Each error comes with its offset in the directive's source.
    Unusable(Vec<(usize, EvaluationError)>),
}

/// `None` is a regex that is invalid only as a whole, such as an empty one. It matches nothing.
type Compiled = Option<Rc<Regex>>;

pub(super) struct Searcher<'a> {
    input: &'a [u8],
    symbols: &'a Symbols<'a>,
    pub(super) variables: Variables<'a>,
    ignore_case: bool,
    cancel: Cancel<'a>,
    /// The last fixed text, and the last regex with the text that gave it. `COUNT` and `DAG` repeat them.
    last_finder: Finder<'a>,
    last_regex: (RegexText, Compiled),
    text: RegexText,
    cache: HashMap<RegexText, Compiled>,
    scratch: Scratch,
    slots: Vec<usize>,
    /// What the last match defined, and where in the input.
    pub(super) captures: Vec<(Variable, Range<usize>)>,
}

impl<'a> Searcher<'a> {
    pub(super) fn new(
        input: &'a [u8],
        symbols: &'a Symbols<'a>,
        variables: Variables<'a>,
        ignore_case: bool,
        cancel: Cancel<'a>,
    ) -> Self {
        let last_finder = Finder::new("");
        let (last_regex, text, cache, scratch, slots, captures) = Default::default();
        Self {
            input,
            symbols,
            variables,
            ignore_case,
            cancel,
            last_finder,
            last_regex,
            text,
            cache,
            scratch,
            slots,
            captures,
        }
    }

    pub(super) fn search(
        &mut self,
        directive: &'a Directive<'a>,
        range: Range<usize>,
    ) -> Result<SearchResult, Interrupt> {
        self.cancel.check()?;
        self.captures.clear();
        let found = match &directive.pattern.body {
            Body::EndOfInput => Some(range.end..range.end),
            Body::Fixed => {
                let text = directive.text();
                let offset = self.find_fixed(text, &self.input[range.clone()])?;
                offset.map(|offset| range.start + offset..range.start + offset + text.len())
            }
            Body::Template(template) => {
                let errors = self.fill(template, directive.origin)?;
                if !errors.is_empty() {
                    return Ok(SearchResult::Unusable(errors));
                }
                // `EMPTY` matches the newline before its line, which is no part of that line.
                let skip = usize::from(directive.kind == Kind::Empty);
                self.find_regex(template, range)?.map(|found| found.start + skip..found.end)
            }
        };
        Ok(found.map_or(SearchResult::Absent, SearchResult::Found))
    }

    fn find_fixed(&mut self, text: &'a [u8], haystack: &[u8]) -> Result<Option<usize>, Interrupt> {
        if self.ignore_case {
            return find_ignoring_case(text, haystack, self.cancel);
        }
        if self.last_finder.needle() != text {
            self.last_finder = Finder::new(text);
        }
        Ok(self.last_finder.find(haystack))
    }

    /// Writes the regex, with the values of variables in its placeholders, to `self.text`.
    fn fill(
        &mut self,
        template: &Template,
        origin: Origin,
    ) -> Result<Vec<(usize, EvaluationError)>, Interrupt> {
        // An implicit pattern has no line, and sees that of the last directive that substituted anything.
        if let Origin::Line(line) = origin
            && template.placeholders.iter().any(|placeholder| {
                !matches!(placeholder.substitution, Substitution::BackReference(_))
            })
        {
            self.variables.set_number(NumberId::LINE, line.into());
        }
        let mut errors = Vec::new();
        let mut copied = 0;
        self.text.clear();
        for placeholder in &template.placeholders {
            self.text.bytes.extend_from_slice(&template.regex[copied..placeholder.offset]);
            copied = placeholder.offset;
            match &placeholder.substitution {
                Substitution::BackReference(group) => self.text.push_back_reference(*group),
                Substitution::String(id) => match self.variables.string(*id) {
                    Some(value) => regex::escape_into(&mut self.text.bytes, value),
                    None => errors.push((
                        placeholder.span.start,
                        EvaluationError::Undefined(placeholder.span.clone()),
                    )),
                },
                Substitution::Number(expression, format) => {
                    match self.variables.format(expression, *format) {
                        Ok(number) => self.text.bytes.extend_from_slice(number.as_bytes()),
                        Err(found) => {
                            for error in found {
                                match &error {
                                    EvaluationError::Undefined(name) => {
                                        errors.push((name.start, error))
                                    }
                                    EvaluationError::Overflow => {
                                        errors.push((placeholder.span.start, error))
                                    }
                                    EvaluationError::Limit(limit) => {
                                        return Err(Interrupt::Limit(*limit));
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
        self.text.bytes.extend_from_slice(&template.regex[copied..]);
        Ok(errors)
    }

    /// Makes `self.last_regex` that of `self.text`.
    fn compile(&mut self) -> Result<(), Interrupt> {
        if self.last_regex.0 == self.text {
            return Ok(());
        }
        self.last_regex.1 = match self.cache.get(&self.text) {
            Some(compiled) => compiled.clone(),
            None => {
                let compiled = match Regex::new(&self.text, self.ignore_case) {
                    Ok(regex) => Some(Rc::new(regex)),
                    Err(RegexError::Syntax(_)) => None,
                    Err(RegexError::Limit(limit)) => return Err(Interrupt::Limit(limit)),
                };
                if self.cache.len() == CACHED_REGEXES {
                    self.cache.clear();
                }
                self.cache.insert(self.text.clone(), compiled.clone());
                compiled
            }
        };
        std::mem::swap(&mut self.last_regex.0, &mut self.text);
        Ok(())
    }

    fn find_regex(
        &mut self,
        template: &Template,
        range: Range<usize>,
    ) -> Result<Option<Range<usize>>, Interrupt> {
        self.compile()?;
        let Some(regex) = &self.last_regex.1 else { return Ok(None) };
        let slots = (!template.captures.is_empty()).then_some(&mut self.slots);
        let Some(found) =
            regex.find(&self.input[range.clone()], slots, &mut self.scratch, self.cancel)?
        else {
            return Ok(None);
        };
        for &(variable, group) in &template.captures {
            let span = range.start + self.slots[2 * group]..range.start + self.slots[2 * group + 1];
            let text = &self.input[span.clone()];
            match variable {
                Variable::String(id) => self.variables.set_string(id, text),
                Variable::Number(id) => {
                    self.variables.set_number(id, self.symbols.numbers[id.0].format.read(text))
                }
            }
            self.captures.push((variable, span));
        }
        Ok(Some(range.start + found.start..range.start + found.end))
    }
}

/// Passes over blocks in which the first and last byte of `text` never fit, with vector instructions.
fn find_ignoring_case(
    text: &[u8],
    haystack: &[u8],
    cancel: Cancel<'_>,
) -> Result<Option<usize>, Interrupt> {
    const BLOCK: usize = 64;
    const CASE_BIT: u8 = 0x20;
    let last = text.len() - 1;
    let (head, tail) = (text[0] | CASE_BIT, text[last] | CASE_BIT);
    let may_fit =
        |(first, last): (&u8, &u8)| (first | CASE_BIT == head) & (last | CASE_BIT == tail);
    let blocks = haystack.chunks(BLOCK).zip(haystack.get(last..).unwrap_or_default().chunks(BLOCK));
    for (block, (firsts, lasts)) in blocks.enumerate() {
        if firsts.iter().zip(lasts).fold(false, |any, pair| any | may_fit(pair)) {
            cancel.check()?;
            let fits = |&start: &usize| haystack[start..=start + last].eq_ignore_ascii_case(text);
            let starts =
                (block * BLOCK..).zip(firsts.iter().zip(lasts)).filter(|&(_, pair)| may_fit(pair));
            if let Some(start) = starts.map(|(start, _)| start).find(fits) {
                return Ok(Some(start));
            }
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn ignoring_case_is_searching_in_lower_case(text in "[aAb@`]{1,5}", haystack in "[aAbB@`]{0,200}") {
            let found = find_ignoring_case(text.as_bytes(), haystack.as_bytes(), Cancel(&false.into()));
            prop_assert_eq!(found, Ok(haystack.to_lowercase().find(&text.to_lowercase())));
        }
    }
}
