//! The `env`, `not` and `!` before a command, as lit's internal shell reads them.

use system::os::Environment;

use super::syntax::Word;

/// Why the internal shell cannot run a command with these prefixes.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PrefixError {
    #[error("Error: '{0}' requires a subcommand")]
    NoCommand(String),
    #[error("'env' and 'export' take no wildcard; put {0} in quotes")]
    Wildcard(String),
}

/// A command's words, parted into its prefixes and the rest.
#[derive(Debug, Default)]
pub struct Prefixes<'a> {
    /// Each `not`, `--crash` and `!`, in order.
    pub negations: Vec<&'a str>,
    /// What each `env` does, in order. None if there is no `env`.
    pub env: Option<Vec<EnvChange<'a>>>,
    /// From the program on. Empty for a bare `env`.
    pub words: &'a [Word],
}

impl<'a> Prefixes<'a> {
    /// A shell calls this after it has filled in `%{readfile:...}`, which may supply a prefix.
    pub fn read(words: &'a [Word]) -> Result<Self, PrefixError> {
        let mut read = Self { words, ..Self::default() };
        while let [first, rest @ ..] = read.words {
            read.words = match first.text.as_str() {
                "env" => EnvChange::read(rest, read.env.get_or_insert_default())?,
                prefix @ ("not" | "!") => {
                    read.negations.push(prefix);
                    let command = match rest {
                        [flag, command @ ..] if prefix == "not" && flag.text == "--crash" => {
                            read.negations.push("--crash");
                            command
                        }
                        _ => rest,
                    };
                    if command.is_empty() {
                        return Err(PrefixError::NoCommand(prefix.to_owned()));
                    }
                    command
                }
                _ => break,
            };
        }
        Ok(read)
    }

    /// With `--crash`, the shell leaves all of `negations` to the `not` program.
    pub fn expects_crash(&self) -> bool {
        self.negations.contains(&"--crash")
    }

    /// What the shell itself does to the command's status.
    pub fn negation(&self) -> Negation {
        match self.negations.as_slice() {
            _ if self.expects_crash() => Negation::None,
            [] => Negation::None,
            ["not"] => Negation::OfErrorExit,
            several if several.len() % 2 == 1 => Negation::Odd,
            _ => Negation::Even,
        }
    }
}

/// How the shell turns a status around.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Negation {
    None,
    /// A single `not`, which a crash does not satisfy.
    OfErrorExit,
    Odd,
    Even,
}

impl Negation {
    /// A negative `status` is a crash.
    pub fn apply(self, status: i32) -> i32 {
        match self {
            Self::None => status,
            Self::OfErrorExit => (status <= 0).into(),
            Self::Odd => (status == 0).into(),
            Self::Even => (status != 0).into(),
        }
    }
}

/// One argument of `env` or `export`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EnvChange<'a> {
    /// `-i`
    Clear,
    /// `-u NAME`
    Unset(&'a str),
    /// `NAME=VALUE`
    Set(&'a str, &'a str),
}

impl<'a> EnvChange<'a> {
    /// Adds the changes that start `args` to `changes`, and gives the words after them.
    pub fn read(args: &'a [Word], changes: &mut Vec<Self>) -> Result<&'a [Word], PrefixError> {
        let mut unsets_next = false;
        for (position, word) in args.iter().enumerate() {
            match word.text.as_str() {
                _ if word.is_glob => return Err(PrefixError::Wildcard(word.text.clone())),
                "-u" => unsets_next = true,
                "-i" => changes.push(Self::Clear),
                name if std::mem::take(&mut unsets_next) => changes.push(Self::Unset(name)),
                other => match other.split_once('=') {
                    Some((name, value)) => changes.push(Self::Set(name, value)),
                    None => return Ok(&args[position..]),
                },
            }
        }
        Ok(&[])
    }

    /// Makes the change.
    pub fn apply(self, environment: &mut Environment) {
        match self {
            Self::Clear => environment.clear(),
            Self::Unset(name) => _ = environment.remove(name),
            Self::Set(name, value) => _ = environment.insert(name.to_owned(), value.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<Word> {
        line.split(' ').map(Word::plain).collect()
    }

    #[test]
    fn prefixes_mix_in_any_order_and_env_knows_two_options() {
        let words = words("env A=1 not env -u -i B C==2 ! env -- true");
        let read = Prefixes::read(&words).unwrap();
        let changes = [
            EnvChange::Set("A", "1"),
            EnvChange::Clear,
            EnvChange::Unset("B"),
            EnvChange::Set("C", "=2"),
        ];
        assert_eq!(read.env.as_deref(), Some(&changes[..]));
        assert_eq!(read.negations, ["not", "!"]);
        assert_eq!(read.words[0].text, "--");
    }

    #[test]
    fn only_a_single_not_is_dissatisfied_with_a_crash() {
        let cases = [
            ("a", [0, 1, -11]),
            ("not a", [1, 0, 1]),
            ("! a", [1, 0, 0]),
            ("not not a", [0, 1, 1]),
            ("! not --crash a", [0, 1, -11]),
        ];
        for (line, expected) in cases {
            let negation = Prefixes::read(&words(line)).unwrap().negation();
            assert_eq!([0, 1, -11].map(|status| negation.apply(status)), expected, "{line}");
        }
    }

    #[test]
    fn a_negation_needs_a_command() {
        let error = Prefixes::read(&words("env A=1 not --crash")).unwrap_err();
        assert_eq!(error.to_string(), "Error: 'not' requires a subcommand");
    }
}
