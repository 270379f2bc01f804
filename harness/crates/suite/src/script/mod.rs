//! Reads a test's directives, evaluates its conditions and expands its RUN lines.

mod condition;
mod conditional_text;
mod directives;
mod expand;
mod path_substitutions;

pub use condition::Condition;
pub use conditional_text::Judge;
pub use directives::{Directives, Keyword, Occurrence, occurrences, parse};
pub use expand::{Expansion, RunLine};
pub use path_substitutions::TestPaths;

/// How deep `%if`, parentheses and `!` may nest.
const MAX_NESTING: usize = 100;

#[derive(Debug)]
pub struct ScriptError {
    pub line: Option<usize>,
    pub message: String,
}

impl ScriptError {
    fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }
}
