//! Shrinks the input on which a test's tool crashes, with `llvm-reduce` or `cvise`.

mod input;
mod run_line;
mod script;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Instant;

use results::crash::Crash;
use runner::run::Stopped;
use suite::discovery::Test;
use system::text::{self, shell_word};
use system::{os, paths};

use self::input::{CrashInput, Language};
use self::script::{Script, Sign};
use crate::files::{self, FileError};

/// A run on a smaller input may take this many times as long as the first, and so many seconds more.
const PATIENCE: u64 = 10;

/// Why there is no reduced test.
#[derive(Debug, thiserror::Error)]
pub enum ReduceError {
    #[error("{0} does not crash, and only a crash can be reduced")]
    NoCrash(String),
    #[error("the command that crashes reads no file and no input")]
    NoInput,
    #[error("{} is neither text nor bitcode", paths::shown(.0))]
    Binary(PathBuf),
    #[error("the input is bitcode, and there is no llvm-dis beside the tool or on PATH")]
    NoDisassembler,
    #[error("a copy of the input does not crash in the same way; see {}", paths::shown(.0))]
    NotReproduced(PathBuf),
    #[error("{0} is not installed. Install it ({1}), and run this again, or:\n  {2}")]
    NoReducer(&'static str, &'static str, String),
    #[error("the reducer has failed; see {}", paths::shown(.0))]
    ReducerFailed(PathBuf),
    #[error("cannot run {}: {}", paths::shown(.0), text::cause(.1))]
    NotStarted(PathBuf, io::Error),
    #[error(transparent)]
    File(#[from] FileError),
}

type Result<T> = std::result::Result<T, ReduceError>;

/// A folder with a crashing input, and the script that recognises its crash.
pub struct Reduction {
    pub script: PathBuf,
    /// What the script looks for. The first is the exit status.
    pub signs: Vec<String>,
    folder: PathBuf,
    language: Language,
    /// The names of the whole input, and of the file that shrinks.
    names: [String; 2],
    run_line: String,
    /// Where a reducer of the tool's own version would be.
    tool_folders: Vec<PathBuf>,
}

/// A small test that still crashes.
pub struct Reduced {
    pub file: PathBuf,
    /// With its RUN line.
    pub test: String,
    /// Of the input, before and after.
    pub sizes: [usize; 2],
    pub was_interrupted: bool,
}

impl Reduction {
    /// Writes the files beside the test's `%t`, and sees that the script knows the crash.
    pub fn prepare(test: &Test, stopped: &Stopped) -> Result<Self> {
        let name = || system::host::program_name(&stopped.invocation.args[0]).to_owned();
        // A crash is no success, and a hang would not end.
        if [0, os::KILLED].contains(&stopped.invocation.status) {
            return Err(ReduceError::NoCrash(name()));
        }
        let input = CrashInput::of(test, stopped)?;
        let folder = text::to_path(&(text::from_os(test.paths().temp_base) + ".reduce"));
        std::fs::create_dir_all(&folder).map_err(|it| FileError::Write(folder.clone(), it))?;
        let programs = [stopped.program.clone(), paths::real(&stopped.program)];
        let mut reduction = Self {
            script: folder.join("interesting.sh"),
            signs: Vec::new(),
            language: input.language,
            names: ["input", "reduced"].map(|stem| format!("{stem}.{}", input.extension)),
            run_line: run_line::write(test, stopped, &input),
            tool_folders: programs.iter().filter_map(|it| Some(it.parent()?.to_owned())).collect(),
            folder,
        };
        let script = Script { stopped, input: &input, default_file: &reduction.names[1] };

        let started = Instant::now();
        let first = reduction.run_text(&script.reporting(), &input.file)?;
        let seconds = (started.elapsed().as_secs() + 1) * PATIENCE;
        let (status, messages) = (first.status.code().unwrap_or(0), text::decode(&first.stderr));
        // A shell adds 128 to the number of a signal.
        let has_signal = stopped.invocation.status < 0 && status == 128 - stopped.invocation.status;
        let crash = Crash::read(&messages).or(has_signal.then(Crash::default));
        let crash = crash.ok_or_else(|| ReduceError::NoCrash(name()))?;
        let mut signs = vec![Sign::of_status(status)];
        signs.extend(Sign::of_message(&crash, &text::from_os(&input.file)));
        let without_frames = signs.len();
        signs.extend(Sign::of_frames(&crash));

        let mut versions = Vec::from_iter(reduction.preprocessed(&script)?);
        versions.push(reduction.as_text(&input)?);
        // The top of a stack that has overflowed is another each time.
        for signs in [&signs[..], &signs[..without_frames]] {
            write(&reduction.script, text::encode(&script.recognising(signs, seconds)))?;
            os::make_executable(&reduction.script)
                .map_err(|error| FileError::Write(reduction.script.clone(), error))?;
            for version in &versions {
                write(&reduction.file(0), version)?;
                if reduction.crashes(&reduction.file(0))?
                    && reduction.crashes(&reduction.file(0))?
                {
                    write(&reduction.file(1), version)?;
                    reduction.signs = signs.iter().map(|it| it.description.clone()).collect();
                    return Ok(reduction);
                }
            }
        }
        Err(ReduceError::NotReproduced(reduction.script))
    }

