//! Which of a crashed command's inputs is reduced, and how the command takes another in its place.

use std::path::PathBuf;

use runner::run::Stopped;
use suite::discovery::Test;
use system::text;

use super::ReduceError;
use crate::files;

const C_FAMILY: [&str; 13] =
    ["c", "cc", "cpp", "cxx", "cppm", "h", "hpp", "i", "ii", "m", "mm", "cu", "cl"];
/// The file after one of these is not the input.
const FLAGS_WITH_FILES: [&str; 5] =
    ["-o", "-include", "-include-pch", "-load", "-load-pass-plugin"];
const BITCODE: &[u8] = b"BC\xc0\xde";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    /// Text, bitcode or MIR.
    Llvm,
    CFamily,
    Other,
}

/// One argument of the crashed command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Argument {
    Text(String),
    Input,
    /// A file that it writes, and that no two runs may share.
    Output,
}

/// The crashed command, and the input that is to be reduced.
#[derive(Debug)]
pub(super) struct CrashInput {
    pub file: PathBuf,
    pub contents: Vec<u8>,
    pub language: Language,
    /// For a copy of the file, as text.
    pub extension: String,
    /// Without the program. If none is the input, the command reads that from standard input.
    pub arguments: Vec<Argument>,
}

impl CrashInput {
    /// Standard input if there is any, or else the test's own file, or else the last file named.
    pub fn of(test: &Test, stopped: &Stopped) -> Result<Self, ReduceError> {
        let (args, folder) = (&stopped.invocation.args, &stopped.invocation.folder);
        let path = |at: usize| text::join(folder, &args[at]);
        let is_input =
            |&at: &usize| !FLAGS_WITH_FILES.contains(&&*args[at - 1]) && path(at).is_file();
        let named = (1..args.len()).filter(is_input).max_by_key(|&at| path(at) == test.file());
        let has_stdin = stopped.input.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
        let named = named.filter(|_| !has_stdin);
        let file = named.map(path).or(has_stdin.then(|| stopped.input.clone()));
        let file = file.ok_or(ReduceError::NoInput)?;
        let contents = files::read(&file)?;

        let own = text::from_os(file.extension().unwrap_or_default());
        let is_ir = || contents.split(|&byte| byte == b'\n').any(|it| it.starts_with(b"define "));
        let (language, extension) = match own.as_str() {
            _ if contents.starts_with(BITCODE) => (Language::Llvm, "ll"),
            _ if contents.contains(&0) => return Err(ReduceError::Binary(file)),
            "ll" | "mir" => (Language::Llvm, own.as_str()),
            _ if C_FAMILY.contains(&own.as_str()) => (Language::CFamily, own.as_str()),
            _ if is_ir() => (Language::Llvm, "ll"),
            "" | "tmp" => (Language::Other, "txt"),
            _ => (Language::Other, own.as_str()),
        };
        let argument = |at: usize| match &args[at] {
            _ if Some(at) == named => Argument::Input,
            output if args[at - 1] == "-o" && output != "-" => Argument::Output,
            other => Argument::Text(other.clone()),
        };
        let arguments = (1..args.len()).map(argument).collect();
        Ok(Self { extension: extension.to_owned(), file, contents, language, arguments })
    }

    pub fn is_on_stdin(&self) -> bool {
        !self.arguments.contains(&Argument::Input)
    }

    pub fn is_bitcode(&self) -> bool {
        self.contents.starts_with(BITCODE)
    }

    /// Whether it is C that includes files, which a small test must not.
    pub fn has_includes(&self) -> bool {
        let is_include = |line: &str| {
            let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
            directive.starts_with("include") || directive.starts_with("import")
        };
        self.language == Language::CFamily && text::decode(&self.contents).lines().any(is_include)
    }
}
