//! Places the groups of a known match.
//!
//! As in LLVM, each choice in turn takes the longest text that lets the rest match. Parentheses do not take
//! part: `(a?(ab)?)b?` on `ab` gives its first group `a`, where POSIX would give it `ab`.

use std::ops::Range;

use super::compile::{Inst, Pc};
use super::nfa::Nfa;
use crate::limits::Interrupt;

pub(super) fn place_groups(
    nfa: &mut Nfa<'_>,
    found: Range<usize>,
    slots: &mut Vec<usize>,
) -> Result<(), Interrupt> {
    let program = nfa.program;
    let width = |line: Range<Pc>| {
        let insts = &program.insts[line.start as usize..line.end as usize];
        insts.iter().filter(|inst| !matches!(inst, Inst::Anchor(_))).count()
    };
    slots.clear();
    slots.resize(program.slot_count, found.start);
    let mut choices = program.choices.iter().peekable();
    let (mut pc, mut position) = (0, found.start);
    let mut ends = Vec::new();
    for &(edge, slot) in &program.group_edges {
        while let Some(choice) = choices.next_if(|choice| choice.end <= edge) {
            position += width(pc..choice.start);
            pc = choice.end;
            position = match choices.peek() {
                None => found.end - width(pc..program.len()),
                Some(_) => longest_end(nfa, choice.clone(), position..found.end, &mut ends)?,
            };
        }
        position += width(pc..edge);
        pc = edge;
        slots[slot as usize] = position;
    }
    Ok(())
}

fn longest_end(
    nfa: &mut Nfa<'_>,
    choice: Range<Pc>,
    rest: Range<usize>,
    ends: &mut Vec<usize>,
) -> Result<usize, Interrupt> {
    nfa.ends(choice.clone(), rest.clone(), ends)?;
    // The literal text after the choice nearly always leaves one candidate.
    let following = nfa.program.insts[choice.end as usize..].iter().take(8);
    let following =
        following.map_while(|inst| if let Inst::Byte(byte) = inst { Some(byte) } else { None });
    ends.retain(|&end| {
        following.clone().zip(&nfa.haystack[end..]).all(|(wanted, byte)| wanted == byte)
    });
    Ok(match ends[..] {
        [only] => only,
        _ => nfa
            .last_start(choice.end, ends, rest.end)?
            .expect("a match has a way through each of its choices"),
    })
}
