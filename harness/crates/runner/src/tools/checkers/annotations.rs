//! The comments in which a file says what its compilation must give.

use std::collections::BTreeMap;

use super::messages::Level;
use super::source::Source;
use crate::tools::call::ToolError;

const COMMENT_STARTS: [&str; 4] = ["!", "//", "#", ";"];

pub struct Expected<'a> {
    pub line: usize,
    pub level: Level,
    pub text: &'a str,
}

/// The level and the message of a line such as `!ERROR: text`.
pub fn annotation(line: &str) -> Option<(&str, &str)> {
    let comment = COMMENT_STARTS.iter().find_map(|start| line.trim_start().strip_prefix(start))?;
    let (label, text) = comment.trim_start().split_once(':')?;
    Level::named(label).map(|_| (label, text.trim()))
}

/// Each `ERROR:` and its like belongs to the first line below it that is not another of them.
pub fn diagnostics(source: &Source) -> Result<Vec<Expected<'_>>, ToolError> {
    let (mut placed, mut waiting) = (Vec::new(), Vec::new());
    for (line, content) in (1..).zip(source.text.lines()) {
        match annotation(content).and_then(|(label, text)| Some((Level::named(label)?, text))) {
            Some((level, "")) => {
                return Err(source.fault(line, &format!("{level}: has no message")));
            }
            Some((level, text)) => waiting.push(Expected { line, level, text }),
            None => placed.extend(waiting.drain(..).map(|expected| Expected { line, ..expected })),
        }
    }
    match waiting.first() {
        Some(last) => {
            Err(source.fault(last.line, &format!("{}: has no line below it", last.level)))
        }
        None => Ok(placed),
    }
}

pub struct ExpectedModule<'a> {
    /// That of `!Expect:`.
    pub line: usize,
    pub contents: Vec<&'a str>,
}

/// Each `!Expect: NAME` block, which a blank line ends.
pub fn modules(source: &Source) -> Result<BTreeMap<&str, ExpectedModule<'_>>, ToolError> {
    let mut modules = BTreeMap::<&str, ExpectedModule<'_>>::new();
    let mut open = None;
    for (line, content) in (1..).zip(source.text.lines().map(str::trim)) {
        let comment = content.strip_prefix('!');
        if let Some(name) = comment.and_then(|comment| comment.trim_start().strip_prefix("Expect:"))
        {
            let name = name.trim();
            if name.is_empty()
                || modules.insert(name, ExpectedModule { line, contents: Vec::new() }).is_some()
            {
                return Err(source.fault(line, "each Expect: needs a file name of its own"));
            }
            open = Some(name);
        } else if content.is_empty() {
            open = None;
        } else if let Some(module) = open.and_then(|name| modules.get_mut(name)) {
            module.contents.push(comment.unwrap_or(content));
        }
    }
    Ok(modules)
}
