//! The files that a source includes by a quoted name, as C, assembly, Fortran and TableGen write it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use system::{paths, text};

const MAX_SOURCE: u64 = 4 << 20;

static KEYWORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(["include", "INCLUDE", "import", "incbin", "#embed"])
        .expect("five words fit in an automaton")
});

/// Only as seen from the folder of the source. One that is missing there may yet be written.
pub fn of(source: &Path) -> Vec<PathBuf> {
    // Reading a FIFO would never end.
    if !source.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_SOURCE) {
        return Vec::new();
    }
    let contents = std::fs::read(source).unwrap_or_default();
    let folder = source.parent().unwrap_or(source);
    let included = |keyword: aho_corasick::Match| {
        let (quote, rest) = contents[keyword.end()..].trim_ascii_start().split_first()?;
        let length = rest
            .iter()
            .take(256)
            .position(|byte| byte == quote)
            .filter(|_| b"\"'".contains(quote))?;
        let name = text::decode(&rest[..length]);
        let path = paths::normalize(&text::join(folder, &name));
        let is_awaited =
            || path.extension().is_some() && !name.contains(char::is_whitespace) && !path.exists();
        (path.is_file() || is_awaited()).then_some(path)
    };
    KEYWORDS.find_iter(&contents).filter_map(included).collect()
}
