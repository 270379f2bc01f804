//! Checking a text in memory, for tests written in Rust.

use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::{fmt, io};

use crate::invocation::{Invocation, Outcome, run_with_checks};

/// Matches `input` against the directives in `checks`.
///
/// `flags` are FileCheck's own. `FILECHECK_OPTS` is not read. Diagnostics call the two texts `<checks>` and
/// `<stdin>`.
///
/// ```
/// let flags = ["--check-prefix=ARM", "-DREGISTER=x0", "--implicit-check-not=call"];
/// filecheck::check("ARM: ldr [[REGISTER]]", "ldr x0, [sp]", &flags)?;
/// # Ok::<(), filecheck::Failure>(())
/// ```
///
/// # Errors
///
/// If the input does not match, the directives or flags are malformed, or a limit is reached.
pub fn check(checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>, flags: &[&str]) -> Result<(), Failure> {
    let args: Vec<OsString> = ["FileCheck", "<checks>"].iter().chain(flags).map(OsString::from).collect();
    let mut report = Vec::new();
    let invocation = Invocation {
        args: &args,
        cwd: Path::new(""),
        env_options: None,
        stdin: &mut input.as_ref(),
        stdout: &mut io::sink(),
        stderr: &mut report,
        stderr_is_terminal: false,
        cancel: &AtomicBool::new(false),
        decline_unfamiliar: false,
    };
    let verdict = run_with_checks(invocation, Some(checks.as_ref()));
    let report = match verdict {
        Ok(true) => return Ok(()),
        Err(Outcome::Exit(0)) => {
            "error: nothing was checked, as a flag asks for help or the version\n".into()
        }
        _ => String::from_utf8_lossy(&report).into_owned(),
    };
    Err(Failure { is_mismatch: verdict.is_ok(), report })
}

/// Why [`check`] did not pass. `Debug` prints the report as it stands, so that `unwrap` is readable.
#[derive(Clone)]
pub struct Failure {
    is_mismatch: bool,
    report: String,
}

impl Failure {
    /// Whether the input was checked and did not match, as opposed to the test being broken.
    pub fn is_mismatch(&self) -> bool {
        self.is_mismatch
    }

    /// What FileCheck would print: the diagnostics and the annotated input.
    pub fn report(&self) -> &str {
        &self.report
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.report.trim_end())
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FileCheck failed:\n{self}")
    }
}

impl std::error::Error for Failure {}
