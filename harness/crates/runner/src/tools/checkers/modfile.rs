//! `test_modfile FILE... COMPILER [ARG...]`: the module files must be those that the sources spell out.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io;
use std::path::Path;

use similar::{Algorithm, DiffTag};
use suite::shell::is_fortran_file;
use system::text;

use super::annotations;
use super::compiler::{Compiled, Compiler};
use super::source::{Source, invalid, mismatch};
use crate::tools::call::{Call, ToolError};

pub fn run(call: &Call<'_>) -> Result<(), ToolError> {
    let count = 1 + call.args.iter().skip(2).take_while(|name| is_fortran_file(name)).count();
    let Some((files, [program, arguments @ ..])) = call.args[1..].split_at_checked(count) else {
        return Err(invalid(&call.args[0], "expected FILE... COMPILER [ARGUMENT...]"));
    };
    let sources =
        files.iter().map(|file| Source::read(call, file)).collect::<Result<Vec<_>, _>>()?;
    let expectations = sources.iter().map(annotations::modules).collect::<Result<Vec<_>, _>>()?;
    if expectations.iter().all(|modules| modules.is_empty()) {
        return Err(sources[0].fault(1, "there is no `!Expect: NAME.mod` block to compare with"));
    }
    let compiler = Compiler::new(call, program, arguments)?;
    let mut earlier = BTreeSet::new();
    for (source, modules) in sources.iter().zip(expectations) {
        let Compiled { status, output } = compiler.compile(source)?;
        if status != 0 {
            return Err(mismatch(&format!(
                "The compiler exited {status} on {}:\n{output}",
                source.name
            )));
        }
        let written = files_in(compiler.folder())?;
        let mut report = String::new();
        for name in written.difference(&earlier).filter(|name| !modules.contains_key(name.as_str()))
        {
            _ = writeln!(report, "{}: {name} was written, and has no Expect: block", source.name);
        }
        for (name, module) in modules {
            let place = format!("{}:{}", source.name, module.line);
            if !written.contains(name) {
                _ = writeln!(report, "{place}: {name} was not written");
                continue;
            }
            let contents = text::decode(&std::fs::read(text::join(compiler.folder(), name))?);
            if let Some(difference) = difference(&module.contents, &body(&contents)) {
                _ = write!(
                    report,
                    "{place}: {name} differs (- expected only, + written only):\n{difference}"
                );
            }
        }
        if !report.is_empty() {
            return Err(mismatch(&report));
        }
        earlier = written;
    }
    Ok(())
}

fn files_in(folder: &Path) -> io::Result<BTreeSet<String>> {
    std::fs::read_dir(folder)?.map(|entry| Ok(text::from_os(entry?.file_name()))).collect()
}

/// Without the header lines, which hold checksums.
fn body(module: &str) -> Vec<&str> {
    let is_header = |line: &str| line.starts_with("!mod$") || line.starts_with("!need$");
    module.trim_start_matches('\u{feff}').lines().filter(|line| !is_header(line)).collect()
}

/// Spaces do not count, but the listing keeps them.
fn difference(expected: &[&str], written: &[&str]) -> Option<String> {
    let [old, new] = [expected, written]
        .map(|lines| lines.iter().map(|line| line.replace(' ', "")).collect::<Vec<_>>());
    if old == new {
        return None;
    }
    let mut listing = String::new();
    for change in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        let is_equal = change.tag() == DiffTag::Equal;
        let removed = expected[change.old_range()].iter().filter(|_| !is_equal);
        listing.extend(removed.map(|line| format!("- {}\n", line.trim())));
        let mark = if is_equal { ' ' } else { '+' };
        listing.extend(written[change.new_range()].iter().map(|line| format!("{mark} {line}\n")));
    }
    Some(listing)
}
