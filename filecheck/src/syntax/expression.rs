//! Numeric blocks: `[[#%x,NAME: == OTHER + 4]]`, and the older `[[@LINE+1]]`.

use num_bigint::BigInt;

use super::cursor::Cursor;
use super::error::{ErrorClass, SyntaxError};
use super::symbols::{NumberId, Symbols};
use crate::limits::{self, Limit};
use crate::number::{self, Conversion, Format};
use crate::printer::bytes;
use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Max,
    Min,
}

#[derive(Debug)]
pub(crate) enum Instruction {
    Literal(BigInt),
    Variable(NumberId, Span),
    Apply(Operator),
}

/// In postfix order, so that a long sum needs no recursion.
pub(crate) type Expression = Vec<Instruction>;

pub(super) struct NumericBlock {
    pub(super) format: Format,
    pub(super) defines: Option<NumberId>,
    /// Empty if any number will do.
    pub(super) expression: Expression,
}

/// The format that a subexpression takes from its variables.
#[derive(Clone, Copy)]
enum ImplicitFormat {
    None,
    Format(Format),
    Conflict,
}

struct Operand {
    /// What a message about conflicting formats quotes.
    quote: Span,
    format: ImplicitFormat,
}

type Parsed<T> = Result<T, SyntaxError>;

fn fail<T>(at: Cursor<'_>, message: impl Into<Vec<u8>>) -> Parsed<T> {
    Err(SyntaxError::spaced(at.start, message))
}

pub(super) struct BlockParser<'a, 'p> {
    symbols: &'p mut Symbols<'a>,
    line: Option<usize>,
    steps: Expression,
    conflicts: Vec<(usize, Vec<u8>)>,
    depth: usize,
}

impl<'a, 'p> BlockParser<'a, 'p> {
    pub(super) fn new(symbols: &'p mut Symbols<'a>, line: Option<usize>) -> Self {
        Self { symbols, line, steps: Vec::new(), conflicts: Vec::new(), depth: 0 }
    }

    /// Parses what stands between `[[#` and `]]`.
    pub(super) fn block(mut self, mut rest: Cursor<'a>) -> Parsed<NumericBlock> {
        let (explicit, precision) = take_format(&mut rest)?;
        let name = rest.take_until(b':');
        rest.skip_blanks();
        let has_constraint = rest.eat("==");
        rest.skip_blanks();
        rest.trim_end();
        let mut inherited = ImplicitFormat::None;
        if !rest.is_empty() {
            let start = rest.start;
            let mut sum = self.operand(&mut rest, !has_constraint)?;
            while !rest.is_empty() {
                sum = self.binary(start, sum, &mut rest)?;
            }
            inherited = sum.format;
        } else if has_constraint {
            return fail(rest, "empty numeric expression should not have a constraint");
        }
        let format = match (explicit, inherited) {
            (Some(format), _) | (None, ImplicitFormat::Format(format)) => format,
            (None, ImplicitFormat::None) => Format { precision, ..Format::default() },
            (None, ImplicitFormat::Conflict) => {
                return Err(SyntaxError { messages: self.conflicts, class: ErrorClass::Spaced });
            }
        };
        let defines = name.map(|name| self.definition(name, format)).transpose()?;
        Ok(NumericBlock { format, defines, expression: self.steps })
    }

    /// Parses `@LINE`, `@LINE+N` or `@LINE-N` between plain brackets.
    pub(super) fn legacy_line(mut self, mut rest: Cursor<'a>) -> Parsed<NumericBlock> {
        // A comma makes LLVM read what comes before it as a format, which a name never is.
        take_format(&mut rest)?;
        let name = rest.take_name()?;
        if rest.starts_with("(") {
            return fail(name, "unexpected function call");
        }
        self.variable(name)?;
        if !rest.is_empty() {
            let operator = take_operator(&mut rest)?;
            if rest.starts_with("(") {
                return fail(rest, "parenthesized expression not permitted here");
            }
            let Some(offset) = take_literal(&mut rest, |_| (10, 0)) else {
                return fail(rest, "invalid operand format");
            };
            self.steps.extend([Instruction::Literal(offset), Instruction::Apply(operator)]);
        }
        if !rest.is_empty() {
            return fail(
                rest,
                bytes!("unexpected characters at end of expression '", rest.rest(), "'"),
            );
        }
        Ok(NumericBlock { format: Format::default(), defines: None, expression: self.steps })
    }

    fn definition(&mut self, mut rest: Cursor<'a>, format: Format) -> Parsed<NumberId> {
        rest.skip_blanks();
        let name = rest.take_name()?;
        if name.starts_with("@") {
            return fail(name, "definition of pseudo numeric variable unsupported");
        }
        if self.symbols.is_defined_string(name.rest()) {
            return fail(
                name,
                bytes!("string variable with name '", name.rest(), "' already exists"),
            );
        }
        rest.skip_blanks();
        if !rest.is_empty() {
            return fail(rest, "unexpected characters after numeric variable name");
        }
        let id = self.symbols.number(name.rest(), format, self.line);
        if self.symbols.numbers[id.0].format != format {
            return fail(rest, "format different from previous variable definition");
        }
        Ok(id)
    }

