//! The envelope of every file of records: whole and by this very rlit, or else not there.

use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use system::replace::replace_file;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::digest_of;

/// With the format's version. A checksum of the rest follows.
const HEADING: &[u8] = b"rlit-affected 1\n";

/// Another build of rlit may run a test differently, so its checksums differ.
static OWN_BUILD: LazyLock<u64> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(fs::metadata).ok();
    digest_of(&(env!("CARGO_PKG_VERSION"), program.map(|it| (it.len(), it.modified().ok()))))
});

pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (checksum, contents) = bytes.strip_prefix(HEADING)?.split_first_chunk()?;
    let is_whole = u64::from_le_bytes(*checksum) == xxh3_64_with_seed(contents, *OWN_BUILD);
    is_whole.then(|| postcard::from_bytes(contents).ok())?
}

pub fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let start = [HEADING, &[0; size_of::<u64>()]].concat();
    let length = start.len();
    let mut bytes = postcard::to_extend(value, start).map_err(io::Error::other)?;
    let checksum = xxh3_64_with_seed(&bytes[length..], *OWN_BUILD);
    bytes[HEADING.len()..length].copy_from_slice(&checksum.to_le_bytes());
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    replace_file(path, &bytes)
}
