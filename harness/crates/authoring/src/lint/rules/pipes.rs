//! `missing-pipe`: output that never reaches the FileCheck that was meant to read it.

use suite::script::{Keyword, RunLine};
use suite::shell::{Dialect, ProgramCall, RedirectOperator, Word};
use system::{paths, text};

use crate::lint::check_uses::{FileCheckCommand, is_script, parse_call};
use crate::lint::checker::is_filecheck;
use crate::lint::finding::Problem;
use crate::lint::rule::Rule;
use crate::lint::test_script::TestScript;

pub fn check(script: &TestScript<'_>, calls: &[FileCheckCommand<'_>]) -> Vec<Problem> {
    let problem = |line: &RunLine, message: String, help| {
        let name = if line.command.contains("FileCheck") { b"FileCheck" } else { b"filecheck" };
        Problem::new(Rule::MissingPipe, script.locate(line, name), message, help)
    };
    let mut problems = pipes_without_run(script);
    for line in &script.lines {
        let commands: Vec<_> = line.calls().collect();
        for pair in commands.windows(2).filter(|pair| redirects_before_pipe(&line.command, pair)) {
            let message = format!(
                "the output of `{}` goes to a file, so FileCheck reads nothing",
                pair[0].program()
            );
            problems.push(problem(line, message, "drop the `>`, or write `| tee FILE`"));
        }
        for command in commands.iter().filter(|command| !is_filecheck(&command.words[0])) {
            let program = command.program();
            if command.outputs().any(|output| {
                is_filecheck(output) && is_followed_by_checks(script, command, output)
            }) {
                let message = format!(
                    "the output of `{program}` goes to a file named FileCheck, and is never checked"
                );
                problems.push(problem(line, message, "write `|` in place of `>`"));
            } else if has_filecheck_as_argument(script, command) {
                let message = format!(
                    "FileCheck is an argument of `{program}` here, so the output is never checked"
                );
                problems.push(problem(line, message, "write `|` before FileCheck"));
            }
        }
    }
    for FileCheckCommand { line, command, call, .. } in calls {
        let has_input =
            command.follows_pipe || command.input().is_some() || call.input_file().is_some();
        // In bash, a group passes its input on to the commands inside.
        let may_inherit_input =
            script.dialect == Dialect::External && line.command.contains(['(', '{']);
        if !has_input && !may_inherit_input && !command.is_negated {
            let help = "pipe a command's output to it, or name a file with `--input-file`";
            problems.push(problem(line, "this FileCheck has no input".to_owned(), help));
        }
    }
    problems
}

/// `| FileCheck` in a plain comment under a RUN line, which it was meant to continue.
fn pipes_without_run(script: &TestScript<'_>) -> Vec<Problem> {
    const PIPE: &[u8] = b"| FileCheck";
    let run_lines = script.occurrences.iter().filter(|found| found.keyword == Keyword::Run);
    let pipes = run_lines.filter_map(|found| {
        let next_line = script.contents.get(found.rest.end + 1..)?;
        let offset = next_line
            .iter()
            .position(|byte| byte.is_ascii_alphanumeric() || b"|\n".contains(byte))?;
        let start = next_line[offset..].get(..PIPE.len())?;
        start.eq_ignore_ascii_case(PIPE).then_some(found.rest.end + 1 + offset)
    });
    let message = "this line has no `RUN:`, so the output of the command above is never checked";
    let help = "start it with `RUN:`, and end the line above with a backslash";
    pipes
        .map(|start| Problem::new(Rule::MissingPipe, start..start + PIPE.len(), message, help))
        .collect()
}

/// `tool > %t | FileCheck`, where neither stream is left for the pipe.
fn redirects_before_pipe(line: &str, pair: &[ProgramCall<'_>]) -> bool {
    let [writer, reader] = pair else { return false };
    let mut redirects = writer.redirects.iter().filter(|it| it.operator != RedirectOperator::Read);
    let (Some(redirect), None) = (redirects.next(), redirects.next()) else { return false };
    let Some(file) = redirect.target.as_ref().filter(|_| redirect.descriptor.is_none()) else {
        return false;
    };
    let has_other_input =
        reader.input().is_some() || reader.words.iter().any(|it| it.text.contains("-input-file"));
    is_filecheck(&reader.words[0])
        && reader.follows_pipe
        && !has_other_input
        && file.text.parse::<u8>().is_err()
        && !file.text.starts_with("/dev/std")
        // In bash, `|&` and the end of a group bring other output to the pipe.
        && !line[file.span.end..reader.words[0].span.start].contains(['&', ')', '}'])
}

/// Whether `filecheck` and the words after it make a call that needs a pipe and has a real check file.
fn is_followed_by_checks(
    script: &TestScript<'_>,
    command: &ProgramCall<'_>,
    filecheck: &Word,
) -> bool {
    let arguments = command.words.iter().filter(|word| word.span.end > filecheck.span.end);
    let words: Vec<Word> = [filecheck].into_iter().chain(arguments).cloned().collect();
    parse_call(script, &words, &script.paths.folder).is_some_and(|call| {
        let check_file =
            paths::normalize(&text::join(&script.paths.folder, &text::decode(call.check_file())));
        call.input_file().is_none()
            && check_file.is_file()
            && !text::to_path(&filecheck.text).is_dir()
    })
}

fn has_filecheck_as_argument(script: &TestScript<'_>, command: &ProgramCall<'_>) -> bool {
    let Some(at) = command.words.iter().position(is_filecheck) else { return false };
    let is_option = |word: &Word| word.text.len() > 1 && word.text.starts_with('-');
    // `tool | valgrind -q FileCheck %s` does run it.
    let is_wrapper = (command.follows_pipe || command.input().is_some())
        && command.words[1..at].iter().all(is_option);
    let writes_script =
        ["echo", "printf"].contains(&command.program()) && command.outputs().next().is_some();
    let is_deliberate =
        is_wrapper || writes_script || (command.follows_pipe && is_script(script, *command));
    !is_deliberate && is_followed_by_checks(script, command, &command.words[at])
}
