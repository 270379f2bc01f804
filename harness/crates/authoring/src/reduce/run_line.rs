//! The RUN line of a reduced test: the crashed command alone, in the suite's own words.

use runner::run::Stopped;
use suite::discovery::Test;
use suite::script::{Expansion, Script};
use suite::shell::Word;
use system::text;

use super::input::{Argument, CrashInput, Language};

/// With the mark that makes it a comment.
pub(super) fn write(test: &Test, stopped: &Stopped, input: &CrashInput) -> String {
    let script = Script::read(test.paths(), false).ok();
    let written = script.as_ref().zip(stopped.line).and_then(|(it, at)| it.directives.run_text(at));
    let (program, length) = spelling(test, written.unwrap_or_default(), &stopped.invocation.args)
        .unwrap_or_else(|| (quoted(&stopped.invocation.args[0]), 1));
    let mut words = own_variables(test, stopped);
    words.push(program);
    let folder = text::from_os(test.file().parent().unwrap_or(&test.suite.source_root));
    for argument in &input.arguments[length - 1..] {
        words.push(match argument {
            Argument::Text(text) => quoted(text).replace(&folder, "%S"),
            Argument::Input => "%s".to_owned(),
            Argument::Output => "%t".to_owned(),
        });
    }
    words.extend(input.is_on_stdin().then(|| "< %s".to_owned()));
    let mark = match input.language {
        Language::Llvm if input.extension == "mir" => "# ".to_owned(),
        Language::Llvm => "; ".to_owned(),
        Language::CFamily => "// ".to_owned(),
        Language::Other => script.map(|script| own_mark(&script.contents)).unwrap_or_default(),
    };
    format!("{mark}RUN: {}", words.join(" "))
}

/// The word of the old RUN line, such as `%clang_cc1`, that stands for the most of `args` from their
/// start, and for how many.
fn spelling(test: &Test, written: &str, args: &[String]) -> Option<(String, usize)> {
    let paths = test.paths();
    let expansion = Expansion::new(&test.config, &paths);
    let length = |word: &str| {
        let line = expansion.command(word).ok()?;
        let (program, rest) = line.calls().next()?.words.split_first()?;
        // `--tools-from` may have put the program in another folder.
        let is_same = program.program() == Word::plain(&args[0]).program()
            && rest.iter().map(|word| &word.text).eq(args.get(1..=rest.len()).unwrap_or_default());
        is_same.then_some(1 + rest.len())
    };
    let words = written.split(|c: char| c.is_whitespace() || c == '|');
    words
        .filter_map(|word| Some((word.to_owned(), length(word)?)))
        .max_by_key(|(_, length)| *length)
}

/// An `env` for what the test's own `export` and `env` have set.
fn own_variables(test: &Test, stopped: &Stopped) -> Vec<String> {
    let mut words = Vec::new();
    let contents = std::fs::read(test.file()).map(|bytes| text::decode(&bytes)).unwrap_or_default();
    for (name, value) in &stopped.invocation.environment {
        if test.config.environment.get(name) != Some(value)
            && contents.contains(&format!(" {name}="))
        {
            words.extend(words.is_empty().then(|| "env".to_owned()));
            words.push(quoted(&format!("{name}={value}")));
        }
    }
    words
}

/// What the test has before its first RUN.
fn own_mark(contents: &[u8]) -> String {
    let text = text::decode(contents);
    let mark = text.lines().find_map(|line| Some(line.split_once("RUN:")?.0));
    mark.unwrap_or_default().to_owned()
}

fn quoted(word: &str) -> String {
    text::shell_word(word).replace('%', "%%")
}
