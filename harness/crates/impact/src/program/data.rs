//! Cuts all that is not code into parts, and finds the addresses in it.
//!
//! Where no symbol says what an object is, a part starts at each address that something refers to.

use std::ops::Range;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::PartKind;
use super::code::{self, Body, ReferenceKind};
use super::elf::{Address, Image, Pointer, Role, Section};
use super::parts::{self, Part};
use super::unwind;
use crate::digest::combine;

/// Shorter texts could as well be small numbers.
const MIN_TEXT_LENGTH: usize = 3;

pub struct Data<'a> {
    pub parts: Vec<Part<'a>>,
    /// By address.
    pub pointers: Vec<Pointer>,
}

/// An address in the data that something refers to.
#[derive(Clone)]
struct Cut {
    address: Address,
    /// The function that computes with it.
    user: Range<Address>,
    is_offset_table: bool,
}

pub fn cut_up<'a>(
    image: &Image<'a>,
    named: Vec<Part<'a>>,
    functions: &[Part<'a>],
    bodies: &[Body],
) -> Data<'a> {
    let mut pointers = image.pointers.clone();
    pointers.extend(unmarked_addresses(image));
    let mut parts = Vec::new();
    for section in image.sections.iter().filter(|section| section.role == Role::Stubs) {
        for (range, slot) in code::stubs(section) {
            // Nothing else in a stub matters, so it is all one pointer.
            let (address, width) = (range.start, range.len() as u8);
            pointers.push(Pointer { address, width, target: Some(slot), meaning: 2 });
            parts.push(Part::unnamed(range, PartKind::Literal));
        }
    }
    let is_data =
        |address| !matches!(image.role_at(address), None | Some(Role::Code | Role::Stubs));
    let cuts_of = |(function, body): (&Part<'_>, &Body)| {
        let references = body.references.iter().filter(|reference| is_data(reference.target));
        let cuts = references.map(|reference| Cut {
            address: reference.target,
            user: if reference.kind == ReferenceKind::Direct {
                0..0
            } else {
                function.range.clone()
            },
            is_offset_table: reference.kind == ReferenceKind::OffsetTable,
        });
        cuts.collect::<Vec<_>>()
    };
    let mut cuts: Vec<Cut> = functions.par_iter().zip(bodies).flat_map_iter(cuts_of).collect();
    let add_targets = |cuts: &mut Vec<Cut>, pointers: &[Pointer]| {
        let certain = pointers.iter().filter(|pointer| pointer.width > 0);
        let targets = certain.filter_map(|pointer| pointer.target).filter(|&it| is_data(it));
        cuts.extend(targets.map(|address| Cut { address, user: 0..0, is_offset_table: false }));
        cuts.par_sort_by_key(|cut| (cut.address, !cut.is_offset_table, cut.user.is_empty()));
        cuts.dedup_by_key(|cut| cut.address);
    };
    add_targets(&mut cuts, &pointers);
    let relative = relative_pointers(image, &named, &cuts);
    add_targets(&mut cuts, &relative);
    pointers.extend(relative);
    pointers.par_sort_by_key(|pointer| pointer.address);
    pointers.dedup_by_key(|pointer| pointer.address);

    for section in &image.sections {
        let cutter = Cutter { image, section, cuts: &cuts, pointers: &pointers };
        cutter.cut_section(parts::within(&named, &section.range), &mut parts);
    }
    Data { parts, pointers }
}

/// Each aligned word that could be an address, in a program that has a fixed one.
fn unmarked_addresses(image: &Image<'_>) -> Vec<Pointer> {
    let mut pointers = Vec::new();
    for section in image.sections.iter().filter(|_| image.has_fixed_address) {
        if matches!(section.role, Role::Code | Role::Stubs | Role::Metadata | Role::ExceptionTables)
        {
            continue;
        }
        let start = section.range.start.next_multiple_of(8);
        let words = section.slice(start..section.range.end).as_chunks().0;
        for (address, word) in (start..).step_by(8).zip(words) {
            if let target @ Some(_) = image.as_fixed_address(u64::from_le_bytes(*word)) {
                pointers.push(Pointer { address, width: 8, target, meaning: 0 });
            }
        }
    }
    pointers
}

