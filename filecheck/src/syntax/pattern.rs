//! The text after a directive's colon: plain text, `{{regexes}}` and `[[variables]]`.

use super::cursor::Cursor;
use super::error::{ErrorClass, SyntaxError};
use super::expression::{BlockParser, Expression, NumericBlock};
use super::scan::Kind;
use super::symbols::{StringId, Symbols, Variable};
use crate::number::Format;
use crate::options::Options;
use crate::printer::bytes;
use crate::regex::{self, RegexError};
use crate::source::{Span, is_blank};

pub(crate) struct Pattern {
    pub(crate) span: Span,
    pub(crate) body: Body,
}

pub(crate) enum Body {
    /// Matches the text of the span as it stands.
    Fixed,
    Template(Box<Template>),
    EndOfInput,
}

/// A regex with placeholders for the values of variables.
#[derive(Default)]
pub(crate) struct Template {
    pub(crate) regex: Vec<u8>,
    pub(crate) placeholders: Vec<Placeholder>,
    /// The variables that a match defines, each with the group of its last definition.
    pub(crate) captures: Vec<(Variable, usize)>,
    /// Where the source has a regex with a backslash in it.
    pub(crate) escaped_regexes: Vec<Span>,
}

pub(crate) struct Placeholder {
    /// The offset in the regex.
    pub(crate) offset: usize,
    /// The name or expression in the source.
    pub(crate) span: Span,
    pub(crate) substitution: Substitution,
}

pub(crate) enum Substitution {
    String(StringId),
    Number(Expression, Format),
    /// A string variable that this pattern defines, in this group.
    BackReference(usize),
}

impl Pattern {
    pub(crate) fn template(&self) -> Option<&Template> {
        match &self.body {
            Body::Template(template) => Some(template),
            Body::Fixed | Body::EndOfInput => None,
        }
    }

    pub(crate) fn placeholders(&self) -> &[Placeholder] {
        self.template().map_or(&[], |template| &template.placeholders)
    }

    pub(crate) fn has_variables(&self) -> bool {
        self.template().is_some_and(|template| {
            !template.placeholders.is_empty() || !template.captures.is_empty()
        })
    }

    /// Labels are matched ahead of the other directives, so they cannot use or define variables. LLVM
    /// overlooks numeric definitions.
    pub(super) fn is_invalid_in_label(&self) -> bool {
        self.template().is_some_and(|Template { placeholders, captures, .. }| {
            !placeholders.is_empty()
                || captures.iter().any(|(variable, _)| matches!(variable, Variable::String(_)))
        })
    }
}

pub(super) struct PatternParser<'a, 'p> {
    pub(super) text: &'a [u8],
    pub(super) prefix: &'a [u8],
    pub(super) kind: Kind,
    pub(super) literal: bool,
    pub(super) line: Option<usize>,
    pub(super) options: &'p Options,
    pub(super) symbols: &'p mut Symbols<'a>,
}

impl PatternParser<'_, '_> {
    /// After an error, the pattern holds what came before it.
    pub(super) fn parse(self, span: Span) -> (Pattern, Option<SyntaxError>) {
        let mut rest = Cursor::new(self.text, span);
        if !self.options.keeps_pattern_blanks() {
            rest.trim_end();
        }
        let span = rest.span();
        let whole_line = self.options.match_full_lines && self.kind != Kind::Not;
        let is_plain = self.literal || (!whole_line && find_block(rest.rest()).is_none());
        if is_plain && !rest.is_empty() && self.kind != Kind::Empty {
            return (Pattern { span, body: Body::Fixed }, None);
        }
        let template =
            Template { regex: Vec::with_capacity(span.len() + 8), ..Template::default() };
        let mut builder = Builder { template, groups: 0, line: self.line, symbols: self.symbols };
        let add_error =
            |problem| Err(SyntaxError::plain(span.start, bytes!(problem, self.prefix, ":'")));
        let result = match (self.kind == Kind::Empty, rest.is_empty()) {
            (true, true) => builder.regex(b"(\n$)", span.start),
            (true, false) => {
                add_error("found non-empty check string for empty check with prefix '")
            }
            (false, true) => add_error("found empty check string with prefix '"),
            (false, false) if !whole_line => builder.pieces(rest),
            (false, false) => {
                builder.whole_line(rest, if self.options.strict_whitespace { "" } else { " *" })
            }
        };
        (Pattern { span, body: Body::Template(Box::new(builder.template)) }, result.err())
    }
}

