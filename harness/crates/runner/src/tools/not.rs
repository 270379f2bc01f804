//! LLVM's `not` program, as a rule for judging the status of the command that it runs.

use system::os::{self, Environment, ProcessSettings, Resource};

#[derive(Debug, Clone, Copy)]
pub struct Not {
    pub expects_crash: bool,
}

impl Not {
    /// Reads the arguments after `not`, and gives back those of the command.
    pub fn read<Arg: AsRef<str>>(args: &[Arg]) -> (Self, &[Arg]) {
        let expects_crash = args.first().is_some_and(|first| first.as_ref() == "--crash");
        (Self { expects_crash }, &args[usize::from(expects_crash)..])
    }

    /// An expected crash should be quick, and leave nothing behind.
    pub fn quieten_crash(environment: &mut Environment, settings: &mut ProcessSettings) {
        for name in ["LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"] {
            environment.entry(name.to_owned()).or_insert_with(|| "1".to_owned());
        }
        settings.limits.insert(Resource::CoreSize, Some(0));
    }

    /// The status of `not` and what it prints, given the command's status or why it did not start.
    pub fn judge(self, command: Result<i32, String>) -> (i32, String) {
        let abnormal = match command {
            Err(cause) => cause,
            Ok(status) if status < 0 => os::describe_crash(status),
            // `abort` on Windows exits 3.
            Ok(3) if os::IS_WINDOWS && self.expects_crash => return (0, String::new()),
            Ok(126) if !os::IS_WINDOWS => "Program could not be executed".to_owned(),
            Ok(127) if !os::IS_WINDOWS => "No such file or directory".to_owned(),
            Ok(status) => return ((self.expects_crash || status == 0).into(), String::new()),
        };
        ((!self.expects_crash).into(), format!("error: {abnormal}\n"))
    }

    pub fn not_found(name: &str) -> String {
        format!("error: unable to find `{name}' in PATH: No such file or directory\n")
    }
}
