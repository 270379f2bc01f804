//! Groups tokens into commands and pipelines. All operators have one precedence, as in lit.

use super::lexer::{self, Token, Word};

#[derive(Debug, Default)]
pub struct Command {
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub struct Redirect {
    pub operator: &'static str,
    pub descriptor: Option<u32>,
    /// None where an operator follows, as in `<<`.
    pub target: Option<Word>,
}

#[derive(Debug)]
pub struct Pipeline {
    /// The operator before the pipeline; `;` for the first.
    pub after: &'static str,
    pub commands: Vec<Command>,
}

pub fn parse(line: &str, escapes: bool) -> Result<Vec<Pipeline>, String> {
    let mut tokens = lexer::tokenize(line, escapes)?.into_iter();
    let mut pipelines: Vec<Pipeline> = Vec::new();
    let mut separator = (tokens.len() > 0).then_some(";");
    while let Some(after) = separator.take() {
        let mut command = Command::default();
        match tokens.next() {
            Some(Token::Word(word)) if word.text.is_empty() => {
                return Err("a command's name is empty".to_owned());
            }
            Some(Token::Word(word)) => command.words.push(word),
            Some(Token::Separator(operator) | Token::Redirect(operator, _)) => {
                return Err(format!("a command is missing before '{operator}'"));
            }
            None => return Err(format!("a command is missing after '{after}'")),
        }
        while let Some(token) = tokens.next() {
            match token {
                Token::Word(word) => command.words.push(word),
                Token::Redirect(operator, descriptor) => {
                    let target = match tokens.next() {
                        Some(Token::Word(word)) if !word.text.is_empty() => Some(word),
                        Some(Token::Separator(_) | Token::Redirect(..)) => None,
                        _ => return Err(format!("a file name is missing after '{operator}'")),
                    };
                    command.redirects.push(Redirect { operator, descriptor, target });
                }
                Token::Separator(operator) => {
                    separator = Some(operator);
                    break;
                }
            }
        }
        match pipelines.last_mut() {
            Some(pipeline) if after == "|" => pipeline.commands.push(command),
            _ => pipelines.push(Pipeline { after, commands: vec![command] }),
        }
    }
    Ok(pipelines)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use system::text;

    use super::*;

    proptest! {
        #[test]
        fn quoted_words_come_back_whole(stages in prop::collection::vec(prop::collection::vec("[ -~é]{1,6}", 1..4), 1..4)) {
            let spell = |words: &Vec<String>| words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ");
            let line = stages.iter().map(spell).collect::<Vec<_>>().join("|");
            let parsed = parse(&line, true).unwrap();
            let words = |command: &Command| command.words.iter().map(|word| word.text.clone()).collect::<Vec<_>>();
            prop_assert_eq!(parsed.len(), 1);
            prop_assert_eq!(parsed[0].commands.iter().map(words).collect::<Vec<_>>(), stages);
        }

        #[test]
        fn every_parsed_command_has_a_name(line in r#"[a2é |&;<>'"*\\]{0,12}"#, escapes: bool) {
            for command in parse(&line, escapes).unwrap_or_default().iter().flat_map(|pipeline| &pipeline.commands) {
                prop_assert!(!command.words[0].text.is_empty());
            }
        }
    }
}
