//! Writes RUN lines as bash commands that do what rlit's shell would do with them.

use std::collections::BTreeSet;
use std::fmt::Write;

use suite::shell::{
    self, Connector, EnvChange, Pipeline, Prefixes, Redirect, RedirectKind, Segment, ShellCommand,
    Word,
};
use system::text::{self, shell_word};

use super::{builtins, external};
use crate::tools::{self, BUILTIN_FLAG};

/// To the internal shell these are programs, or nothing.
const BASH_WORDS: &str = ". alias bg bind break builtin case command continue coproc declare dirs do done elif \
    else enable esac eval exec exit fg fi for function getopts hash if jobs kill let local printf pwd read \
    readonly return select set shift shopt source then time trap type typeset unset until wait while";
/// These read a pipe to its end.
const READERS: [&str; 9] = ["FileCheck", "count", "sed", "sort", "tail", "tee", "tr", "uniq", "wc"];

const NEGATE: &str = "negate() { \"$@\"; case $? in 0 | 127) return 1 ;; esac; }";
const DRAINED: &str = "drained() { \"$@\"; local status=$?; command -p cat > /dev/null; return $status; }  # no SIGPIPE";
const MAKE_FOLDERS: &str =
    "make_folders() { local it; for it; do [ -d \"$it\" ] || mkdir \"$it\" || return; done; }";
const NEEDS: &str =
    "needs() { type -P \"$1\" > /dev/null || { echo \"$1: command not found\" >&2; exit 127; }; }";
const SORT_AS_BYTES: &str = "LC_COLLATE=C";

pub struct BashWriter {
    /// The definitions that the commands so far need.
    pub prelude: BTreeSet<&'static str>,
    /// Whether they need `$rlit` to be this program.
    pub uses_rlit: bool,
    pipefail: bool,
    /// What `%{readfile:...}` names in the line so far, quoted.
    files_read: BTreeSet<String>,
}

impl BashWriter {
    pub fn new(pipefail: bool) -> Self {
        Self { prelude: BTreeSet::new(), uses_rlit: false, pipefail, files_read: BTreeSet::new() }
    }

    /// A line of the external shell.
    pub fn verbatim(line: &str) -> String {
        format!("{{ {}; }}", external::with_file_contents(line))
    }

    /// A line of the internal shell; an error says why that shell would refuse it.
    pub fn translate(&mut self, pipelines: &[Pipeline]) -> Result<String, String> {
        let mut written = String::new();
        let last_recovery = pipelines
            .iter()
            .rposition(|it| [Connector::Or, Connector::Sequence].contains(&it.after))
            .unwrap_or(0);
        for (index, Pipeline { after, commands }) in pipelines.iter().enumerate() {
            match *after {
                Connector::Background => return Err("the internal shell has no '&'".to_owned()),
                Connector::Sequence if written.is_empty() => {}
                Connector::Sequence => written += "; ",
                _ => _ = write!(written, " {} ", after.spelling()),
            }
            let (mut guards, mut stages) = (String::new(), Vec::new());
            for (position, command) in commands.iter().enumerate() {
                let is_overlooked =
                    index < last_recovery || (!self.pipefail && position + 1 < commands.len());
                guards += &self.guards(command, is_overlooked);
                stages.push(self.command(command, position > 0, commands.len() == 1)?);
            }
            let pipeline = stages.join(" | ");
            written +=
                &if guards.is_empty() { pipeline } else { format!("{{ {guards}{pipeline}; }}") };
        }
        // `$(< FILE)` cannot fail a command.
        let files = std::mem::take(&mut self.files_read);
        Ok(files.iter().map(|file| format!("[ -r {file} ] || exit; ")).collect::<String>()
            + &written)
    }

