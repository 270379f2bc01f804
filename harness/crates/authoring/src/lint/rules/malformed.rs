//! `malformed-test`: what lit or its shell cannot read.

use suite::script::Occurrence;
use suite::shell::{self, Dialect, SyntaxError};

use crate::lint::finding::Problem;
use crate::lint::rule::Rule;
use crate::lint::test_script::{TestScript, keyword_span};

/// A directive that cannot be read, or the lack of a RUN line.
pub fn directives(script: &TestScript<'_>) -> Option<Problem> {
    let error = script.parse_error.as_ref().filter(|_| !script.config.unsupported)?;
    let found = script.occurrences.iter().find(|found| Some(found.line) == error.line);
    let message = error.cause.to_string().replace('\n', "; ");
    let help = "as it stands, the test is UNRESOLVED wherever it runs";
    Some(Problem::new(Rule::MalformedTest, found.map_or(0..0, keyword_span), message, help))
}

/// RUN lines that the internal shell cannot parse.
pub fn commands(script: &TestScript<'_>) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (line, error) in &script.syntax_errors {
        // A word may be missing only here, where a substitution or an `%if` arm is empty.
        let lacks_word = !matches!(
            error,
            SyntaxError::UnclosedQuote(_)
                | SyntaxError::FinalBackslash
                | SyntaxError::MixedWildcards(_)
        );
        let written = script.directives.run_text(*line).unwrap_or_default();
        if lacks_word && shell::parse(written, Dialect::Internal).is_ok() {
            continue;
        }
        let found = script.occurrences.iter().find(|found| found.line == *line);
        let message = format!("lit's shell cannot parse this line: {error}");
        let help = "as it stands, the test fails wherever it runs, before its first command";
        problems.push(Problem::new(
            Rule::MalformedTest,
            found.map_or(0..0, keyword_span),
            message,
            help,
        ));
    }
    problems
}

/// A directive that runs on past a lone carriage return.
pub fn line_endings(script: &TestScript<'_>) -> Option<Problem> {
    let runs_on =
        |found: &&Occurrence| script.contents[found.rest.clone()].trim_ascii_end().contains(&b'\r');
    let span = keyword_span(script.occurrences.iter().find(runs_on)?);
    let message = "a carriage return alone ends no line for lit, so this directive takes in the lines after it";
    let help = "save the file with LF or CRLF line endings";
    Some(Problem::new(Rule::MalformedTest, span, message, help))
}
