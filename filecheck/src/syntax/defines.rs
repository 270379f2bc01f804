//! Variables from the command line: `-DNAME=text` and `-D#%x,NAME=expression`.

use super::cursor::Cursor;
use super::error::SyntaxError;
use super::expression::{BlockParser, Expression};
use super::symbols::{NumberId, StringId, Symbols};
use crate::printer::bytes;
use crate::source::{Source, Span};

pub(crate) enum Define<'a> {
    String(StringId, &'a [u8]),
    Number(NumberId, Expression),
}

/// The definitions, laid out as the text that diagnostics about them show.
pub(crate) struct Defines {
    pub(crate) source: Source,
    pub(crate) spans: Vec<Span>,
}

impl Defines {
    pub(crate) fn new(definitions: &[Vec<u8>]) -> Self {
        let (mut text, mut spans) = (Vec::new(), Vec::new());
        for (index, definition) in definitions.iter().enumerate() {
            text.extend(format!("Global define #{}: ", index + 1).bytes());
            let is_numeric = definition.starts_with(b"#");
            if is_numeric {
                text.extend(bytes!(definition, " (parsed as: [["));
            }
            let start = text.len();
            text.extend(definition);
            spans.push(start..text.len());
            if is_numeric && let Some(equals) = memchr::memchr(b'=', definition) {
                text[start + equals] = b':';
                text.extend(b"]])");
            }
            text.push(b'\n');
        }
        Self { source: Source::new("Global defines", text), spans }
    }

    /// Parses the definition at one of `self.spans`.
    pub(crate) fn parse<'a>(
        &'a self,
        span: Span,
        symbols: &mut Symbols<'a>,
    ) -> Result<Define<'a>, SyntaxError> {
        let mut rest = Cursor::new(&self.source.text, span);
        if rest.eat("#") {
            let block = BlockParser::new(symbols, None).block(rest)?;
            return match block.defines {
                Some(id) if !block.expression.is_empty() => {
                    Ok(Define::Number(id, block.expression))
                }
                _ => Err(SyntaxError::spaced(rest.end, "missing operand in expression")),
            };
        }
        let written = rest.take_until(b'=').unwrap_or(rest);
        let name = { written }.take_name()?;
        if name.starts_with("@") || name.end != written.end {
            let message =
                bytes!("invalid name in string variable definition '", written.rest(), "'");
            return Err(SyntaxError::spaced(name.start, message));
        }
        let id = symbols
            .define_string(name.rest())
            .map_err(|error| SyntaxError::spaced(name.start, error.message()))?;
        Ok(Define::String(id, rest.rest()))
    }
}
