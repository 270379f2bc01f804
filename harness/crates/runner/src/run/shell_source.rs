//! From a ShTest's file to the commands that it would run here, or to the reason why it runs none.

use std::path::Path;

use suite::config::ShellFormat;
use suite::discovery::Test;
use suite::script::{self, Directives, Expansion, RunLine, TestPaths};
use suite::shell::Dialect;
use suite::variants::{self, Survey};
use system::text;

use super::Executor;
use super::conditions::{holding, unsupported};
use crate::events::{Code, TestResult};

/// Each error is a whole message, with its file and line.
pub struct ShellSource<'a> {
    executor: &'a Executor,
    test: &'a Test,
    format: &'a ShellFormat,
    pub paths: TestPaths,
}

pub struct Parsed {
    pub contents: Vec<u8>,
    pub directives: Directives,
}

pub enum Admission {
    Runs {
        parsed: Parsed,
        is_xfail: bool,
    },
    /// UNSUPPORTED or EXCLUDED.
    LeftOut(TestResult),
}

impl<'a> ShellSource<'a> {
    pub fn new(executor: &'a Executor, test: &'a Test, format: &'a ShellFormat) -> Self {
        let paths = variants::paths_of(
            test,
            format.external || executor.settings.is_set("use_normalized_slashes"),
        );
        Self { executor, test, format, paths }
    }

    pub fn error(&self, line: Option<usize>, message: &str) -> String {
        let line = line.map_or_else(String::new, |line| format!(":{line}"));
        format!("{}{line}: error: {message}", self.paths.source.display())
    }

    pub fn read(&self) -> Result<Parsed, String> {
        let contents = std::fs::read(&self.paths.source)
            .map_err(|error| self.error(None, &text::cause(&error)))?;
        let directives = script::parse(&contents, self.format.preamble.is_empty());
        Ok(Parsed {
            directives: directives.map_err(|error| self.error(error.line, &error.message))?,
            contents,
        })
    }

    pub fn admit(&self) -> Result<Admission, String> {
        let config = &*self.test.config;
        if config.unsupported {
            return Ok(Admission::LeftOut(TestResult::new(
                Code::Unsupported,
                "Test is unsupported",
            )));
        }
        let (parsed, marks) = (self.read()?, self.executor.marks(self.test));
        let is_xfail = || {
            let holding = holding(&parsed.directives.xfails, &config.features, true)
                .map_err(|cause| self.error(None, &cause))?;
            Ok::<_, String>(!marks.xfail_not && (marks.xfail || !holding.is_empty()))
        };
        if marks.exclude_xfail && is_xfail()? {
            return Ok(Admission::LeftOut(TestResult::new(
                Code::Excluded,
                "excluding XFAIL tests",
            )));
        }
        match unsupported(&parsed.directives, config, marks)
            .map_err(|cause| self.error(None, &cause))?
        {
            Some(result) => Ok(Admission::LeftOut(result)),
            None => Ok(Admission::Runs { is_xfail: is_xfail()?, parsed }),
        }
    }

    pub fn run_lines(&self, parsed: &Parsed) -> Result<Vec<RunLine>, String> {
        if let Some(defect) = &self.test.config.defect {
            return Err(defect.clone());
        }
        let expansion = Expansion::new(&self.test.config, self.format, &self.paths);
        let mut lines = expansion
            .run_lines(&parsed.directives)
            .map_err(|error| self.error(error.line, &error.message))?;
        if let Some(triple) = &self.test.triple {
            Survey::of(&lines, &self.paths, &parsed.contents).retarget(
                &mut lines,
                triple,
                self.format.dialect(),
            );
        }
        if self.executor.run_wide.per_test_coverage {
            add_coverage(&mut lines, &self.test.path, self.format.dialect());
        }
        Ok(lines)
    }

    /// Whether the built-in tools may stand in for LLVM's.
    pub fn stands_in(&self) -> bool {
        !self.executor.options.external_tools
            && !self.test.config.external_tools
            && !tests_the_utilities(self.test, &self.paths.source)
    }
}

/// LLVM's own tests of these programs must run the programs.
fn tests_the_utilities(test: &Test, source: &Path) -> bool {
    const FOLDERS: [&str; 4] = ["FileCheck", "tools/not", "tools/count", "tools/split-file"];
    let is_llvms = |folder: &Path| {
        folder.ends_with("utils/lit/tests")
            || FOLDERS.iter().any(|name| {
                folder.ends_with(name) && folder.ends_with(Path::new("llvm/test").join(name))
            })
    };
    test.suite.name() == "lit"
        || (test.suite.name() == "LLVM"
            && FOLDERS.iter().any(|name| Path::new(&test.path).starts_with(name)))
        || source.ancestors().any(is_llvms)
}

fn add_coverage(lines: &mut [RunLine], path: &str, dialect: Dialect) {
    for (index, line) in lines.iter_mut().enumerate().filter(|(_, line)| !line.command.is_empty()) {
        let profile = format!("LLVM_PROFILE_FILE={}-%p-%m{index}.profraw", path.replace('/', "_"));
        line.insert(0, &format!("export {}; ", text::shell_word(&profile)), dialect);
    }
}
