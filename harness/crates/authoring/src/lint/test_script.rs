//! A test's directives, and every command that it could run on any machine.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use suite::config::{Config, Marks, Preview, PythonTest};
use suite::discovery::{Kind, Test};
use suite::features::Condition;
use suite::script::{
    self, Directives, Expansion, Keyword, Occurrence, RunLine, ScriptError, ScriptFault, TestPaths,
};
use suite::shell::{self, Dialect, SyntaxError};
use system::text;

use crate::files::{self, FileError};

/// Each combination of this many features in `%if`s is expanded.
const MAX_TERMS: usize = 8;

/// A `TestPlan` has the commands for this machine; lint needs them whatever the features are.
pub struct TestScript<'a> {
    pub config: &'a Config,
    /// The shell that runs the test, wherever it does run.
    pub dialect: Dialect,
    pub paths: TestPaths,
    pub contents: Vec<u8>,
    /// The lines that lit reads.
    pub occurrences: Vec<Occurrence>,
    /// Where lit stops reading.
    pub end: usize,
    pub directives: Directives,
    /// The RUN lines in order, each once for every way in which it expands.
    pub lines: Vec<RunLine>,
    /// By line. Such a line's `syntax` is the external shell's, so that its calls are still seen.
    pub syntax_errors: Vec<(usize, SyntaxError)>,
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
    pub fn read(test: &'a Test) -> Result<Self, FileError> {
        let (config, format) = (&*test.config, test.config.shell_format());
        let paths =
            TestPaths { forward_slashes: format.dialect == Dialect::External, ..test.paths() };
        let contents = files::read(&paths.source)?;
        let mut occurrences: Vec<_> = script::occurrences(&contents).collect();
        let stop = occurrences.iter().position(|found| found.ends_script(&contents));
        let end = stop.map_or(contents.len(), |stop| occurrences[stop].rest.start);
        occurrences.truncate(stop.unwrap_or(usize::MAX));
        let needs_run_line = test.is_shell_test() && format.preamble.is_empty();
        let (directives, parse_error) = match script::parse(&contents, needs_run_line) {
            Ok(directives) => (directives, None),
            Err(error) => (Directives::default(), Some(error)),
        };
        // LLVM's configs define this feature where they use the external shell.
        let needs_bash =
            directives.requires.iter().flat_map(Condition::terms).any(|it| it == "shell");
        let mut script = Self {
            config,
            dialect: if needs_bash { Dialect::External } else { format.dialect },
            paths,
            contents,
            occurrences,
            end,
            directives,
            lines: Vec::new(),
            syntax_errors: Vec::new(),
            if_terms: BTreeSet::new(),
            is_complete: false,
            parse_error,
            expansion_error: None,
        };
        if script.parse_error.is_none() {
            script.expansion_error = match &test.kind {
                Kind::Python(python) => script.ask_format(python).err(),
                _ => script.expand_every_arm().err(),
            };
        }
        for line in script.lines.iter_mut().filter(|line| needs_bash || line.syntax.is_err()) {
            let lenient = shell::parse(&line.command, Dialect::External);
            let error = std::mem::replace(&mut line.syntax, lenient).err().filter(|_| !needs_bash);
            script.syntax_errors.extend(line.line.zip(error));
        }
        Ok(script)
    }

    /// A Python format expands the lines itself, and only in the way that this machine needs.
    fn ask_format(&mut self, test: &PythonTest) -> Result<(), ScriptError> {
        let cause = match test.preview(Marks::default(), true) {
            Preview::Script(handed) => {
                (self.lines, self.paths) = (handed.run_lines(), handed.paths());
                if handed.dialect == Dialect::External {
                    self.dialect = Dialect::External;
                }
                self.is_complete = memchr::memmem::find(&self.contents, b"%if").is_none();
                return Ok(());
            }
            Preview::Result(result) => {
                let output = result.output.to_string();
                format!("its format says: {}", output.trim().lines().last().unwrap_or_default())
            }
            Preview::Unknown(cause) => cause,
        };
        Err(ScriptFault::Config(cause).at(None))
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

/// What stands before a directive's keyword on its line.
pub fn before_keyword<'a>(contents: &'a [u8], found: &Occurrence) -> &'a [u8] {
    let before = &contents[..keyword_span(found).start];
    let line = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
    line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line)
}

/// Whether only a comment's marks stand before the keyword.
pub fn opens_line(contents: &[u8], found: &Occurrence) -> bool {
    !before_keyword(contents, found)
        .iter()
        .any(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The bytes of a directive's keyword, with its colon.
pub fn keyword_span(found: &Occurrence) -> Range<usize> {
    found.rest.start - found.keyword.spelling().len()..found.rest.start
}
