//! Turns the text of a regex into a tree, and refuses what LLVM refuses, in its words.

use super::anchor::Anchor;
use super::bracket::{self, ByteSet};
use super::error::RegexError;
use crate::limits::{self, Limit};

const MAX_COUNT: usize = 255;

const EMPTY: RegexError = RegexError::Syntax("empty (sub)expression");
const UNBALANCED_PARENTHESES: RegexError = RegexError::Syntax("parentheses not balanced");
const UNBALANCED_BRACES: RegexError = RegexError::Syntax("braces not balanced");
const BAD_REPEAT: RegexError = RegexError::Syntax("repetition-operator operand invalid");
const BAD_COUNT: RegexError = RegexError::Syntax("invalid repetition count(s)");
const BAD_BACK_REFERENCE: RegexError = RegexError::Syntax("invalid backreference number");
const TRAILING_BACKSLASH: RegexError = RegexError::Syntax("trailing backslash (\\)");

#[derive(Clone, Copy, Debug)]
pub(super) enum Atom {
    Byte(u8),
    /// An index into [`Ast::sets`].
    Set(u32),
    Anchor(Anchor),
    /// An index into [`Ast::groups`].
    Group(u32),
    BackReference(u32),
}

/// An atom and how often it repeats.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub(super) atom: Atom,
    pub(super) min: u8,
    pub(super) max: Option<u8>,
}

pub(super) type Branches = Vec<Vec<Term>>;

#[derive(Default)]
pub(super) struct Ast {
    /// Group 0 is the whole regex. A group has no branches until its closing parenthesis is read.
    pub(super) groups: Vec<Branches>,
    pub(super) sets: Vec<ByteSet>,
    pub(super) has_back_references: bool,
    pub(super) has_anchors: bool,
    /// How many `^` and `$` are written.
    pub(super) line_starts: usize,
    pub(super) line_ends: usize,
}

pub(super) fn parse(
    text: &[u8],
    back_references: &[(usize, usize)],
    ignore_case: bool,
) -> Result<Ast, RegexError> {
    let mut parser = Parser {
        length: text.len(),
        rest: text,
        back_references,
        ignore_case,
        ast: Ast::default(),
    };
    parser.ast.groups.push(Vec::new());
    parser.ast.groups[0] = parser.branches(0)?;
    Ok(parser.ast)
}

struct Parser<'a> {
    length: usize,
    rest: &'a [u8],
    back_references: &'a [(usize, usize)],
    ignore_case: bool,
    ast: Ast,
}

