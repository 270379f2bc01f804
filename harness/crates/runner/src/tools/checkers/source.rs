//! The file that a checker is given.

use std::fmt::Display;
use std::path::PathBuf;

use system::{paths, text};

use crate::tools::call::{Call, ToolError};

/// An annotated file.
pub struct Source {
    checker: String,
    pub name: String,
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn read(call: &Call<'_>, name: &str) -> Result<Self, ToolError> {
        let (checker, path) = (call.args[0].clone(), paths::normalize(&call.path(name)));
        let refuse = |cause: &str| invalid(&checker, format_args!("{name}: {cause}"));
        let bytes = std::fs::read(&path).map_err(|error| {
            ToolError::of_file(name, error, |error| refuse(&text::cause(error)))
        })?;
        if text::looks_like_utf16(&bytes) {
            return Err(refuse("the file is in UTF-16; save it as UTF-8"));
        }
        let text = text::decode(&bytes).trim_start_matches('\u{feff}').to_owned();
        Ok(Self { checker, name: name.to_owned(), path, text })
    }

    pub fn fault(&self, line: usize, cause: &str) -> ToolError {
        invalid(&self.checker, format_args!("{}:{line}: {cause}", self.name))
    }
}

/// The test or the compiler is too broken for a comparison.
pub fn invalid(checker: &str, cause: impl Display) -> ToolError {
    ToolError::failed(2, format!("{checker}: {cause}").trim_end())
}

/// The compiler did not do what the annotations say.
pub fn mismatch(report: &str) -> ToolError {
    ToolError::failed(1, report.trim_end())
}
