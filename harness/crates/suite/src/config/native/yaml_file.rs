//! Reads one YAML file, and places errors in it.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::IgnoredAny;
use system::text;

use super::position;
use super::schema::{Keys, Table};
use crate::config::error::ConfigError;

const VERSION: u32 = 1;
const MAX_SIZE: u64 = 1 << 20;

pub struct YamlFile<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> YamlFile<'a> {
    pub fn read(path: &'a Path) -> Result<(Self, Keys), ConfigError> {
        let invalid = |line: usize, cause: &str| ConfigError::Yaml {
            file: path.to_owned(),
            line,
            cause: cause.to_owned(),
        };
        let mut bytes = Vec::new();
        let size = File::open(path).and_then(|it| it.take(MAX_SIZE + 1).read_to_end(&mut bytes));
        if size.map_err(|error| invalid(1, &text::cause(&error)))? as u64 > MAX_SIZE {
            return Err(invalid(1, "the file is over the limit of 1 MiB"));
        }
        let file = Self { path, text: spaces_for_tabs(&text::decode_file(&bytes)) };
        let damaged = file.text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
        if let Some(index) = damaged.filter(|_| str::from_utf8(&bytes).is_err()) {
            return Err(invalid(index + 1, "this line is not UTF-8; save the file as UTF-8"));
        }
        // `Table` reports a repeated key on its own line, and `Keys` would on the file's first.
        let keys = serde_yaml::from_str::<Option<Table<IgnoredAny>>>(&file.text)
            .and_then(|_| serde_yaml::from_str::<Option<Keys>>(&file.text));
        let keys = keys.map_err(|error| {
            let line = error.location().map_or(1, |location| location.line());
            let mut cause = error.to_string();
            let written = file.text.lines().nth(line - 1).unwrap_or_default();
            if written.trim_start().starts_with('%') && cause.contains("cannot start any token") {
                cause += "; a key that starts with % needs quotes";
            }
            invalid(line, &cause)
        })?;
        let keys = keys.unwrap_or_default();
        if let Some(other) = keys.version.filter(|&version| version != VERSION) {
            let cause = format!("this rlit reads version {VERSION}, not {other}");
            return Err(file.error(&["version"], cause));
        }
        Ok((file, keys))
    }

    pub fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(self.path)
    }

    /// An error at a key or a list's item, such as `["tools", "cc", "names", "0"]`.
    pub fn error(&self, place: &[&str], cause: impl Display) -> ConfigError {
        let line = position::line_of(&self.text, place).unwrap_or(1);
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
