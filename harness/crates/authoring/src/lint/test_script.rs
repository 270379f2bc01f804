//! A test's directives, and every command that it could run on any machine.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use suite::config::{Config, ShellFormat};
use suite::features::Condition;
use suite::script::{
    self, Directives, Expansion, Keyword, Occurrence, RunLine, ScriptError, TestPaths,
};
use system::text;

/// Each combination of this many features in `%if`s is expanded.
const MAX_TERMS: usize = 8;

pub struct TestScript<'a> {
    pub config: &'a Config,
    pub format: &'a ShellFormat,
    pub paths: TestPaths,
    pub contents: &'a [u8],
    /// The lines that lit reads.
    pub occurrences: Vec<Occurrence>,
    /// Where lit stops reading.
    pub end: usize,
    pub directives: Directives,
    /// The RUN lines in order, each once for every way in which it expands.
    pub lines: Vec<RunLine>,
    /// The features that `%if`s ask about.
    pub if_terms: BTreeSet<String>,
    /// Whether `lines` has every expansion.
    pub is_complete: bool,
    /// Why the directives cannot be read.
    pub parse_error: Option<ScriptError>,
    /// Why the RUN lines cannot be expanded under this config.
    pub expansion_error: Option<ScriptError>,
}

impl<'a> TestScript<'a> {
    pub fn read(
        config: &'a Config,
        format: &'a ShellFormat,
        paths: TestPaths,
        contents: &'a [u8],
    ) -> Self {
        let mut occurrences: Vec<_> = script::occurrences(contents).collect();
        let stop = occurrences.iter().position(|found| found.ends_script(contents));
        let end = stop.map_or(contents.len(), |stop| occurrences[stop].rest.start);
        occurrences.truncate(stop.unwrap_or(usize::MAX));
        let mut read = Self {
            config,
            format,
            paths,
            contents,
            occurrences,
            end,
            directives: Directives::default(),
            lines: Vec::new(),
            if_terms: BTreeSet::new(),
            is_complete: false,
            parse_error: None,
            expansion_error: None,
        };
        match script::parse(contents, format.preamble.is_empty()) {
            Ok(directives) => {
                read.directives = directives;
                read.expansion_error = read.expand_every_arm().err();
            }
            Err(error) => read.parse_error = Some(error),
        }
        read
    }

    fn expand_every_arm(&mut self) -> Result<(), ScriptError> {
        // An arm may hold a substitution with an `%if` of its own, so the terms grow on the way.
        let terms = RefCell::new(Vec::<String>::new());
        let mut seen = HashSet::new();
        let mut combination = 0_usize;
        while combination < 1 << terms.borrow().len().min(MAX_TERMS) {
            let judge = |condition: &Condition| {
                let mut terms = terms.borrow_mut();
                for term in condition.terms() {
                    if terms.len() <= MAX_TERMS && terms.iter().all(|known| known != term) {
                        terms.push(term.to_owned());
                    }
                }
                let position = |term: &str| terms.iter().position(|known| known == term);
                Ok(condition.holds_supposing(&|term| {
                    position(term).is_some_and(|bit| combination >> bit & 1 == 1)
                }))
            };
            let expansion = Expansion::new(self.config, &self.paths).judged_by(&judge);
            let lines = expansion.run_lines(&self.directives)?;
            self.lines.extend(
                lines.into_iter().filter(|line| seen.insert((line.line, line.command.clone()))),
            );
            combination += 1;
        }
        self.lines.sort_by_key(|line| line.line);
        self.if_terms = terms.into_inner().into_iter().collect();
        self.is_complete = self.if_terms.len() <= MAX_TERMS;
        Ok(())
    }

    /// The test's own conditions, without its folder's.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        let Directives { requires, unsupported, xfails, .. } = &self.directives;
        requires.iter().chain(unsupported).chain(xfails)
    }

    /// The text of the RUN, DEFINE and REDEFINE lines before expansion.
    pub fn written_commands(&self) -> String {
        let is_command = |found: &&Occurrence| {
            matches!(found.keyword, Keyword::Run | Keyword::Define | Keyword::Redefine)
        };
        let lines = self.occurrences.iter().filter(is_command);
        lines.map(|found| text::decode(&self.contents[found.rest.clone()]) + "\n").collect()
    }

    /// Where the RUN line has `written`, or else its keyword, since a substitution brought the text in.
    pub fn locate(&self, line: &RunLine, written: &[u8]) -> Range<usize> {
        let first = self.occurrences.partition_point(|found| Some(found.line) < line.line);
        let mut parts = self.occurrences[first..]
            .iter()
            .filter(|found| found.keyword == Keyword::Run)
            .peekable();
        let keyword = parts.peek().map_or(0..0, |first| keyword_span(first));
        for Occurrence { rest, .. } in parts {
            let part = &self.contents[rest.clone()];
            if let Some(offset) = memchr::memmem::find(part, written) {
                return rest.start + offset..rest.start + offset + written.len();
            } else if !part.trim_ascii_end().ends_with(b"\\") {
                break;
            }
        }
        keyword
    }
}

pub fn keyword_span(found: &Occurrence) -> Range<usize> {
    found.rest.start - found.keyword.spelling().len()..found.rest.start
}
