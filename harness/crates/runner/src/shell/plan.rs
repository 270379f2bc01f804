//! Settles what a command runs, in which environment, and how its status is judged.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use suite::shell::{self, Negation, Prefixes, Segment, Word};
use system::os::{Environment, ProcessSettings};
use system::{host, text};

use super::context::{Context, State};
use super::error::Stop;
use super::in_process::MEMORY_BUDGET;
use super::{builtins, glob, lookup};
use crate::gpu::GpuAttempt;
use crate::tools::Tool;
use crate::tools::not::Not;

/// A command whose prefixes have been applied.
pub struct BareCommand {
    /// Empty for a bare `env`.
    pub words: Vec<Word>,
    /// Whether it is part of the shell.
    pub is_builtin: bool,
    /// Where `env` has changed it.
    pub environment: Option<Environment>,
    pub negation: Negation,
    /// The prefixes that are left to the `not` program, since one is `not --crash`.
    crash_prefixes: Vec<String>,
}

impl BareCommand {
    pub fn name(&self) -> &str {
        self.words.first().map_or("env", |word| &word.text)
    }
}

/// `is_piped` says that the command is one of several in a pipeline.
pub fn apply_prefixes(words: &[Word], is_piped: bool, state: &State) -> Result<BareCommand, Stop> {
    let words = words.iter().map(|word| with_file_contents(word, &state.folder));
    let words = words.collect::<Result<Vec<_>, _>>()?;
    let prefixes = Prefixes::read(&words)?;
    let environment = prefixes.env.as_ref().map(|changes| {
        let mut environment = state.environment.clone();
        changes.iter().for_each(|change| change.apply(&mut environment));
        environment
    });
    let mut crash_prefixes = Vec::new();
    if prefixes.expects_crash() {
        crash_prefixes.extend(prefixes.negations.iter().map(|&prefix| prefix.to_owned()));
    }
    let mut words = prefixes.words.to_vec();
    if let Some(name) = words.first_mut().filter(|name| name.is_glob) {
        *name = Word::plain(glob::expand(name, &state.folder)?.swap_remove(0));
    }
    let name = words.first().map_or("", |name| &name.text);
    let is_builtin = builtins::is_builtin(name, &prefixes, is_piped)?;
    Ok(BareCommand {
        words,
        is_builtin,
        environment,
        negation: prefixes.negation(),
        crash_prefixes,
    })
}

/// Replaces each `%{readfile:NAME}` with what the file holds now.
pub fn with_file_contents(word: &Word, folder: &Path) -> Result<Word, Stop> {
    if word.is_glob {
        return Ok(word.clone());
    }
    let mut filled = String::new();
    for segment in shell::segments(&word.text) {
        match segment {
            Segment::Text(text) => filled += text,
            Segment::File(name) => filled += &read_as_python_does(&text::join(folder, name))?,
        }
    }
    Ok(Word::plain(filled))
}

fn read_as_python_does(path: &Path) -> Result<String, Stop> {
    // The contents are copied several times on their way into a command.
    let (limit, mut contents) = (*MEMORY_BUDGET / 4, Vec::new());
    let file = std::fs::File::open(path);
    match file.and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut contents)) {
        Ok(length) if length > limit => Err(Stop::Fault(format!(
            "{} is over the limit of {limit} bytes for %{{readfile:...}}",
            path.display()
        ))),
        Ok(_) => Ok(text::decode(&contents).replace("\r\n", "\n").replace('\r', "\n")),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Err(Stop::Refused(format!(
            "File specified in readfile substitution does not exist: {}",
            path.display()
        ))),
        Err(error) => {
            Err(Stop::Fault(format!("cannot read {}: {}", path.display(), text::cause(&error))))
        }
    }
}

/// What does a command's work.
pub enum Action {
    Program(PathBuf),
    /// With the program that it stands in for, if there is one.
    Tool(Tool, Option<PathBuf>),
    /// The command ends without running anything.
    Answer {
        status: i32,
        stdout: String,
        stderr: String,
    },
}

/// How one command of a pipeline runs.
pub struct CommandPlan<'a> {
    pub action: Action,
    pub args: Vec<String>,
    pub environment: Cow<'a, Environment>,
    pub settings: ProcessSettings,
    /// The `not` programs that rlit stands in for, outermost first.
    pub nots: Vec<Not>,
    pub negation: Negation,
}

