//! A command that runs a Python script, and the imports with which that script begins.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::os::{self, Launch};
use crate::{paths, text};

/// Imports that lie deeper in a script run in each fork.
const HEAD_SIZE: u64 = 16 << 10;

/// `python SCRIPT`, or a script whose first line names Python.
#[derive(Debug, Clone)]
pub struct PythonCommand {
    pub interpreter: PathBuf,
    /// The interpreter's arguments, with its name first.
    pub args: Vec<String>,
    /// Where `args` has the script.
    pub script_position: usize,
    /// Absolute.
    pub script: PathBuf,
    /// The first statements of the script, as far as they are imports.
    pub imports: Vec<String>,
}

impl PythonCommand {
    /// None for any other command, and for one with a flag that changes how Python runs a script.
    pub fn of(launch: &Launch<'_>) -> Option<Self> {
        let (interpreter, args, script_position, head);
        if is_python(launch.program) {
            (interpreter, args) = (launch.program.to_owned(), launch.args.to_vec());
            script_position = position_of_script(&args)?;
            head = read_head(&text::join(launch.folder, &args[script_position]))?;
        } else {
            head = read_head(launch.program)?;
            let mut words = shebang(&head)?;
            interpreter = if words[0].ends_with("/env") {
                words.remove(0);
                paths::find_program(
                    words.first().filter(|it| !it.contains('/'))?,
                    launch.environment,
                )?
            } else {
                text::to_path(&words[0])
            };
            script_position = words.len();
            args = [&words, &[text::from_os(launch.program)][..], &launch.args[1..]].concat();
            let is_runnable = os::is_executable(launch.program, &launch.program.metadata().ok()?);
            (is_runnable && is_python(&interpreter)).then_some(())?;
            position_of_script(&args).filter(|&found| found == script_position)?;
        }
        interpreter.is_absolute().then(|| Self {
            interpreter,
            script: text::join(launch.folder, &args[script_position]),
            args,
            script_position,
            imports: leading_imports(&head),
        })
    }

    pub fn script_name(&self) -> String {
        file_name(&self.script)
    }
}

fn file_name(path: &Path) -> String {
    text::from_os(path.file_name().unwrap_or_default())
}

fn is_python(program: &Path) -> bool {
    let name = file_name(program);
    name.strip_prefix("python").is_some_and(|it| it.chars().all(|c| c.is_ascii_digit() || c == '.'))
}

/// The whole lines at the start of a script. None for anything else, such as a zip file.
fn read_head(script: &Path) -> Option<String> {
    script.is_file().then_some(())?;
    let (mut file, mut head) = (File::open(script).ok()?, Vec::new());
    // Most programs are binaries, which show a NUL at once.
    for length in [64, HEAD_SIZE] {
        file.by_ref().take(length).read_to_end(&mut head).ok()?;
        (!head.contains(&0)).then_some(())?;
    }
    head.truncate(memchr::memrchr(b'\n', &head).map_or(0, |end| end + 1));
    Some(text::decode(&head))
}

/// The program of a `#!` line, and its one argument if it has any.
fn shebang(head: &str) -> Option<Vec<String>> {
    let line = head.strip_prefix("#!")?.split('\n').next()?;
    let words: Vec<_> = line.split([' ', '\t']).filter(|it| !it.is_empty()).collect();
    // The kernel reads no more than this.
    let is_plain = line.len() < 254 && (1..=2).contains(&words.len());
    is_plain.then(|| words.into_iter().map(str::to_owned).collect())
}

fn position_of_script(args: &[String]) -> Option<usize> {
    let mut position = 1;
    while let Some(flags) = args.get(position)?.strip_prefix('-') {
        position += match flags {
            "W" => 2,
            _ if flags.starts_with('W') => 1,
            _ if !flags.is_empty() && flags.chars().all(|flag| "bBEIOPsSu".contains(flag)) => 1,
            _ => return None,
        };
    }
    Some(position)
}

/// Stops at the first line that is not plainly a comment, the docstring or an import.
fn leading_imports(source: &str) -> Vec<String> {
    let mut imports = Vec::new();
    // Python ends a line, and so a comment, at a lone CR too.
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let mut rest = skip_comments(&source);
    if let Some(after) = after_docstring(rest) {
        rest = skip_comments(after);
    }
    while rest.starts_with("import ") || rest.starts_with("from ") {
        let mut words = Vec::new();
        let mut is_open = true;
        while is_open {
            let Some((line, after)) = rest.split_once('\n') else { return imports };
            let code = line.split('#').next().unwrap_or_default();
            if !code.chars().all(|c| c.is_ascii_alphanumeric() || "_.,*() \t".contains(c)) {
                return imports;
            }
            words.extend(code.split_whitespace());
            let has = |mark| words.iter().any(|word| word.contains(mark));
            (rest, is_open) = (after, has('(') && !has(')'));
        }
        imports.push(words.join(" "));
        rest = skip_comments(rest);
    }
    imports
}

fn skip_comments(mut source: &str) -> &str {
    while let Some((line, rest)) = source.split_once('\n')
        && matches!(line.trim_start_matches([' ', '\t']).chars().next(), None | Some('#'))
    {
        source = rest;
    }
    source
}

fn after_docstring(source: &str) -> Option<&str> {
    let source = source.strip_prefix('r').unwrap_or(source);
    let quote = ["\"\"\"", "'''"].into_iter().find(|quote| source.starts_with(quote))?;
    let mut rest = &source[quote.len()..];
    while !rest.starts_with(quote) {
        let mut characters = rest.chars();
        if characters.next()? == '\\' {
            characters.next();
        }
        rest = characters.as_str();
    }
    rest[quote.len()..].trim_start_matches(' ').strip_prefix('\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_taken_up_to_the_first_other_statement() {
        let script = "#!/bin/python\r\nr'''a \\''' \nimport no\n'''\n\nimport a.b as c # (\n\
                      from d import (\n  e,  # it's\n  f,\n)\nx = 1\nimport g\n";
        assert_eq!(leading_imports(script), ["import a.b as c", "from d import ( e, f, )"]);
        for doubtful in
            ["import b; f()", "import b, \\\n c", "from b import (c", " import b", "'''"]
        {
            assert_eq!(leading_imports(&format!("import a\n{doubtful}\n")), ["import a"]);
        }
        assert!(leading_imports("'''a'''; f()\nimport b\n").is_empty());
        assert!(leading_imports("# a\rf()\nimport b\n").is_empty());
    }

    #[test]
    fn only_flags_that_a_server_can_share_come_before_the_script() {
        let position = |line: &str| {
            position_of_script(&line.split(' ').map(str::to_owned).collect::<Vec<_>>())
        };
        assert_eq!(position("python -uB -W error a.py -c"), Some(4));
        for line in ["python", "python -", "python -m a", "python -c a", "python -i a.py"] {
            assert_eq!(position(line), None, "{line}");
        }
    }
}