    /// The input without its `#include`s, if it has any and the command can expand them.
    fn preprocessed(&self, script: &Script<'_>) -> Result<Option<Vec<u8>>> {
        if !script.input.has_includes() {
            return Ok(None);
        }
        let file = self.file(0);
        write(&file, "")?;
        self.run_text(&script.preprocessing(&file), &script.input.file)?;
        Ok(files::read(&file).ok().filter(|contents| !contents.is_empty()))
    }

    fn as_text(&self, input: &CrashInput) -> Result<Vec<u8>> {
        if !input.is_bitcode() {
            return Ok(input.contents.clone());
        }
        let tool = self.find_program("llvm-dis").ok_or(ReduceError::NoDisassembler)?;
        let printed = os::std_command(&tool).arg(&input.file).args(["-o", "-"]).output();
        Ok(printed.map_err(|error| ReduceError::NotStarted(tool, error))?.stdout)
    }

    /// The one beside the tool comes first, since it reads the same version of the language.
    fn find_program(&self, name: &str) -> Option<PathBuf> {
        let beside = self.tool_folders.iter().find_map(|it| paths::program_at(&it.join(name)));
        beside.or_else(|| paths::which_on_own_path(name))
    }

    /// Where the reducer's messages go.
    pub fn log(&self) -> PathBuf {
        self.folder.join("reducer.log")
    }

    /// Without one, the error says what to install.
    pub fn find_reducer(&self) -> Result<PathBuf> {
        let (names, source): (&[&'static str], _) = match self.language {
            Language::Llvm => (&["llvm-reduce"], "'ninja llvm-reduce', or LLVM's packages"),
            _ => (&["cvise", "creduce"], "such as with 'apt install cvise'"),
        };
        names.iter().find_map(|name| self.find_program(name)).ok_or_else(|| {
            let folder = paths::shown(&self.folder);
            let words = self.reducer_arguments().join(" ");
            let command = format!("(cd {} && {} {words})", shell_word(&folder), names[0]);
            ReduceError::NoReducer(names[0], source, command)
        })
    }

    /// Waits for the reducer. After Ctrl-C, the result is the smallest input so far.
    pub fn run(&self, reducer: &Path, workers: usize) -> Result<Reduced> {
        let log = File::create(self.log()).and_then(|log| Ok((log.try_clone()?, log)));
        let (stdout, stderr) = log.map_err(|error| FileError::Write(self.log(), error))?;
        let mut command = os::std_command(reducer);
        let jobs = if self.language == Language::Llvm { "-j" } else { "--n" };
        command.args([jobs, &workers.to_string()]).args(self.reducer_arguments());
        command.current_dir(&self.folder).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        let status = command.status().map_err(|it| ReduceError::NotStarted(reducer.into(), it))?;
        let (file, was_interrupted) = (self.file(1), os::interrupt().is_some());
        if !(status.success() || was_interrupted) || !self.crashes(&file)? {
            return Err(ReduceError::ReducerFailed(self.log()));
        }
        let small = files::read(&file)?;
        let sizes = [files::read(&self.file(0))?.len(), small.len()];
        let source = text::decode(&small);
        // llvm-reduce names the file that it read.
        let is_origin =
            |line: &&str| line.starts_with("; ModuleID") || line.starts_with("source_filename");
        let lines = source.lines().skip_while(|line| is_origin(line) || line.is_empty());
        let test = lines.fold(format!("{}\n\n", self.run_line), |test, line| test + line + "\n");
        write(&file, text::encode(&test))?;
        if !self.crashes(&file)? {
            // The tool takes the RUN line for input, so the file stays without it.
            write(&file, &small)?;
        }
        Ok(Reduced { file, test, sizes, was_interrupted })
    }

    fn reducer_arguments(&self) -> Vec<&str> {
        let [whole, small] = &self.names;
        match self.language {
            // It chooses the name of `small` by itself.
            Language::Llvm => vec!["--test=./interesting.sh", whole],
            Language::CFamily => vec!["./interesting.sh", small],
            Language::Other => vec!["--not-c", "./interesting.sh", small],
        }
    }

    fn file(&self, index: usize) -> PathBuf {
        text::join(&self.folder, &self.names[index])
    }

    fn crashes(&self, file: &Path) -> Result<bool> {
        Ok(self.run_script(&self.script, file)?.status.success())
    }

    /// Runs a script that is not kept.
    fn run_text(&self, script: &str, file: &Path) -> Result<Output> {
        let path = self.folder.join("probe.sh");
        write(&path, text::encode(script))?;
        let output = self.run_script(&path, file);
        _ = std::fs::remove_file(path);
        output
    }

    fn run_script(&self, script: &Path, file: &Path) -> Result<Output> {
        let output = os::std_command("sh").args([script, file]).stdin(Stdio::null()).output();
        output.map_err(|error| ReduceError::NotStarted("sh".into(), error))
    }
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    Ok(std::fs::write(path, contents).map_err(|error| FileError::Write(path.to_owned(), error))?)
}
