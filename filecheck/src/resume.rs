//! Takes a check up in the middle, so that the updater need not start from the top for each edit.

use std::ops::Range;

use crate::matching::{FirstBlock, Variables};
use crate::number::Format;
use crate::source::Source;
use crate::syntax::{Scan, Symbols, Variable};

/// What the directives before some line have left. The check text then starts with that line.
pub(crate) struct Resume<'a> {
    /// Stands in for the call's input.
    pub(crate) input: &'a Source,
    pub(crate) first_block: FirstBlock,
    pub(crate) line: usize,
    pub(crate) variables: Vec<(&'a [u8], &'a Captured)>,
}

/// The value of a variable.
pub(crate) struct Captured {
    /// In the input.
    pub(crate) span: Range<usize>,
    /// None for a string.
    pub(crate) format: Option<Format>,
}

impl<'a> Resume<'a> {
    pub(crate) fn restore<'s>(
        &self,
        checks: &Source,
        scan: &mut Scan,
        symbols: &mut Symbols<'s>,
        variables: &mut Variables<'s>,
    ) where
        'a: 's,
    {
        checks.start_at_line(self.line);
        scan.heads.iter_mut().for_each(|head| head.line += self.line - 1);
        scan.follows_a_match = self.line > 1;
        for (name, Captured { span, format }) in &self.variables {
            let (variable, text) = (symbols.declare(name, *format), &self.input.text[span.clone()]);
            variables.grow_to_fit(symbols);
            match variable {
                Variable::String(id) => variables.set_string(id, text),
                Variable::Number(id) => {
                    variables.set_number(id, format.unwrap_or_default().read(text))
                }
            }
        }
    }
}
