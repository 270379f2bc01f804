//! Tells which program reads a test's check lines.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use suite::shell::{ProgramCall, Word};
use system::os::Environment;
use system::{paths, text};

/// A launcher script names its module within this many bytes.
const LAUNCHER_SIZE: u64 = 1024;

/// A program that takes FileCheck's flags and directives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Checker {
    /// LLVM's `FileCheck`, or rlit's.
    Llvm,
    /// PyPI's `filecheck`. Its regexes are Python's, and it tries every prefix at each place.
    Python,
}

impl Checker {
    /// The checker that `word` starts. A link or a launcher may give one the other's name.
    pub fn started_by(word: &Word, environment: &Environment) -> Self {
        let found = paths::find_program(&word.text, environment).map(|path| paths::real(&path));
        let real_name = found.as_deref().and_then(Path::file_stem).map(text::from_os);
        let name = real_name.filter(|name| name.to_ascii_lowercase().starts_with("filecheck"));
        let launches_python = |script: Vec<u8>| {
            let script = text::decode(&script);
            script.split([' ', '.', '\n']).any(|word| word == "filecheck")
        };
        let is_python = name.as_deref().unwrap_or(word.program()).starts_with("filecheck")
            || found.as_deref().and_then(start_of_script).is_some_and(launches_python);
        if is_python { Self::Python } else { Self::Llvm }
    }
}

/// `FileCheck`, `FileCheck-22`, or PyPI's `filecheck`.
pub fn is_filecheck(word: &Word) -> bool {
    word.program().eq_ignore_ascii_case("FileCheck")
}

/// Whether the command is a checker with a language of its own, as `OutputCheck` and `littlecheck` are.
pub fn is_other_checker(command: ProgramCall<'_>) -> bool {
    let program = command.program().to_ascii_lowercase();
    // `clang-check` takes a source file, and no output.
    let takes_output = command.follows_pipe || command.input().is_some();
    program == "outputcheck" || (program.ends_with("check") && takes_output)
}

/// The first bytes of the file, if it starts with `#!`.
pub fn start_of_script(path: &Path) -> Option<Vec<u8>> {
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let mut start = Vec::new();
    file.take(LAUNCHER_SIZE).read_to_end(&mut start).ok()?;
    start.starts_with(b"#!").then_some(start)
}
