//! The commands of a ShTest that is going to run.

use std::path::Path;

use system::text;

use crate::config::{Config, RunSettings};
use crate::discovery::Test;
use crate::script::{RunLine, Script, ScriptFault, TestError};
use crate::shell::Dialect;
use crate::variants::TargetUse;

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
            stands_in: !given.external_tools
                && !config.external_tools
                && !tests_the_utilities(test, &script.paths.source),
            // `--repeat` counts each attempt as a run of its own.
            retries: retries.filter(|_| test.copy.is_none()).unwrap_or(0),
            script,
        })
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
