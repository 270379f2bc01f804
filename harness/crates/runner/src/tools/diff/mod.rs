//! `diff [-bruw] [-U N] [-I REGEX] [--strip-trailing-cr] A B`

mod hunks;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

pub use hunks::Layout;
use suite::pyregex::Pattern;
use system::text;

use super::{Call, Outcome, options};

struct Rules {
    layout: Layout,
    strips_cr: bool,
    /// What a run of white space becomes.
    space: Option<&'static str>,
    ignored_lines: Option<Pattern>,
}

pub fn run(call: &mut Call<'_>) -> io::Result<Outcome> {
    Ok(match compare(call) {
        Ok(differs) => Outcome::Exit(differs.into()),
        Err(message) => call.fail(1, message),
    })
}

fn compare(call: &mut Call<'_>) -> Result<bool, String> {
    let parsed = options::parse(&call.args[1..], "wbuI:U:r", &[("strip-trailing-cr", 'R')])
        .map_err(|cause| format!("Unsupported: 'diff': {cause}"))?;
    let context = parsed
        .value('U')
        .map(|n| n.trim().parse().map_err(|_| format!("Error: invalid '-U' argument: {n}")));
    let ignored_lines = parsed.value('I').map(|regex| Pattern::new(&format!(r"\A(?:{regex})")));
    let rules = Rules {
        layout: Layout {
            is_unified: parsed.has('u') || parsed.has('U'),
            context: context.transpose()?.unwrap_or(3),
        },
        strips_cr: parsed.has('R'),
        space: if parsed.has('w') { Some("") } else { parsed.has('b').then_some(" ") },
        ignored_lines: ignored_lines.transpose().map_err(|error| format!("Error: {error}"))?,
    };
    let &[left, right] = parsed.operands.as_slice() else {
        return Err("Error: missing or extra operand".to_owned());
    };
    let names = [left, right]
        .map(|name| if name == "-" { name.to_owned() } else { text::from_os(call.path(name)) });
    if !parsed.has('r') {
        return compare_files(call, &rules, &names);
    }
    match names.iter().find(|name| !text::to_path(name).is_dir()) {
        _ if left == "-" || right == "-" => Err("Error: cannot recursively compare '-'".to_owned()),
        Some(name) => Err(format!("Error: 'diff -r' compares directories, and {name} is not one")),
        None => compare_folders(call, &rules, &names),
    }
}

fn failure(error: &io::Error, name: &str) -> String {
    format!("Error: 'diff' command failed, {}", text::errno_message(error, name))
}

fn print(call: &mut Call<'_>, output: &str) -> Result<(), String> {
    call.stdout.write_all(&text::encode(output)).map_err(|error| failure(&error, "stdout"))
}

fn compare_files(call: &mut Call<'_>, rules: &Rules, names: &[String; 2]) -> Result<bool, String> {
    let mut read = |name: &String| call.read(name).map_err(|error| failure(&error, name));
    let (left, right) = (read(&names[0])?, read(&names[1])?);
    if left == right {
        return Ok(false);
    }
    let (lines, layout) = match (str::from_utf8(&left), str::from_utf8(&right)) {
        (Ok(left), Ok(right)) => ([rules.lines(left)?, rules.lines(right)?], rules.layout),
        // As in lit, no option makes binary files alike.
        _ => (
            [binary_lines(&left), binary_lines(&right)],
            Layout { is_unified: true, ..rules.layout },
        ),
    };
    if lines[0] == lines[1] {
        return Ok(false);
    }
    print(call, &with_escapes(&layout.render(names, &lines)))?;
    Ok(true)
}

fn binary_lines(bytes: &[u8]) -> Vec<String> {
    bytes.split_inclusive(|&byte| byte == b'\n').map(text::decode).collect()
}

/// As lit shows them: a byte that is not UTF-8 becomes `\xff`.
fn with_escapes(shown: &str) -> String {
    let escape = |chunk: std::str::Utf8Chunk<'_>| {
        format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())
    };
    text::encode(shown).utf8_chunks().map(escape).collect()
}

impl Rules {
    fn lines(&self, contents: &str) -> Result<Vec<String>, String> {
        let mut lines = Vec::new();
        for line in contents.split_inclusive('\n') {
            if let Some(ignored) = &self.ignored_lines
                && ignored.is_found_in(line).map_err(|error| format!("Error: {error}"))?
            {
                continue;
            }
            lines.push(match self.space {
                Some(space) => {
                    line.split(text::is_space)
                        .filter(|word| !word.is_empty())
                        .collect::<Vec<_>>()
                        .join(space)
                        + "\n"
                }
                None if self.strips_cr => line.replace("\r\n", "\n"),
                None => line.to_owned(),
            });
        }
        Ok(lines)
    }
}

fn compare_folders(
    call: &mut Call<'_>,
    rules: &Rules,
    folders: &[String; 2],
) -> Result<bool, String> {
    let list = |folder: &String| {
        let entries = std::fs::read_dir(text::to_path(folder)).and_then(|entries| {
            entries
                .map(|entry| Ok(text::from_os(entry?.file_name())))
                .collect::<io::Result<BTreeSet<_>>>()
        });
        entries.map_err(|error| failure(&error, folder))
    };
    let (left, right) = (list(&folders[0])?, list(&folders[1])?);
    let mut differs = false;
    for name in left.union(&right) {
        let paths = folders.each_ref().map(|folder| text::join(&text::to_path(folder), name));
        let names = paths.each_ref().map(text::from_os);
        let mismatch =
            match (left.contains(name), right.contains(name), paths[0].is_dir(), paths[1].is_dir())
            {
                (true, true, true, true) => {
                    differs |= compare_folders(call, rules, &names)?;
                    continue;
                }
                (true, true, false, false) => {
                    differs |= compare_files(call, rules, &names)?;
                    continue;
                }
                (true, true, ..) => {
                    format!(
                        "File {} is a {} while file {} is a {}\n",
                        names[0],
                        kind(&paths[0]),
                        names[1],
                        kind(&paths[1])
                    )
                }
                (_, is_right, ..) => {
                    format!("Only in {}: {name}\n", folders[usize::from(is_right)])
                }
            };
        print(call, &mismatch)?;
        differs = true;
    }
    Ok(differs)
}

fn kind(path: &Path) -> &'static str {
    match path.metadata() {
        Ok(found) if found.is_dir() => "directory",
        Ok(found) if found.len() == 0 => "regular empty file",
        _ => "regular file",
    }
}