/// lit's `cat` and `diff`, which serve only where the shell itself sees their names.
fn shell_tool(name: &str) -> Option<Tool> {
    Tool::named(name).filter(|tool| matches!(tool, Tool::Cat | Tool::Diff))
}

/// Whether a command of this name runs although no such program is installed.
pub fn needs_no_program(name: &str, stands_in: bool) -> bool {
    builtins::NAMES.contains(&name)
        || shell_tool(name).is_some()
        || (stands_in && lookup::UTILITIES.contains(&name))
}

pub fn plan<'a>(
    bare: BareCommand,
    state: &'a State,
    context: &Context<'_>,
) -> Result<CommandPlan<'a>, Stop> {
    let mut args = glob::expand_all(&bare.words, &state.folder)?;
    let own_tool = shell_tool(bare.name());
    let own_length = args.len();
    args.splice(..0, bare.crash_prefixes);
    let mut settings = state.settings.clone();
    if bare.environment.is_some() {
        // Under lit, a command that starts with `env` is free of `ulimit`.
        settings.limits.clear();
    }
    let negation = bare.negation;
    let mut environment = bare.environment.map_or(Cow::Borrowed(&state.environment), Cow::Owned);
    let search_path =
        environment.get("PATH").or(state.environment.get("PATH")).cloned().unwrap_or_default();
    let own_folder = context.paths.temp_base.parent().unwrap_or(&context.paths.folder);
    let mut nots = Vec::new();
    let refusal = |stderr| Action::Answer { status: 1, stdout: String::new(), stderr };
    let action = loop {
        let Some(name) = args.first() else {
            let variables: Vec<String> =
                environment.iter().map(|(name, value)| format!("{name}={value}\n")).collect();
            break Action::Answer { status: 0, stdout: variables.concat(), stderr: String::new() };
        };
        if let Some(tool) = own_tool.filter(|_| args.len() == own_length) {
            break Action::Tool(tool, None);
        }
        let found = if !nots.is_empty() && name.contains('/') && !host::PROGRAMS_HAVE_EXTENSIONS {
            Some(text::join(&state.folder, name))
        } else {
            lookup::find(name, &state.folder, &search_path)
        };
        let utility = context
            .stands_in
            .then(|| lookup::utility(name, found.as_deref(), own_folder))
            .flatten();
        let is_echo = name == "echo" && lookup::is_system_echo(found.as_deref());
        let tool = utility.and_then(Tool::named).or(is_echo.then_some(Tool::Echo));
        match (tool, found) {
            (Some(tool), found) => {
                break Action::Tool(tool, found.filter(|found| !lookup::is_rlit(found)));
            }
            _ if utility.is_some() => {}
            (None, Some(program)) => break Action::Program(program),
            (None, None) if nots.pop().is_some() => break refusal(Not::not_found(name)),
            (None, None) => {
                return Err(Stop::Refused(format!("{}: command not found", text::quoted(name))));
            }
        }
        let (not, command) = Not::read(&args[1..]);
        if command.is_empty() {
            break refusal(String::new());
        }
        if not.expects_crash {
            Not::quieten_crash(environment.to_mut(), &mut settings);
        }
        nots.push(not);
        args = command.to_vec();
    };
    if matches!(action, Action::Tool(Tool::FileCheck, _)) {
        context.drafts.redirect(&mut args, &state.folder);
    }
    let mut plan = CommandPlan { action, args, environment, settings, nots, negation };
    if let Some(gpu) = context.gpu {
        plan.put_under(gpu);
    }
    Ok(plan)
}

impl CommandPlan<'_> {
    /// Keeps a program under `--gpu-check`, even after `env -i`.
    fn put_under(&mut self, gpu: &GpuAttempt<'_>) {
        let Action::Program(program) = &mut self.action else { return };
        if let Cow::Owned(environment) = &mut self.environment {
            environment.extend(gpu.setup.variables.clone());
        }
        // `rlit gpu run` brings a checker of its own, and a process has room for one.
        let is_gpu_run = self.args.get(1..3).is_some_and(|words| words == ["gpu", "run"]);
        if let Some(first) = gpu.setup.prefix.first()
            && !cuda::only_compiles(&self.args)
            && !(is_gpu_run && lookup::is_own_program(program))
        {
            self.args
                .splice(..1, gpu.setup.prefix.iter().cloned().chain([text::from_os(&*program)]));
            *program = text::to_path(first);
        }
    }
}