/// The 32-bit entries of jump tables, of tables of strings, and of exception tables.
fn relative_pointers(image: &Image<'_>, named: &[Part<'_>], cuts: &[Cut]) -> Vec<Pointer> {
    let part_from = |address| named.get(named.partition_point(|part| part.range.start < address));
    let of_cut = |(position, cut): (usize, &Cut)| {
        let section = image.section_at(cut.address)?;
        if section.role == Role::ExceptionTables {
            return Some(unwind::caught_types(image, section, cut.address));
        } else if section.role != Role::Constants || cut.user.is_empty() {
            return None;
        }
        let next_part = part_from(cut.address + 1).map_or(Address::MAX, |part| part.range.start);
        let end = cuts.get(position + 1).map_or(next_part, |next| next.address.min(next_part));
        let targets_before = |end| {
            let words = section.slice(cut.address..end).as_chunks().0.iter();
            words.map(|word| cut.address.wrapping_add(u32::from_le_bytes(*word)))
        };
        let is_code = |target: &Address| image.role_at(*target) == Some(Role::Code);
        let is_object = |target: &Address| {
            let is_text = section.range.contains(target) && text_length(section, *target).is_some();
            let is_named = part_from(*target).is_some_and(|part| part.range.start == *target);
            !(cut.address..end).contains(target) && (is_text || is_named)
        };
        let mut entries: Vec<Address> = targets_before(end).take_while(is_code).collect();
        let past_cut =
            targets_before(table_limit(&cuts[position..], next_part)).skip(entries.len());
        entries.extend(past_cut.take_while(|target| cut.user.contains(target)));
        let mut width = 4;
        if !entries.iter().any(|target| cut.user.contains(target)) {
            entries = targets_before(end).take_while(is_object).collect();
            // A loop can walk a table of strings in any way. It could also be one of numbers, so
            // its bytes still count.
            if !cut.is_offset_table {
                entries.iter().any(|&target| starts_string(section, target)).then_some(())?;
                width = 0;
            }
        }
        let pointer =
            |(address, target)| Pointer { address, width, target: Some(target), meaning: 0 };
        Some((cut.address..).step_by(4).zip(entries).map(pointer).collect())
    };
    cuts.par_iter().enumerate().filter_map(of_cut).flatten_iter().collect()
}

/// Where a jump table at the first of `cuts` ends at the latest. One that is known to be a table
/// runs on past an address that is meant for what follows it, as that of `next[c - 'a']` is.
fn table_limit(cuts: &[Cut], limit: Address) -> Address {
    const MAX_PASSED: usize = 8;
    let later = cuts.iter().skip(1).enumerate();
    let mut ends = later.filter(|(passed, next)| {
        !cuts[0].is_offset_table || next.is_offset_table || *passed == MAX_PASSED
    });
    ends.next().map_or(limit, |(_, next)| next.address.min(limit))
}

/// The length of the C string at `address`, if it is text.
fn text_length(section: &Section<'_>, address: Address) -> Option<usize> {
    let bytes = section.slice(address..section.range.end);
    let length = memchr::memchr(0, bytes)?;
    let is_printed = |byte: &u8| !byte.is_ascii_control() || b"\t\n\r\x1b".contains(byte);
    (bytes[..length].iter().all(is_printed) && str::from_utf8(&bytes[..length]).is_ok())
        .then_some(length)
}

fn starts_string(section: &Section<'_>, address: Address) -> bool {
    section.slice(address.saturating_sub(1)..address).iter().all(|&before| before == 0)
        && text_length(section, address).is_some_and(|length| length >= MIN_TEXT_LENGTH)
}

struct Cutter<'c, 'a> {
    image: &'c Image<'a>,
    section: &'c Section<'a>,
    cuts: &'c [Cut],
    pointers: &'c [Pointer],
}

