//! Runs the compiler under test in a folder of its own, and tells a crash from a refusal.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use system::{os, paths, text};

use super::source::{Source, invalid};
use crate::tools::call::{Call, ToolError};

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
    checker: &'a str,
    environment: &'a os::Environment,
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
    pub fn new(call: &'a Call<'_>, name: &str, arguments: &[String]) -> Result<Self, ToolError> {
        let program = if name.contains(['/', '\\']) {
            paths::program_at(&call.path(name))
        } else {
            paths::find_program(name, call.environment)
        };
        let absent = || invalid(&call.args[0], format!("{} was not found", text::quoted(name)));
        let program = program.ok_or_else(absent)?;
        let mut arguments = arguments.to_vec();
        arguments.extend(takes_syntax_only(&program).then(|| "-fsyntax-only".to_owned()));
        let (checker, environment) = (&call.args[0], call.environment);
        Ok(Self { checker, environment, program, arguments, folder: tempfile::tempdir()? })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn compile(&self, source: &Source) -> Result<Compiled, ToolError> {
        let refuse = |cause: String| invalid(self.checker, cause);
        let (reader, writer) = std::io::pipe()?;
        let environment = self.environment.iter();
        let started = os::std_command(&self.program)
            .args(self.arguments.iter().map(|argument| text::to_os(argument)))
            .arg(&source.path)
            .env_clear()
            .envs(environment.map(|(name, value)| (text::to_os(name), text::to_os(value))))
            .current_dir(self.folder())
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn();
        let mut child = match started {
            Ok(child) => child,
            Err(error) if os::is_exhaustion(&error) => return Err(error.into()),
            Err(error) => {
                let (program, cause) = (self.program.display(), text::cause(&error));
                return Err(refuse(format!("cannot start {program}: {cause}")));
            }
        };
        let mut output = Vec::new();
        if reader.take(MAX_OUTPUT).read_to_end(&mut output)? as u64 == MAX_OUTPUT {
            _ = child.kill();
            _ = child.wait();
            let cause = "the compiler's output is over the limit of 64 MiB";
            return Err(std::io::Error::other(cause).into());
        }
        let (ended, output) = (child.wait()?, text::strip_ansi(&text::decode(&output)));
        // An indented line is an excerpt of the source.
        let tells_of_crash = |line: &str| {
            !line.starts_with([' ', '\t']) && CRASH_WORDS.iter().any(|words| line.contains(words))
        };
        match ended.code() {
            Some(status @ 0..=2) if !output.lines().any(tells_of_crash) => {
                Ok(Compiled { status, output })
            }
            _ => {
                Err(refuse(format!("the compiler crashed on {} ({ended}):\n{output}", source.name)))
            }
        }
    }
}

fn takes_syntax_only(program: &Path) -> bool {
    const FAMILY: [&str; 8] = ["flang", "clang", "clang++", "gcc", "g++", "gfortran", "cc", "c++"];
    let name = text::from_os(program.file_name().unwrap_or_default());
    name.split(['-', '.']).any(|word| FAMILY.contains(&word))
}
