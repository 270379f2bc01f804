//! `%{readfile:NAME}`, the one substitution that waits until earlier commands have run.

/// A piece of a word or a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Segment<'a> {
    /// Never empty.
    Text(&'a str),
    /// The name of a file whose contents go here.
    File(&'a str),
}

/// Cuts `rest` at each `%{readfile:NAME}`.
pub fn segments(mut rest: &str) -> impl Iterator<Item = Segment<'_>> {
    std::iter::from_fn(move || {
        let split = rest.split_once("%{readfile:");
        let found = split.and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
        let (segment, after) = match found {
            Some(("", (name, after))) => (Segment::File(name), after),
            Some((before, _)) => (Segment::Text(before), &rest[before.len()..]),
            None if rest.is_empty() => return None,
            None => (Segment::Text(rest), ""),
        };
        rest = after;
        Some(segment)
    })
}

#[cfg(test)]
mod tests {
    use super::Segment::{File, Text};
    use super::*;

    #[test]
    fn only_a_closed_substitution_names_a_file() {
        let found: Vec<_> = segments("a%{readfile:b}%{readfile:c}d%{readfile:e").collect();
        assert_eq!(found, [Text("a"), File("b"), File("c"), Text("d%{readfile:e")]);
    }
}
