//! `FileCheck`, from the `filecheck` library.

use filecheck::internals::{self, Status};
use system::text;

use super::call::{Call, ToolError, Trouble};

pub(super) fn run(call: &mut Call<'_>) -> Result<(), ToolError> {
    let args: Vec<_> = call.args.iter().map(|arg| text::to_os(arg)).collect();
    let options = call.environment.get("FILECHECK_OPTS").map(|options| text::to_os(options));
    let status = internals::run_for_status(filecheck::Invocation {
        args: &args,
        cwd: call.folder,
        env_options: options.as_deref(),
        stdin: call.stdin,
        stdout: call.stdout,
        stderr: call.stderr,
        stderr_is_terminal: call.stderr_is_terminal
            && call.environment.get("TERM").is_none_or(|term| term != "dumb"),
        cancel: call.cancel,
        decline_unfamiliar: call.may_decline,
    });
    match status.exit_code() {
        Some(0) => Ok(()),
        Some(code) => Err(ToolError::failed(code.into(), "")),
        None if status == Status::Unfamiliar => Err(ToolError::Declined),
        None => Err(Trouble::Reported.into()),
    }
}
