//! Finds the line of a key or a list item in a YAML document.
//!
//! The YAML library tells positions only in errors, so this reads the document again and fails on
//! purpose at the wanted node.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// `path` has a key for each mapping on the way, and an index for each list. `document` must be
/// well-formed.
pub fn line_of(document: &str, path: &[&str]) -> Option<usize> {
    let error = FailAt(path).deserialize(serde_yaml::Deserializer::from_str(document)).err()?;
    Some(error.location()?.line())
}

/// Fails at the end of its path. It takes no scalar, so it fails at one that is a list's item.
struct FailAt<'a>(&'a [&'a str]);

impl<'de> DeserializeSeed<'de> for FailAt<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for FailAt<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a mapping or a list")
    }

    fn visit_map<Map: MapAccess<'de>>(self, mut map: Map) -> Result<(), Map::Error> {
        let [wanted, rest @ ..] = self.0 else { return Err(de::Error::custom("found")) };
        let refuse = |key: &str| (rest.is_empty() && key == *wanted).then(String::new);
        while let Some(key) = map.next_key_seed(CheckedKey(&refuse))? {
            if key == *wanted {
                map.next_value_seed(FailAt(rest))?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<List: SeqAccess<'de>>(self, mut list: List) -> Result<(), List::Error> {
        let [wanted, rest @ ..] = self.0 else { return Err(de::Error::custom("found")) };
        for _ in 0..wanted.parse().unwrap_or(0) {
            list.next_element::<IgnoredAny>()?;
        }
        list.next_element_seed(FailAt(rest)).map(drop)
    }
}

/// Reads a mapping's key. A message from the function becomes an error at the key's own position.
pub struct CheckedKey<'a>(pub &'a dyn Fn(&str) -> Option<String>);

impl<'de> DeserializeSeed<'de> for CheckedKey<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for CheckedKey<'_> {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a name")
    }

    fn visit_str<Error: de::Error>(self, key: &str) -> Result<String, Error> {
        self.0(key).map_or_else(|| Ok(key.to_owned()), |message| Err(Error::custom(message)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_under_its_own_parent_only() {
        let document = "# cc:\nname: 'cc: x'\nprobes:\n  cc:\n    run: [a,\n      a]\n\
                        tools:\n  'cc':\n\n    names:\n      - a\n      - a\n";
        let paths: [&[&str]; 6] = [
            &["name"],
            &["probes", "cc"],
            &["probes", "cc", "run", "1"],
            &["tools", "cc"],
            &["tools", "cc", "names", "1"],
            &["tools", "ld"],
        ];
        let expected = [Some(2), Some(4), Some(6), Some(8), Some(12), None];
        assert_eq!(paths.map(|path| line_of(document, path)), expected);
    }
}
