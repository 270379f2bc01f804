//! Tools that run a compiler on a file, and compare what it does with the file's annotations.

mod annotations;
mod compiler;
pub mod errors;
mod messages;
pub mod modfile;

use std::io;
use std::path::PathBuf;

use system::{paths, text};

use super::{Call, Outcome};

enum Failure {
    /// The compiler did not do what the annotations say.
    Mismatch(String),
    /// The comparison could not be made.
    Trouble(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Trouble(text::cause(&error))
    }
}

fn conclude(call: &mut Call<'_>, verdict: Result<(), Failure>) -> Outcome {
    let name = &call.args[0];
    match verdict {
        Ok(()) => Outcome::Exit(0),
        Err(Failure::Mismatch(report)) => call.fail(1, report.trim_end()),
        Err(Failure::Trouble(cause)) => call.fail(2, format_args!("{name}: {}", cause.trim_end())),
    }
}

/// An annotated file.
struct Source {
    name: String,
    path: PathBuf,
    text: String,
}

impl Source {
    fn read(call: &Call<'_>, name: &str) -> Result<Self, Failure> {
        let path = paths::normalize(&call.path(name));
        let bytes = std::fs::read(&path)
            .map_err(|error| Failure::Trouble(format!("{name}: {}", text::cause(&error))))?;
        if text::looks_like_utf16(&bytes) {
            return Err(Failure::Trouble(format!(
                "{name}: the file is in UTF-16; save it as UTF-8"
            )));
        }
        let text = text::decode(&bytes).trim_start_matches('\u{feff}').to_owned();
        Ok(Self { name: name.to_owned(), path, text })
    }

    fn fault(&self, line: usize, cause: &str) -> Failure {
        Failure::Trouble(format!("{}:{line}: {cause}", self.name))
    }
}
