//! The commands behind `%cuda_cc` and `%cuda_ptx`, and which commands only compile.

use std::path::Path;

use suite::shell::Word;
use system::os::Environment;
use system::scratch::Scratch;
use system::{paths, text};

use crate::toolkit::{Toolkit, ToolkitError};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CompilerKind {
    Nvcc,
    Clang,
}

pub struct Compiler {
    pub kind: CompilerKind,
    /// The command that compiles and links.
    pub build: String,
    /// The command that prints PTX.
    pub ptx: String,
}

impl Compiler {
    pub fn find(
        name: &str,
        environment: &Environment,
        toolkit: &Toolkit,
        scratch: &Scratch,
    ) -> Result<Self, ToolkitError> {
        let program = match name {
            "nvcc" => toolkit.program("nvcc")?,
            _ => paths::find_program(name, environment)
                .ok_or_else(|| ToolkitError::NoCompiler(name.to_owned()))?,
        };
        let is_clang = text::from_os(program.file_name().unwrap_or_default()).contains("clang");
        let program = word(&paths::absolute(&program));
        if !is_clang {
            let build = format!("{program} -arch=%cuda_arch");
            return Ok(Self { kind: CompilerKind::Nvcc, ptx: format!("{build} -ptx"), build });
        }
        // clang includes this header whatever the program does, and a toolkit without cuRAND lacks it.
        let header = scratch
            .unpack("cuda/curand_mtgp32_kernel.h", b"")
            .map_err(|error| ToolkitError::CannotWriteHeader(text::cause(&error)))?;
        let common = format!(
            "{program} --driver-mode=g++ --cuda-path={} --offload-arch=%cuda_arch -Wno-unknown-cuda-version -idirafter {}",
            word(&toolkit.root),
            word(header.parent().unwrap_or(&header)),
        );
        let libraries = word(&toolkit.root.join("lib64"));
        let runtime = format!(
            "-Wl,--whole-archive -L{libraries} -lcudart_static -Wl,--no-whole-archive -ldl -lrt -pthread"
        );
        Ok(Self {
            kind: CompilerKind::Clang,
            build: format!("{common} --no-offload-new-driver -Qunused-arguments {runtime}"),
            ptx: format!("{common} --cuda-device-only -S -O2"),
        })
    }
}

/// Whether a command is a compiler's, and runs nothing on a device.
pub fn only_compiles(words: &[impl AsRef<str>]) -> bool {
    const COMPILERS: &str = "nvcc ptxas nvlink nvc nvc++ nvfortran clang clang++ flang flang-new \
        bbc llc opt cc c++ gcc g++ gfortran";
    let Some((first, args)) = words.split_first() else { return false };
    let first = Word::plain(first.as_ref());
    // An options file may hold nvcc's `--run`.
    let may_run = |word: &str| {
        let option = word.strip_prefix('-').map(|option| option.trim_start_matches('-'));
        option.is_some_and(|it| {
            it == "run" || it.starts_with("optf") || it.starts_with("options-file")
        })
    };
    COMPILERS.split_whitespace().any(|compiler| compiler == first.program())
        && !args.iter().any(|arg| may_run(arg.as_ref()))
}

/// A path as a word of a RUN line. The substitutions for paths come later, and would read a `%` in this one.
pub fn word(path: &Path) -> String {
    text::shell_word(&text::from_os(path)).replace('%', "%%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_compiler_that_is_not_told_to_run_only_compiles() {
        let decide = |command: &str| only_compiles(&Vec::from_iter(command.split(' ')));
        assert!(
            ["/kit/bin/nvcc a.cu", "clang++-22 -c run", r"C:\bin\gcc.exe"].map(decide) == [true; 3]
        );
        let others = ["nvcc --run a.cu", "nvcc -optf f", "clang-repl", "nvcc/a.out", "cc.tmp", ""];
        assert!(others.map(decide) == [false; 6]);
    }
}
