//! Checking a compiler's output in memory, for tests written in Rust.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::{fmt, io};

use crate::execute::{Overrides, execute};
use crate::invocation::{Invocation, Status};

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
pub fn check(
    checks: impl AsRef<[u8]>,
    input: impl AsRef<[u8]>,
    flags: &[&str],
) -> Result<(), Failure> {
    call("<checks>".as_ref(), Some(checks.as_ref()), input.as_ref(), flags)
}

/// Like [`check`], with the directives in a file, which is usually the source that was compiled.
/// Diagnostics name that file and its lines.
///
/// ```
/// let test = "examples/programs/folding.calc";
/// filecheck::check_file(test, "push 14\nret\n", &[])?;
///
/// let failure = filecheck::check_file(test, "push 15\nret\n", &[]).unwrap_err();
/// assert!(failure.report().starts_with("examples/programs/folding.calc:4:"));
/// # Ok::<(), filecheck::Failure>(())
/// ```
///
/// # Errors
///
/// As for [`check`], and if the file cannot be read. A file with no directive is an error too.
pub fn check_file(
    file: impl AsRef<Path>,
    input: impl AsRef<[u8]>,
    flags: &[&str],
) -> Result<(), Failure> {
    let file = file.as_ref();
    // On a command line, these would start a flag or name a response file.
    let is_special = matches!(file.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    let file = if is_special { Path::new(".").join(file) } else { file.to_owned() };
    call(file.as_os_str(), None, input.as_ref(), flags)
}

fn call(
    name: &OsStr,
    checks: Option<&[u8]>,
    mut input: &[u8],
    flags: &[&str],
) -> Result<(), Failure> {
    let mut args = vec![OsString::from("FileCheck"), name.to_owned()];
    args.extend(flags.iter().map(OsString::from));
    let mut report = Vec::new();
    let invocation = Invocation {
        args: &args,
        cwd: Path::new(""),
        env_options: None,
        stdin: &mut input,
        stdout: &mut io::sink(),
        stderr: &mut report,
        stderr_is_terminal: false,
        cancel: &AtomicBool::new(false),
        decline_unfamiliar: false,
    };
    let status = execute(invocation, Overrides { checks, ..Overrides::default() });
    let report = match status {
        Status::Match => return Ok(()),
        Status::Help => {
            "error: nothing was checked, as a flag asks for help or the version\n".into()
        }
        _ => String::from_utf8_lossy(&report).into_owned(),
    };
    Err(Failure { is_mismatch: status == Status::Mismatch, report })
}

/// Why [`check`] or [`check_file`] did not pass. `Debug` prints the report as it stands, so that `unwrap` is readable.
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
