//! Exit codes, and the message for an error that ends rlit.

use std::io;

use suite::config::ConfigError;
use suite::diagnostics::say;
use suite::list::ListError;

pub const TESTS_FAILED: u8 = 1;
/// The run itself went wrong.
pub const TROUBLE: u8 = 2;
/// What a shell reports for a program that SIGPIPE has ended.
const OUTPUT_CLOSED: u8 = 141;

/// Prints the error, and gives its exit code.
pub fn explain(error: &anyhow::Error) -> u8 {
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        _ = usage.print();
        return if usage.use_stderr() { TROUBLE } else { 0 };
    }
    match (error.downcast_ref(), error.downcast_ref::<io::Error>()) {
        (Some(ListError::Config(ConfigError::Exit(code))), _) => *code,
        // These two are in lit's words.
        (Some(reported @ ListError::Reported(_)), _) => {
            say(reported);
            TROUBLE
        }
        (Some(none @ ListError::NoTests), _) => {
            say(format_args!("error: {none}"));
            TROUBLE
        }
        (_, Some(error)) if error.kind() == io::ErrorKind::BrokenPipe => OUTPUT_CLOSED,
        _ => {
            say(format_args!("rlit: error: {error:#}"));
            TROUBLE
        }
    }
}
