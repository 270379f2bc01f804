//! Writes the command that runs a failed test again, where the results show that it will work.

use results::formats::{ReportedTest, TestRunner};
use system::text;

use crate::input::IGNORE_FAIL;

/// `files` are those that the failing command names.
pub fn command(test: &ReportedTest, files: &[String]) -> Option<String> {
    if let Some(command) = test.result.output.reproduce_command() {
        return Some(command);
    }
    let (folder, name) = test.id.folder_and_name().unwrap_or(("", &test.id.path));
    match &test.source.runner {
        TestRunner::Unknown => None,
        TestRunner::Rlit(arguments) => {
            let arguments = arguments.iter().filter(|word| *word != IGNORE_FAIL);
            Some(format!("rlit -v {}", quoted(arguments)))
        }
        TestRunner::Lit => Some(quoted(["llvm-lit", "-v", lit_file(test, files)?])),
        TestRunner::Nextest => {
            let is_plain = |c: char| c.is_alphanumeric() || "_-:/".contains(c);
            let filter = format!("binary_id(={folder}) & test(={name})");
            (folder.chars().chain(name.chars()).all(is_plain))
                .then(|| quoted(["cargo", "nextest", "run", "-E", &filter]))
        }
        TestRunner::Pytest => {
            let class = folder.rsplit('/').next().unwrap_or(folder);
            Some(quoted(["pytest", &pytest_id(test, class, name)?]))
        }
        TestRunner::Ninja { .. } => {
            let flags = test.source.ninja_flags.as_ref()?;
            Some(format!("ninja {}", quoted(flags.iter().chain([&test.id.path]))))
        }
    }
}

/// The test's own file, if the failing command names it. Nothing else tells where the suite is.
fn lit_file<'a>(test: &ReportedTest, files: &'a [String]) -> Option<&'a str> {
    test.result.output.failing_step()?;
    let mut in_suite = test.id.path.as_str();
    // JUnit has `SUITE.FOLDER/NAME`, or `SUITE.SUITE/NAME` at the top, with `_` for a folder's dots.
    if let Some(suite) = &test.source.junit_suite {
        in_suite = in_suite.strip_prefix(suite.as_str())?.strip_prefix('.')?;
        in_suite = in_suite.strip_prefix(&format!("{suite}/")).unwrap_or(in_suite);
    }
    let ending = format!("/{}", in_suite.replace('.', "_"));
    let matching = files.iter().filter(|file| file.replace('.', "_").ends_with(&ending));
    matching.min_by_key(|file| file.len()).map(String::as_str)
}

/// The class `a.b.C` does not say where the file's path ends, but the traceback does.
fn pytest_id(test: &ReportedTest, class: &str, name: &str) -> Option<String> {
    let traced = test.result.output.printed_lines().filter_map(|line| {
        let (module, _) = line.split_once(".py:")?;
        Some(module)
    });
    let own = test.source.file.iter().filter_map(|file| file.strip_suffix(".py"));
    let is_own = |module: &&str| {
        let classes = class.strip_prefix(&module.replace(['/', '\\'], "."));
        !module.is_empty() && classes.is_some_and(|it| it.is_empty() || it.starts_with('.'))
    };
    let module = own.chain(traced).filter(is_own).max_by_key(|module| module.len())?;
    let classes = class[module.len()..].replace('.', "::");
    Some(format!("{}.py{classes}::{name}", module.replace('\\', "/")))
}

fn quoted(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let words = words.into_iter().map(|word| text::shell_word(word.as_ref()).to_string());
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use results::formats::{Report, read};

    use crate::platform::TestSummary;

    fn command(file: &str) -> Option<String> {
        let mut report: Report<TestSummary> = read(file.as_bytes());
        report.tests.remove(0).failure.unwrap().reproduce
    }

    fn junit(suite: &str, class: &str, name: &str, output: &str) -> Option<String> {
        let test = format!(
            "<testcase classname='{class}' name='{name}'><failure>{output}</failure></testcase>"
        );
        command(&format!("<testsuite name='{suite}'>{test}</testsuite>"))
    }

    #[test]
    fn lit_is_given_the_tests_own_file() {
        let log = "Exit Code: 1\n\nCommand Output (stdout):\n--\n# RUN: at line 1\n\
            cc /t/v1.2/Inputs/a.c /t/v1.2/a.c /t/Inputs/b.c /t/b.c\n\n--\n";
        assert_eq!(junit("s", "s.v1_2", "a.c", log).unwrap(), "llvm-lit -v /t/v1.2/a.c");
        assert_eq!(junit("s", "s.s", "b.c", log).unwrap(), "llvm-lit -v /t/b.c");
        assert_eq!(junit("s", "s.other", "a.c", log), None);
        assert_eq!(junit("unit", "unit.global", "rounds", "FAILED"), None);
    }

    #[test]
    fn pytest_is_given_the_file_of_the_traceback() {
        let log = "tests/Sub.py:3: in helper\ntests/Sub.d/test_a.py:9: AssertionError";
        assert_eq!(
            junit("pytest", "tests.Sub.d.test_a.lower", "test_c[a/b]", log).unwrap(),
            "pytest 'tests/Sub.d/test_a.py::lower::test_c[a/b]'"
        );
        assert_eq!(junit("pytest", "tests.test_a", "test_c", log), None);
        assert_eq!(junit("pytest", "", "tests.Sub", log), None);
    }

    #[test]
    fn ninja_is_given_its_folder() {
        let log = "ninja: Entering directory `my build'\n[1/2] A\nFAILED: a.o\ncc\n";
        assert_eq!(command(log).unwrap(), "ninja -C 'my build' a.o");
        assert_eq!(command("FAILED: build\nmake\n"), None);
    }
}
