//! Parts a command from the `not`, `!` and `env` before it.

use crate::shell::lexer::Word;

/// A command, with its `not`, `!` and `env` prefixes sorted out.
pub struct Prefixed<'a> {
    pub negations: Vec<&'a str>,
    /// The arguments of `env`, in an order that the system's takes.
    pub variables: Option<Vec<&'a Word>>,
    pub words: &'a [Word],
}

impl<'a> Prefixed<'a> {
    pub fn read(mut words: &'a [Word]) -> Self {
        let (mut negations, mut options, mut assignments) =
            (Vec::new(), Vec::new(), Vec::<&Word>::new());
        let (mut has_env, mut previous) = (false, "");
        while let [first, rest @ ..] = words {
            match first.text.as_str() {
                prefix @ ("not" | "!") => {
                    negations.push(prefix);
                    previous = prefix;
                }
                "--crash" if previous == "not" => negations.push("--crash"),
                "env" => (has_env, previous) = (true, "env"),
                name if previous == "-u" => {
                    assignments.retain(|word| word.text.split('=').next() != Some(name));
                    options.push(first);
                    previous = "env";
                }
                option @ ("-i" | "-u") if previous == "env" => {
                    options.push(first);
                    if option == "-i" { assignments.clear() } else { previous = option }
                }
                assignment if previous == "env" && assignment.contains('=') => {
                    assignments.push(first)
                }
                _ => break,
            }
            words = rest;
        }
        Self { negations, variables: has_env.then(|| [options, assignments].concat()), words }
    }
}
