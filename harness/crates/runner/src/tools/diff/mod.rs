//! `diff [-bruw] [-U N] [-I REGEX] [--strip-trailing-cr] A B`

mod hunks;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use hunks::Layout;
use suite::pyregex::{Pattern, PatternError};
use system::text;

use super::call::{Call, ToolError};
use super::options;

struct Rules {
    layout: Layout,
    strips_cr: bool,
    /// What a run of white space becomes.
    space: Option<&'static str>,
    ignored_lines: Option<Pattern>,
}

pub(super) fn run(call: &mut Call<'_>) -> Result<(), ToolError> {
    let refuse = |why: &str| ToolError::failed(1, format_args!("Error: {why}"));
    let parsed = options::parse(&call.args[1..], "wbuI:U:r", &[("strip-trailing-cr", 'R')])
        .map_err(|cause| ToolError::failed(1, format_args!("Unsupported: 'diff': {cause}")))?;
    let context = parsed.value('U').unwrap_or("3");
    let bad_context = |_| refuse(&format!("invalid '-U' argument: {context}"));
    let ignored_lines = parsed.value('I').map(|regex| Pattern::new(&format!(r"\A(?:{regex})")));
    let rules = Rules {
        layout: Layout {
            is_unified: parsed.has('u') || parsed.has('U'),
            context: context.trim().parse().map_err(bad_context)?,
        },
        strips_cr: parsed.has('R'),
        space: if parsed.has('w') { Some("") } else { parsed.has('b').then_some(" ") },
        // Python may know a regex that rlit refuses, so this is trouble.
        ignored_lines: ignored_lines.transpose()?,
    };
    let &[left, right] = parsed.operands.as_slice() else {
        return Err(refuse("missing or extra operand"));
    };
    let names = [left, right]
        .map(|name| if name == "-" { name.to_owned() } else { text::from_os(call.path(name)) });
    let differs = if !parsed.has('r') {
        compare_files(call, &rules, &names)?
    } else if left == "-" || right == "-" {
        return Err(refuse("cannot recursively compare '-'"));
    } else if let Some(name) = names.iter().find(|name| !text::to_path(name).is_dir()) {
        return Err(refuse(&format!("'diff -r' compares directories, and {name} is not one")));
    } else {
        compare_folders(call, &rules, &names)?
    };
    if differs { Err(ToolError::failed(1, "")) } else { Ok(()) }
}

fn unreadable(name: &str, error: io::Error) -> ToolError {
    ToolError::of_file(name, error, |error| {
        let cause = text::errno_message(error, name);
        ToolError::failed(1, format_args!("Error: 'diff' command failed, {cause}"))
    })
}

/// Whether they differ.
fn compare_files(
    call: &mut Call<'_>,
    rules: &Rules,
    names: &[String; 2],
) -> Result<bool, ToolError> {
    let mut read = |name: &String| call.read(name).map_err(|error| unreadable(name, error));
    let (left, right) = (read(&names[0])?, read(&names[1])?);
    if left == right {
        return Ok(false);
    }
    let (Ok(left), Ok(right)) = (str::from_utf8(&left), str::from_utf8(&right)) else {
        // As in lit, no option makes binary files alike.
        Layout { is_unified: true, ..rules.layout }.print(call.stdout, names, [&left, &right])?;
        return Ok(true);
    };
    let (left, right) = (rules.normalize(left)?, rules.normalize(right)?);
    if left != right {
        rules.layout.print(call.stdout, names, [left.as_bytes(), right.as_bytes()])?;
    }
    Ok(left != right)
}

impl Rules {
    /// The text without what the options ignore.
    fn normalize<'a>(&self, contents: &'a str) -> Result<Cow<'a, str>, PatternError> {
        if self.ignored_lines.is_none() && self.space.is_none() && !self.strips_cr {
            return Ok(contents.into());
        }
        let mut kept = String::with_capacity(contents.len());
        for line in contents.split_inclusive('\n') {
            if let Some(ignored) = &self.ignored_lines
                && ignored.is_found_in(line)?
            {
                continue;
            }
            match (self.space, line.strip_suffix("\r\n")) {
                (Some(space), _) => {
                    let words = line.split(text::is_space).filter(|word| !word.is_empty());
                    kept.extend([&words.collect::<Vec<_>>().join(space), "\n"]);
                }
                (None, Some(bare)) if self.strips_cr => kept.extend([bare, "\n"]),
                (None, _) => kept += line,
            }
        }
        Ok(kept.into())
    }
}

/// Whether they differ.
fn compare_folders(
    call: &mut Call<'_>,
    rules: &Rules,
    folders: &[String; 2],
) -> Result<bool, ToolError> {
    let list = |folder: &String| -> io::Result<BTreeSet<String>> {
        let entries = std::fs::read_dir(text::to_path(folder))?;
        entries.map(|entry| Ok(text::from_os(entry?.file_name()))).collect()
    };
    let [left, right] = folders.each_ref().map(|it| list(it).map_err(|e| unreadable(it, e)));
    let (left, right) = (left?, right?);
    let mut differs = false;
    for name in left.union(&right) {
        let paths = folders.each_ref().map(|folder| text::join(&text::to_path(folder), name));
        let names = paths.each_ref().map(text::from_os);
        let mismatch = if !left.contains(name) || !right.contains(name) {
            format!("Only in {}: {name}\n", folders[usize::from(right.contains(name))])
        } else if paths[0].is_dir() != paths[1].is_dir() {
            let ([left, right], [kind, other]) = (&names, paths.each_ref().map(|it| kind(it)));
            format!("File {left} is a {kind} while file {right} is a {other}\n")
        } else {
            let compare = if paths[0].is_dir() { compare_folders } else { compare_files };
            differs |= compare(call, rules, &names)?;
            continue;
        };
        call.stdout.write_all(&text::encode(&mismatch))?;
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

#[cfg(test)]
mod tests {
    use crate::tools::testing::Folder;

    #[test]
    fn options_decide_what_differs() {
        let cases = [
            ("-b", "a   b\n", 0),
            ("-u", "a   b\n", 1),
            ("-w", "ab\n", 0),
            ("-b", "ab\n", 1),
            ("--strip-trailing-cr", "a b\r\n", 0),
            ("-u", "a b\r\n", 1),
            ("-I#.*y$", "# today\na b\n", 0),
            ("-u", "a b\n", 0),
            ("-Ux", "a b\n", 1),
        ];
        let folder = Folder::with(&[("one", "a b\n")]);
        for (option, input, status) in cases {
            let answer = folder.run(&format!("diff {option} one -"), input);
            assert_eq!(answer.status, status, "{option} {input:?}");
        }
    }

    #[test]
    fn no_option_makes_binary_files_alike() {
        let folder = Folder::with(&[]);
        folder.write("a", b"\xff \n");
        folder.write("b", b"\xff\n");
        let answer = folder.run("diff -w a b", "");
        assert_eq!(answer.status, 1);
        assert!(answer.stdout.ends_with("@@ -1 +1 @@\n-\\xff \n+\\xff\n"), "{}", answer.stdout);
    }

    #[test]
    fn folders_are_compared_in_depth() {
        let folder = Folder::with(&[("left/d/f", "x"), ("right/d/f", "x"), ("right/d/extra", "y")]);
        assert_eq!(folder.run("diff -r left left", "").status, 0);
        let answer = folder.run("diff -r left right", "");
        assert_eq!(answer.status, 1);
        assert!(answer.stdout.starts_with("Only in ") && answer.stdout.ends_with("d: extra\n"));
    }
}
