//! Counts how each function is unwound, and what it catches, as a part of the function.

use gimli::{BaseAddresses, CieOrFde, EhFrame, LittleEndian, Pointer, UnwindSection};
use xxhash_rust::xxh3::xxh3_64;

use super::Incomparable;
use super::code::{Body, Reference, ReferenceKind};
use super::elf::{self, Address, Image, Role, Section};
use super::parts::Part;
use crate::digest::combine;

/// A frame description's length, its common entry, and the start and length of its code.
const FIXED_FIELDS: usize = 16;

pub struct Frame {
    start: Address,
    /// Of its instructions.
    digest: u64,
    /// Its personality routine and its exception table.
    references: [Option<Address>; 2],
}

pub fn frames(image: &Image<'_>) -> Result<Vec<Frame>, Incomparable> {
    let section = image.sections.iter().find(|section| section.name == b".eh_frame");
    section.map_or(Ok(Vec::new()), read_frames).map_err(|_| Incomparable::Malformed)
}

fn read_frames(section: &Section<'_>) -> gimli::Result<Vec<Frame>> {
    let table = EhFrame::new(section.bytes, LittleEndian);
    let bases = BaseAddresses::default().set_eh_frame(section.range.start.into());
    let (mut entries, mut frames) = (table.entries(&bases), Vec::new());
    while let Some(entry) = entries.next()? {
        let CieOrFde::Fde(entry) = entry else { continue };
        let entry = entry.parse(EhFrame::cie_from_offset)?;
        let bytes = &section.bytes[entry.offset()..][..size_of::<u32>() + entry.entry_len()];
        // Next is the length of the data that holds the exception table's address.
        let instructions = bytes.get(FIXED_FIELDS..).and_then(|rest| {
            let (&length, rest) = rest.split_first()?;
            rest.get(length.into()..)
        });
        let instructions = instructions.unwrap_or(bytes);
        let length = instructions.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let address = |(Pointer::Direct(it) | Pointer::Indirect(it))| it as Address;
        frames.push(Frame {
            start: entry.initial_address() as Address,
            digest: xxh3_64(&instructions[..length]),
            references: [entry.personality(), entry.lsda()].map(|pointer| pointer.map(address)),
        });
    }
    Ok(frames)
}

pub fn attach(frames: &[Frame], functions: &mut [Part<'_>], bodies: &mut [Body]) {
    for frame in frames {
        let after = functions.partition_point(|function| function.range.start <= frame.start);
        let found = after.checked_sub(1).filter(|&it| functions[it].range.contains(&frame.start));
        let Some(position) = found else { continue };
        let (function, body) = (&mut functions[position], &mut bodies[position]);
        let offset = frame.start - function.range.start;
        function.has_many_entries |= offset > 0;
        body.digest = body.digest.wrapping_add(combine(frame.digest, offset.into()));
        let reference = |target| Reference { target, kind: ReferenceKind::Direct };
        body.references.extend(frame.references.into_iter().flatten().map(reference));
    }
}

/// The types that the exception table at `start` catches. They stand before a place that its header
/// gives; their number is not stated.
pub fn caught_types(image: &Image<'_>, section: &Section<'_>, start: Address) -> Vec<elf::Pointer> {
    const OMITTED: u8 = gimli::DW_EH_PE_omit.0;
    let [OMITTED, encoding, rest @ ..] = section.slice(start..section.range.end) else {
        return Vec::new();
    };
    if *encoding == OMITTED {
        return Vec::new();
    }
    let mut reader = gimli::EndianSlice::new(rest, LittleEndian);
    let Ok(distance) = gimli::leb128::read::unsigned(&mut reader) else { return Vec::new() };
    let first = section.range.end - reader.len() as Address;
    let is_relative = gimli::DwEhPe(*encoding).application() == gimli::DW_EH_PE_pcrel;
    let mut pointers = Vec::new();
    let mut address = first.saturating_add(distance as Address);
    while address >= first + 4 {
        address -= 4;
        let Some(value) = section.word(address).map(u32::from_le_bytes) else { break };
        let target = if is_relative { address.wrapping_add(value) } else { value };
        match image.role_at(target) {
            // It catches everything.
            _ if value == 0 => continue,
            Some(Role::Relocated | Role::Variables | Role::GlobalOffsets) => {}
            Some(Role::Constants) if !is_relative => {}
            _ => break,
        }
        pointers.push(elf::Pointer { address, width: 4, target: Some(target), meaning: 0 });
    }
    pointers
}
