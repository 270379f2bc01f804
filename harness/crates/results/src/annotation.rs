//! GitHub Actions' `::error` workflow command, in which users' text stays text.

const MAX_PROPERTY: usize = 500;

/// `properties` are `file`, `line`, `title` and the like. The result has no line end.
pub fn error(properties: &[(&str, String)], message: &str) -> String {
    let property = |(name, value): &(&str, String)| {
        let value = escaped(&value[..value.floor_char_boundary(MAX_PROPERTY)]);
        format!("{name}={}", value.replace(':', "%3A").replace(',', "%2C"))
    };
    let properties: Vec<String> = properties.iter().map(property).collect();
    format!("::error {}::{}", properties.join(","), escaped(message))
}

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
