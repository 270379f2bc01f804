//! The commands of a ShTest that is going to run.

use std::path::Path;

use system::text;

use crate::config::{Config, HandedScript, RunSettings};
use crate::discovery::Test;
use crate::script::{Directives, RunLine, Script, ScriptFault, TestError};
use crate::shell::Dialect;
use crate::variants::TargetUse;

/// What a format sees of each stream where lit would show it everything.
const UNCUT_OUTPUT: usize = 16 << 20;

/// A ShTest's commands, and how its shell is to run them.
#[derive(Debug)]
pub struct ShellPlan {
    /// The test's file. Its `paths` have the folder in which the commands start.
    pub script: Script,
    /// With the variant's triple and `--per-test-coverage` applied. Under the internal shell, none
    /// runs unless all have been parsed.
    pub lines: Vec<RunLine>,
    pub dialect: Dialect,
    pub pipefail: bool,
    /// Whether rlit's `FileCheck`, `not`, `count` and `split-file` may stand in for LLVM's.
    pub stands_in: bool,
    /// How often a failed test is run again.
    pub retries: u32,
    /// How many bytes of each stream the transcript keeps.
    pub output_limit: usize,
    /// A Python format has made these commands, and has had the last word on their environment.
    pub is_handed_over: bool,
}

impl ShellPlan {
    pub(super) fn new(
        test: &Test,
        config: &Config,
        script: Script,
        settings: &RunSettings,
    ) -> Result<Self, TestError> {
        if let Some(defect) = &config.defect {
            return Err(ScriptFault::Config(defect.cause.clone()).at(None).in_file(&defect.file));
        }
        let (dialect, given) = (config.shell_format().dialect, &settings.command_line);
        let mut lines = script.run_lines(config)?;
        if let Some(triple) = &test.triple {
            TargetUse::of(&lines, &script.paths, &script.contents)
                .retarget(&mut lines, triple, dialect);
        }
        if settings.per_test_coverage {
            add_coverage(&mut lines, &test.path, dialect);
        }
        let retries = script.directives.retries.or(config.retries).or(given.max_retries);
        Ok(Self {
            lines,
            dialect,
            pipefail: config.pipefail,
            stands_in: stands_in(test, &script, settings),
            // `--repeat` counts each attempt as a run of its own.
            retries: retries.filter(|_| test.copy.is_none()).unwrap_or(0),
            output_limit: settings.output_limit,
            is_handed_over: false,
            script,
        })
    }

    /// lit's own code applies retries and `--per-test-coverage` to such a script.
    pub(super) fn handed_over(test: &Test, handed: &HandedScript, settings: &RunSettings) -> Self {
        // The format may have a syntax of its own, or no file at all.
        let script = Script::read(handed.paths(), false).unwrap_or_else(|_| Script {
            paths: handed.paths(),
            contents: Vec::new(),
            directives: Directives::default(),
        });
        let least_output = if handed.cuts_output { 0 } else { UNCUT_OUTPUT };
        Self {
            lines: handed.run_lines(),
            dialect: handed.dialect,
            pipefail: handed.pipefail,
            stands_in: stands_in(test, &script, settings),
            retries: 0,
            output_limit: settings.output_limit.max(least_output),
            is_handed_over: true,
            script,
        }
    }
}

fn stands_in(test: &Test, script: &Script, settings: &RunSettings) -> bool {
    !settings.command_line.external_tools
        && !test.config.external_tools
        && !tests_the_utilities(test, &script.paths.source)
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
