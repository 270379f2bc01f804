//! Reads one YAML file, and points at its lines.

use std::fmt::Display;
use std::path::Path;

use system::text;

use super::schema::File;
use crate::config::ConfigError;

const VERSION: u32 = 1;
const MAX_SIZE: usize = 1 << 20;

pub struct Source<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> Source<'a> {
    pub fn read(path: &'a Path) -> Result<(Self, File), ConfigError> {
        let invalid = |line: usize, cause: &str| ConfigError::Yaml {
            file: path.to_owned(),
            line,
            cause: cause.to_owned(),
        };
        let bytes = std::fs::read(path).map_err(|error| invalid(1, &text::cause(&error)))?;
        if bytes.len() > MAX_SIZE {
            return Err(invalid(1, "the file is over the limit of 1 MiB"));
        }
        if text::looks_like_utf16(&bytes) {
            return Err(invalid(1, "the file is in UTF-16; save it as UTF-8"));
        }
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line = 1 + memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count();
            invalid(line, "this line is not UTF-8; save the file as UTF-8")
        })?;
        let source = Self { path, text: spaces_for_tabs(text.trim_start_matches('\u{feff}')) };
        let file: Option<File> = serde_yaml::from_str(&source.text).map_err(|error| {
            let line = error.location().map_or(1, |location| location.line());
            let starts_with_percent =
                source.text.lines().nth(line - 1).is_some_and(|l| l.trim_start().starts_with('%'));
            let hint =
                if starts_with_percent && error.to_string().contains("cannot start any token") {
                    "; a key that starts with % needs quotes"
                } else {
                    ""
                };
            invalid(line, &format!("{error}{hint}"))
        })?;
        let file = file.unwrap_or_default();
        match file.version {
            None | Some(VERSION) => Ok((source, file)),
            Some(other) => {
                Err(source
                    .error("version", format!("this rlit reads version {VERSION}, not {other}")))
            }
        }
    }

    pub fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(self.path)
    }

    /// An error on the first line, comments aside, that has `culprit`.
    pub fn error(&self, culprit: &str, cause: impl Display) -> ConfigError {
        let has_culprit =
            |line: &str| !line.trim_start().starts_with('#') && line.contains(culprit);
        let line = self.text.lines().position(has_culprit).map_or(1, |index| index + 1);
        ConfigError::Yaml { file: self.path.to_owned(), line, cause: cause.to_string() }
    }
}

/// YAML forbids tabs in indentation, but a file that is indented with nothing else has one meaning.
fn spaces_for_tabs(text: &str) -> String {
    if text.lines().any(|line| line.starts_with(' ') && !line.trim().is_empty()) {
        return text.to_owned();
    }
    let respaced = |line: &str| {
        let rest = line.trim_start_matches('\t');
        "  ".repeat(line.len() - rest.len()) + rest
    };
    text.split_inclusive('\n').map(respaced).collect()
}
