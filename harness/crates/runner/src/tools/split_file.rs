//! `split-file [--leading-lines] FILE FOLDER`: writes each `#--- name` part to a file of its own.

use std::{fs, io};

use indexmap::IndexMap;
use system::text;

use super::{Call, Outcome};

struct Part {
    /// The line of the separator, from 1.
    line: usize,
    contents: Vec<u8>,
}

pub fn run(call: &mut Call<'_>) -> io::Result<Outcome> {
    let (flags, operands): (Vec<&String>, Vec<&String>) =
        call.args[1..].iter().partition(|arg| arg.starts_with('-') && *arg != "-");
    let is = |flag: &str, name: &str| flag.trim_start_matches('-') == name;
    let unknown =
        flags.iter().find(|flag| !is(flag, "leading-lines") && !is(flag, "no-leading-lines"));
    let (input, output) = match (unknown, operands.as_slice()) {
        (None, [input, output]) => (input.as_str(), output.as_str()),
        _ if call.may_decline => return Ok(Outcome::Declined),
        (Some(flag), _) => {
            return Ok(
                call.fail(1, format_args!("split-file: Unknown command line argument '{flag}'."))
            );
        }
        (None, []) => return Ok(call.fail(1, "split-file: error: input filename is not specified")),
        (None, [_]) => {
            return Ok(call.fail(1, "split-file: error: output directory is not specified"));
        }
        (None, _) => {
            return Ok(call.fail(1, "split-file: Too many positional arguments specified!"));
        }
    };
    let keeps_line_numbers = flags.iter().any(|flag| is(flag, "leading-lines"));
    Ok(match split(call, input, output, keeps_line_numbers) {
        Ok(()) => Outcome::Exit(0),
        Err(message) => call.fail(1, message),
    })
}

fn split(
    call: &mut Call<'_>,
    input: &str,
    output: &str,
    keeps_line_numbers: bool,
) -> Result<(), String> {
    let failure = |name: &str, cause: &str| format!("split-file: error: {name}: {cause}");
    let contents = call.read(input).map_err(|error| failure(input, &text::cause(&error)))?;
    let folder = call.path(output);
    match folder.metadata() {
        Ok(found) if found.is_file() => {
            fs::remove_file(&folder).map_err(|e| failure(output, &text::cause(&e)))?
        }
        Ok(found) if !found.is_dir() => {
            return Err(failure(output, "output cannot be a special file"));
        }
        _ => {}
    }
    let parts = read_parts(&contents, input)?;
    if parts.is_empty() {
        return Err(failure(input, "no part separator was found"));
    }
    let first_line =
        contents.split_inclusive(|&byte| byte == b'\n').find(|line| line.contains(&b'\r'));
    let line_end: &[u8] =
        if first_line.is_some_and(|line| line.ends_with(b"\r\n")) { b"\r\n" } else { b"\n" };
    for (name, part) in parts {
        let path = text::join(&folder, name.trim_start_matches('/'));
        let blank_lines = line_end.repeat(if keeps_line_numbers { part.line } else { 0 });
        let written = fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| fs::write(&path, [blank_lines, part.contents].concat()));
        written.map_err(|error| failure(input, &text::cause(&error)))?;
    }
    Ok(())
}

fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line)
}

/// The name of the part that `line` starts, if it is a separator.
pub fn part_name(line: &[u8]) -> Option<String> {
    let leader = if line.starts_with(b"//") { 2 } else { 1 };
    without_line_end(line).get(leader..)?.strip_prefix(b"--- ").map(text::decode)
}

fn read_parts(contents: &[u8], input: &str) -> Result<IndexMap<String, Part>, String> {
    let mut parts = IndexMap::<String, Part>::new();
    let mut errors = Vec::new();
    for (line, whole) in (1..).zip(contents.split_inclusive(|&byte| byte == b'\n')) {
        let Some(name) = part_name(whole) else {
            if let Some((_, part)) = parts.last_mut() {
                part.contents.extend_from_slice(whole);
            }
            continue;
        };
        let cause = if name.is_empty() {
            "empty part name".to_owned()
        } else if name.trim_ascii() != name {
            "part name cannot have leading or trailing space".to_owned()
        } else if parts.contains_key(&name) {
            format!("'{}' occurs more than once", text::decode(without_line_end(whole)))
        } else {
            parts.insert(name, Part { line, contents: Vec::new() });
            continue;
        };
        errors.push(format!("{input}:{line}: error: {cause}"));
    }
    if errors.is_empty() { Ok(parts) } else { Err(errors.join("\n")) }
}
