//! Writes the commands that run a failure again.

use system::text;

/// A command that a shell takes word for word.
pub fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(text::shell_word).collect::<Vec<_>>().join(" ")
}

/// For a test of lit's: by its file, if the failing command names that.
pub fn lit_command(files: &[String], file_name: &str) -> String {
    let file_name = file_name.split(" [").next().unwrap_or(file_name);
    match files
        .iter()
        .find(|file| file.strip_suffix(file_name).is_some_and(|folder| folder.ends_with('/')))
    {
        Some(file) => command(["llvm-lit", "-v", file]),
        None => {
            command(["llvm-lit", "-v", "--filter", &format!("{}$", regex::escape(file_name)), "."])
        }
    }
}
