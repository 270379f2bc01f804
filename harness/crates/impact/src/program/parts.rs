//! A part of a program while it is being indexed, and the parts that symbols name.

use std::ops::Range;

use memchr::memmem;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::PartKind;
use super::elf::{Address, Image, Role, Symbol};
use crate::digest::combine;

#[derive(Clone)]
pub struct Part<'a> {
    pub range: Range<Address>,
    pub name: &'a [u8],
    /// None if it is known by its contents.
    pub key: Option<u64>,
    pub kind: PartKind,
    pub is_root: bool,
    /// A use of it may touch any of its pages alone, and not only the first.
    pub has_many_entries: bool,
    /// For a jump table, the address of its function.
    pub owner: Option<Address>,
}

impl Part<'_> {
    pub fn unnamed(range: Range<Address>, kind: PartKind) -> Self {
        let (key, owner) = (None, None);
        Self { range, name: b"", key, kind, is_root: false, has_many_entries: true, owner }
    }
}

/// By address, with no overlap. A function whose size is not stated is empty.
pub fn named<'a>(image: &Image<'a>) -> Vec<Part<'a>> {
    let mut all: Vec<Part<'a>> =
        image.symbols.par_iter().filter_map(|it| part(image, it)).collect();
    all.par_sort_unstable_by_key(|part| (part.range.start, part.range.is_empty(), part.key));
    all.dedup_by(|inner, outer| {
        let is_alias = inner.range.start == outer.range.start;
        let overlaps = is_alias || inner.range.start < outer.range.end;
        if overlaps && !inner.range.is_empty() {
            outer.has_many_entries |= !is_alias;
            outer.range.end = outer.range.end.max(inner.range.end);
        }
        overlaps
    });
    number_namesakes(&mut all);
    all
}

fn part<'a>(image: &Image<'a>, symbol: &Symbol<'a>) -> Option<Part<'a>> {
    let section = image.section_at(symbol.address)?;
    // The compiler numbers its own tables, such as `CSWTCH.12`, anew after each edit.
    let is_numbered = symbol.file.is_some() && symbol.name.contains(&b'.');
    let kind = match section.role {
        Role::Code => PartKind::Function,
        _ if symbol.size == 0 => return None,
        Role::Constants if !is_numbered => PartKind::Constant,
        Role::Relocated | Role::Variables => PartKind::Variable,
        _ => return None,
    };
    // ThinLTO adds a digest of the whole module.
    let name = &symbol.name[..memmem::find(symbol.name, b".llvm.").unwrap_or(symbol.name.len())];
    let end = symbol.address.saturating_add(symbol.size).min(section.range.end);
    Some(Part {
        name,
        key: Some(xxh3_64_with_seed(name, symbol.file.unwrap_or(0))),
        has_many_entries: !symbol.is_function || symbol.size == 0,
        ..Part::unnamed(symbol.address..end, kind)
    })
}

fn number_namesakes(parts: &mut [Part<'_>]) {
    let mut keys: Vec<(Option<u64>, usize)> = parts.iter().map(|part| part.key).zip(0..).collect();
    keys.par_sort_unstable();
    for namesakes in keys.chunk_by(|a, b| a.0 == b.0) {
        for (number, &(key, position)) in (0..).zip(namesakes).skip(1) {
            parts[position].key = key.map(|key| combine(key, number));
        }
    }
}

/// Those of `parts`, which are in order, that start in `range`.
pub fn within<'p, 'a>(parts: &'p [Part<'a>], range: &Range<Address>) -> &'p [Part<'a>] {
    let before = |address| parts.partition_point(|part| part.range.start < address);
    &parts[before(range.start)..before(range.end)]
}
