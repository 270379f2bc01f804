//! Which pipelines may use a GPU, so that a test holds no slot while it only compiles.

use suite::shell::{Prefixes, ShellCommand};

use super::builtins;
use crate::tools::Tool;

/// What a pipeline means for its test's slots. A pipeline's is the greatest of its commands'.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceUse {
    /// It is too quick to be worth giving a slot up for.
    Brief,
    Compiles,
    Possible,
}

impl DeviceUse {
    pub fn of(pipeline: &[ShellCommand]) -> Self {
        pipeline.iter().map(Self::of_command).max().unwrap_or(Self::Brief)
    }

    fn of_command(command: &ShellCommand) -> Self {
        let Ok(Prefixes { words: words @ [program, ..], .. }) = Prefixes::read(&command.words)
        else {
            return Self::Possible;
        };
        let is_filter = matches!(
            Tool::named(program.program()),
            Some(
                Tool::FileCheck
                    | Tool::Count
                    | Tool::SplitFile
                    | Tool::Cat
                    | Tool::Diff
                    | Tool::Echo
            )
        );
        if is_filter || builtins::NAMES.contains(&program.text.as_str()) {
            Self::Brief
        } else if cuda::only_compiles(words) {
            Self::Compiles
        } else {
            Self::Possible
        }
    }
}
