//! GNU-style options for the built-in `cat`, `diff`, `mkdir` and `rm`.

/// In the words of Python's `getopt`, which lit prints.
#[derive(Debug, thiserror::Error)]
pub enum OptionError {
    #[error("option {0} not recognized")]
    Unknown(String),
    #[error("option -{0} requires argument")]
    NoValue(char),
}

#[derive(Debug, Default)]
pub struct Parsed<'a> {
    /// Each option's letter, with its value or "".
    options: Vec<(char, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Parsed<'a> {
    pub fn has(&self, letter: char) -> bool {
        self.value(letter).is_some()
    }

    pub fn value(&self, letter: char) -> Option<&'a str> {
        self.options.iter().rfind(|(given, _)| *given == letter).map(|(_, value)| *value)
    }
}

/// In `letters`, a colon follows an option that takes a value. Each of `words` stands for a letter.
pub fn parse<'a>(
    args: &'a [String],
    letters: &str,
    words: &[(&str, char)],
) -> Result<Parsed<'a>, OptionError> {
    let mut parsed = Parsed::default();
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        if arg == "--" {
            parsed.operands.extend(args.by_ref());
        } else if let Some(start) = arg.strip_prefix("--") {
            let (_, letter) = words
                .iter()
                .find(|(word, _)| word.starts_with(start))
                .ok_or_else(|| OptionError::Unknown(arg.to_owned()))?;
            parsed.options.push((*letter, ""));
        } else if let Some(cluster) = arg.strip_prefix('-').filter(|cluster| !cluster.is_empty()) {
            for (at, letter) in cluster.char_indices() {
                let known = letters.split_once(letter).filter(|_| letter != ':');
                let (_, after) = known.ok_or_else(|| OptionError::Unknown(format!("-{letter}")))?;
                if !after.starts_with(':') {
                    parsed.options.push((letter, ""));
                    continue;
                }
                let attached = Some(&cluster[at + 1..]).filter(|value| !value.is_empty());
                let value = attached.or_else(|| args.next()).ok_or(OptionError::NoValue(letter))?;
                parsed.options.push((letter, value));
                break;
            }
        } else {
            parsed.operands.push(arg);
        }
    }
    Ok(parsed)
}
