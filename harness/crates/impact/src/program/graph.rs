//! Replaces addresses with keys, and finds what refers to each part.

use rayon::prelude::*;
use system::trace::PAGE_SIZE;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::code::{Body, MASK, ReferenceKind};
use super::data::{self, Data};
use super::elf::{Address, Image, Pointer, Role};
use super::parts::Part;
use super::{IndexedPart, PartId, PartKind, ProgramIndex};
use crate::digest::combine;

/// How many unnamed parts in a row a key looks through.
const KEY_DEPTH: usize = 4;
/// How far before a table an address may point that is used for it, as `table[c - 'a']` makes one.
const MAX_BIAS: Address = 1024;
/// The same in a program with a fixed address, where compilers fold any offset into the address.
const MAX_FIXED_BIAS: Address = 16 << 10;
/// The addresses that share an entry of `Linker::first_parts`.
const BUCKET: Address = 256;

/// What a part is made of.
enum Contents<'c> {
    Code(&'c Body),
    /// With a digest of all but the addresses.
    Data(u64, &'c [Pointer]),
}

/// A use of the part `target`, by the part that lists it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    target: PartId,
    kind: EdgeKind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EdgeKind {
    ToMiddle,
    ToStart,
    /// The address is near enough to be meant for it.
    Possible,
}

struct Linker<'c, 'a> {
    image: &'c Image<'a>,
    parts: Vec<Part<'a>>,
    contents: Vec<Contents<'c>>,
    starts: Vec<Address>,
    /// For each bucket, how many parts start before it.
    first_parts: Vec<PartId>,
}

pub fn link<'a>(
    image: &Image<'a>,
    functions: Vec<Part<'a>>,
    bodies: &[Body],
    data: Data<'a>,
) -> ProgramIndex {
    let contents_of = |part: Part<'a>| {
        let pointers = data::pointers_in(&data.pointers, &part.range);
        let digest = masked_digest(image, &part, pointers);
        (part, Contents::Data(digest, pointers))
    };
    let mut all: Vec<_> = functions.into_iter().zip(bodies.iter().map(Contents::Code)).collect();
    all.par_extend(data.parts.into_par_iter().map(contents_of));
    all.sort_by_key(|(part, _)| part.range.start);
    let (parts, contents): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    let starts: Vec<Address> = parts.iter().map(|part| part.range.start).collect();
    let mut first_parts = Vec::new();
    for (id, start) in (0..).zip(&starts) {
        first_parts.resize((start / BUCKET) as usize + 1, id);
    }
    Linker { image, parts, contents, starts, first_parts }.index()
}

fn masked_digest(image: &Image<'_>, part: &Part<'_>, pointers: &[Pointer]) -> u64 {
    let bytes =
        image.section_at(part.range.start).map_or(&[][..], |it| it.slice(part.range.clone()));
    let mut bytes = std::borrow::Cow::Borrowed(bytes);
    let mut shape = part.range.len() as u64;
    for pointer in pointers {
        let offset = (pointer.address - part.range.start) as usize;
        bytes.to_mut().iter_mut().skip(offset).take(pointer.width.into()).for_each(|it| *it = MASK);
        shape = combine(shape, pointer.meaning.wrapping_add(offset as u64));
    }
    xxh3_64_with_seed(&bytes, shape)
}

impl Linker<'_, '_> {
    fn index(&self) -> ProgramIndex {
        let keys = self.keys();
        let ids = (0..self.parts.len()).into_par_iter();
        let (digests, edges): (Vec<u64>, Vec<Vec<Edge>>) =
            ids.map(|id| (self.digest(id, &keys), self.edges(id))).unzip();

        let mut is_root: Vec<bool> = self.parts.iter().map(|part| part.is_root).collect();
        let mut loading = self.image.loading;
        let mut best_edge = vec![EdgeKind::Possible; self.parts.len()];
        for &(role, address) in &self.image.entries {
            loading = loading.wrapping_add(combine(role, self.key_at(address, &keys)));
            if let Some(Edge { target, kind }) = self.edge_to(address) {
                is_root[target as usize] = true;
                best_edge[target as usize] = best_edge[target as usize].min(kind);
            }
        }
        let mut ends = vec![0_u32; self.parts.len()];
        for &Edge { target, kind } in edges.iter().flatten() {
            ends[target as usize] += 1;
            best_edge[target as usize] = best_edge[target as usize].min(kind);
        }
        // Each is its list's start for now, and moves to the end as the list is filled.
        let total = ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut referrers = vec![0; total as usize];
        for (source, edges) in (0..).zip(&edges) {
            for edge in edges {
                referrers[ends[edge.target as usize] as usize] = source;
                ends[edge.target as usize] += 1;
            }
        }

        let (mut names, mut parts) = (String::new(), Vec::with_capacity(self.parts.len()));
        for (id, part) in self.parts.iter().enumerate() {
            names += str::from_utf8(part.name).unwrap_or("a symbol that is not UTF-8");
            // Why is it there, if nothing that rlit has found refers to it?
            let is_unexplained =
                best_edge[id] == EdgeKind::Possible && part.kind != PartKind::Literal;
            let is_entered_at_start = !part.has_many_entries && best_edge[id] == EdgeKind::ToStart;
            let last = if is_entered_at_start {
                part.range.start
            } else {
                part.range.end.saturating_sub(1)
            };
            parts.push(IndexedPart {
                key: keys[id],
                digest: digests[id],
                kind: part.kind,
                is_root: is_root[id] || is_unexplained,
                pages: self.pages(part.range.start, last),
                referrers_end: ends[id],
                name_end: names.len() as u32,
            });
        }
        ProgramIndex { loading, parts, referrers, names }
    }

