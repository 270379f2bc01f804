//! Directives with their parsed patterns, from a check file or from `--implicit-check-not`.

use std::collections::BTreeSet;

use super::error::SyntaxError;
use super::pattern::{Body, Pattern, PatternParser};
use super::scan::{DirectiveHead, Kind, Scan};
use super::symbols::Symbols;
use crate::options::Options;
use crate::printer::bytes;
use crate::source::Source;

const IMPLICIT_PREFIX: &[u8] = b"IMPLICIT-CHECK";
const IMPLICIT_OPENER: &str = "-implicit-check-not='";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// The line of the check file.
    Line(usize),
    /// The number, from 1, of the `--implicit-check-not`.
    Implicit(usize),
}

pub(crate) struct Directive<'a> {
    pub(crate) source: &'a Source,
    pub(crate) origin: Origin,
    /// The offset of the prefix in `source`.
    pub(crate) start: usize,
    pub(crate) prefix: &'a [u8],
    pub(crate) kind: Kind,
    pub(crate) literal: bool,
    pub(crate) count: u32,
    pub(crate) pattern: Pattern,
}

impl<'a> Directive<'a> {
    /// The pattern as it is written.
    pub(crate) fn text(&self) -> &'a [u8] {
        &self.source.text[self.pattern.span.clone()]
    }

    /// The name that diagnostics use, such as `CHECK-NEXT{LITERAL}`.
    pub(crate) fn name(&self) -> Vec<u8> {
        let suffix = match self.kind {
            Kind::EndOfInput => return b"implicit EOF".to_vec(),
            Kind::Plain if self.count > 1 => "-COUNT",
            kind => kind.suffix(),
        };
        bytes!(self.prefix, suffix, if self.literal { "{LITERAL}" } else { "" })
    }
}

/// The text that diagnostics show for an `--implicit-check-not`.
pub(crate) fn implicit_source(pattern: &[u8]) -> Source {
    Source::new("command line", bytes!(IMPLICIT_OPENER, pattern, "'"))
}

/// LLVM reports a faulty implicit pattern and then uses the part before the fault, so both are returned.
pub(crate) fn parse_implicit<'a>(
    source: &'a Source,
    number: usize,
    options: &Options,
    symbols: &mut Symbols<'a>,
) -> (Directive<'a>, Option<SyntaxError>) {
    let span = IMPLICIT_OPENER.len()..source.text.len() - 1;
    let (prefix, kind) = (IMPLICIT_PREFIX, Kind::Not);
    let parser = PatternParser {
        text: &source.text,
        prefix,
        kind,
        literal: false,
        line: None,
        options,
        symbols,
    };
    let (pattern, error) = parser.parse(span);
    (
        Directive {
            source,
            origin: Origin::Implicit(number),
            start: 0,
            prefix,
            kind,
            literal: false,
            count: 1,
            pattern,
        },
        error,
    )
}

/// Parses one directive's pattern apart from the others. After an error, it holds what came before.
pub(crate) fn parse_alone(text: &[u8], head: &DirectiveHead, options: &Options) -> Pattern {
    let DirectiveHead { kind, literal, line, .. } = *head;
    let (prefix, symbols) = (&text[head.prefix.clone()], &mut Symbols::new());
    PatternParser { text, prefix, kind, literal, line: Some(line), options, symbols }
        .parse(head.pattern.clone())
        .0
}

/// Parses the directives that `scan` found in `source`. A last one, for the end of the input, is added if
/// there is anything left to check there.
pub(crate) fn parse_directives<'a>(
    source: &'a Source,
    scan: Scan,
    options: &Options,
    symbols: &mut Symbols<'a>,
) -> Result<Vec<Directive<'a>>, SyntaxError> {
    let text = &source.text[..];
    let mut directives: Vec<Directive<'a>> = Vec::with_capacity(scan.heads.len() + 1);
    let mut has_anchor = scan.follows_a_match;
    for head in scan.heads {
        let DirectiveHead { kind, literal, count, line, .. } = head;
        let prefix = &text[head.prefix.clone()];
        let parser =
            PatternParser { text, prefix, kind, literal, line: Some(line), options, symbols };
        let (pattern, error) = parser.parse(head.pattern);
        error.map_or(Ok(()), Err)?;
        if kind == Kind::Label && pattern.is_invalid_in_label() {
            let message = bytes!("found '", prefix, "-LABEL:' with variable definition or use");
            return Err(SyntaxError::plain(head.prefix.start, message));
        }
        if matches!(kind, Kind::Next | Kind::Same | Kind::Empty) && !has_anchor {
            let message =
                bytes!("found '", prefix, kind.suffix(), "' without previous '", prefix, ": line");
            return Err(SyntaxError::plain(head.prefix.start, message));
        }
        has_anchor |= kind.is_ordered();
        directives.push(Directive {
            source,
            origin: Origin::Line(line),
            start: head.prefix.start,
            prefix,
            kind,
            literal,
            count,
            pattern,
        });
    }
    scan.error.map_or(Ok(()), Err)?;
    if !options.implicit_nots.is_empty()
        || directives.last().is_some_and(|last| !last.kind.is_ordered())
    {
        directives.push(Directive {
            source,
            origin: Origin::Line(source.line_number(scan.end)),
            start: scan.end,
            prefix: b"",
            kind: Kind::EndOfInput,
            literal: false,
            count: 1,
            pattern: Pattern { span: scan.end..scan.end, body: Body::EndOfInput },
        });
    }
    Ok(directives)
}

/// The complaint about enabled prefixes that no directive uses, if the options call for one.
pub(crate) fn unused_prefix_error(
    directives: &[Directive<'_>],
    options: &Options,
) -> Option<Vec<u8>> {
    let enabled = options.check_prefixes();
    let is_unused = |prefix: &&[u8]| directives.iter().all(|directive| directive.prefix != *prefix);
    let unused: BTreeSet<&[u8]> = enabled.iter().copied().filter(is_unused).collect();
    let only_implicit = !options.implicit_nots.is_empty() && options.check_prefixes.is_empty();
    if unused.is_empty()
        || only_implicit
        || (options.allow_unused_prefixes && unused.len() < enabled.len())
    {
        return None;
    }
    let list: Vec<Vec<u8>> = unused.iter().map(|prefix| bytes!("'", prefix, ":'")).collect();
    let plural = if unused.len() > 1 { "es " } else { " " };
    Some(bytes!("error: no check strings found with prefix", plural, list.join(&b", "[..])))
}
