//! Finds the program whose output a failed check has read.

use std::path::PathBuf;

use suite::shell::{RedirectOperator, Word};
use system::text;

use super::invocation::Invocation;

/// These judge or pass on what another program has written.
const TEXT_TOOLS: &str = "FileCheck filecheck awk cat cmp count cut diff echo egrep fgrep grep head \
    printf sed sort split-file tail tee tr uniq wc";

/// The last of `invocations`, unless that only works on text: then the program that wrote the text,
/// into a pipe or a file. None if there is no such program.
pub fn feeder(mut invocations: &[Invocation]) -> Option<&Invocation> {
    loop {
        let (last, earlier) = invocations.split_last()?;
        if !is_text_tool(last) || last.status < 0 {
            return Some(last);
        }
        let reads_file = last.args.iter().any(|arg| arg.contains("-input-file"));
        if last.reads_pipe() && !reads_file {
            invocations = earlier;
            continue;
        }
        let files = last.input_file().map_or_else(|| named_files(last), |file| vec![file]);
        let has_any = |others: Vec<PathBuf>| others.iter().any(|file| files.contains(file));
        // A flag of its own may name a program's output. The test's file, which all name, is none.
        let may_write = |it: &Invocation| {
            let is_made = |file: &PathBuf| text::from_os(file).contains(".tmp");
            !is_text_tool(it) && has_any(named_files(it).into_iter().filter(is_made).collect())
        };
        let writer = earlier.iter().rposition(|it| has_any(outputs(it)));
        invocations = &earlier[..=writer.or_else(|| earlier.iter().rposition(may_write))?];
    }
}

fn is_text_tool(invocation: &Invocation) -> bool {
    let name = Word::plain(&invocation.args[0]);
    TEXT_TOOLS.split_whitespace().any(|tool| tool == name.program())
}

/// Those among its arguments, and after the `=` of its flags.
fn named_files(invocation: &Invocation) -> Vec<PathBuf> {
    let names =
        invocation.args[1..].iter().map(|arg| arg.split_once('=').map_or(&**arg, |it| it.1));
    names.map(|name| text::join(&invocation.folder, name)).collect()
}

/// The files after `>` and its kin, and after `-o`.
fn outputs(Invocation { args, redirects, folder, .. }: &Invocation) -> Vec<PathBuf> {
    let written = redirects.iter().filter(|it| it.operator != RedirectOperator::Read);
    let written = written.filter_map(|redirect| Some(&redirect.target.as_ref()?.text));
    let flagged = args.windows(2).filter(|pair| pair[0] == "-o").map(|pair| &pair[1]);
    written.chain(flagged).map(|name| text::join(folder, name)).collect()
}