    /// A missing program, folder or redirected file fails a test even if the command's status `is_overlooked`.
    fn guards(&mut self, command: &ShellCommand, is_overlooked: bool) -> String {
        let Prefixes { negations, env: variables, words } =
            Prefixes::read(&command.words).unwrap_or_default();
        let Some(name) = words.first() else { return String::new() };
        let is_builtin = builtins::is_builtin(&name.text);
        // One negation of a program lets the failure through by itself.
        if !is_overlooked && negations.len() <= usize::from(!is_builtin) {
            return String::new();
        } else if let ("cd" | "pushd", [_, folder]) = (name.text.as_str(), words) {
            return format!("[ -d {} ] || exit; ", self.word(folder));
        }
        let mut guards = String::new();
        // `env` may look on another `PATH`.
        if !is_builtin && variables.is_none() && !["diff", "cat"].contains(&name.text.as_str()) {
            _ = write!(guards, "{} {}; ", self.helper(NEEDS), self.word(name));
        }
        for redirect in
            command.redirects.iter().filter(|_| !is_builtin || name.text.ends_with("echo"))
        {
            let Some(target) =
                redirect.target.as_ref().filter(|target| target.text.parse::<u8>().is_err())
            else {
                continue;
            };
            let target = self.word(target);
            _ = match redirect.kind() {
                Some(RedirectKind::Input) => write!(guards, "[ -r {target} ] || exit; "),
                // Opening a FIFO here would give its reader an early end.
                _ => write!(guards, "[ -e {target} ] || true >> {target} || exit; "),
            };
        }
        guards
    }

    fn command(
        &mut self,
        command: &ShellCommand,
        follows_pipe: bool,
        is_alone: bool,
    ) -> Result<String, String> {
        let Prefixes { negations, env: variables, words } =
            Prefixes::read(&command.words).map_err(|error| error.to_string())?;
        let name = words.first().map_or("", |word| word.text.as_str());
        let is_builtin = builtins::is_builtin(name) && (name != "echo" || is_alone);
        if is_builtin && (!is_alone || variables.is_some()) {
            return Err(format!("'{name}' cannot follow 'env' or be part of a pipeline"));
        }
        let mut parts = Vec::new();
        if follows_pipe && !(negations.is_empty() && reads_to_end(words)) {
            parts.push(self.helper(DRAINED));
        }
        match negations.as_slice() {
            ["not"] if !is_builtin => parts.push("not".to_owned()),
            all if all.contains(&"--crash") => parts.push(all.join(" ")),
            all => parts.extend(all.iter().map(|_| self.helper(NEGATE))),
        }
        if is_builtin {
            parts.push(self.builtin(name, &words[1..])?);
        } else {
            if variables.is_some() || BASH_WORDS.split_whitespace().any(|word| word == name) {
                parts.push("env".to_owned());
            }
            parts.extend(
                env_arguments(&variables.unwrap_or_default())
                    .into_iter()
                    .map(|text| self.word(&Word::plain(text))),
            );
            let has_options = words.iter().any(|word| word.text.starts_with('-'));
            if name == "diff" || (name == "cat" && has_options) {
                self.uses_rlit = true;
                parts.push(format!("\"$rlit\" {BUILTIN_FLAG}"));
            }
            parts.extend(words.iter().take(1).map(|name| match self.word(name) {
                // bash would take it for an assignment.
                plain if plain == name.text && plain.contains('=') => format!("'{plain}'"),
                word => word,
            }));
            parts.extend(words.iter().skip(1).map(|word| self.word(word)));
        }
        for redirect in command.redirects.iter().filter(|_| !is_builtin || name.ends_with("echo")) {
            parts.push(self.redirect(redirect)?);
        }
        Ok(parts.join(" "))
    }

    fn builtin(&mut self, name: &str, args: &[Word]) -> Result<String, String> {
        let has_options = args.first().is_some_and(|first| first.text.starts_with('-'));
        let is_known = args.iter().all(|word| !word.is_glob && !word.text.contains("%{readfile:"));
        let (start, end) = match name {
            "echo" | "@echo" if has_options && is_known => {
                let args: Vec<_> = args.iter().map(|word| word.text.clone()).collect();
                return Ok(format!(
                    "printf -- {}",
                    shell_word(&printf_format(
                        &tools::echo_alone(&args).map_err(|error| error.to_string())?
                    ))
                ));
            }
            "cd" | "pushd" | "export" | "umask" if args.len() != 1 => {
                return Err(format!("'{name}' supports only one argument"));
            }
            "@echo" => ("echo".to_owned(), ""),
            "cd" if args[0].text.contains("..") => ("cd -P".to_owned(), ""),
            "pushd" | "popd" => (name.to_owned(), " > /dev/null"),
            "mkdir" if !has_options => (self.helper(MAKE_FOLDERS), ""),
            _ => (name.to_owned(), ""),
        };
        Ok(args.iter().fold(start, |line, word| line + " " + &self.word(word)) + end)
    }

