//! The files that a test names, in its RUN lines or in an `#include`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use suite::script::{self, Keyword, RunLine, TestPaths};
use system::{paths, text};

/// The last part of each word that may be a path, found without expanding any RUN line.
pub fn names_in(contents: &[u8]) -> impl Iterator<Item = String> {
    let commands = script::occurrences(contents)
        .filter(|found| matches!(found.keyword, Keyword::Run | Keyword::Define | Keyword::Redefine))
        .map(|found| text::decode(&contents[found.rest]));
    commands.chain(included(contents)).flat_map(|line| {
        let words = line.split(|c: char| c.is_whitespace() || "\"'<>|;=,@()".contains(c));
        let paths = words.filter(|word| word.contains(['.', '/']));
        let names = paths.filter_map(|path| path.rsplit(['/', '\\']).next());
        names.map(str::to_owned).collect::<Vec<_>>()
    })
}

/// The files that exist of those that the expanded `lines` name, or that `contents` includes.
pub fn files_of(contents: &[u8], lines: &[RunLine], paths: &TestPaths) -> BTreeSet<PathBuf> {
    let commands = lines.iter().flat_map(|line| line.syntax.iter().flatten());
    let words = commands.flat_map(|pipeline| &pipeline.commands).flat_map(|command| {
        let redirected = command.redirects.iter().filter_map(|redirect| redirect.target.as_ref());
        command.words.iter().chain(redirected)
    });
    // A path may be the value of a flag, or a word of a command for `sh -c`.
    let names = words.flat_map(|word| {
        word.text.split([' ', '=', ',', '@']).chain([word.text.as_str()]).map(str::to_owned)
    });
    let folders = [&paths.folder, paths.source.parent().unwrap_or(Path::new(""))];
    let names: BTreeSet<String> = names.chain(included(contents)).collect();
    let named = names.iter().flat_map(|name| folders.map(|folder| text::join(folder, name)));
    named.map(|path| paths::normalize(&path)).filter(|path| path.is_file()).collect()
}

/// Up to the first dot.
pub fn stem_of(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// As in `#include "a.c"`, `.include "a.s"` and Fortran's `include 'a.f90'`.
fn included(contents: &[u8]) -> impl Iterator<Item = String> {
    memchr::memmem::find_iter(contents, b"include").filter_map(|start| {
        let rest = contents[start + "include".len()..].trim_ascii_start();
        let [b'"' | b'\'' | b'<', name @ ..] = rest else { return None };
        Some(text::decode(&name[..name.iter().position(|byte| b"\"'>\n".contains(byte))?]))
    })
}
