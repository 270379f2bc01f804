//! The shell's `mkdir` and `rm`. Each gives what went wrong with its operands, or refuses its
//! arguments outright.

use std::path::Path;
use std::{fs, io};

use system::text;

use super::options;

pub fn mkdir(args: &[String], folder: &Path) -> Result<String, String> {
    let parsed = parse("mkdir", args, "p", &[])?;
    let mut complaints = String::new();
    for name in &parsed.operands {
        let path = text::join(folder, name);
        let made = if parsed.has('p') { fs::create_dir_all(&path) } else { fs::create_dir(&path) };
        if let Err(error) = made
            && !path.is_dir()
        {
            complaints += &(complaint("mkdir", &error, &path) + "\n");
        }
    }
    Ok(complaints)
}

pub fn rm(args: &[String], folder: &Path) -> Result<String, String> {
    let parsed = parse("rm", args, "frR", &[("recursive", 'r')])?;
    let (force, recursive) = (parsed.has('f'), parsed.has('r') || parsed.has('R'));
    let mut complaints = String::new();
    for name in &parsed.operands {
        // An empty name, as a substitution may leave, must not mean the whole folder.
        let path = if name.is_empty() { name.into() } else { text::join(folder, name) };
        let removed = match path.symlink_metadata() {
            Err(_) if force => Ok(()),
            Ok(found) if found.is_dir() && !recursive => {
                complaints += &format!("Error: {} is a directory\n", text::from_os(&path));
                Ok(())
            }
            Ok(found) if found.is_dir() => fs::remove_dir_all(&path),
            // On Windows a link to a folder is removed as a folder.
            Ok(found) if found.is_symlink() => {
                fs::remove_file(&path).or_else(|_| fs::remove_dir(&path))
            }
            _ => fs::remove_file(&path),
        };
        if let Err(error) = removed {
            complaints += &complaint("rm", &error, &path);
        }
    }
    Ok(complaints)
}

fn parse<'a>(
    tool: &str,
    args: &'a [String],
    letters: &str,
    words: &[(&str, char)],
) -> Result<options::Parsed<'a>, String> {
    match options::parse(args, letters, words) {
        Ok(parsed) if parsed.operands.is_empty() => {
            Err(format!("Error: '{tool}' is missing an operand"))
        }
        parsed => parsed.map_err(|cause| format!("Unsupported: '{tool}':  {cause}")),
    }
}

fn complaint(tool: &str, error: &io::Error, path: &Path) -> String {
    format!("Error: '{tool}' command failed, {}", text::errno_message(error, &text::from_os(path)))
}
