//! Reads the differences out of what a checker has printed. Each checker is another program, so
//! its text is all that there is.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use results::Step;
use suite::script::TestPaths;
use system::{paths, text};

use super::source::AnnotatedFile;
use super::{Checker, Difference, Side, SourceLine};
use crate::files;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed")
}

static CLANG_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let level = "(?:'(?:[^' ]*-)?(?<quoted>[a-z]+)' diagnostics|diagnostics with '(?<severity>[a-z]+)' severity)";
    regex(&format!("^error: {level} (?:(?<missing>expected but not seen)|seen but not expected):"))
});
static CLANG_ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    let place = r"(?:(?:File (?<file>.+?) )?Line (?<line>[0-9]+|\*)|\(frontend\))";
    let comment = r"(?: \(directive at (?<comment_file>.+?):(?<comment_line>[0-9]+)\))?";
    regex(&format!("^  {place}{comment}(?: '[^' ]+')?: ?(?<text>.*)$"))
});
static MLIR_ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    let file = "(?:within split at (?<split>.+):(?<first>[0-9]+) offset |(?<file>[^ ].*?))";
    let kinds = [
        "unexpected (?<level>[a-z]+): (?<text>.*)",
        r#"expected (?<missing>[a-z]+) "(?<expected>.*)" was not produced"#,
        "'(?<emitted>[a-z]+)' diagnostic emitted when expecting a '[a-z]+'",
    ];
    regex(&format!("^{file}:(?<line>[0-9]+)(?::[0-9]+)?: error: (?:{})$", kinds.join("|")))
});
const TEST_ERRORS_HEADING: &str = "Diagnostics differ (- expected only, + reported only):";
static TEST_ERRORS_PLACE: LazyLock<Regex> =
    LazyLock::new(|| regex("^(?<file>.+?):(?<line>[0-9]+):(?: |$)"));

/// How the diagnostics of a failed command differ from those that its file announces.
#[derive(Debug)]
pub struct Report {
    pub checker: Checker,
    /// By place, and at one place the missing ones first.
    pub differences: Vec<Difference>,
    /// The transcript has kept only both ends of the checker's output.
    pub is_truncated: bool,
}

impl Report {
    /// None unless a checker has ended the step by finding differences. A crash is no such end.
    pub fn of(step: &Step, paths: &TestPaths) -> Option<Self> {
        let pipeline = step.commands.get(step.last_pipeline_start()..).unwrap_or_default();
        match pipeline.iter().find(|command| command.status != 0) {
            // FileCheck may quote the report of a checker that is meant to fail.
            Some(failed) if failed.status == 1 && !failed.is_filecheck() => {
                Self::read(&failed.messages(), paths)
            }
            Some(_) => None,
            None => Self::read(&step.output, paths),
        }
    }

    fn read(printed: &str, paths: &TestPaths) -> Option<Self> {
        let printed = text::strip_ansi(printed);
        let mut reader = Reader { paths, found: HashMap::new(), differences: Vec::new() };
        let checker = if printed.starts_with(TEST_ERRORS_HEADING) {
            reader.test_errors(&printed);
            Checker::TestErrors
        } else if printed.lines().any(|line| CLANG_HEADING.is_match(line)) {
            reader.clang(&printed);
            Checker::Clang
        } else {
            reader.mlir(&printed);
            Checker::Mlir
        };
        let mut differences = reader.differences;
        differences.sort_by_key(|it| (it.place.is_none(), it.place.clone(), !it.is_missing()));
        let is_truncated = printed.lines().any(is_gap);
        (!differences.is_empty()).then_some(Self { checker, differences, is_truncated })
    }

    /// The differences of each place, with its line of code where the file can be read.
    pub fn by_place(&self) -> Vec<(Option<String>, &[Difference])> {
        let mut texts = HashMap::new();
        let mut code = |SourceLine { file, line }: &SourceLine| {
            let lines: &Vec<String> = texts.entry(file.clone()).or_insert_with(|| {
                let contents = text::decode(&files::read(file).unwrap_or_default());
                contents.lines().map(|line| line.trim().to_owned()).collect()
            });
            lines.get(line.checked_sub(1)?).cloned()
        };
        let places = self.differences.chunk_by(|a, b| a.place == b.place);
        places.map(|of_place| (of_place[0].place.as_ref().and_then(&mut code), of_place)).collect()
    }
}

/// What a transcript has in place of the middle of a long output.
fn is_gap(line: &str) -> bool {
    line == "..."
}

