//! `split-file [--leading-lines] FILE FOLDER`: writes each `#--- name` part to a file of its own.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use indexmap::IndexMap;
use system::{os, text};

use super::call::{Call, ToolError, Trouble};

struct Part {
    /// How many lines of the input come before its contents.
    leading_lines: usize,
    contents: Range<usize>,
}

pub(super) fn run(call: &mut Call<'_>) -> Result<(), ToolError> {
    let refuse = |why: &str| call.decline_or(ToolError::failed(1, format!("split-file: {why}")));
    let args: Vec<_> = call.args[1..].iter().map(|arg| text::encode(arg).into_owned()).collect();
    let args = filecheck::internals::with_response_files(args, call.folder).ok_or_else(|| {
        call.decline_or(Trouble::Io(io::Error::other("cannot read a response file")).into())
    })?;
    let (mut operands, mut keeps_line_numbers) = (Vec::new(), false);
    let mut args = args.iter().map(|arg| text::decode(arg));
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--" => operands.extend(args.by_ref()),
            "--leading-lines" => keeps_line_numbers = true,
            "--no-leading-lines" => {}
            flag if flag.starts_with('-') && flag != "-" => {
                return Err(refuse(&format!("Unknown command line argument '{flag}'.")));
            }
            _ => operands.push(arg),
        }
    }
    let operand = |at: usize| operands.get(at).filter(|name| !name.is_empty());
    match (operand(0), operand(1)) {
        _ if operands.len() > 2 => Err(refuse("Too many positional arguments specified!")),
        (None, _) => Err(refuse("error: input filename is not specified")),
        (_, None) => Err(refuse("error: output directory is not specified")),
        (Some(input), Some(output)) => split(call, input, output, keeps_line_numbers),
    }
}

fn split(
    call: &mut Call<'_>,
    input: &str,
    output: &str,
    keeps_line_numbers: bool,
) -> Result<(), ToolError> {
    let contents = call.read(input).map_err(|error| file_failure(input, error))?;
    let folder = call.path(output);
    clear(&folder, output)?;
    let parts = read_parts(&contents, input)?;
    let line_end = line_end(&contents);
    // Of two names for one file, such as `a` and `./a`, the first part wins in LLVM's program.
    let (mut written, mut has_lost_part) = (HashSet::new(), false);
    for (name, part) in parts {
        let name = name.trim_start_matches('/');
        let parent = text::join(&folder, name.rsplit_once('/').map_or("", |(parent, _)| parent));
        os::create_group_folders(&parent.components().collect::<PathBuf>())
            .map_err(|error| file_failure(input, error))?;
        let blank_lines = if keeps_line_numbers { part.leading_lines } else { 0 };
        let bytes = [&line_end.repeat(blank_lines), &contents[part.contents]].concat();
        let path = text::join(&folder, name);
        match if written.insert(path.clone()) { fs::write(&path, &bytes) } else { Ok(()) } {
            Ok(()) => {}
            // So an empty part named `a/` just makes the folder.
            Err(error) if os::is_fault_of_path(&error) => has_lost_part |= !bytes.is_empty(),
            Err(cause) => return Err(Trouble::File { name: text::from_os(path), cause }.into()),
        }
    }
    if has_lost_part {
        let message = "LLVM ERROR: IO failure on output stream: Bad file descriptor";
        return Err(ToolError::failed(1, message));
    }
    Ok(())
}

fn failure(name: &str, cause: &str) -> ToolError {
    ToolError::failed(1, format_args!("split-file: error: {name}: {cause}"))
}

fn file_failure(name: &str, error: io::Error) -> ToolError {
    ToolError::of_file(name, error, |error| failure(name, &text::cause(error)))
}

/// Removes a file, a link or an empty folder of the output's name. That fails for `.`.
fn clear(folder: &Path, name: &str) -> Result<(), ToolError> {
    use io::ErrorKind::{AlreadyExists, DirectoryNotEmpty, NotFound};
    if folder.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Err(failure(name, "output cannot be a special file"));
    }
    let is_folder = folder.symlink_metadata().is_ok_and(|found| found.is_dir());
    match if is_folder { fs::remove_dir(folder) } else { fs::remove_file(folder) } {
        Err(error) if ![NotFound, DirectoryNotEmpty, AlreadyExists].contains(&error.kind()) => {
            Err(file_failure(name, error))
        }
        _ => Ok(()),
    }
}

/// The first carriage return decides.
fn line_end(contents: &[u8]) -> &'static [u8] {
    match memchr::memchr(b'\r', contents).map(|at| contents.split_at(at)) {
        None => b"\n",
        Some((_, [b'\r', b'\n', ..])) => b"\r\n",
        Some(([.., b'\n'], _)) => b"\n\r",
        Some(_) => b"\r",
    }
}

fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line)
}

/// The name of the part that `line` starts, if it is a separator.
pub fn part_name(line: &[u8]) -> Option<String> {
    let leader = if line.starts_with(b"//") { 2 } else { 1 };
    without_line_end(line).get(leader..)?.strip_prefix(b"--- ").map(text::decode)
}

fn read_parts(contents: &[u8], input: &str) -> Result<IndexMap<String, Part>, ToolError> {
    // No separator counts after a NUL byte, so the part that has one takes the rest of the file.
    let searched = &contents[..memchr::memchr(0, contents).unwrap_or(contents.len())];
    let mut parts = IndexMap::<String, Part>::new();
    let (mut errors, mut end) = (Vec::new(), 0);
    for (number, line) in (1..).zip(searched.split_inclusive(|&byte| byte == b'\n')) {
        let start = end;
        end += line.len();
        let Some(name) = part_name(line) else { continue };
        let cause = if name.is_empty() {
            "empty part name".to_owned()
        } else if name.trim_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']) != name {
            "part name cannot have leading or trailing space".to_owned()
        } else if parts.contains_key(&name) {
            format!("'{}' occurs more than once", text::decode(without_line_end(line)))
        } else {
            if let Some((_, previous)) = parts.last_mut() {
                previous.contents.end = start;
            }
            let leading_lines = number - usize::from(!line.ends_with(b"\n"));
            let last = if end == searched.len() { end } else { contents.len() };
            parts.insert(name, Part { leading_lines, contents: end..last });
            continue;
        };
        errors.push(format!("{input}:{number}: error: {cause}"));
    }
    if parts.is_empty() {
        errors.push(format!("split-file: error: {input}: no part separator was found"));
    }
    if errors.is_empty() { Ok(parts) } else { Err(ToolError::failed(1, errors.join("\n"))) }
}

#[cfg(test)]
mod tests {
    use crate::tools::testing::Folder;

    /// The expectations are what LLVM 22's program writes.
    #[test]
    fn each_part_is_written() {
        type Parts = &'static [(&'static str, &'static str)];
        let cases: [(&str, &str, Parts); 7] = [
            ("in o", "x\n#--- a\none\n//--- d/b\ntwo", &[("a", "one\n"), ("d/b", "two")]),
            ("in o/.", "#--- a\nx\0y\n#--- b\n", &[("a", "x\0y\n#--- b\n")]),
            ("in o", "#--- a\0b\nx\n", &[("a", "")]),
            ("in o", "#--- a\n1\n#--- ./a\n2\n", &[("a", "1\n")]),
            ("@args", "#--- a\nx\n#--- b", &[("a", "\nx\n"), ("b", "\n\n")]),
            ("--leading-lines in o", "x\r\n#--- a\r\ny\n", &[("a", "\r\n\r\ny\n")]),
            ("--leading-lines -- in o", "x\ry\n#--- a\n", &[("a", "\r\r")]),
        ];
        for (args, input, parts) in cases {
            let folder = Folder::with(&[("in", input), ("args", r#"--leading-lines "in" o"#)]);
            assert_eq!(folder.run(&format!("split-file {args}"), "").status, 0, "{input:?}");
            assert_eq!(folder.path("o").read_dir().unwrap().count(), parts.len(), "{input:?}");
            for (name, contents) in parts {
                assert_eq!(folder.read(&format!("o/{name}")), *contents, "{input:?}");
            }
        }
    }

    #[test]
    fn a_part_may_name_a_folder_only_if_it_is_empty() {
        let folder = Folder::with(&[]);
        assert_eq!(folder.run("split-file - o", "#--- a/\n#--- b\n").status, 0);
        assert!(folder.path("o/a").is_dir() && folder.path("o/b").is_file());
        assert_eq!(folder.run("split-file - o", "#--- a/\nlost\n").status, 1);
    }

    #[test]
    fn every_bad_separator_is_named() {
        let answer = Folder::with(&[]).run("split-file - o", "#--- a\n#--- a\n#--- \n#---  b\n");
        let expected = "-:2: error: '#--- a' occurs more than once\n-:3: error: empty part name\n\
                        -:4: error: part name cannot have leading or trailing space\n";
        assert_eq!((answer.status, &*answer.stderr), (1, expected));
    }

    #[cfg(unix)]
    #[test]
    fn the_current_folder_is_refused() {
        let folder = Folder::with(&[("in", "#--- a\n")]);
        let answer = folder.run("split-file in .", "");
        assert_eq!(
            (answer.status, &*answer.stderr),
            (1, "split-file: error: .: Invalid argument\n")
        );
        assert!(!folder.path("a").exists());
    }
}
