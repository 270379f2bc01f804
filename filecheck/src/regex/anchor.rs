//! Anchors, and where each holds.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

/// What anchors need to know of the byte on one side of a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Neighbour {
    LineEdge,
    Word,
    Other,
}

impl Neighbour {
    pub(super) fn of(byte: Option<u8>) -> Self {
        match byte {
            None | Some(b'\n') => Self::LineEdge,
            Some(byte) if byte.is_ascii_alphanumeric() || byte == b'_' => Self::Word,
            Some(_) => Self::Other,
        }
    }
}

/// The bytes on both sides of a position.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub(super) before: Option<u8>,
    pub(super) after: Option<u8>,
}

impl Gap {
    pub(super) fn at(haystack: &[u8], position: usize) -> Self {
        let before = haystack.get(position.wrapping_sub(1)).copied();
        Self { before, after: haystack.get(position).copied() }
    }

    pub(super) fn satisfies(self, anchor: Anchor) -> bool {
        let (before, after) = (Neighbour::of(self.before), Neighbour::of(self.after));
        match anchor {
            Anchor::LineStart => before == Neighbour::LineEdge,
            Anchor::LineEnd => after == Neighbour::LineEdge,
            Anchor::WordStart => before != Neighbour::Word && after == Neighbour::Word,
            Anchor::WordEnd => before == Neighbour::Word && after != Neighbour::Word,
        }
    }
}
