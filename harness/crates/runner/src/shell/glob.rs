//! Expands `*`, `?` and `[...]` to absolute paths.

use std::io;
use std::path::{Component, Path, PathBuf};

use suite::shell::Word;
use system::{host, os, text};

/// The sorted matches, or the word itself where there is none.
pub fn expand(word: &Word, folder: &Path) -> io::Result<Vec<String>> {
    if !word.is_glob {
        return Ok(vec![word.text.clone()]);
    }
    let named = text::to_path(&word.text);
    let mut found = vec![if named.has_root() { PathBuf::new() } else { folder.to_owned() }];
    for component in named.components() {
        let pattern = text::from_os(component);
        if matches!(component, Component::Normal(_)) && pattern.contains(['*', '?', '[']) {
            let entries = found.iter().map(|parent| matching_entries(parent, &pattern));
            found = entries.collect::<io::Result<Vec<_>>>()?.concat();
        } else {
            found.iter_mut().for_each(|path| path.push(component));
        }
    }
    // A final slash asks for folders, and stays.
    if word.text.ends_with('/') {
        found.iter_mut().for_each(|path| path.push(""));
    }
    let mut found: Vec<String> =
        found.iter().filter(|path| path.symlink_metadata().is_ok()).map(text::from_os).collect();
    found.sort_unstable();
    Ok(if found.is_empty() { vec![word.text.clone()] } else { found })
}

/// The same for each word, in order.
pub fn expand_all(words: &[Word], folder: &Path) -> io::Result<Vec<String>> {
    Ok(words.iter().map(|word| expand(word, folder)).collect::<io::Result<Vec<_>>>()?.concat())
}

/// A folder that is absent or forbidden has none. One that rlit lacks the means to read is an error.
fn matching_entries(folder: &Path, pattern: &str) -> io::Result<Vec<PathBuf>> {
    let chars = |text: &str| -> Vec<char> {
        if host::PATHS_IGNORE_CASE {
            text.to_lowercase().chars().collect()
        } else {
            text.chars().collect()
        }
    };
    let (wanted, mut found) = (chars(pattern), Vec::new());
    let entries = match std::fs::read_dir(folder) {
        Err(error) if os::is_fault_of_path(&error) => return Ok(found),
        entries => entries?,
    };
    for entry in entries {
        let name = text::from_os(entry?.file_name());
        if (pattern.starts_with('.') || !name.starts_with('.')) && matches(&wanted, &chars(&name)) {
            found.push(text::join(folder, &name));
        }
    }
    Ok(found)
}

fn matches(mut pattern: &[char], mut name: &[char]) -> bool {
    // Only the last star ever needs to take more.
    let mut last_star: Option<(&[char], &[char])> = None;
    loop {
        if let ['*', after @ ..] = pattern {
            last_star = Some((after, name));
            pattern = after;
        } else if pattern.is_empty() && name.is_empty() {
            return true;
        } else if let Some(after) = name.first().and_then(|&c| after_one(pattern, c)) {
            (pattern, name) = (after, &name[1..]);
        } else if let Some((after_star, [_, shorter @ ..])) = last_star {
            last_star = Some((after_star, shorter));
            (pattern, name) = (after_star, shorter);
        } else {
            return false;
        }
    }
}

/// The rest of the pattern, if its first item matches `c`.
fn after_one(pattern: &[char], c: char) -> Option<&[char]> {
    let (&first, rest) = pattern.split_first()?;
    let is_negated = rest.first() == Some(&'!');
    let set = &rest[usize::from(is_negated)..];
    let end = set.iter().skip(1).position(|&member| member == ']').filter(|_| first == '[');
    let Some(end) = end.map(|position| position + 1) else {
        return (first == '?' || first == c).then_some(rest);
    };
    let (mut members, mut is_member) = (&set[..end], false);
    while let [low, '-', high, after @ ..] | [low @ high, after @ ..] = members {
        is_member |= (*low..=*high).contains(&c);
        members = after;
    }
    (is_member != is_negated).then_some(&set[end + 1..])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use suite::pyregex::Pattern;

    use super::*;

    proptest! {
        #[test]
        fn agrees_with_a_regex(pattern in r"(a|b|\*|\?|\[a-b\]|\[!a\]|\[\]c\]){0,5}", name in r"[abc\]]{0,5}") {
            let regex = pattern.replace('*', ".*").replace('?', ".").replace('!', "^");
            let expected = Pattern::new(&format!(r"\A{regex}\Z")).unwrap().is_found_in(&name).unwrap();
            let chars = |text: &str| text.chars().collect::<Vec<_>>();
            prop_assert_eq!(matches(&chars(&pattern), &chars(&name)), expected);
        }
    }
}
