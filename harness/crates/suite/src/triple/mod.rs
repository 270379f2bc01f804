//! Target triples, spelt as LLVM normalises them.

mod normalize;
mod vocabulary;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub use normalize::TripleError;
use serde::de::{self, Deserialize, Deserializer, Visitor};

/// Holds only letters, digits and `_.-`, so it is safe in a file name and in a command line.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Triple(Arc<str>);

impl Triple {
    /// The machine that rlit was built for.
    pub fn host() -> Self {
        Self(system::host::triple().into())
    }

    /// The normal spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Architecture, vendor, system and environment.
    fn parts(&self) -> [&str; 4] {
        let mut parts = self.0.split('-');
        [(); 4].map(|()| parts.next().unwrap_or("unknown"))
    }

    /// Whether the host could run this target's programs. The vendor makes no difference.
    pub fn is_native(&self) -> bool {
        let host = Self::host();
        let ([arch, _, system, environment], host) = (self.parts(), host.parts());
        [arch, system, environment] == [host[0], host[2], host[3]]
    }

    /// `%itanium_abi_triple`: the nearest target that has the Itanium C++ ABI.
    pub fn with_itanium_abi(&self) -> String {
        match self.parts() {
            [arch, vendor, "windows", _] => format!("{arch}-{vendor}-windows-gnu"),
            _ => self.to_string(),
        }
    }

    /// `%ms_abi_triple`: the nearest target that has Microsoft's C++ ABI.
    pub fn with_microsoft_abi(&self) -> String {
        match self.parts() {
            [_, _, "windows", environment] if environment.starts_with("msvc") => self.to_string(),
            [arch @ ("i386" | "i486" | "i586" | "i686" | "x86_64" | "amd64"), vendor, ..] => {
                format!("{arch}-{vendor}-windows-msvc")
            }
            _ => "i686-pc-windows-msvc".to_owned(),
        }
    }
}

impl FromStr for Triple {
    type Err = TripleError;

    fn from_str(given: &str) -> Result<Self, TripleError> {
        normalize::normalize(given).map(|normal| Self(normal.into()))
    }
}

/// Through a visitor, so that an error points at the triple's own line.
impl<'de> Deserialize<'de> for Triple {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Reader;
        impl Visitor<'_> for Reader {
            type Value = Triple;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a target triple")
            }

            fn visit_str<Error: de::Error>(self, given: &str) -> Result<Triple, Error> {
                given.parse().map_err(Error::custom)
            }
        }
        deserializer.deserialize_str(Reader)
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// Two spellings of a triple are one variant.
pub fn distinct(triples: &[Triple]) -> Vec<Triple> {
    triples.iter().cloned().collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PART: &str = "(x86_64|arm|thumbv7em|pc|w64|apple|linux|win32|mingw32|none|unknown|gnu|msvc|eabi|elf|coff|é|)";

    proptest! {
        #[test]
        fn a_normal_triple_stays_as_it_is(parts in prop::collection::vec(PART, 1..6)) {
            if let Ok(triple) = parts.join("-").parse::<Triple>() {
                prop_assert_eq!(triple.as_str().parse(), Ok(triple));
            }
        }

        #[test]
        fn the_order_of_known_parts_does_not_matter(
            parts in Just(vec!["aarch64", "pc", "linux", "musl"]).prop_shuffle()
        ) {
            prop_assert_eq!(parts.join("-").parse::<Triple>().unwrap().to_string(), "aarch64-pc-linux-musl");
        }
    }
}
