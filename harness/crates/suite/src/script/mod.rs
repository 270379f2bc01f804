//! Reads a test's directives and expands its RUN lines.

mod conditional_text;
mod directives;
mod error;
mod expand;
mod file;
mod keyword;
mod path_substitutions;

pub use conditional_text::Judge;
pub use directives::{Directives, parse};
pub use error::{ScriptError, ScriptFault, TestError, located};
pub use expand::{Expansion, RunLine};
pub use file::Script;
pub use keyword::{Keyword, Occurrence, occurrences};
pub use path_substitutions::TestPaths;