    fn operand(&mut self, rest: &mut Cursor<'a>, may_be_constraint: bool) -> Parsed<Operand> {
        let start = rest.start;
        if rest.starts_with("(") {
            return self.nested(rest, Self::parenthesised);
        }
        if let Ok(name) = rest.take_name() {
            let mut after = *rest;
            after.skip_blanks();
            if !after.starts_with("(") {
                return self.variable(name);
            }
            *rest = after;
            return self.nested(rest, |this, rest| this.call(name, rest));
        }
        match take_literal(rest, number::radix_prefix) {
            Some(value) => {
                self.steps.push(Instruction::Literal(value));
                Ok(Operand { quote: start..rest.start, format: ImplicitFormat::None })
            }
            None if may_be_constraint => {
                fail(*rest, "invalid matching constraint or operand format")
            }
            None => fail(*rest, "invalid operand format"),
        }
    }

    fn variable(&mut self, name: Cursor<'a>) -> Parsed<Operand> {
        let text = name.rest();
        if name.starts_with("@") && text != b"@LINE" {
            return fail(name, bytes!("invalid pseudo numeric variable '", text, "'"));
        }
        let id = self.symbols.number(text, Format::default(), None);
        let symbol = &self.symbols.numbers[id.0];
        if self.line.is_some() && symbol.defining_line == self.line {
            return fail(
                name,
                bytes!("numeric variable '", text, "' defined earlier in the same CHECK directive"),
            );
        }
        self.steps.push(Instruction::Variable(id, name.span()));
        Ok(Operand { quote: name.span(), format: ImplicitFormat::Format(symbol.format) })
    }

