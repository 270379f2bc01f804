//! Reads a command's `env`, `not` and `!` prefixes, and settles what runs and how it is judged.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use system::os::{self, Environment, ProcessSettings};
use system::text;

use super::lexer::Word;
use super::{Context, State, Stop, builtins, glob, lookup};
use crate::tools::Tool;
use crate::tools::not::Not;

/// A command without its prefixes.
pub struct Peeled {
    /// Empty for a bare `env`.
    pub words: Vec<Word>,
    /// Where `env` has changed it.
    pub environment: Option<Environment>,
    /// Each `not`, `--crash` and `!`, in order.
    negations: Vec<Word>,
}

pub fn peel(words: &[Word], state: &State) -> Result<Peeled, Stop> {
    let words = words
        .iter()
        .map(|word| with_file_contents(word, &state.folder))
        .collect::<Result<Vec<_>, _>>()?;
    let (mut environment, mut negations) = (None, Vec::new());
    let mut rest = words.as_slice();
    while let [first, after @ ..] = rest {
        rest = match first.text.as_str() {
            "env" => builtins::assign(
                "env",
                after,
                environment.get_or_insert_with(|| state.environment.clone()),
            )?,
            prefix @ ("not" | "!") => {
                let command = if prefix == "not" { Not::read(after).1 } else { after };
                if command.is_empty() {
                    return Err(Stop::Refused(format!("Error: '{prefix}' requires a subcommand")));
                }
                negations.extend_from_slice(&rest[..rest.len() - command.len()]);
                command
            }
            _ => break,
        };
    }
    let mut words = rest.to_vec();
    if let Some(name) = words.first_mut() {
        *name = Word { text: glob::expand(name, &state.folder).swap_remove(0), is_glob: false };
    }
    Ok(Peeled { words, environment, negations })
}

/// The text before the first `%{readfile:NAME}`, the name, and the text after.
pub fn split_at_readfile(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("%{readfile:")?;
    rest.split_once('}').map(|(name, after)| (before, name, after))
}

/// Replaces each `%{readfile:NAME}`, which has to wait until earlier commands have run.
pub fn with_file_contents(word: &Word, folder: &Path) -> Result<Word, Stop> {
    let (mut text, mut rest) = (String::new(), word.text.as_str());
    while let Some((before, name, after)) = split_at_readfile(rest)
        && !word.is_glob
    {
        let path = text::join(folder, name);
        let contents = std::fs::read(&path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => Stop::Refused(format!(
                "File specified in readfile substitution does not exist: {}",
                path.display()
            )),
            _ => Stop::Fault(format!("cannot read {}: {}", path.display(), text::cause(&error))),
        })?;
        text.extend([before, &text::decode(&contents).replace("\r\n", "\n").replace('\r', "\n")]);
        rest = after;
    }
    Ok(Word { text: text + rest, is_glob: word.is_glob })
}

/// How the shell itself turns a status around.
#[derive(Debug, Clone, Copy)]
pub enum Negation {
    None,
    /// A single `not`, which a crash does not satisfy.
    OfErrorExit,
    Odd,
    Even,
}

impl Negation {
    pub fn apply(self, status: i32) -> i32 {
        match self {
            Self::None => status,
            Self::OfErrorExit => (status <= 0).into(),
            Self::Odd => (status == 0).into(),
            Self::Even => (status != 0).into(),
        }
    }
}

impl Peeled {
    pub fn name(&self) -> &str {
        self.words.first().map_or("env", |word| &word.text)
    }

    /// Then all the prefixes are left to the `not` program.
    pub fn expects_crash(&self) -> bool {
        self.negations.iter().any(|word| word.text == "--crash")
    }

    pub fn negation(&self) -> Negation {
        match self.negations.as_slice() {
            _ if self.expects_crash() => Negation::None,
            [] => Negation::None,
            [only] if only.text == "not" => Negation::OfErrorExit,
            several if several.len() % 2 == 1 => Negation::Odd,
            _ => Negation::Even,
        }
    }
}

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

pub struct Plan<'a> {
    pub action: Action,
    pub args: Vec<String>,
    pub environment: Cow<'a, Environment>,
    pub settings: ProcessSettings,
    /// The `not` programs that rlit stands in for, outermost first.
    pub nots: Vec<Not>,
    pub negation: Negation,
}

pub fn plan<'a>(peeled: Peeled, state: &'a State, context: &Context<'_>) -> Result<Plan<'a>, Stop> {
    let mut args = glob::expand_all(&peeled.words, &state.folder);
    // lit's `cat` and `diff` serve only where the shell itself sees their names.
    let own_tool = Tool::named(peeled.name()).filter(|tool| matches!(tool, Tool::Cat | Tool::Diff));
    let own_length = args.len();
    if peeled.expects_crash() {
        args.splice(..0, peeled.negations.iter().map(|word| word.text.clone()));
    }
    let mut settings = state.settings.clone();
    if peeled.environment.is_some() {
        // Under lit, a command that starts with `env` is free of `ulimit`.
        settings.limits.clear();
    }
    let negation = peeled.negation();
    let mut environment = peeled.environment.map_or(Cow::Borrowed(&state.environment), Cow::Owned);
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
        let found = match !nots.is_empty() && name.contains('/') && !os::IS_WINDOWS {
            true => Some(text::join(&state.folder, name)),
            false => lookup::find(name, &state.folder, &search_path),
        };
        let utility = context
            .stands_in
            .then(|| lookup::utility(name, found.as_deref(), own_folder))
            .flatten();
        let tool = utility.and_then(Tool::named).or((name == "echo").then_some(Tool::Echo));
        match (tool, found) {
            (Some(tool), found) => {
                break Action::Tool(
                    tool,
                    found.filter(|found| tool == Tool::Echo || !lookup::is_rlit(found)),
                );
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
    Ok(Plan { action, args, environment, settings, nots, negation })
}
