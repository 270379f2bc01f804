//! Runs the compiler under test in a folder of its own, and tells a crash from a refusal.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use system::os::Environment;
use system::{paths, text};

use super::{Failure, Source};
use crate::tools::Call;

const MAX_OUTPUT: u64 = 64 << 20;
/// Some compilers catch their own crashes, and exit as they do for an ordinary error.
const CRASH_WORDS: [&str; 7] = [
    "internal compiler error",
    "PLEASE submit a bug report",
    "Stack dump:",
    "LLVM ERROR:",
    "fatal internal error",
    "panicked at",
    "ERROR: AddressSanitizer",
];

pub struct Compiler<'a> {
    environment: &'a Environment,
    program: PathBuf,
    arguments: Vec<String>,
    folder: tempfile::TempDir,
}

pub struct Compiled {
    pub status: i32,
    /// Both streams, since MSVC reports on standard output.
    pub output: String,
}

impl<'a> Compiler<'a> {
    pub fn new(call: &'a Call<'_>, name: &str, arguments: &[String]) -> Result<Self, Failure> {
        let program = match name.contains(['/', '\\']) {
            true => paths::which(&text::from_os(call.path(name)), ""),
            false => paths::which_in(name, call.environment),
        };
        let program = program
            .ok_or_else(|| Failure::Trouble(format!("{} was not found", text::quoted(name))))?;
        let mut arguments = arguments.to_vec();
        arguments.extend(takes_syntax_only(&program).then(|| "-fsyntax-only".to_owned()));
        Ok(Self { environment: call.environment, program, arguments, folder: tempfile::tempdir()? })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn compile(&self, source: &Source) -> Result<Compiled, Failure> {
        let (reader, writer) = std::io::pipe()?;
        let environment =
            self.environment.iter().map(|(name, value)| (text::to_os(name), text::to_os(value)));
        let mut child = Command::new(&self.program)
            .args(self.arguments.iter().map(|argument| text::to_os(argument)))
            .arg(&source.path)
            .env_clear()
            .envs(environment)
            .current_dir(self.folder())
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .map_err(|e| {
                Failure::Trouble(format!(
                    "cannot start {}: {}",
                    self.program.display(),
                    text::cause(&e)
                ))
            })?;
        let mut output = Vec::new();
        if reader.take(MAX_OUTPUT).read_to_end(&mut output)? as u64 == MAX_OUTPUT {
            _ = child.kill();
            _ = child.wait();
            return Err(Failure::Trouble(
                "the compiler's output is over the limit of 64 MiB".to_owned(),
            ));
        }
        let (ended, output) = (child.wait()?, without_colour(&text::decode(&output)));
        // An indented line is an excerpt of the source.
        let tells_of_crash = |line: &str| {
            !line.starts_with([' ', '\t']) && CRASH_WORDS.iter().any(|words| line.contains(words))
        };
        match ended.code() {
            Some(status @ 0..=2) if !output.lines().any(tells_of_crash) => {
                Ok(Compiled { status, output })
            }
            _ => Err(Failure::Trouble(format!(
                "the compiler crashed on {} ({ended}):\n{output}",
                source.name
            ))),
        }
    }
}

fn takes_syntax_only(program: &Path) -> bool {
    const FAMILY: [&str; 8] = ["flang", "clang", "clang++", "gcc", "g++", "gfortran", "cc", "c++"];
    let name = text::from_os(program.file_name().unwrap_or_default());
    name.split(['-', '.']).any(|word| FAMILY.contains(&word))
}

fn without_colour(output: &str) -> String {
    let mut pieces = output.split("\x1b[");
    let first = pieces.next().unwrap_or_default();
    let after_code = |piece| {
        str::split_once(piece, |c: char| c.is_ascii_alphabetic()).map_or("", |(_, rest)| rest)
    };
    std::iter::once(first).chain(pieces.map(after_code)).collect()
}