    fn keys(&self) -> Vec<u64> {
        let mut keys: Vec<u64> = self.parts.iter().map(|part| part.key.unwrap_or(0)).collect();
        let mut open: Vec<usize> =
            (0..keys.len()).filter(|&id| self.parts[id].key.is_none()).collect();
        for _ in 0..KEY_DEPTH {
            let deeper: Vec<u64> = open.par_iter().map(|&id| self.digest(id, &keys)).collect();
            open.iter().zip(deeper).for_each(|(&id, key)| keys[id] = key);
            open.retain(|&id| self.targets(id).next().is_some());
        }
        keys
    }

    fn digest(&self, id: usize, keys: &[u64]) -> u64 {
        let (Contents::Code(&Body { digest, .. }) | Contents::Data(digest, _)) = self.contents[id];
        self.targets(id)
            .fold(digest, |digest, (target, _)| combine(digest, self.key_at(target, keys)))
    }

    /// Each address in the part, and whether code computes with it.
    fn targets(&self, id: usize) -> impl Iterator<Item = (Address, bool)> {
        let (references, pointers) = match self.contents[id] {
            Contents::Code(body) => (&body.references[..], &[][..]),
            Contents::Data(_, pointers) => (&[][..], pointers),
        };
        let of_code = references.iter().map(|it| (it.target, it.kind != ReferenceKind::Direct));
        of_code.chain(pointers.iter().filter_map(|pointer| Some((pointer.target?, false))))
    }

    fn edges(&self, id: usize) -> Vec<Edge> {
        let (part, mut edges) = (&self.parts[id], Vec::new());
        let max_bias = if self.image.has_fixed_address { MAX_FIXED_BIAS } else { MAX_BIAS };
        let possible = |target: usize| Edge { target: target as PartId, kind: EdgeKind::Possible };
        for (address, is_computed_with) in self.targets(id) {
            let Some(edge) = self.edge_to(address) else { continue };
            let (position, target) = (edge.target as usize, &self.parts[edge.target as usize]);
            if position == id || part.owner == Some(target.range.start) {
                continue;
            }
            edges.push(edge);
            if target.kind == PartKind::Function {
                continue;
            }
            // The end of one array is the start of what follows it.
            let before = position.checked_sub(1).filter(|&it| self.parts[it].range.end == address);
            let is_near = |&later: &usize| {
                is_computed_with
                    && self.starts.get(later).is_some_and(|it| it - address <= max_bias)
            };
            let is_in_constants =
                self.image.role_at(address.saturating_add(max_bias)) == Some(Role::Constants);
            let after = (position + 1..).take_while(|later| !is_in_constants && is_near(later));
            edges.extend(
                before.into_iter().chain(after).filter(|&it| self.may_be_array(it)).map(possible),
            );
        }
        // An unnamed object is cut wherever something points into it.
        let is_unnamed = |part: &Part<'_>| part.kind == PartKind::Variable && part.name.is_empty();
        if is_unnamed(part) {
            let neighbours = [id.wrapping_sub(1), id + 1].into_iter();
            edges.extend(
                neighbours.filter(|&it| self.parts.get(it).is_some_and(is_unnamed)).map(possible),
            );
        }
        edges.sort_unstable();
        edges.dedup_by_key(|edge| edge.target);
        edges
    }

    /// Virtual tables and type descriptions are never indexed, and zeros cannot change.
    fn may_be_array(&self, id: usize) -> bool {
        let part = &self.parts[id];
        part.kind == PartKind::Variable
            && !part.name.starts_with(b"_ZT")
            && self.image.section_at(part.range.start).is_some_and(|it| !it.bytes.is_empty())
    }

    /// To the last part that starts at or before `address`.
    fn edge_to(&self, address: Address) -> Option<Edge> {
        let first = self.first_parts.get((address / BUCKET) as usize);
        let first = first.map_or(self.starts.len(), |&first| first as usize);
        let after =
            first + self.starts[first..].iter().take_while(|&&start| start <= address).count();
        let target = after.checked_sub(1)?;
        let kind =
            if self.starts[target] == address { EdgeKind::ToStart } else { EdgeKind::ToMiddle };
        Some(Edge { target: target as PartId, kind })
    }

    fn key_at(&self, address: Address, keys: &[u64]) -> u64 {
        self.edge_to(address).map_or(address.into(), |Edge { target, .. }| {
            keys[target as usize].wrapping_add((address - self.starts[target as usize]).into())
        })
    }

    fn pages(&self, first: Address, last: Address) -> [u32; 2] {
        let Some(section) = self.image.section_at(first) else { return [0, 0] };
        let offset = |address: Address| {
            section.file_offset.saturating_add((address - section.range.start).into())
        };
        [first, last.max(first)].map(|address| (offset(address) / PAGE_SIZE) as u32)
    }
}
