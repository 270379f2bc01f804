//! lit's `.lit_test_times.txt`: each test's last duration, negative if it failed.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use system::replace::replace_file;
use system::text;

pub const FILE: &str = ".lit_test_times.txt";

/// How a test fared when it last ran.
#[derive(Debug, Clone, Copy, Default)]
pub struct Timing {
    pub seconds: f64,
    pub failed: bool,
}

pub type Times = BTreeMap<String, Timing>;

/// The file only orders tests, so what cannot be read is passed over.
pub(super) fn read(exec_root: &Path, source_root: &Path) -> Times {
    let contents =
        std::fs::read(exec_root.join(FILE)).or_else(|_| std::fs::read(source_root.join(FILE)));
    let read_line = |line: &str| {
        let (time, path) = line.split_once(' ')?;
        let time = time.parse::<f64>().ok().filter(|time| time.is_finite())?;
        Some((path.to_owned(), Timing { seconds: time.abs(), failed: time < 0.0 }))
    };
    text::decode(&contents.unwrap_or_default()).lines().filter_map(read_line).collect()
}

/// Adds to what the file holds now, which another run may have changed, and replaces it whole.
pub fn record(
    exec_root: &Path,
    source_root: &Path,
    new: impl IntoIterator<Item = (String, Timing)>,
) -> io::Result<()> {
    let mut times = read(exec_root, source_root);
    times.extend(new);
    let mut contents = Vec::new();
    for (path, timing) in times.iter().filter(|(path, _)| !path.contains(['\n', '\r'])) {
        let signed = if timing.failed { -timing.seconds.max(1e-6) } else { timing.seconds };
        write!(contents, "{signed:.6e} ")?;
        contents.extend(text::encode(path).iter().chain(b"\n"));
    }
    std::fs::create_dir_all(exec_root)?;
    replace_file(&exec_root.join(FILE), &contents)
}