/// The offset of the first `{{` or `[[`.
fn find_block(text: &[u8]) -> Option<usize> {
    memchr::memchr2_iter(b'{', b'[', text)
        .find(|&offset| text.get(offset + 1) == Some(&text[offset]))
}

#[derive(Clone, Copy)]
pub(crate) enum Part {
    Text,
    /// `{{...}}`
    Regex,
    /// `[[...]]`
    Variable,
}

/// The next part of a pattern, without its brackets.
fn take_part<'a>(rest: &mut Cursor<'a>) -> Result<(Part, Cursor<'a>), SyntaxError> {
    let start = rest.start;
    let (part, length) = if rest.eat("{{") {
        let unclosed = || SyntaxError::plain(start, "found start of regex string with no end '}}'");
        (Part::Regex, rest.rest().windows(2).position(|pair| pair == b"}}").ok_or_else(unclosed)?)
    } else if !rest.starts_with("[[[") && rest.eat("[[") {
        let unclosed = || SyntaxError::plain(start, "Invalid substitution block, no ]] found");
        (Part::Variable, block_length(*rest)?.ok_or_else(unclosed)?)
    } else {
        let length = find_block(&rest.rest()[1..]).map_or(rest.rest().len(), |offset| offset + 1);
        return Ok((Part::Text, rest.take(length)));
    };
    let inner = rest.take(length);
    rest.take(2);
    Ok((part, inner))
}

/// The parts of a directive's pattern, each with its span, brackets included.
pub(crate) fn parts(text: &[u8], pattern: &Pattern, is_literal: bool) -> Vec<(Span, Part)> {
    let mut rest = Cursor::new(text, pattern.span.clone());
    if is_literal {
        return vec![(rest.span(), Part::Text)];
    }
    let next = || {
        let start = (!rest.is_empty()).then_some(rest.start)?;
        let (part, _) = take_part(&mut rest).ok()?;
        Some((start..rest.start, part))
    };
    std::iter::from_fn(next).collect()
}

type BuildResult = Result<(), SyntaxError>;

struct Builder<'a, 'p> {
    template: Template,
    groups: usize,
    line: Option<usize>,
    symbols: &'p mut Symbols<'a>,
}

