//! The shared libraries that a program loads, other than the system's.

use std::fs::File;
use std::path::{Path, PathBuf};

use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, FileHeader32, FileHeader64};
use object::read::elf::FileHeader;
use object::{Endianness, ReadCache};
use system::{paths, text};

use super::folders;

/// The files that may be loaded, whichever the loader prefers. `library_path` is `LD_LIBRARY_PATH`.
pub fn of(program: &Path, library_path: &str) -> Vec<PathBuf> {
    let real = paths::real(program);
    let (Some(folder), true) = (real.parent(), real.is_file()) else { return Vec::new() };
    match needed(&real) {
        Some((names, run_path)) => {
            let origin = text::from_os(folder);
            let run_path = run_path.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin);
            let folders =
                library_path.split(':').chain(run_path.split(':')).chain(["/usr/local/lib"]);
            let folders: Vec<_> =
                folders.filter(|folder| !folder.is_empty()).map(text::to_path).collect();
            // Each place counts, since which one the loader takes depends on the kind of run path.
            let places =
                names.iter().flat_map(|name| folders.iter().map(|folder| text::join(folder, name)));
            places.filter(|place| place.is_file()).map(|place| paths::normalize(&place)).collect()
        }
        None if is_library(&real) => Vec::new(),
        // Where builds for Windows and macOS put them.
        None => {
            let near = [folder.to_owned(), folder.with_file_name("lib")].into_iter();
            let is_loadable =
                |path: &PathBuf| path.extension().is_some_and(|end| end == "dll" || end == "dylib");
            near.flat_map(|folder| folders::list(&folder))
                .map(|entry| entry.path)
                .filter(is_loadable)
                .collect()
        }
    }
}

/// Judges by the name alone.
pub fn is_library(path: &Path) -> bool {
    let name = text::from_os(path.file_name().unwrap_or_default());
    name.contains(".so.") || [".so", ".dylib", ".dll"].iter().any(|end| name.ends_with(end))
}

/// The names of an ELF file's libraries, and its run path.
fn needed(program: &Path) -> Option<(Vec<String>, String)> {
    let file = &ReadCache::new(File::open(program).ok()?);
    needed_by::<FileHeader64<Endianness>>(file)
        .or_else(|| needed_by::<FileHeader32<Endianness>>(file))
}

fn needed_by<Elf: FileHeader>(file: &ReadCache<File>) -> Option<(Vec<String>, String)> {
    let header = Elf::parse(file).ok()?;
    let endian = header.endian().ok()?;
    let table = header.sections(endian, file).ok()?.dynamic_table(endian, file).ok()?;
    let values = |tags: &[_]| {
        let tagged = table.iter().filter(|entry| tags.contains(&entry.tag));
        tagged.filter_map(|entry| table.string(entry).ok()).map(text::decode).collect::<Vec<_>>()
    };
    Some((values(&[DT_NEEDED]), values(&[DT_RPATH, DT_RUNPATH]).join(":")))
}
