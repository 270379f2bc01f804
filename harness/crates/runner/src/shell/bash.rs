//! Writes RUN lines as bash commands that do what rlit's shell would do with them.

use std::collections::BTreeSet;
use std::fmt::Write;

use suite::shell::{
    self, Connector, EnvChange, Pipeline, Prefixes, Redirect, RedirectKind, Segment, ShellCommand,
    SyntaxError, Word,
};
use system::os::Resource;
use system::text::{self, shell_word};

use super::builtins::{self, Builtin};
use super::error::{Fault, Stop};
use super::{external, redirect};
use crate::tools::BUILTIN_FLAG;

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
const POP_FOLDER: &str = "pop_folder() { popd > /dev/null || exit; }";
const UNEXPORT_ALL: &str = "export -n $(compgen -e)";
const SORT_AS_BYTES: &str = "LC_COLLATE=C";

/// Translates the lines of one test, and collects what they need before them.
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
    /// `pipefail` is the config's.
    pub fn new(pipefail: bool) -> Self {
        Self { prelude: BTreeSet::new(), uses_rlit: false, pipefail, files_read: BTreeSet::new() }
    }

    /// A line of the external shell.
    pub fn verbatim(line: &str) -> String {
        format!("{{ {}; }}", external::with_file_contents(line))
    }

    /// A line of the internal shell. A command that the shell would refuse ends the script in its
    /// turn; a fault, which no XFAIL excuses, leaves the test without one.
    pub fn translate(
        &mut self,
        pipelines: &[Pipeline],
        line: Option<usize>,
    ) -> Result<String, Fault> {
        let fault = |message: String| Fault { line, message };
        let mut written = String::new();
        let last_recovery = pipelines
            .iter()
            .rposition(|it| [Connector::Or, Connector::Sequence].contains(&it.after))
            .unwrap_or(0);
        for (index, Pipeline { after, commands }) in pipelines.iter().enumerate() {
            match *after {
                Connector::Background => return Err(fault("the internal shell has no '&'".into())),
                Connector::Sequence if written.is_empty() => {}
                Connector::Sequence => written += "; ",
                _ => _ = write!(written, " {} ", after.spelling()),
            }
            written += &match self.pipeline(commands, index < last_recovery) {
                Ok(pipeline) => pipeline,
                Err(Stop::Refused(why)) => {
                    format!("{{ echo {} >&2; exit 127; }}", shell_word(&why))
                }
                Err(Stop::Fault(why)) => return Err(fault(why)),
            };
        }
        // `$(< FILE)` cannot fail a command.
        let files = std::mem::take(&mut self.files_read);
        Ok(files.iter().map(|file| format!("[ -r {file} ] || exit; ")).collect::<String>()
            + &written)
    }

    /// `is_overlooked` says that the line can succeed although the pipeline fails.
    fn pipeline(&mut self, commands: &[ShellCommand], is_overlooked: bool) -> Result<String, Stop> {
        let (mut guards, mut stages) = (String::new(), Vec::new());
        for (position, ShellCommand { words, redirects }) in commands.iter().enumerate() {
            let prefixes = Prefixes::read(words)?;
            let name = prefixes.words.first().map_or("", |name| &name.text);
            let is_builtin = builtins::is_builtin(name, &prefixes, commands.len() > 1)?;
            // Of the built-ins, only `echo` looks at its redirects.
            let redirects = if is_builtin && !name.ends_with("echo") { &[][..] } else { redirects };
            redirect::check(redirects)?;
            let is_overlooked = is_overlooked
                || (!self.pipefail && position + 1 < commands.len())
                // One negation of a program lets the failure to start it through by itself.
                || prefixes.negations.len() > usize::from(!is_builtin);
            if is_overlooked {
                guards += &self.guards(&prefixes, is_builtin, redirects);
            }
            let mut parts = Vec::new();
            if position > 0 && !(prefixes.negations.is_empty() && reads_to_end(prefixes.words)) {
                parts.push(self.helper(DRAINED));
            }
            match prefixes.negations.as_slice() {
                ["not"] if !is_builtin => parts.push("not".to_owned()),
                all if prefixes.expects_crash() => parts.push(all.join(" ")),
                all => parts.extend(all.iter().map(|_| self.helper(NEGATE))),
            }
            if is_builtin {
                parts.push(self.builtin(name, &prefixes.words[1..], redirects)?);
            } else {
                parts.extend(self.program(name, &prefixes));
            }
            for redirect in redirects {
                parts.push(self.redirect(redirect)?);
            }
            stages.push(parts.join(" "));
        }
        let pipeline = stages.join(" | ");
        Ok(if guards.is_empty() { pipeline } else { format!("{{ {guards}{pipeline}; }}") })
    }

    /// A missing program, folder or redirected file fails a test whatever becomes of the command's
    /// status.
    fn guards(
        &mut self,
        prefixes: &Prefixes<'_>,
        is_builtin: bool,
        redirects: &[Redirect],
    ) -> String {
        let Some(name) = prefixes.words.first() else { return String::new() };
        if let ("cd" | "pushd", [_, folder]) = (name.text.as_str(), prefixes.words) {
            return format!("[ -d {} ] || exit; ", self.word(folder));
        }
        let mut guards = String::new();
        // `env` may look on another `PATH`.
        if !is_builtin && prefixes.env.is_none() && !["diff", "cat"].contains(&name.text.as_str()) {
            _ = write!(guards, "{} {}; ", self.helper(NEEDS), self.word(name));
        }
        for redirect in redirects {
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

    fn program(&mut self, name: &str, Prefixes { env, words, .. }: &Prefixes<'_>) -> Vec<String> {
        let mut parts = Vec::new();
        if env.is_some() || BASH_WORDS.split_whitespace().any(|word| word == name) {
            parts.push("env".to_owned());
            let arguments = env_arguments(env.as_deref().unwrap_or_default(), name);
            parts.extend(arguments.into_iter().map(|text| self.word(&Word::plain(text))));
        }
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
        parts
    }

    fn builtin(
        &mut self,
        name: &str,
        args: &[Word],
        redirects: &[Redirect],
    ) -> Result<String, Stop> {
        let texts: Vec<String> = args.iter().map(|word| word.text.clone()).collect();
        let has_options = texts.first().is_some_and(|first| first.starts_with('-'));
        let reads_file = texts.iter().any(|text| text.contains("%{readfile:"));
        let start = match Builtin::parse(name, args) {
            // The number is not known yet.
            Err(_) if reads_file && matches!((name, args), ("umask", [_]) | ("ulimit", [_, _])) => {
                name.to_owned()
            }
            Err(stop) => return Err(stop),
            Ok(Builtin::Echo) => {
                let output = builtins::echo_output(name, &texts, redirects)?;
                if has_options && !reads_file && !args.iter().any(|word| word.is_glob) {
                    return Ok(format!("printf -- {}", shell_word(&printf_format(&output))));
                }
                "echo".to_owned()
            }
            Ok(Builtin::Files) => {
                builtins::file_command(name, &texts)?;
                if name == "mkdir" && !has_options {
                    self.helper(MAKE_FOLDERS)
                } else {
                    name.into()
                }
            }
            Ok(Builtin::Cd(folder)) => {
                let option = if folder.contains("..") { "-P " } else { "" };
                return Ok(format!("cd {option}{}", self.folder(folder)));
            }
            Ok(Builtin::Pushd(folder)) => {
                return Ok(format!("pushd {} > /dev/null", self.folder(folder)));
            }
            Ok(Builtin::Popd) => self.helper(POP_FOLDER),
            Ok(Builtin::Export(changes)) => match changes[..] {
                [EnvChange::Clear] => return Ok(UNEXPORT_ALL.to_owned()),
                // A bare name does nothing, where bash would pass on the user's own variable.
                [] if !reads_file => ":".to_owned(),
                _ => name.to_owned(),
            },
            // The internal shell counts this limit in bytes, and bash in KiB.
            Ok(Builtin::Ulimit(Resource::FileSize, Some(bytes))) => {
                return Ok(format!("ulimit -f {}", bytes / 1024));
            }
            Ok(Builtin::Nothing | Builtin::Umask(_) | Builtin::Ulimit(..)) => name.to_owned(),
        };
        Ok(args.iter().fold(start, |line, word| line + " " + &self.word(word)))
    }

    /// The argument of `cd` or `pushd`, which bash must not take for an option.
    fn folder(&mut self, name: &str) -> String {
        let start = if name.starts_with(['-', '+']) { "./" } else { "" };
        self.word(&Word::plain(format!("{start}{name}")))
    }

    fn redirect(&mut self, redirect: &Redirect) -> Result<String, Stop> {
        let Redirect { operator, target, .. } = redirect;
        let missing = || Stop::Fault(SyntaxError::NoFileName(*operator).to_string());
        let target = self.word(target.as_ref().ok_or_else(missing)?);
        Ok(match redirect.kind() {
            Some(RedirectKind::OutputAndError) => format!("&> {target}"),
            Some(RedirectKind::Error) => format!("2{operator} {target}"),
            Some(RedirectKind::ErrorToOutput | RedirectKind::Nothing) => format!("2>&{target}"),
            _ => format!("{operator} {target}"),
        })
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

/// The system's `env` wants its options before the assignments, and has more of them, which the
/// internal shell takes for the `program`.
fn env_arguments(changes: &[EnvChange<'_>], program: &str) -> Vec<String> {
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
    arguments.extend(program.starts_with('-').then(|| "--".to_owned()));
    arguments.extend(assignments.iter().map(|(name, value)| format!("{name}={value}")));
    arguments
}

fn reads_to_end(words: &[Word]) -> bool {
    let Some((name, args)) = words.split_first() else { return false };
    let name = text::from_os(text::to_path(&name.text).file_stem().unwrap_or_default());
    if !READERS.contains(&name.as_str()) {
        return name.starts_with("llvm-") && args.iter().any(|arg| arg.text == "-");
    }
    !args
        .iter()
        .any(|arg| arg.text.contains("-input-file") || (name == "sed" && arg.text.contains('q')))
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