    /// Steps over an opening parenthesis, and has `inner` parse the rest.
    fn nested(
        &mut self,
        rest: &mut Cursor<'a>,
        inner: impl FnOnce(&mut Self, &mut Cursor<'a>) -> Parsed<Operand>,
    ) -> Parsed<Operand> {
        if self.depth == limits::NESTING {
            return Err(SyntaxError::limit(rest.start, Limit::ExpressionNesting));
        }
        rest.eat("(");
        rest.skip_blanks();
        self.depth += 1;
        let operand = inner(self, rest);
        self.depth -= 1;
        operand
    }

    fn parenthesised(&mut self, rest: &mut Cursor<'a>) -> Parsed<Operand> {
        if rest.is_empty() {
            return fail(*rest, "missing operand in expression");
        }
        let mut sum = self.operand(rest, false)?;
        loop {
            rest.skip_blanks();
            match rest.peek() {
                None => return fail(*rest, "missing ')' at end of nested expression"),
                Some(b')') => break,
                // Within parentheses, LLVM quotes a sum from its last operator on.
                Some(_) => sum = self.binary(rest.start, sum, rest)?,
            }
        }
        rest.eat(")");
        Ok(sum)
    }

    fn call(&mut self, name: Cursor<'a>, rest: &mut Cursor<'a>) -> Parsed<Operand> {
        let operator = match name.rest() {
            b"add" => Operator::Add,
            b"sub" => Operator::Subtract,
            b"mul" => Operator::Multiply,
            b"div" => Operator::Divide,
            b"max" => Operator::Max,
            b"min" => Operator::Min,
            other => return fail(name, bytes!("call to undefined function '", other, "'")),
        };
        let mut arguments = Vec::new();
        while !rest.eat(")") {
            if !arguments.is_empty() && rest.eat(",") {
                rest.skip_blanks();
            }
            match rest.peek() {
                None => return fail(*rest, "missing ')' at end of call expression"),
                Some(b',' | b')') => return fail(*rest, "missing argument"),
                Some(_) => arguments.push(self.argument(rest)?),
            }
        }
        match <[Operand; 2]>::try_from(arguments) {
            // LLVM quotes the text after a call in place of the call.
            Ok([left, right]) => Ok(self.apply(operator, left, right, *rest)),
            Err(arguments) => {
                let count = arguments.len().to_string();
                fail(
                    name,
                    bytes!("function '", name.rest(), "' takes 2 arguments but ", count, " given"),
                )
            }
        }
    }

    fn argument(&mut self, rest: &mut Cursor<'a>) -> Parsed<Operand> {
        let start = rest.start;
        let mut sum = self.operand(rest, false)?;
        loop {
            rest.skip_blanks();
            match rest.peek() {
                None | Some(b',' | b')') => return Ok(sum),
                Some(_) => sum = self.binary(start, sum, rest)?,
            }
        }
    }

    /// Parses an operator and its right operand. `start` is where the quote of the whole begins.
    fn binary(&mut self, start: usize, left: Operand, rest: &mut Cursor<'a>) -> Parsed<Operand> {
        let operator = take_operator(rest)?;
        let right = self.operand(rest, false)?;
        let mut whole = *rest;
        (whole.start, whole.end) = (start, rest.start);
        Ok(self.apply(operator, left, right, whole))
    }

    fn apply(
        &mut self,
        operator: Operator,
        left: Operand,
        right: Operand,
        whole: Cursor<'a>,
    ) -> Operand {
        self.steps.push(Instruction::Apply(operator));
        let format = match (left.format, right.format) {
            (ImplicitFormat::Conflict, _) | (_, ImplicitFormat::Conflict) => {
                ImplicitFormat::Conflict
            }
            (ImplicitFormat::Format(first), ImplicitFormat::Format(second)) if first != second => {
                let describe = |quote, format: Format| {
                    bytes!("'", whole.text_of(quote), "' (", format.name(), ")")
                };
                let (left, right) = (describe(left.quote, first), describe(right.quote, second));
                let advice = ", need an explicit format specifier";
                let message =
                    bytes!("implicit format conflict between ", left, " and ", right, advice);
                self.conflicts.push((whole.start, message));
                ImplicitFormat::Conflict
            }
            (ImplicitFormat::None, format) | (format, _) => format,
        };
        Operand { quote: whole.span(), format }
    }
}

/// Takes `+` or `-` and the blanks around it, and checks that something follows.
fn take_operator(rest: &mut Cursor<'_>) -> Parsed<Operator> {
    rest.skip_blanks();
    let symbol = rest.take(1);
    let operator = match symbol.rest() {
        b"+" => Operator::Add,
        b"-" => Operator::Subtract,
        other => return fail(symbol, bytes!("unsupported operation '", other, "'")),
    };
    rest.skip_blanks();
    if rest.is_empty() { fail(*rest, "missing operand in expression") } else { Ok(operator) }
}

fn take_literal(rest: &mut Cursor<'_>, radix_prefix: fn(&[u8]) -> (u32, usize)) -> Option<BigInt> {
    let mut after = *rest;
    let negative = after.eat("-");
    let (radix, prefix) = radix_prefix(after.rest());
    after.take(prefix);
    let (value, digits) = number::leading_digits(after.rest(), radix);
    // To LLVM a bare `0x` is zero, unless the expression ends with it.
    if digits == 0 && (prefix == 0 || after.is_empty()) {
        return None;
    }
    after.take(digits);
    *rest = after;
    Some(if negative { -value } else { value })
}

/// Takes `%#.8x,` or the like, if there is one. The precision may come without a conversion.
fn take_format(rest: &mut Cursor<'_>) -> Parsed<(Option<Format>, u32)> {
    const MALFORMED: &str = "invalid matching format specification in expression";
    let comma_is_in_call =
        rest.find(b'(').is_some_and(|parenthesis| Some(parenthesis) < rest.find(b','));
    let Some(mut text) = (!comma_is_in_call).then(|| rest.take_until(b',')).flatten() else {
        return Ok((None, 0));
    };
    text.skip_blanks();
    text.trim_end();
    if !text.eat("%") {
        return fail(text, MALFORMED);
    }
    let flag = text;
    let prefixed = text.eat("#");
    let precision = if text.eat(".") { take_precision(&mut text)? } else { 0 };
    let conversion = match text.peek() {
        None => None,
        Some(b'u') => Some(Conversion::Unsigned),
        Some(b'd') => Some(Conversion::Signed),
        Some(b'x') => Some(Conversion::LowerHex),
        Some(b'X') => Some(Conversion::UpperHex),
        Some(_) => return fail(text, "invalid format specifier in expression"),
    };
    text.take(usize::from(conversion.is_some()));
    let format = conversion.map(|conversion| Format { conversion, precision, prefixed });
    if prefixed && !format.is_some_and(Format::is_hex) {
        return fail(flag, "alternate form only supported for hex values");
    }
    text.skip_blanks();
    if text.is_empty() { Ok((format, precision)) } else { fail(text, MALFORMED) }
}

fn take_precision(text: &mut Cursor<'_>) -> Parsed<u32> {
    const INVALID: &str = "invalid precision in format specifier";
    let digits = text.take_while(|byte| byte.is_ascii_digit());
    match String::from_utf8_lossy(digits.rest()).parse::<u64>().map(u32::try_from) {
        Ok(Ok(precision)) if precision <= limits::PRECISION => Ok(precision),
        Ok(Ok(_)) => Err(SyntaxError::limit(digits.start, Limit::Precision)),
        Ok(Err(_)) => fail(*text, INVALID),
        Err(_) => fail(digits, INVALID),
    }
}
