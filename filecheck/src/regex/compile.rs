//! Turns a regex's tree into a flat program, in which reaching the end is a match.

use std::ops::Range;

use super::anchor::Anchor;
use super::bracket::ByteSet;
use super::budget::AnchorBudget;
use super::error::RegexError;
use super::parse::{Ast, Atom, Term};
use crate::limits::{self, Limit};

/// The index of an instruction.
pub(super) type Pc = u32;

#[derive(Clone, Copy, Debug)]
pub(super) enum Inst {
    Byte(u8),
    Set(u32),
    Anchor(Anchor),
    Jump(Pc),
    /// Continues at both; a backtracker tries the first first.
    Fork(Pc, Pc),
    /// Stores the position in a slot. For backtracking only, like `BackReference`.
    Save(u32),
    BackReference(u32),
}

/// A straight line of instructions, interrupted by choices.
pub(super) struct Program {
    pub(super) insts: Vec<Inst>,
    pub(super) sets: Vec<ByteSet>,
    /// The outermost alternations and repeats, in order. Every match passes through all other instructions.
    pub(super) choices: Vec<Range<Pc>>,
    /// Where the groups outside the choices start and end, in order, with the slot for each place.
    pub(super) group_edges: Vec<(Pc, u32)>,
    pub(super) slot_count: usize,
    pub(super) budget: AnchorBudget,
}

impl Program {
    pub(super) fn len(&self) -> Pc {
        self.insts.len() as Pc
    }

    pub(super) fn is_in_choice(&self, pc: Pc) -> bool {
        let next = self.choices.partition_point(|choice| choice.end <= pc);
        self.choices.get(next).is_some_and(|choice| choice.contains(&pc))
    }

    pub(super) fn takes_a_byte(&self, pc: Pc) -> bool {
        matches!(self.insts[pc as usize], Inst::Byte(_) | Inst::Set(_))
    }

    pub(super) fn accepts(&self, inst: Inst, byte: u8) -> bool {
        match inst {
            Inst::Byte(wanted) => byte == wanted,
            Inst::Set(set) => self.sets[set as usize].contains(byte),
            _ => false,
        }
    }
}

pub(super) fn for_nfa(ast: &Ast, text_length: usize) -> Result<Program, RegexError> {
    compile(ast, text_length, false)
}

pub(super) fn for_backtracking(ast: &Ast, text_length: usize) -> Result<Program, RegexError> {
    compile(ast, text_length, true)
}

fn compile(ast: &Ast, text_length: usize, backtracking: bool) -> Result<Program, RegexError> {
    let program = Program {
        insts: Vec::with_capacity(text_length + 2),
        sets: ast.sets.clone(),
        choices: Vec::new(),
        group_edges: Vec::new(),
        slot_count: 2 * ast.groups.len(),
        budget: AnchorBudget::of(ast),
    };
    let atoms_left = text_length + limits::REGEX_GROWTH;
    let mut compiler = Compiler { ast, program, backtracking, in_choice: false, atoms_left };
    compiler.branches(0)?;
    Ok(compiler.program)
}

type EmitResult = Result<(), RegexError>;

struct Compiler<'a> {
    ast: &'a Ast,
    program: Program,
    backtracking: bool,
    in_choice: bool,
    atoms_left: usize,
}

impl Compiler<'_> {
    /// Adds an instruction whose target is not known yet.
    fn reserve(&mut self) -> Pc {
        self.program.insts.push(Inst::Jump(0));
        self.program.len() - 1
    }

    /// Makes the reserved instruction `at` choose between what follows it and what comes next.
    fn fork_to_here(&mut self, at: Pc) {
        self.program.insts[at as usize] = Inst::Fork(at + 1, self.program.len());
    }

    fn choice(&mut self, emit: impl FnOnce(&mut Self) -> EmitResult) -> EmitResult {
        let start = self.program.len();
        let nested = std::mem::replace(&mut self.in_choice, true);
        emit(self)?;
        self.in_choice = nested;
        if !nested {
            self.program.choices.push(start..self.program.len());
        }
        Ok(())
    }

    fn optional(&mut self, emit: impl FnOnce(&mut Self) -> EmitResult) -> EmitResult {
        self.choice(|this| {
            let fork = this.reserve();
            emit(this)?;
            this.fork_to_here(fork);
            Ok(())
        })
    }

    fn branches(&mut self, group: u32) -> EmitResult {
        let ast = self.ast;
        match ast.groups[group as usize].as_slice() {
            [] => Ok(()),
            [only] => self.sequence(only),
            [others @ .., last] => self.choice(|this| {
                let mut exits = Vec::with_capacity(others.len());
                for branch in others {
                    let fork = this.reserve();
                    this.sequence(branch)?;
                    exits.push(this.reserve());
                    this.fork_to_here(fork);
                }
                this.sequence(last)?;
                for exit in exits {
                    this.program.insts[exit as usize] = Inst::Jump(this.program.len());
                }
                Ok(())
            }),
        }
    }

    fn sequence(&mut self, terms: &[Term]) -> EmitResult {
        terms.iter().try_for_each(|&term| match (term.min, term.max) {
            (1, Some(1)) => self.atom(term.atom),
            (0, _) => self.optional(|this| this.repeat(Term { min: 1, ..term })),
            _ => self.repeat(term),
        })
    }

    /// The order of the copies decides where groups end: LLVM reads `x{2,4}` as `xx?x?x`.
    fn repeat(&mut self, Term { atom, min, max }: Term) -> EmitResult {
        (1..min).try_for_each(|_| self.atom(atom))?;
        let Some(max) = max else {
            return self.choice(|this| {
                let start = this.program.len();
                this.atom(atom)?;
                this.program.insts.push(Inst::Fork(start, this.program.len() + 1));
                Ok(())
            });
        };
        (min..max).try_for_each(|_| self.optional(|this| this.atom(atom)))?;
        self.atom(atom)
    }

    fn atom(&mut self, atom: Atom) -> EmitResult {
        self.atoms_left =
            self.atoms_left.checked_sub(1).ok_or(RegexError::Limit(Limit::RegexSize))?;
        let inst = match atom {
            Atom::Byte(byte) => Inst::Byte(byte),
            Atom::Set(set) => Inst::Set(set),
            Atom::Anchor(anchor) => Inst::Anchor(anchor),
            Atom::BackReference(group) if self.backtracking => Inst::BackReference(group),
            Atom::BackReference(group) => return self.branches(group),
            Atom::Group(group) => {
                self.group_edge(2 * group);
                self.branches(group)?;
                self.group_edge(2 * group + 1);
                return Ok(());
            }
        };
        self.program.insts.push(inst);
        Ok(())
    }

    fn group_edge(&mut self, slot: u32) {
        if self.backtracking {
            self.program.insts.push(Inst::Save(slot));
        } else if !self.in_choice {
            self.program.group_edges.push((self.program.len(), slot));
        }
    }
}
