//! Boolean expressions over features: `a && !(b || target={{.*}}-linux)`.

use system::text;

use super::set::Features;
use crate::pyregex::{self, Pattern, PatternError};

/// How deep `%if`, parentheses and `!` may nest.
pub const MAX_NESTING: usize = 100;

/// A parsed expression.
#[derive(Debug, Clone)]
pub struct Condition {
    /// As it is written.
    pub source: String,
    /// The line of the test on which it starts, if it is in a directive.
    pub line: Option<usize>,
    root: Node,
}

/// An expression that cannot be parsed. The words are lit's.
#[derive(Debug, thiserror::Error)]
#[error("{cause}\nin expression: {}", text::quoted(.expression))]
pub struct ConditionError {
    expression: String,
    cause: Box<Cause>,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("couldn't parse text: {}", text::quoted(.0))]
    NoToken(String),
    #[error("expected: {wanted}\nhave: {found}")]
    Unexpected { wanted: String, found: String },
    #[error("the expression is over the nesting limit of {MAX_NESTING}")]
    TooDeep,
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

#[derive(Debug, Clone)]
enum Node {
    Any(Vec<Node>),
    All(Vec<Node>),
    Not(Box<Node>),
    Feature(String),
    /// As written, and as a regex for a feature's whole name.
    Matching(String, Box<Pattern>),
}

impl Condition {
    /// Parses one expression; a directive's commas have been split already.
    pub fn parse(source: &str) -> Result<Self, ConditionError> {
        let parsed = || {
            let mut parser = Parser { tokens: tokenize(source)?.into_iter().peekable(), depth: 0 };
            let root = parser.any()?;
            parser.expect(None)?;
            Ok(Self { source: source.to_owned(), line: None, root })
        };
        parsed().map_err(|cause| ConditionError {
            expression: source.to_owned(),
            cause: Box::new(cause),
        })
    }

    /// XFAIL's `*`.
    pub fn always() -> Self {
        Self { source: "*".to_owned(), line: None, root: Node::All(Vec::new()) }
    }

    /// The condition that one feature is available.
    pub fn feature(name: &str) -> Self {
        Self { source: name.to_owned(), line: None, root: Node::Feature(name.to_owned()) }
    }

    /// The value. A feature is asked for only if the value depends on it.
    pub fn holds(&self, features: &Features) -> Result<bool, PatternError> {
        self.root.holds(features, "")
    }

    /// The value where a name that is a part of `triple` is true too, as before lit 16.
    pub fn holds_for(&self, features: &Features, triple: &str) -> Result<bool, PatternError> {
        self.root.holds(features, triple)
    }

    /// The value, supposing that of its `terms` only those that `is_true` accepts hold.
    pub fn holds_supposing(&self, is_true: &dyn Fn(&str) -> bool) -> bool {
        self.root.holds_supposing(is_true)
    }

    /// The features and patterns that the expression names.
    pub fn terms(&self) -> Vec<&str> {
        let mut terms = Vec::new();
        let mut pending = vec![&self.root];
        while let Some(node) = pending.pop() {
            match node {
                Node::Any(parts) | Node::All(parts) => pending.extend(parts.iter().rev()),
                Node::Not(inner) => pending.push(inner),
                Node::Feature(term) | Node::Matching(term, _) => terms.push(term.as_str()),
            }
        }
        terms
    }
}

impl Node {
    fn holds_supposing(&self, is_true: &dyn Fn(&str) -> bool) -> bool {
        match self {
            Self::Any(parts) => parts.iter().any(|part| part.holds_supposing(is_true)),
            Self::All(parts) => parts.iter().all(|part| part.holds_supposing(is_true)),
            Self::Not(inner) => !inner.holds_supposing(is_true),
            Self::Feature(term) | Self::Matching(term, _) => term == "true" || is_true(term),
        }
    }

