//! Finds what each function refers to, by decoding its instructions.

use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::PartKind;
use super::elf::{Address, Image, Role, Section};
use super::parts::{self, Part};
use crate::digest::combine;

/// Takes the place of each address in the bytes that are compared.
pub const MASK: u8 = 0xa5;

/// A function's code, apart from where things are.
#[derive(Default)]
pub struct Body {
    pub digest: u64,
    pub references: Vec<Reference>,
}

#[derive(Clone, Copy)]
pub struct Reference {
    pub target: Address,
    pub kind: ReferenceKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReferenceKind {
    /// It jumps there, or accesses exactly that place.
    Direct,
    /// It goes on to compute with the address.
    Address,
    /// The same, and it loads 32-bit offsets from there.
    OffsetTable,
}

/// All of the code, by address. What no symbol covers becomes a function of its own, unless it is
/// padding.
pub fn functions<'a>(image: &Image<'a>, named: &[Part<'a>]) -> Vec<Part<'a>> {
    let mut all = Vec::new();
    for section in image.sections.iter().filter(|section| section.role == Role::Code) {
        let named = parts::within(named, &section.range);
        let next_start =
            |position: usize| named.get(position).map_or(section.range.end, |it| it.range.start);
        let gap = |range: Range<Address>, after: u64| {
            let range = without_padding(section, range);
            let part = Part::unnamed(range.clone(), PartKind::Function);
            let (name, key) = (&b"unnamed code"[..], Some(combine(after, 0)));
            (!range.is_empty()).then_some(Part { name, key, is_root: true, ..part })
        };
        all.extend(gap(section.range.start..next_start(0), xxh3_64(section.name)));
        all.par_extend(named.par_iter().enumerate().flat_map_iter(|(position, part)| {
            let rest = part.range.end..next_start(position + 1);
            if part.range.is_empty() {
                let range = part.range.start..without_padding(section, rest).end;
                [Some(Part { range, ..part.clone() }), None].into_iter().flatten()
            } else {
                [Some(part.clone()), gap(rest, part.key.unwrap_or(0))].into_iter().flatten()
            }
        }));
    }
    all
}

/// From the first to the last instruction that does something.
fn without_padding(section: &Section<'_>, range: Range<Address>) -> Range<Address> {
    let bytes = section.slice(range.clone());
    let Some(last) = bytes.iter().rposition(|byte| ![0, 0xcc].contains(byte)) else {
        return range.start..range.start;
    };
    let (mut decoder, mut found) = (Decoder::new(64, bytes, DecoderOptions::NONE), None);
    while decoder.position() <= last {
        let start = decoder.position();
        let is_filler = matches!(decoder.decode().mnemonic(), Mnemonic::Nop | Mnemonic::Int3);
        if !is_filler && bytes[start..decoder.position()] != [0, 0] {
            found.get_or_insert(start..start).end = decoder.position();
        }
    }
    let found = found.unwrap_or(0..0);
    range.start + found.start as Address..range.start + found.end as Address
}

pub fn decode_all(image: &Image<'_>, functions: &[Part<'_>]) -> Vec<Body> {
    let decode = |masked: &mut Vec<u8>, (position, function): (usize, &Part<'_>)| {
        let next = functions.get(position + 1).map(|next| next.range.start);
        let mut body = decode(image, function, next, masked);
        // These compare two labels that stand wherever the data happens to end.
        if function.name.ends_with(b"register_tm_clones") {
            body.references.retain(|reference| reference.kind == ReferenceKind::Direct);
        }
        body
    };
    functions.par_iter().enumerate().map_init(Vec::new, decode).collect()
}

fn decode(
    image: &Image<'_>,
    function: &Part<'_>,
    next: Option<Address>,
    masked: &mut Vec<u8>,
) -> Body {
    let range = &function.range;
    let bytes = image.section_at(range.start).map_or(&[][..], |it| it.slice(range.clone()));
    masked.clear();
    masked.extend_from_slice(bytes);
    let mut decoder = Decoder::with_ip(64, bytes, range.start.into(), DecoderOptions::NONE);
    let mut references: Vec<Reference> = Vec::new();
    // By register: the reference whose address it was last given.
    let mut loaded = [None::<usize>; 16];
    let slot = |register: Register| (register as usize).wrapping_sub(Register::RAX as usize);
    let mut instruction = Instruction::default();
    while decoder.can_decode() {
        let start = decoder.position();
        decoder.decode_out(&mut instruction);
        let mut refer = |target: Option<Address>, kind, offset: usize, size: usize| {
            let target = target?;
            masked.get_mut(start + offset..start + offset + size)?.fill(MASK);
            references.push(Reference { target, kind });
            Some(references.len() - 1)
        };
        let outside = |target: u64| Address::try_from(target).ok().filter(|it| !range.contains(it));
        let is_lea = instruction.mnemonic() == Mnemonic::Lea;
        if instruction.op0_kind() == OpKind::NearBranch64 {
            if let target @ Some(_) = outside(instruction.near_branch64()) {
                let at = decoder.get_constant_offsets(&instruction);
                refer(target, ReferenceKind::Direct, at.immediate_offset(), at.immediate_size());
            }
            continue;
        } else if instruction.is_ip_rel_memory_operand() {
            let at = decoder.get_constant_offsets(&instruction);
            let kind = if is_lea { ReferenceKind::Address } else { ReferenceKind::Direct };
            let target = outside(instruction.ip_rel_memory_address());
            let added = refer(target, kind, at.displacement_offset(), at.displacement_size());
            if is_lea && let Some(held) = loaded.get_mut(slot(instruction.op0_register())) {
                *held = added;
            }
        }
        if image.has_fixed_address {
            let at = decoder.get_constant_offsets(&instruction);
            let address_at = |offset: usize, size: usize| {
                let mut number = [0; 8];
                number[..size].copy_from_slice(&bytes[start + offset..][..size]);
                image.as_fixed_address(u64::from_le_bytes(number)).filter(|_| size >= 4)
            };
            // Masks often look like addresses.
            let is_bitwise = [Mnemonic::And, Mnemonic::Or, Mnemonic::Xor, Mnemonic::Test]
                .contains(&instruction.mnemonic());
            for (offset, size, is_other) in [
                (
                    at.displacement_offset(),
                    at.displacement_size(),
                    instruction.is_ip_rel_memory_operand(),
                ),
                (at.immediate_offset(), at.immediate_size(), is_bitwise),
            ] {
                refer(
                    address_at(offset, size).filter(|_| !is_other),
                    ReferenceKind::Address,
                    offset,
                    size,
                );
            }
        }
        if instruction.mnemonic() == Mnemonic::Movsxd
            && instruction.memory_index_scale() == 4
            && let Some(&Some(table)) = loaded.get(slot(instruction.memory_base()))
        {
            references[table].kind = ReferenceKind::OffsetTable;
        }
    }
    // Compiled code ends with a call only if that never returns.
    let endings = [
        Mnemonic::Ret,
        Mnemonic::Jmp,
        Mnemonic::Call,
        Mnemonic::Ud2,
        Mnemonic::Hlt,
        Mnemonic::Int3,
    ];
    let runs_on = !endings.contains(&instruction.mnemonic());
    let successor = next.filter(|_| runs_on);
    references.extend(successor.map(|target| Reference { target, kind: ReferenceKind::Direct }));
    Body { digest: xxh3_64(masked), references }
}

/// The stubs of a procedure linkage table, each with the place that it jumps through.
pub fn stubs(section: &Section<'_>) -> Vec<(Range<Address>, Address)> {
    let decoder =
        Decoder::with_ip(64, section.bytes, section.range.start.into(), DecoderOptions::NONE);
    let (mut stubs, mut prefix) = (Vec::new(), None);
    for instruction in decoder {
        let start = prefix.take().unwrap_or(instruction.ip32());
        if instruction.mnemonic() == Mnemonic::Endbr64 {
            prefix = Some(start);
        } else if instruction.mnemonic() == Mnemonic::Jmp && instruction.is_ip_rel_memory_operand()
        {
            stubs.push((
                start..instruction.next_ip32(),
                instruction.ip_rel_memory_address() as Address,
            ));
        }
    }
    stubs
}