impl<'a> Cutter<'_, 'a> {
    fn cut_section(&self, named: &[Part<'a>], parts: &mut Vec<Part<'a>>) {
        let Section { name, range, role, .. } = self.section;
        let whole = |kind| Part {
            name,
            key: Some(xxh3_64(name)),
            is_root: true,
            ..Part::unnamed(range.clone(), kind)
        };
        match role {
            Role::Code | Role::Stubs => {}
            Role::Metadata => {
                parts.push(Part { range: range.start..range.start, ..whole(PartKind::Literal) })
            }
            Role::Whole { is_writable: true } => parts.push(whole(PartKind::Variable)),
            Role::Whole { is_writable: false } => parts.push(whole(PartKind::Constant)),
            _ => {
                let (mut start, mut last_key) = (range.start, xxh3_64(name));
                for part in named {
                    self.cut_gap(start..part.range.start, last_key, parts);
                    parts.push(part.clone());
                    (start, last_key) = (part.range.end, part.key.unwrap_or(0));
                }
                self.cut_gap(start..range.end, last_key, parts);
            }
        }
    }

    /// `last_key` is that of the named part before the gap.
    fn cut_gap(&self, gap: Range<Address>, last_key: u64, parts: &mut Vec<Part<'a>>) {
        let mut start = gap.start;
        while start < gap.end {
            let cut = self.cuts_from(start).first().filter(|cut| cut.address == start);
            let mut end = self.next_cut(start + 1, gap.end);
            if self.section.role == Role::GlobalOffsets {
                // Code takes the address of a pair of slots for a thread's variable, and else reads one.
                let slots = if cut.is_some_and(|cut| !cut.user.is_empty()) { 2 } else { 1 };
                end = end.min(start + 8 * slots);
            }
            let kind = match self.section.role {
                Role::Constants => PartKind::Constant,
                Role::Relocated | Role::Variables => PartKind::Variable,
                _ => PartKind::Literal,
            };
            let mut part = Part::unnamed(start..end, kind);
            if let Some(cut) = cut.filter(|_| kind == PartKind::Constant) {
                if let Some(table_end) = self.end_of_jump_table(cut, gap.end) {
                    end = table_end;
                    part = Part {
                        owner: Some(cut.user.start),
                        ..Part::unnamed(start..end, PartKind::Literal)
                    };
                } else if let Some(text_end) = self.end_of_text(start, gap.end) {
                    end = text_end;
                    part = Part::unnamed(start..end, PartKind::Literal);
                }
            }
            // Two variables with the same contents are still two.
            if self.section.role == Role::Variables {
                part.key = Some(combine(last_key, u64::from(start - gap.start) + 1));
            }
            // An address before a table, as that of `table[n - 1]`, makes no cut at its start.
            part.range =
                self.without_padding(start..end, cut.is_some() || kind == PartKind::Constant);
            if cut.is_some() || !part.range.is_empty() {
                parts.push(part);
            }
            start = end;
        }
    }

    fn end_of_jump_table(&self, cut: &Cut, limit: Address) -> Option<Address> {
        let (mut end, mut jumps_within) = (cut.address, false);
        let next_cut = self.next_cut(cut.address + 1, limit);
        let limit = table_limit(self.cuts_from(cut.address), limit);
        for pointer in self.pointers_in(cut.address..limit) {
            let is_code = |target: &Address| {
                cut.user.contains(target)
                    || (end < next_cut && self.image.role_at(*target) == Some(Role::Code))
            };
            let Some(target) = pointer.target.filter(|it| pointer.address == end && is_code(it))
            else {
                break;
            };
            jumps_within |= cut.user.contains(&target) && target != cut.user.start;
            end += Address::from(pointer.width);
        }
        jumps_within.then_some(end.min(limit))
    }

    /// A string that more data follows may be the first of a table.
    fn end_of_text(&self, start: Address, limit: Address) -> Option<Address> {
        let length =
            text_length(self.section, start).filter(|&length| length >= MIN_TEXT_LENGTH)?;
        let end = start + length as Address + 1;
        let is_closed = end <= limit
            && self.section.slice(end..self.next_cut(end, limit)).iter().all(|&byte| byte == 0)
            && self.pointers_in(start..end).is_empty();
        is_closed.then_some(end)
    }

    /// Zeros at its ends depend on alignment. Without `keeps_start`, they are dropped from the
    /// start too.
    fn without_padding(&self, range: Range<Address>, keeps_start: bool) -> Range<Address> {
        let (bytes, pointers) =
            (self.section.slice(range.clone()), self.pointers_in(range.clone()));
        let at = |offset: usize| range.start + offset as Address;
        let first = bytes.iter().position(|&byte| byte != 0).map(at);
        let first = first.into_iter().chain(pointers.first().map(|pointer| pointer.address)).min();
        let end = bytes.iter().rposition(|&byte| byte != 0).map(|last| at(last + 1));
        let end = end
            .max(pointers.last().map(|it| (it.address + Address::from(it.width)).min(range.end)));
        first.filter(|_| !keeps_start).unwrap_or(range.start)..end.unwrap_or(range.start)
    }

    fn cuts_from(&self, address: Address) -> &[Cut] {
        &self.cuts[self.cuts.partition_point(|cut| cut.address < address)..]
    }

    fn next_cut(&self, from: Address, limit: Address) -> Address {
        self.cuts_from(from).first().map_or(limit, |cut| cut.address.min(limit))
    }

    fn pointers_in(&self, range: Range<Address>) -> &[Pointer] {
        pointers_in(self.pointers, &range)
    }
}

pub fn pointers_in<'p>(pointers: &'p [Pointer], range: &Range<Address>) -> &'p [Pointer] {
    let rest = &pointers[pointers.partition_point(|pointer| pointer.address < range.start)..];
    &rest[..rest.iter().take_while(|pointer| pointer.address < range.end).count()]
}
