//! `%if CONDITION %{ ... %} %else %{ ... %}` in a RUN line.

use system::text;

use super::error::ScriptFault;
use crate::features::{Condition, MAX_NESTING};
use crate::pyregex::PatternError;

/// Says whether the condition of an `%if` holds.
pub type Judge<'a> = &'a dyn Fn(&Condition) -> Result<bool, PatternError>;

pub fn resolve(mut line: &str, judge: Judge<'_>) -> Result<String, ScriptFault> {
    block(&mut line, judge, 0)
}

/// Reads up to the `%}` that closes this depth, or at depth 0 to the end.
fn block(rest: &mut &str, judge: Judge<'_>, depth: usize) -> Result<String, ScriptFault> {
    if depth > MAX_NESTING {
        return Err(ScriptFault::NestedTooDeep);
    }
    let mut resolved = String::new();
    loop {
        let is_mark = |at: &usize| {
            rest[*at..].starts_with("%if ") || (depth > 0 && rest[*at..].starts_with("%}"))
        };
        let mark = memchr::memchr_iter(b'%', rest.as_bytes()).find(is_mark).unwrap_or(rest.len());
        resolved.push_str(&rest[..mark]);
        *rest = &rest[mark..];
        let Some(after_if) = rest.strip_prefix("%if ") else { return Ok(resolved) };
        let (condition, body) = after_if
            .split_once("%{")
            .ok_or(ScriptFault::MissingBrace { mark: "%{", keyword: "%if" })?;
        *rest = body;
        let chosen = branch(rest, judge, depth, "%if")?;
        let otherwise = match text::trim_start(rest).strip_prefix("%else") {
            Some(after_else) => {
                *rest = text::trim_start(after_else)
                    .strip_prefix("%{")
                    .ok_or(ScriptFault::MissingBrace { mark: "%{", keyword: "%else" })?;
                branch(rest, judge, depth, "%else")?
            }
            None => String::new(),
        };
        resolved += if judge(&Condition::parse(condition)?)? { &chosen } else { &otherwise };
    }
}

fn branch(
    rest: &mut &str,
    judge: Judge<'_>,
    depth: usize,
    keyword: &'static str,
) -> Result<String, ScriptFault> {
    let resolved = block(rest, judge, depth + 1)?;
    *rest = rest.strip_prefix("%}").ok_or(ScriptFault::MissingBrace { mark: "%}", keyword })?;
    Ok(resolved)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A line with what it resolves to.
    fn line() -> impl Strategy<Value = (String, String)> {
        "[a-z ]{0,3}".prop_map(|text| (text.clone(), text)).prop_recursive(4, 16, 2, |inner| {
            (any::<bool>(), inner.clone(), inner).prop_map(|(holds, yes, no)| {
                let source = format!("<%if {holds} %{{{}%}} %else %{{{}%}}>", yes.0, no.0);
                (source, format!("<{}>", if holds { yes.1 } else { no.1 }))
            })
        })
    }

    proptest! {
        #[test]
        fn the_branch_that_holds_is_kept((source, expected) in line()) {
            prop_assert_eq!(resolve(&source, &|condition| condition.holds(&Default::default())).unwrap(), expected);
        }

        #[test]
        fn stray_marks_never_lengthen_a_line(source in r"(%if|%if |%else|%\{|%\}|a| |é){0,9}") {
            prop_assert!(resolve(&source, &|condition| condition.holds(&Default::default())).unwrap_or_default().len() <= source.len());
        }
    }
}
