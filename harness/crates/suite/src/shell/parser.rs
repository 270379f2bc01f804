//! Groups a line's tokens into commands and pipelines.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::lexer::{self, Token};
use super::syntax::{Connector, Dialect, Pipeline, Redirect, ShellCommand, SyntaxError};

type Tokens = Peekable<IntoIter<Token>>;

/// Parses an expanded RUN line. An empty line has no pipelines.
pub fn parse(line: &str, dialect: Dialect) -> Result<Vec<Pipeline>, SyntaxError> {
    let mut tokens = lexer::tokenize(line, dialect)?.into_iter().peekable();
    let mut pipelines = Vec::new();
    if tokens.peek().is_none() {
        return Ok(pipelines);
    }
    let mut pipeline = Pipeline { after: Connector::Sequence, commands: Vec::new() };
    loop {
        if dialect == Dialect::Internal {
            let before = if pipeline.commands.is_empty() { pipeline.after.spelling() } else { "|" };
            expect_name(tokens.peek(), before)?;
        }
        pipeline.commands.push(command(&mut tokens, dialect)?);
        match tokens.next() {
            Some(Token::Pipe) => {}
            Some(Token::Connector(after)) => {
                pipelines.push(pipeline);
                pipeline = Pipeline { after, commands: Vec::new() };
            }
            _ => {
                pipelines.push(pipeline);
                return Ok(pipelines);
            }
        }
    }
}

fn expect_name(token: Option<&Token>, operator_before: &'static str) -> Result<(), SyntaxError> {
    Err(match token {
        Some(Token::Word(word)) if word.text.is_empty() => SyntaxError::EmptyName,
        Some(Token::Word(_)) => return Ok(()),
        Some(Token::Pipe) => SyntaxError::NoCommandBefore("|"),
        Some(Token::Connector(connector)) => SyntaxError::NoCommandBefore(connector.spelling()),
        Some(Token::Redirect(operator, _)) => SyntaxError::NoCommandBefore(operator.spelling()),
        None => SyntaxError::NoCommandAfter(operator_before),
    })
}

/// Reads up to the next pipe or connector.
fn command(tokens: &mut Tokens, dialect: Dialect) -> Result<ShellCommand, SyntaxError> {
    let is_internal = dialect == Dialect::Internal;
    let mut command = ShellCommand::default();
    loop {
        match tokens.next_if(|token| !matches!(token, Token::Pipe | Token::Connector(_))) {
            Some(Token::Word(word)) => command.words.push(word),
            Some(Token::Redirect(operator, descriptor)) => {
                // lit takes whatever token follows for the target, even an operator.
                let next = tokens.next_if(|token| is_internal || matches!(token, Token::Word(_)));
                let target = match next {
                    Some(Token::Word(word)) if !word.text.is_empty() => Some(word),
                    Some(Token::Word(_)) | None if is_internal => {
                        return Err(SyntaxError::NoFileName(operator));
                    }
                    _ => None,
                };
                command.redirects.push(Redirect { descriptor, operator, target });
            }
            _ => return Ok(command),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use system::text;

    use super::*;

    /// The tree in one line, with `[]` around each word and `{}` around each glob.
    fn outline(line: &str, dialect: Dialect) -> String {
        let pipelines = match parse(line, dialect) {
            Ok(pipelines) => pipelines,
            Err(error) => return error.to_string(),
        };
        let mut outline = String::new();
        for pipeline in pipelines {
            for (position, command) in pipeline.commands.iter().enumerate() {
                outline += if position == 0 { pipeline.after.spelling() } else { "|" };
                for word in &command.words {
                    let [open, close] = if word.is_glob { ["{", "}"] } else { ["[", "]"] };
                    outline.extend([open, &word.text, close]);
                }
                for redirect in &command.redirects {
                    let target = redirect.target.as_ref().map_or("?", |target| &target.text);
                    outline += &format!(" {:?}={target}", redirect.kind());
                }
            }
        }
        outline
    }

    #[test]
    fn the_internal_shell_reads_lines_as_lit_does() {
        let cases = [
            ("", ""),
            ("a|b&&c||d;e & f", ";[a]|[b]&&[c]||[d];[e]&[f]"),
            (r#"a 'b c'd "e\"\$\f" '' \g"#, r#";[a][b cd][e"$\f][][\g]"#),
            ("a *.o x? '*' *'x' '*'x*", ";[a]{*.o}{x?}[*][*x]{*x*}"),
            ("a 2>&1 >f x2>g", ";[a][x2] Some(ErrorToOutput)=1 Some(Output)=f Some(Output)=g"),
            ("a >&2 1>f << END", ";[a][END] Some(OutputAndError)=2 None=f Some(Input)=?"),
            ("(a) `b`", ";[(a)][`b`]"),
            ("a 'b", "a ' is never closed"),
            ("a x*'?'", "'x*?' has wildcards both inside and outside quotes"),
            ("'' a", "a command's name is empty"),
            ("a | | b", "a command is missing before '|'"),
            ("> f a", "a command is missing before '>'"),
            ("a;", "a command is missing after ';'"),
            ("a |", "a command is missing after '|'"),
            ("a 2>", "a file name is missing after '>'"),
        ];
        for (line, expected) in cases {
            assert_eq!(outline(line, Dialect::Internal), expected, "{line}");
        }
    }

    #[test]
    fn the_external_shell_has_subshells_and_backticks() {
        let found = outline("(a -DF(x) *) |& b `c`; d 'e", Dialect::External);
        assert_eq!(found, ";[(][a][-DF(x)][*)]|[b];[c];;[d][e]");
    }

    proptest! {
        #[test]
        fn quoted_words_come_back_whole(
            stages in prop::collection::vec(prop::collection::vec("[ -~é]{1,6}", 1..4), 1..4),
            dialect in prop::sample::select(vec![Dialect::Internal, Dialect::External]),
        ) {
            let spell = |words: &Vec<String>| {
                words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ")
            };
            let line = stages.iter().map(spell).collect::<Vec<_>>().join("|");
            let parsed = parse(&line, dialect).unwrap();
            prop_assert_eq!(parsed.len(), 1);
            let mut found = Vec::new();
            for command in &parsed[0].commands {
                for word in &command.words {
                    prop_assert_eq!(&line[word.span.clone()], text::shell_word(&word.text));
                }
                found.push(command.words.iter().map(|word| word.text.clone()).collect::<Vec<_>>());
            }
            prop_assert_eq!(found, stages);
        }

        #[test]
        fn internal_commands_have_names_and_external_lines_always_parse(
            line in r#"[a2é |&;<>'"(`*\\]{0,12}"#
        ) {
            for pipeline in parse(&line, Dialect::Internal).unwrap_or_default() {
                prop_assert!(pipeline.commands.iter().all(|it| !it.words[0].text.is_empty()));
            }
            for pipeline in parse(&line, Dialect::External).unwrap() {
                let mut words = pipeline.commands.iter().flat_map(|command| &command.words);
                prop_assert!(words.all(|word| line.get(word.span.clone()).is_some()));
            }
        }
    }
}
