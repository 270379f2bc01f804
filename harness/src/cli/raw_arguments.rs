//! Adds `LIT_OPTS` and the contents of `@files` to the command line.

use anyhow::{Context, Result, bail};
use system::text;

const MAX_DEPTH: usize = 32;

pub fn expand(mut args: Vec<String>) -> Result<Vec<String>> {
    // As in lit, the variable comes last, and so wins.
    let from_environment = text::from_os(std::env::var_os("LIT_OPTS").unwrap_or_default());
    args.extend(
        shlex::split(&from_environment).context("LIT_OPTS has a quote that is never closed")?,
    );
    expand_files(args)
}

pub fn expand_files(args: Vec<String>) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    args.into_iter().try_for_each(|arg| add(arg, &mut expanded, 0))?;
    Ok(expanded)
}

/// A response file has one argument on each line.
fn add(arg: String, expanded: &mut Vec<String>, depth: usize) -> Result<()> {
    let Some(file) = arg.strip_prefix('@') else {
        expanded.push(arg);
        return Ok(());
    };
    if depth == MAX_DEPTH {
        bail!("{file}: response files are over the nesting limit of {MAX_DEPTH}");
    }
    let contents = std::fs::read(text::to_path(file))
        .with_context(|| format!("cannot read the response file {file}"))?;
    if text::looks_like_utf16(&contents) {
        bail!("{file}: the file is in UTF-16; save it as UTF-8");
    }
    let contents = text::decode(&contents);
    let mut lines = contents.trim_start_matches('\u{feff}').lines().filter(|line| !line.is_empty());
    lines.try_for_each(|line| add(line.to_owned(), expanded, depth + 1))
}