    fn holds(&self, features: &Features, triple: &str) -> Result<bool, PatternError> {
        let finds = |parts: &[Self], wanted: bool| {
            for part in parts {
                if part.holds(features, triple)? == wanted {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        match self {
            Self::Any(parts) => finds(parts, true),
            Self::All(parts) => Ok(!finds(parts, false)?),
            Self::Not(inner) => Ok(!inner.holds(features, triple)?),
            Self::Feature(name) => {
                Ok(name == "true" || triple.contains(name) || features.has(name))
            }
            Self::Matching(_, pattern) => {
                for name in features.names().chain(["true"]) {
                    if pattern.is_found_in(name)? && (name == "true" || features.has(name)) {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
        }
    }
}

const OPERATORS: [&str; 5] = ["(", ")", "&&", "||", "!"];

fn tokenize(source: &str) -> Result<Vec<&str>, Cause> {
    let mut tokens = Vec::new();
    let mut rest = text::trim(source);
    while !rest.is_empty() {
        let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator));
        let length = operator.map_or_else(|| term_parts(rest).map(str::len).sum(), str::len);
        if length == 0 {
            return Err(Cause::NoToken(rest.to_owned()));
        }
        tokens.push(&rest[..length]);
        rest = text::trim(&rest[length..]);
    }
    Ok(tokens)
}

/// The names and `{{regexes}}` that follow each other at the start of `rest`.
fn term_parts(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = if rest.starts_with("{{") {
            memchr::memmem::find(rest.as_bytes().get(3..)?, b"}}")? + 5
        } else {
            rest.bytes()
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"-+=._".contains(byte))
                .count()
        };
        let (part, after) = rest.split_at(length);
        rest = after;
        (length > 0).then_some(part)
    })
}

struct Parser<'a> {
    tokens: std::iter::Peekable<std::vec::IntoIter<&'a str>>,
    depth: usize,
}

impl Parser<'_> {
    fn any(&mut self) -> Result<Node, Cause> {
        self.list("||", Self::all).map(Node::Any)
    }

    fn all(&mut self) -> Result<Node, Cause> {
        self.list("&&", Self::operand).map(Node::All)
    }

    fn list(
        &mut self,
        operator: &str,
        item: fn(&mut Self) -> Result<Node, Cause>,
    ) -> Result<Vec<Node>, Cause> {
        let mut items = vec![item(self)?];
        while self.tokens.next_if_eq(&operator).is_some() {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn operand(&mut self) -> Result<Node, Cause> {
        if self.depth >= MAX_NESTING {
            return Err(Cause::TooDeep);
        }
        self.depth += 1;
        let node = match self.tokens.next() {
            Some("!") => Node::Not(Box::new(self.operand()?)),
            Some("(") => {
                let inner = self.any()?;
                self.expect(Some(")"))?;
                inner
            }
            Some(term) if !OPERATORS.contains(&term) => term_node(term)?,
            other => {
                let wanted = "'!', '(', '{{', or identifier".to_owned();
                return Err(Cause::Unexpected { wanted, found: shown(other) });
            }
        };
        self.depth -= 1;
        Ok(node)
    }

    fn expect(&mut self, wanted: Option<&str>) -> Result<(), Cause> {
        match self.tokens.next() {
            found if found == wanted => Ok(()),
            found => Err(Cause::Unexpected { wanted: shown(wanted), found: shown(found) }),
        }
    }
}

fn term_node(term: &str) -> Result<Node, Cause> {
    if !term.contains("{{") {
        return Ok(Node::Feature(term.to_owned()));
    }
    let as_regex =
        |part: &str| match part.strip_prefix("{{").and_then(|part| part.strip_suffix("}}")) {
            Some(regex) => format!("(?:{regex})"),
            None => pyregex::escape(part),
        };
    let regex = format!(r"\A{}\Z", term_parts(term).map(as_regex).collect::<String>());
    Ok(Node::Matching(term.to_owned(), Box::new(Pattern::new(&regex)?)))
}

fn shown(token: Option<&str>) -> String {
    token.map_or_else(|| "<end of expression>".to_owned(), text::quoted)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// An expression with its value, where `yes` is the only feature.
    fn expression() -> impl Strategy<Value = (String, bool)> {
        let leaves =
            [("yes", true), ("no", false), ("true", true), ("y{{.}}s", true), ("{{ye}}", false)];
        let leaf = prop::sample::select(leaves.to_vec())
            .prop_map(|(text, value)| (text.to_owned(), value));
        leaf.prop_recursive(4, 24, 3, |inner| {
            prop_oneof![
                inner.clone().prop_map(|(text, value)| (format!("!{text}"), !value)),
                (inner.clone(), inner.clone(), inner).prop_map(|(a, b, c)| (
                    format!("({} || {}&&{})", a.0, b.0, c.0),
                    a.1 || (b.1 && c.1)
                )),
            ]
        })
    }

    proptest! {
        #[test]
        fn values_follow_boolean_logic((source, value) in expression()) {
            let features = ["yes"].into_iter().collect();
            prop_assert_eq!(Condition::parse(&source).unwrap().holds(&features).unwrap(), value);
        }

        #[test]
        fn an_error_quotes_the_expression(source in "[aé!()&|{} *]{0,12}") {
            if let Err(message) = Condition::parse(&source) {
                prop_assert!(message.to_string().ends_with(&text::quoted(&source)));
            }
        }
    }
}
