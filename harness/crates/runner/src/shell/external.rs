//! Writes a test's RUN lines as a script, and has the system's shell run it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use fancy_regex::Regex;
use results::{Remark, Transcript};
use suite::script::RunLine;
use suite::shell::{self, Segment};
use system::capture::Capture;
use system::fork_server::ShellHook;
use system::os::{self, Incident, Launch};
use system::{host, paths, text};

use super::context::Context;
use super::error::Fault;
use super::evidence::Finished;
use super::own_programs::OwnPrograms;
use super::transcript;

/// One capture holds all of a script's commands, so it is allowed more than one command's.
const COMMANDS_PER_CAPTURE: usize = 64;

/// The system's shell.
pub struct ExternalShell {
    /// Without it, `/bin/sh` serves, or `cmd` on Windows.
    pub bash: Option<PathBuf>,
    /// Such as valgrind.
    pub run_under: Vec<String>,
    /// Whether its commands can start warm.
    pub takes_hook: OnceLock<bool>,
}

impl ExternalShell {
    /// Runs all of `lines` as one script, which stays beside the test's `%t`.
    pub fn run(&self, lines: &[RunLine], context: &Context<'_>) -> Result<Finished, Fault> {
        let (extension, script, shell) = if host::HAS_CMD_SHELL && self.bash.is_none() {
            (".script.bat", batch_script(lines), vec!["cmd".to_owned(), "/c".to_owned()])
        } else {
            let shell = text::from_os(self.bash.as_deref().unwrap_or(Path::new("/bin/sh")));
            (".script", bash_script(lines, context), [self.run_under.clone(), vec![shell]].concat())
        };
        let file = text::from_os(&context.paths.temp_base) + extension;
        std::fs::write(text::to_path(&file), text::encode(&script))
            .map_err(|error| Fault::cannot(&format!("write {file}"), &error))?;
        let (own_programs, mut environment) = OwnPrograms::prepare(context, true)?;
        let mut args = [shell, vec![file]].concat();
        if let Some(gpu) = context.gpu {
            // If the test is ended meanwhile, so is the shell, as soon as it starts.
            _ = gpu.hold(&mut environment).map_err(Fault::no_slot)?;
            args.splice(..0, gpu.setup.prefix.iter().cloned());
        }

        let found = paths::find_program(&args[0], context.environment)
            .or_else(|| paths::which_on_own_path(&args[0]));
        let program = found.unwrap_or_else(|| text::to_path(&args[0]));
        let may_start_warm = context.starter.may_start_warm()
            && context.gpu.is_none()
            && self.run_under.is_empty()
            && !environment.contains_key("BASH_ENV")
            && !lines.iter().any(|line| may_address_a_process(&line.command))
            && *self.takes_hook.get_or_init(|| ShellHook::works_in(&program));
        let hook = may_start_warm.then(|| ShellHook::install(&mut environment)).flatten();
        let command = os::ProcessSpec {
            program: &program,
            args: &args,
            environment: &environment,
            folder: &context.paths.folder,
        };
        let [mut stdout, mut stderr] = [(); 2]
            .map(|()| Capture::new(context.output_limit.saturating_mul(COMMANDS_PER_CAPTURE)));
        let mut run = || os::run_to_end(context.tree, &command, &mut stdout, Some(&mut stderr));
        let start_warm = |launch: &Launch<'_>| context.starter.start_warm(launch, context.tree);
        let (ended, incident) = match hook {
            Some(hook) => hook.serve(context.tree, &start_warm, run),
            None => (run(), None),
        };
        let mut ended =
            ended.map_err(|error| Fault::cannot(&format!("run {}", args[0]), &error))?;
        ended.incident = incident.or(ended.incident);
        let mut stderr = stderr.text();
        stderr.extend(ended.incident.map(|incident| transcript::remark_on(incident).to_string()));
        let trouble = own_programs.trouble();
        stderr.extend(trouble.as_ref().map(Remark::to_string));
        let steps = Transcript::of_external_shell(stdout.text(), &stderr);
        Ok(Finished {
            transcript: Transcript { status: ended.status.into(), ..steps },
            is_unresolved: trouble.is_some() || ended.incident.is_some_and(Incident::voids_verdict),
            failed_line: None,
        })
    }
}

/// A signal or a clock would reach the shell's child, and not the fork that it stands in for. So no
/// command is warm in a script that could go on while one runs, time one, or bring in other lines.
fn may_address_a_process(command: &str) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        let background = r"(^|[^&<>|])&([^&>]|$)|[<>]\(";
        let own_id = r"\$\{?(\$|BASHPID)";
        let keyword = r"(^|[\s;&|({`])(coproc|times?|eval|source|\.)(\s|;|$)";
        Regex::new(&[background, own_id, keyword].join("|")).expect("it is valid")
    });
    SIGNS.is_match(command).unwrap_or(true)
}

/// The shell's trace is part of the transcript, so the script has the very shape of lit's.
fn bash_script(lines: &[RunLine], context: &Context<'_>) -> String {
    let mut script = if context.pipefail { "set -o pipefail;" } else { "" }.to_owned();
    // macOS takes these out of the shell's own environment.
    for (name, value) in context.environment.iter().filter(|(name, _)| name.starts_with("DYLD_")) {
        _ = write!(script, "export {name}={};", text::shell_word(value));
    }
    let step = |line: &RunLine| {
        let (command, label) = (with_file_contents(&line.command), &line.label);
        let (announcement, action) = match command.as_str() {
            "" => (format!("'{label}' has no command after substitutions"), String::new()),
            _ => (
                format!("{} \\# '{label}'", text::shell_word(&command)),
                format!(" && {{ {command}; }}"),
            ),
        };
        format!(
            "{{ {{ set +x; }} 2>/dev/null && echo {announcement} >&2 && {{ set -x; }} 2>/dev/null{action}; }}"
        )
    };
    script + "set -x;" + &lines.iter().map(step).collect::<Vec<_>>().join(" &&\n") + "\n"
}

/// `$(cat FILE)` cannot fail, so a check that the file exists follows the command.
pub(super) fn with_file_contents(line: &str) -> String {
    let (mut command, mut checks) = (String::new(), String::new());
    for segment in shell::segments(line) {
        match segment {
            Segment::Text(text) => command += text,
            Segment::File(name) => {
                _ = write!(command, "$(cat {})", text::shell_word(name));
                _ = write!(checks, " && test -e {name}");
            }
        }
    }
    command + &checks
}

fn batch_script(lines: &[RunLine]) -> String {
    let step = |line: &RunLine| {
        format!(
            "@rem {}\r\n{}\r\n@if %ERRORLEVEL% NEQ 0 EXIT %ERRORLEVEL%\r\n",
            line.label, line.command
        )
    };
    "@echo on\r\n".to_owned() + &lines.iter().map(step).collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_script_that_waits_for_each_command_may_start_them_warm() {
        let doubtful =
            ["a &", "(a)& b", "a 2>&1&", "a <(b)", "coproc a", "kill $$", "a; . b", "time a"];
        for line in doubtful {
            assert!(may_address_a_process(line), "{line}");
        }
        for line in ["a 2>&1 | b && c", "a &> b <&- |& c", "a -time ./b /c/source d.", "a $(b) $?"]
        {
            assert!(!may_address_a_process(line), "{line}");
        }
    }
}
