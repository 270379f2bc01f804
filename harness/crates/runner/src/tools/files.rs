//! The shell's `mkdir` and `rm`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use system::{os, paths, text};

use super::call::Trouble;
use super::options::{self, OptionError, Parsed};

/// Why the shell refuses a `mkdir` or an `rm` outright, in lit's words.
#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error("Unsupported: '{0}':  {1}")]
    BadOption(&'static str, OptionError),
    #[error("Error: '{0}' is missing an operand")]
    NoOperand(&'static str),
}

/// A `mkdir` or an `rm` whose arguments are valid.
pub struct FileCommand<'a> {
    is_rm: bool,
    parsed: Parsed<'a>,
}

impl<'a> FileCommand<'a> {
    /// `name` is `mkdir` or `rm`, and `args` follow it.
    pub fn parse(name: &str, args: &'a [String]) -> Result<Self, UsageError> {
        let is_rm = name == "rm";
        let (name, parsed) = if is_rm {
            ("rm", options::parse(args, "frR", &[("recursive", 'r')]))
        } else {
            ("mkdir", options::parse(args, "p", &[]))
        };
        let parsed = parsed.map_err(|cause| UsageError::BadOption(name, cause))?;
        if parsed.operands.is_empty() {
            return Err(UsageError::NoOperand(name));
        }
        Ok(Self { is_rm, parsed })
    }

    /// Gives the text for standard error. The command has failed if there is any.
    pub fn run(&self, folder: &Path) -> Result<String, Trouble> {
        let run = if self.is_rm { Self::remove } else { Self::make };
        self.parsed.operands.iter().map(|name| run(self, folder, name)).collect()
    }

    fn make(&self, folder: &Path, name: &str) -> Result<String, Trouble> {
        // As in lit, `a/.` is `a`, and a relative `absent/../b` is `b`.
        let named: PathBuf = text::to_path(name).components().collect();
        let path = if named.is_absolute() { named } else { paths::identity(&folder.join(named)) };
        let makes_parents = self.parsed.has('p');
        match if makes_parents { fs::create_dir_all(&path) } else { fs::create_dir(&path) } {
            // lit gives no verdict after a failed `mkdir -p`, so `not` must not pass.
            Err(cause) if makes_parents => Err(Trouble::File { name: text::from_os(path), cause }),
            Err(error) if !path.is_dir() => Ok(complaint("mkdir", error, &path)? + "\n"),
            _ => Ok(String::new()),
        }
    }

    fn remove(&self, folder: &Path, name: &str) -> Result<String, Trouble> {
        // An empty name, as a substitution may leave, must not mean the whole folder.
        let path = if name.is_empty() { name.into() } else { text::join(folder, name) };
        let removed = match path.symlink_metadata() {
            // As in lit, -f also passes over a link that leads nowhere.
            _ if self.parsed.has('f')
                && path.metadata().is_err_and(|e| os::is_fault_of_path(&e)) =>
            {
                Ok(())
            }
            Ok(found) if found.is_dir() && !self.parsed.has('r') && !self.parsed.has('R') => {
                return Ok(format!("Error: {} is a directory\n", text::from_os(&path)));
            }
            Ok(found) if found.is_dir() => fs::remove_dir_all(&path),
            // On Windows a link to a folder is removed as a folder.
            Ok(found) if found.is_symlink() => {
                fs::remove_file(&path).or_else(|error| fs::remove_dir(&path).or(Err(error)))
            }
            _ => fs::remove_file(&path),
        };
        removed.map_or_else(|error| complaint("rm", error, &path), |()| Ok(String::new()))
    }
}

fn complaint(tool: &str, cause: io::Error, path: &Path) -> Result<String, Trouble> {
    let name = text::from_os(path);
    if !os::is_fault_of_path(&cause) {
        return Err(Trouble::File { name, cause });
    }
    Ok(format!("Error: '{tool}' command failed, {}", text::errno_message(&cause, &name)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::testing::Folder;

    fn run(folder: &Folder, command: &str) -> Result<String, Trouble> {
        let words: Vec<String> = command.split(' ').map(str::to_owned).collect();
        FileCommand::parse(&words[0], &words[1..]).unwrap().run(folder.root())
    }

    #[test]
    fn mkdir_sees_through_dots() {
        let folder = Folder::with(&[]);
        assert_eq!(run(&folder, "mkdir -p a/b/. c/./d/").unwrap(), "");
        assert_eq!(run(&folder, "mkdir a e/. absent/../f").unwrap(), "");
        assert!(["a/b", "c/d", "e", "f"].iter().all(|name| folder.path(name).is_dir()));
    }

    #[test]
    fn a_failed_mkdir_is_an_answer_only_without_p() {
        let folder = Folder::with(&[("file", "")]);
        assert!(run(&folder, "mkdir file").unwrap().starts_with("Error: 'mkdir' command failed"));
        run(&folder, "mkdir -p file").unwrap_err();
    }

    #[test]
    fn rm_takes_a_folder_only_by_name_and_with_r() {
        let folder = Folder::with(&[("d/f", "")]);
        for refused in ["rm d", "rm -r ", "rm absent"] {
            assert_ne!(run(&folder, refused).unwrap(), "");
        }
        assert!(folder.path("d/f").exists());
        assert_eq!(run(&folder, "rm -rf absent d").unwrap(), "");
        assert!(!folder.path("d").exists());
    }
}