    fn redirect(&mut self, redirect: &Redirect) -> Result<String, String> {
        let Redirect { operator, target, .. } = redirect;
        let target =
            target.as_ref().ok_or_else(|| format!("a file name is missing after '{operator}'"))?;
        let target = self.word(target);
        match redirect.kind() {
            Some(RedirectKind::Input | RedirectKind::Output) => Ok(format!("{operator} {target}")),
            Some(RedirectKind::OutputAndError) => Ok(format!("&> {target}")),
            Some(RedirectKind::Error) => Ok(format!("2{operator} {target}")),
            Some(RedirectKind::ErrorToOutput | RedirectKind::Nothing) => Ok(format!("2>&{target}")),
            None => Err(format!("the internal shell does not support this use of '{operator}'")),
        }
    }

    fn word(&mut self, word: &Word) -> String {
        let quoted = |text: &str| {
            if text.is_empty() { String::new() } else { shell_word(text).into_owned() }
        };
        let (mut written, mut rest) = (String::new(), word.text.as_str());
        if word.is_glob {
            self.prelude.insert(SORT_AS_BYTES);
            while let Some(at) = rest.find(['*', '?', '[', ']']) {
                written.extend([&quoted(&rest[..at]), &rest[at..=at]]);
                rest = &rest[at + 1..];
            }
            return written + &quoted(rest);
        }
        for segment in shell::segments(rest) {
            match segment {
                Segment::Text(text) => written += &shell_word(text),
                Segment::File(name) => {
                    _ = write!(written, "\"$(< {})\"", shell_word(name));
                    self.files_read.insert(shell_word(name).into_owned());
                }
            }
        }
        if written.is_empty() { "''".to_owned() } else { written }
    }

    /// The name of a function of the prelude.
    fn helper(&mut self, definition: &'static str) -> String {
        self.prelude.insert(definition);
        definition.split('(').next().unwrap_or_default().to_owned()
    }
}

/// The system's `env` wants its options before the assignments.
fn env_arguments(changes: &[EnvChange<'_>]) -> Vec<String> {
    let (mut arguments, mut assignments) = (Vec::new(), Vec::new());
    for change in changes {
        match *change {
            EnvChange::Clear => {
                assignments.clear();
                arguments.push("-i".to_owned());
            }
            EnvChange::Unset(name) => {
                assignments.retain(|&(assigned, _)| assigned != name);
                arguments.extend(["-u".to_owned(), name.to_owned()]);
            }
            EnvChange::Set(name, value) => assignments.push((name, value)),
        }
    }
    arguments.extend(assignments.iter().map(|(name, value)| format!("{name}={value}")));
    arguments
}

fn reads_to_end(words: &[Word]) -> bool {
    let Some((name, args)) = words.split_first() else { return false };
    let name = text::from_os(text::to_path(&name.text).file_stem().unwrap_or_default());
    match READERS.contains(&name.as_str()) {
        true => !args.iter().any(|arg| {
            arg.text.contains("-input-file") || (name == "sed" && arg.text.contains('q'))
        }),
        false => args.iter().any(|arg| arg.text == "-") && name.starts_with("llvm-"),
    }
}

fn printf_format(bytes: &[u8]) -> String {
    let spell = |&byte: &u8| match byte {
        b'\n' => "\\n".to_owned(),
        b'%' => "%%".to_owned(),
        b' '..=b'~' if byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    bytes.iter().map(spell).collect()
}