impl<'a> Builder<'a, '_> {
    fn whole_line(&mut self, rest: Cursor<'a>, margin: &str) -> BuildResult {
        self.template.regex.extend(bytes!("^", margin));
        self.pieces(rest)?;
        self.template.regex.extend(bytes!(margin, "$"));
        Ok(())
    }

    fn pieces(&mut self, mut rest: Cursor<'a>) -> BuildResult {
        // LLVM puts a regex in a group if a bar comes anywhere later, which shows in the numbers of groups.
        let last_bar = memchr::memrchr(b'|', rest.rest()).map(|offset| rest.start + offset);
        while !rest.is_empty() {
            match take_part(&mut rest)? {
                (Part::Regex, regex) if last_bar >= Some(regex.start) => {
                    self.group(|this| this.regex(regex.rest(), regex.start))?
                }
                (Part::Regex, regex) => self.regex(regex.rest(), regex.start)?,
                (Part::Variable, block) => self.variable_block(block)?,
                (Part::Text, text) => regex::escape_into(&mut self.template.regex, text.rest()),
            }
        }
        Ok(())
    }

    fn regex(&mut self, regex: &[u8], offset: usize) -> BuildResult {
        self.groups += regex::count_groups(regex).map_err(|error| match error {
            RegexError::Syntax(problem) => {
                SyntaxError::plain(offset, format!("invalid regex: {problem}"))
            }
            RegexError::Limit(limit) => SyntaxError::limit(offset, limit),
        })?;
        if regex.contains(&b'\\') {
            self.template.escaped_regexes.push(offset..offset + regex.len());
        }
        self.template.regex.extend_from_slice(regex);
        Ok(())
    }

    fn group(&mut self, content: impl FnOnce(&mut Self) -> BuildResult) -> BuildResult {
        self.groups += 1;
        self.template.regex.push(b'(');
        content(self)?;
        self.template.regex.push(b')');
        Ok(())
    }

    fn capture(
        &mut self,
        variable: Variable,
        content: impl FnOnce(&mut Self) -> BuildResult,
    ) -> BuildResult {
        self.template.captures.retain(|(earlier, _)| *earlier != variable);
        self.template.captures.push((variable, self.groups + 1));
        self.group(content)
    }

    fn placeholder(&mut self, span: Span, substitution: Substitution) {
        self.template.placeholders.push(Placeholder {
            offset: self.template.regex.len(),
            span,
            substitution,
        });
    }

    fn variable_block(&mut self, mut block: Cursor<'a>) -> BuildResult {
        if block.eat("#") {
            let parsed = BlockParser::new(self.symbols, self.line).block(block)?;
            return self.numeric_block(parsed, block.span());
        }
        let colon = block.find(b':');
        let head = &block.rest()[..colon.unwrap_or(block.rest().len())];
        if let Some(blank) = head.iter().position(|&byte| is_blank(byte)) {
            return Err(SyntaxError::plain(block.start + blank, "unexpected whitespace"));
        }
        let mut rest = block;
        let name = rest.take_name()?;
        let is_pseudo = name.starts_with("@");
        if colon.is_some() {
            if is_pseudo || !rest.eat(":") {
                return Err(SyntaxError::plain(
                    name.start,
                    "invalid name in string variable definition",
                ));
            }
            let id = self
                .symbols
                .define_string(name.rest())
                .map_err(|error| SyntaxError::plain(name.start, error.message()))?;
            return self.capture(Variable::String(id), |this| {
                if rest.is_empty() { Ok(()) } else { this.regex(rest.rest(), rest.start) }
            });
        }
        if is_pseudo {
            let parsed = BlockParser::new(self.symbols, self.line).legacy_line(block)?;
            return self.numeric_block(parsed, block.span());
        }
        if !rest.is_empty() {
            return Err(SyntaxError::plain(name.start, "invalid name in string variable use"));
        }
        let id = self.symbols.string(name.rest());
        let defined_here =
            self.template.captures.iter().find(|(variable, _)| *variable == Variable::String(id));
        self.placeholder(
            name.span(),
            defined_here
                .map_or(Substitution::String(id), |&(_, group)| Substitution::BackReference(group)),
        );
        Ok(())
    }

    fn numeric_block(
        &mut self,
        NumericBlock { format, defines, expression }: NumericBlock,
        span: Span,
    ) -> BuildResult {
        let content = |this: &mut Self| {
            if expression.is_empty() {
                return this.regex(format.regex().as_bytes(), span.start);
            }
            this.placeholder(span, Substitution::Number(expression, format));
            Ok(())
        };
        match defines {
            Some(id) => self.capture(Variable::Number(id), content),
            None => content(self),
        }
    }
}

/// The length of the text before the `]]` that closes a block, passing over brackets and escapes within.
fn block_length(block: Cursor<'_>) -> Result<Option<usize>, SyntaxError> {
    let text = block.rest();
    let (mut offset, mut depth) = (0, 0usize);
    while let Some(&byte) = text.get(offset) {
        match byte {
            b'\\' => offset += 1,
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if text.get(offset + 1) == Some(&b']') => return Ok(Some(offset)),
            b']' => {
                let message = "missing closing \"]\" for regex variable";
                return Err(SyntaxError::new(
                    ErrorClass::StrayBracket,
                    block.start + offset,
                    message,
                ));
            }
            _ => {}
        }
        offset += 1;
    }
    Ok(None)
}
