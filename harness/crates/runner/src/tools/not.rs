//! LLVM's `not` program, as a rule for judging the status of the command that it runs.

use system::host;
use system::os::{self, Environment, ProcessSettings, Resource};

/// One call of `not`.
#[derive(Debug, Clone, Copy)]
pub struct Not {
    pub expects_crash: bool,
}

impl Not {
    /// Reads the arguments after `not`, and gives back those of the command.
    pub fn read(args: &[String]) -> (Self, &[String]) {
        let expects_crash = args.first().is_some_and(|first| first == "--crash");
        (Self { expects_crash }, &args[usize::from(expects_crash)..])
    }

    /// An expected crash should be quick, and leave nothing behind.
    pub fn quieten_crash(environment: &mut Environment, settings: &mut ProcessSettings) {
        for name in ["LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"] {
            environment.entry(name.to_owned()).or_insert_with(|| "1".to_owned());
        }
        settings.limits.insert(Resource::CoreSize, Some(0));
    }

    /// The status of `not` and what it prints, given the command's status.
    pub fn judge(self, status: i32) -> (i32, String) {
        if status < 0 {
            self.judge_abnormal(&os::describe_crash(status))
        } else if let Some(cause) = host::start_failure(status) {
            self.judge_abnormal(cause)
        } else if self.expects_crash {
            ((Some(status) != host::ABORT_STATUS).into(), String::new())
        } else {
            ((status == 0).into(), String::new())
        }
    }

    /// The same for a command that crashed or did not start.
    pub fn judge_abnormal(self, cause: &str) -> (i32, String) {
        ((!self.expects_crash).into(), format!("error: {cause}\n"))
    }

    /// What `not` prints, before it exits 1, if there is no such program.
    pub fn not_found(name: &str) -> String {
        format!("error: unable to find `{name}' in PATH: No such file or directory\n")
    }
}
