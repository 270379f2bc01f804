//! The attributes of an element. Tools write references that XML forbids, and those stay as text.

use std::borrow::Cow;

use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;

#[derive(Default)]
pub struct Attributes(Vec<(String, String)>);

impl Attributes {
    pub fn of(element: &BytesStart<'_>) -> Result<Self, quick_xml::Error> {
        let mut all = Vec::new();
        for attribute in element.attributes() {
            let attribute = attribute?;
            let value = match attribute.normalized_value(XmlVersion::Explicit1_0) {
                Ok(value) => value.into_owned(),
                Err(_) => attribute.value.split_inclusive(';').map(resolve).collect(),
            };
            all.push((attribute.key.0.to_owned(), value));
        }
        Ok(Self(all))
    }

    pub fn find(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Empty if there is no such attribute.
    pub fn get(&self, name: &str) -> &str {
        self.find(name).unwrap_or_default()
    }
}

/// The text without its references, or as it is if one of them is not allowed.
pub fn resolve(text: &str) -> Cow<'_, str> {
    quick_xml::escape::unescape(text).unwrap_or(Cow::Borrowed(text))
}