impl Parser<'_> {
    fn eat(&mut self, byte: u8) -> bool {
        bracket::eat(&mut self.rest, &[byte])
    }

    fn branches(&mut self, depth: usize) -> Result<Branches, RegexError> {
        let mut branches = Vec::with_capacity(1);
        loop {
            let mut terms =
                Vec::with_capacity(if depth == 0 { self.rest.len().min(256) } else { 4 });
            while let Some(&byte) = self.rest.first()
                && byte != b'|'
                && (byte != b')' || depth == 0)
            {
                self.rest = &self.rest[1..];
                let term = self.term(byte, depth)?;
                if term.max != Some(0) {
                    terms.push(term);
                }
            }
            if terms.is_empty() {
                return Err(EMPTY);
            }
            branches.push(terms);
            if !self.eat(b'|') {
                return Ok(branches);
            }
        }
    }

    fn term(&mut self, first: u8, depth: usize) -> Result<Term, RegexError> {
        let atom = self.atom(first, depth)?;
        if !self.at_repeat() {
            return Ok(Term { atom, min: 1, max: Some(1) });
        }
        if first == b'^' {
            return Err(BAD_REPEAT);
        }
        let (min, max) = match self.rest.split_off_first() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.bounds()?,
        };
        if self.at_repeat() { Err(BAD_REPEAT) } else { Ok(Term { atom, min, max }) }
    }

    fn at_repeat(&self) -> bool {
        matches!(self.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn at_digit(&self) -> bool {
        self.rest.first().is_some_and(u8::is_ascii_digit)
    }

    fn bounds(&mut self) -> Result<(u8, Option<u8>), RegexError> {
        let min = self.count()?;
        let max = if !self.eat(b',') {
            Some(min)
        } else if self.at_digit() {
            Some(self.count()?)
        } else {
            None
        };
        if max.is_some_and(|max| max < min) {
            Err(BAD_COUNT)
        } else if self.eat(b'}') {
            Ok((min, max))
        } else {
            Err(if self.rest.contains(&b'}') { BAD_COUNT } else { UNBALANCED_BRACES })
        }
    }

    fn count(&mut self) -> Result<u8, RegexError> {
        let mut count = 0;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest
            && count <= MAX_COUNT
        {
            count = count * 10 + usize::from(digit - b'0');
            self.rest = rest;
        }
        u8::try_from(count).map_err(|_| BAD_COUNT)
    }

    fn atom(&mut self, first: u8, depth: usize) -> Result<Atom, RegexError> {
        Ok(match first {
            b'(' => self.group(depth + 1)?,
            b')' => return Err(UNBALANCED_PARENTHESES),
            b'*' | b'+' | b'?' => return Err(BAD_REPEAT),
            b'{' if self.at_digit() => return Err(BAD_REPEAT),
            b'^' => self.anchor(Anchor::LineStart),
            b'$' => self.anchor(Anchor::LineEnd),
            b'.' => self.set(ByteSet::default().complement_within_line()),
            b'[' if bracket::eat(&mut self.rest, b"[:<:]]") => self.anchor(Anchor::WordStart),
            b'[' if bracket::eat(&mut self.rest, b"[:>:]]") => self.anchor(Anchor::WordEnd),
            b'[' => {
                let set = bracket::parse(&mut self.rest, self.ignore_case)?;
                self.set(set)
            }
            b'\\' => self.escape()?,
            byte => self.literal(byte),
        })
    }

    fn group(&mut self, depth: usize) -> Result<Atom, RegexError> {
        if depth > limits::NESTING {
            return Err(RegexError::Limit(Limit::RegexNesting));
        }
        let index = self.ast.groups.len();
        self.ast.groups.push(Vec::new());
        let branches = match self.rest.first() {
            None => return Err(UNBALANCED_PARENTHESES),
            Some(b')') => vec![Vec::new()],
            Some(_) => self.branches(depth)?,
        };
        self.ast.groups[index] = branches;
        if self.eat(b')') { Ok(Atom::Group(index as u32)) } else { Err(UNBALANCED_PARENTHESES) }
    }

    fn escape(&mut self) -> Result<Atom, RegexError> {
        let backslash = self.length - self.rest.len() - 1;
        let group =
            match self.back_references.binary_search_by_key(&backslash, |&(offset, _)| offset) {
                Ok(index) => {
                    let group = self.back_references[index].1;
                    self.rest = &self.rest[group.ilog10() as usize + 1..];
                    group
                }
                Err(_) => match *self.rest.split_off_first().ok_or(TRAILING_BACKSLASH)? {
                    digit @ b'1'..=b'9' => usize::from(digit - b'0'),
                    byte => return Ok(self.literal(byte)),
                },
            };
        if self.ast.groups.get(group).is_none_or(Vec::is_empty) {
            return Err(BAD_BACK_REFERENCE);
        }
        self.ast.has_back_references = true;
        Ok(Atom::BackReference(group as u32))
    }

    fn anchor(&mut self, anchor: Anchor) -> Atom {
        self.ast.has_anchors = true;
        self.ast.line_starts += usize::from(anchor == Anchor::LineStart);
        self.ast.line_ends += usize::from(anchor == Anchor::LineEnd);
        Atom::Anchor(anchor)
    }

    fn literal(&mut self, byte: u8) -> Atom {
        if !(self.ignore_case && byte.is_ascii_alphabetic()) {
            return Atom::Byte(byte);
        }
        self.set([byte.to_ascii_lowercase(), byte.to_ascii_uppercase()].into_iter().collect())
    }

    fn set(&mut self, set: ByteSet) -> Atom {
        self.ast.sets.push(set);
        Atom::Set(self.ast.sets.len() as u32 - 1)
    }
}
