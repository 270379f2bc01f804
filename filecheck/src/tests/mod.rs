//! Tests of whole calls: flags and files in, a status and diagnostics out.

mod command_line;
mod diagnostics;
mod directives;
mod dump;
mod embedding;
mod limits;
mod numbers;
mod regexes;
mod support;
