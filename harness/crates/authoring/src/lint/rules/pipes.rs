//! `missing-pipe`: output that never reaches the FileCheck that was meant to read it.

use suite::script::Keyword;
use suite::shell::Dialect;
use suite::variants::{Command, Word, commands};
use system::{paths, text};

use crate::lint::Rule;
use crate::lint::finding::Problem;
use crate::lint::readers::{Invocation, is_filecheck, is_script, parse_call};
use crate::lint::test_script::TestScript;

pub fn check(script: &TestScript<'_>, calls: &[Invocation<'_>]) -> Vec<Problem> {
    let problem = |line, message: String, help| {
        Problem::new(Rule::MissingPipe, script.locate(line, b"FileCheck"), message, help)
    };
    let mut problems = stranded(script);
    for line in script.lines.iter().filter(|line| line.command.contains("FileCheck")) {
        let commands = commands(&line.command);
        for (command, _) in commands
            .iter()
            .zip(commands.iter().skip(1))
            .filter(|(command, next)| pipes_nothing(&line.command, command, next))
        {
            let message = format!(
                "the output of `{}` goes to a file, so FileCheck reads nothing",
                command.words[0].program()
            );
            problems.push(problem(line, message, "drop the `>`, or write `| tee FILE`"));
        }
        for command in commands.iter().filter(|command| !is_filecheck(&command.words[0])) {
            let program = command.words[0].program();
            if command.outputs.iter().any(|output| {
                is_filecheck(output) && is_followed_by_checks(script, command, output)
            }) {
                let message = format!(
                    "the output of `{program}` goes to a file named FileCheck, and is never checked"
                );
                problems.push(problem(line, message, "write `|` in place of `>`"));
            } else if swallows_filecheck(script, command) {
                let message = format!(
                    "FileCheck is an argument of `{program}` here, so the output is never checked"
                );
                problems.push(problem(line, message, "write `|` before FileCheck"));
            }
        }
    }
    for Invocation { line, command, call, .. } in calls {
        let has_input =
            command.follows_pipe || command.input.is_some() || call.input_file().is_some();
        // In bash, a group passes its input on to the commands inside.
        let may_inherit_input =
            script.format.dialect == Dialect::External && line.command.contains(['(', '{']);
        if !has_input && !may_inherit_input && !command.is_negated {
            let help = "pipe a command's output to it, or name a file with `--input-file`";
            problems.push(problem(line, "this FileCheck has no input".to_owned(), help));
        }
    }
    problems
}

/// `| FileCheck` in a plain comment under a RUN line, which it was meant to continue.
fn stranded(script: &TestScript<'_>) -> Vec<Problem> {
    const PIPE: &[u8] = b"| FileCheck";
    let run_lines = script.occurrences.iter().filter(|found| found.keyword == Keyword::Run);
    let pipes = run_lines.filter_map(|found| {
        let next_line = script.contents.get(found.rest.end + 1..)?;
        let offset = next_line
            .iter()
            .position(|byte| byte.is_ascii_alphanumeric() || b"|\n".contains(byte))?;
        next_line[offset..].starts_with(PIPE).then_some(found.rest.end + 1 + offset)
    });
    let message = "this line has no `RUN:`, so the output of the command above is never checked";
    let help = "start it with `RUN:`, and end the line above with a backslash";
    pipes
        .map(|start| Problem::new(Rule::MissingPipe, start..start + PIPE.len(), message, help))
        .collect()
}

/// `tool > %t | FileCheck`, where neither stream is left for the pipe.
fn pipes_nothing(line: &str, command: &Command, next: &Command) -> bool {
    let ([output], reader) = (&command.outputs[..], &next.words[0]) else { return false };
    let before = line[..output.end].rfind('>').map_or("", |at| line[..at].trim_end_matches('>'));
    let has_other_input =
        next.input.is_some() || next.words.iter().any(|word| word.text.contains("-input-file"));
    is_filecheck(reader)
        && next.follows_pipe
        && !has_other_input
        && before.ends_with([' ', '\t'])
        && output.text.parse::<u8>().is_err()
        && !output.text.starts_with("/dev/std")
        && !line[output.end..reader.end].contains(['&', ')', '}'])
}

/// Whether `filecheck` and the words after it make a call that needs a pipe and has a real check file.
fn is_followed_by_checks(script: &TestScript<'_>, command: &Command, filecheck: &Word) -> bool {
    let arguments = command.words.iter().filter(|word| word.end > filecheck.end);
    let words: Vec<Word> = [filecheck].into_iter().chain(arguments).cloned().collect();
    parse_call(script, &words, &script.paths.folder).is_some_and(|call| {
        let check_file =
            paths::normalize(&text::join(&script.paths.folder, &text::decode(call.check_file())));
        call.input_file().is_none()
            && check_file.is_file()
            && !text::to_path(&filecheck.text).is_dir()
    })
}

fn swallows_filecheck(script: &TestScript<'_>, command: &Command) -> bool {
    let Some(at) = command.words.iter().position(is_filecheck) else { return false };
    let is_option = |word: &Word| word.text.len() > 1 && word.text.starts_with('-');
    // `tool | valgrind -q FileCheck %s` does run it.
    let is_wrapper = (command.follows_pipe || command.input.is_some())
        && command.words[1..at].iter().all(is_option);
    let writes_script =
        ["echo", "printf"].contains(&command.words[0].program()) && !command.outputs.is_empty();
    let is_deliberate =
        is_wrapper || writes_script || (command.follows_pipe && is_script(script, command));
    !is_deliberate && is_followed_by_checks(script, command, &command.words[at])
}