struct Reader<'a> {
    paths: &'a TestPaths,
    /// Each file by the name that the checker gives it.
    found: HashMap<String, PathBuf>,
    differences: Vec<Difference>,
}

impl Reader<'_> {
    fn place(&mut self, found: &Captures<'_>, file: &str, line: &str) -> Option<SourceLine> {
        let name = found.name(file)?.as_str();
        let line = found.name(line)?.as_str().parse().ok().filter(|&line| line > 0)?;
        let TestPaths { source, folder, temp_base, .. } = self.paths;
        let file = self.found.entry(name.to_owned()).or_insert_with(|| {
            // A test that changes its folder mostly goes to `%t` or `%S`.
            let temp = text::to_path(&(text::from_os(temp_base) + ".tmp"));
            let folders = [folder, temp.as_path(), source.parent().unwrap_or(folder)];
            let mut paths =
                folders.iter().map(|folder| paths::normalize(&text::join(folder, name)));
            match name {
                "<stdin>" => source.clone(),
                _ => paths.find(|path| path.is_file()).unwrap_or_else(|| text::to_path(name)),
            }
        });
        (name != "*").then(|| SourceLine { file: file.clone(), line })
    }

    fn add(&mut self, place: Option<SourceLine>, level: &str, text: &str, side: Side) {
        let (level, text) = (level.to_owned(), text.trim().to_owned());
        self.differences.push(Difference { place, level, text, side });
    }

    fn clang(&mut self, printed: &str) {
        let mut heading = None;
        for line in printed.lines() {
            if is_gap(line) || line.starts_with("error: ") {
                heading = CLANG_HEADING.captures(line);
            } else if let Some((heading, entry)) = heading.as_ref().zip(CLANG_ENTRY.captures(line))
            {
                let level = heading.name("quoted").or(heading.name("severity"));
                let place = self.place(&entry, "file", "line");
                let comment = self.place(&entry, "comment_file", "comment_line").or(place.clone());
                let side =
                    heading.name("missing").map_or(Side::Unexpected, |_| Side::Missing(comment));
                self.add(place, level.map_or("", |level| level.as_str()), &entry["text"], side);
            }
        }
    }

    /// MLIR names the line of the comment and not that of the code, so the file is read too.
    fn mlir(&mut self, printed: &str) {
        let mut annotated = HashMap::new();
        for entry in printed.lines().filter_map(|line| MLIR_ENTRY.captures(line)) {
            let first: Option<usize> = entry.name("first").and_then(|it| it.as_str().parse().ok());
            let named = self.place(&entry, if first.is_some() { "split" } else { "file" }, "line");
            let skipped = first.unwrap_or(1).saturating_sub(1);
            let named = named.map(|it| SourceLine { line: it.line.saturating_add(skipped), ..it });
            if let Some(level) = entry.name("level") {
                self.add(named, level.as_str(), &entry["text"], Side::Unexpected);
                continue;
            }
            let expected = named.as_ref().and_then(|SourceLine { file, line }| {
                let source = annotated.entry(file.clone()).or_insert_with(|| {
                    AnnotatedFile::parse(&files::read(file).unwrap_or_default(), Checker::Mlir)
                });
                let expectation = source.in_comment_at(*line).next()?;
                let place =
                    SourceLine { file: file.clone(), line: source.mlir_target(expectation)? };
                Some((place, source.text_of(expectation).to_owned()))
            });
            let (place, text) = expected.unzip();
            if let Some(level) = entry.name("missing") {
                let place = place.or(named.clone());
                self.add(place, level.as_str(), &entry["expected"], Side::Missing(named));
            } else if let Some(text) = text {
                // The text is as expected, and is not printed.
                self.add(place, &entry["emitted"], &text, Side::Unexpected);
            }
        }
    }

    fn test_errors(&mut self, printed: &str) {
        let mut place = None;
        for line in printed.lines().skip(1).take_while(|line| !line.is_empty() && !is_gap(line)) {
            let (side, rest) = match line.split_at_checked(2) {
                Some(("- ", rest)) => (Side::Missing(None), rest),
                Some(("+ ", rest)) => (Side::Unexpected, rest),
                _ => {
                    let found = TEST_ERRORS_PLACE.captures(line);
                    place = found.and_then(|found| self.place(&found, "file", "line"));
                    continue;
                }
            };
            let (level, text) = rest.split_once(": ").unwrap_or((rest, ""));
            self.add(place.clone(), level, text, side);
        }
    }
}
