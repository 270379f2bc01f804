//! Target triples, the compiler checkers and `rlit doctor`, through the binary.

#[cfg(unix)]
mod checkers;
mod compilers;
#[cfg(unix)]
mod doctor;
mod spelling;
mod suites;
mod variants;

const LINUX: &str = "x86_64-unknown-linux-gnu";
const WINDOWS: &str = "x86_64-pc-windows-msvc";
const BOTH: &str = "--triple x86_64-unknown-linux-gnu --triple x86_64-pc-windows-msvc";

/// Writes out `[L]` and `[W]` in a list of verdicts.
fn in_full(verdicts: &str) -> String {
    verdicts.replace("[L]", &format!("[{LINUX}]")).replace("[W]", &format!("[{WINDOWS}]"))
}
