//! Writes the command that runs a failed test again, with the program that ran it.

use results::formats::{ReportedTest, TestRunner};
use system::text;

/// `files` are those that the failing command names. None if the program is not known.
pub fn command(test: &ReportedTest, files: &[String]) -> Option<String> {
    if let Some(command) = test.result.output.reproduce_command() {
        return Some(command);
    }
    let (class, name) = test.id.folder_and_name().unwrap_or(("", &test.id.path));
    Some(match &test.source.runner {
        TestRunner::Unknown => return None,
        TestRunner::Rlit(arguments) => format!("rlit -v {}", quoted(arguments)),
        TestRunner::Lit => lit_command(name, files),
        // GoogleTest's XML does not name the program.
        TestRunner::GoogleTest => quoted(&["PROGRAM", &format!("--gtest_filter={class}.{name}")]),
        TestRunner::Nextest => {
            let filter = format!("binary_id(={class}) & test(={name})");
            quoted(&["cargo", "nextest", "run", "-E", &filter])
        }
        TestRunner::Pytest => {
            // By convention a class starts with a capital, and a module does not.
            let (classes, modules): (Vec<&str>, Vec<&str>) =
                class.split('.').partition(|part| part.starts_with(char::is_uppercase));
            let file = format!("{}.py", modules.join("/"));
            quoted(&["pytest", &[&[file.as_str()], &classes[..], &[name]].concat().join("::")])
        }
        TestRunner::Ninja { .. } => quoted(&["ninja", &test.id.path]),
    })
}

/// By the test's file, if the failing command names that.
fn lit_command(name: &str, files: &[String]) -> String {
    let without_triple = name.split(" [").next().unwrap_or(name);
    let ending = format!("/{without_triple}");
    match files.iter().find(|file| file.ends_with(&ending)) {
        Some(file) => quoted(&["llvm-lit", "-v", file]),
        None => {
            let filter = format!("{}$", regex::escape(without_triple));
            quoted(&["llvm-lit", "-v", "--filter", &filter, "."])
        }
    }
}

fn quoted(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| text::shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}
