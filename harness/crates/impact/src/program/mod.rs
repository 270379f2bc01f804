//! Compares two builds of a program or shared library part by part, whatever their addresses.
//!
//! An index cuts the file into parts: functions, variables, tables, strings. Each part has a key,
//! which is its name or else its contents, and a digest of its bytes in which every address is
//! replaced by the key of what is there. `elf` reads the file, `code` and `unwind` find the
//! functions' references, `data` cuts up the rest, and `graph` links them. `difference` finds what
//! has changed, and `search` whether a test can have reached it.

mod code;
mod data;
mod difference;
mod elf;
mod graph;
mod parts;
mod search;
mod unwind;

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use system::text;

pub use difference::{Difference, Layout};
pub use search::Search;

/// A position in `ProgramIndex::parts`.
type PartId = u32;

#[derive(Serialize, Deserialize)]
pub struct ProgramIndex {
    /// A digest of what matters to every start: the mode, the needed libraries, the exported symbols.
    loading: u64,
    /// By address.
    parts: Vec<IndexedPart>,
    /// Those of each part in turn.
    referrers: Vec<PartId>,
    /// Likewise.
    names: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct IndexedPart {
    #[serde(with = "postcard::fixint::le")]
    key: u64,
    #[serde(with = "postcard::fixint::le")]
    digest: u64,
    kind: PartKind,
    /// It may be used although nothing that refers to it is.
    is_root: bool,
    /// The first and the last page of the file, of which any use of it touches at least one.
    pages: [u32; 2],
    referrers_end: u32,
    name_end: u32,
}

/// What shows that a test has not used a part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum PartKind {
    /// Its pages are untouched, or nothing that refers to it was used.
    Function,
    /// Its pages are untouched. Compilers point before and past a table, so referrers prove nothing.
    Constant,
    /// Nothing that refers to it or to its neighbours was used. The loader touches its pages.
    Variable,
    /// A string, a jump table or the like, whose contents count as those of its referrers.
    Literal,
}

/// Why a program counts as changed in every part. The text follows "PROGRAM changed, and".
#[derive(Debug, thiserror::Error)]
pub enum Incomparable {
    #[error("it has no symbols")]
    NoSymbols,
    #[error("rlit cannot follow its references, since it {0}")]
    Unsupported(&'static str),
    #[error("it is no x86-64 ELF file that rlit can read")]
    Malformed,
    #[error("so did its mode, its libraries or the symbols that it shares with them")]
    LoadsDifferently,
    #[error("the index of its last build is gone")]
    NoOldIndex,
    #[error("it is still changing")]
    Unsettled,
    #[error("the records have no room for its index")]
    NoRoom,
    #[error("it could not be indexed: {}", text::cause(.0))]
    Io(#[from] io::Error),
}

impl From<object::Error> for Incomparable {
    fn from(_: object::Error) -> Self {
        Self::Malformed
    }
}

impl ProgramIndex {
    pub fn read(path: &Path) -> Result<Self, Incomparable> {
        let mode = system::trace::look_at(path).map(|entry| entry.mode);
        let file = object::ReadCache::new(std::fs::File::open(path)?);
        let image = elf::Image::read(&file)?;
        let named = parts::named(&image);
        let mut functions = code::functions(&image, &named);
        let (mut bodies, frames) =
            rayon::join(|| code::decode_all(&image, &functions), || unwind::frames(&image));
        unwind::attach(&frames?, &mut functions, &mut bodies);
        let data = data::cut_up(&image, named, &functions, &bodies);
        let mut index = graph::link(&image, functions, &bodies, data);
        index.loading = crate::digest_of(&(index.loading, mode));
        Ok(index)
    }

    fn referrers(&self, part: PartId) -> &[PartId] {
        &self.referrers[self.span(part, |part| part.referrers_end)]
    }

    /// As a person would write it.
    fn name(&self, part: PartId) -> String {
        let name = &self.names[self.span(part, |part| part.name_end)];
        let symbol = cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
        let demangled = symbol.and_then(|symbol| symbol.demangle().ok());
        demangled.unwrap_or_else(|| if name.is_empty() { "unnamed data" } else { name }.to_owned())
    }

    fn span(&self, part: PartId, end: fn(&IndexedPart) -> u32) -> std::ops::Range<usize> {
        let start = part.checked_sub(1).map_or(0, |before| end(&self.parts[before as usize]));
        start as usize..end(&self.parts[part as usize]) as usize
    }
}
