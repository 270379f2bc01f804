//! Turns results and history into advice, comments and a page. It never runs a test.
//!
//! `input` reads files into the `model`, `advice` judges each failure by the `history`, and
//! `comment`, `actions`, `post` and `page` show the outcome.

pub mod actions;
pub mod advice;
pub mod comment;
mod edits;
pub mod git;
pub mod github;
pub mod history;
mod http;
pub mod input;
mod log;
pub mod model;
pub mod page;
pub mod post;
pub mod server;
mod signature;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

/// "1 test", "2 tests".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
