//! The frames of compute-sanitizer's backtraces, whose layout differs from version to version.

use crate::stack::Place;

/// Adds what one indented line of a report says to `places`.
pub fn read_line(line: &str, places: &mut Vec<Place>) {
    if let Some(frame) = line.strip_prefix("Host Frame:") {
        let (named, object) = frame.rsplit_once("[0x").unwrap_or((frame, ""));
        let object = object.split_once("] in ").map(|(_, object)| object.to_owned());
        places.push(Place { object, ..place(named.trim()) });
    } else if let Some(frame) = line.strip_prefix("at ").or(line.strip_prefix("Device Frame:")) {
        places.push(device_place(frame.trim()));
    } else if let (Some(object), Some(last)) = (line.strip_prefix("in "), places.last_mut()) {
        // CUDA 12 gives the object a line of its own.
        last.object = Some(object.to_owned());
    }
}

/// Reads `k(int*)+0x70 in a.cu:3`, the older `0x70 in a.cu:3:k(int*)`, or either without a source.
pub fn device_place(text: &str) -> Place {
    let text = text.split(" [0x").next().unwrap_or(text);
    let older = text.strip_prefix("0x").and_then(|rest| rest.split_once(" in "));
    let mut place = place(older.map_or(text, |(_, rest)| rest));
    place.function =
        place.function.map(|name| name.split("+0x").next().unwrap_or(&name).to_owned());
    place
}

/// Reads `main in a.cu:12`, the older `a.cu:12:main`, or `main`.
fn place(text: &str) -> Place {
    let newer = || {
        let (function, source) = text.split_once(" in ")?;
        Some((function, Place::read_source(source)?))
    };
    let older = || {
        let with_source = |(at, _)| Some((&text[at + 1..], Place::read_source(&text[..at])?));
        text.match_indices(':').find_map(with_source)
    };
    let (function, source) = newer().or_else(older).unzip();
    let function = Some(function.unwrap_or(text)).filter(|name| !name.is_empty());
    Place { function: function.map(str::to_owned), source, object: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_versions_layout_gives_the_same_place() {
        let expected = Place {
            function: Some("ns::fill(int*)".to_owned()),
            source: Some(("/s/a.cu".to_owned(), 12)),
            object: Some("/b/a".to_owned()),
        };
        for lines in [
            &["Host Frame: ns::fill(int*) in /s/a.cu:12 [0x8a] in /b/a"][..],
            &["Host Frame:ns::fill(int*) in /s/a.cu:12 [0x8a]", "in /b/a"],
            &["Host Frame:/s/a.cu:12:ns::fill(int*) [0x8a]", "in /b/a"],
            &["at ns::fill(int*)+0x70 in /s/a.cu:12", "in /b/a"],
            &["at 0x70 in /s/a.cu:12:ns::fill(int*)", "in /b/a"],
        ] {
            let mut places = Vec::new();
            lines.iter().for_each(|line| read_line(line, &mut places));
            assert_eq!(places, std::slice::from_ref(&expected), "{lines:?}");
        }
    }
}
