//! Turns results and history into advice, comments and a page. It never runs a test.
//!
//! [`input`] merges result files into a [`platform::Platform`] for each platform, in which each
//! failed test has a [`failure::Failure`] with its signature. [`record`] adds main's runs to the
//! [`history`], and [`advice`] judges a change's failures by it. [`comment`], [`actions`],
//! [`post`] and [`page`] show the outcome.

pub mod actions;
pub mod advice;
mod base;
mod change;
pub mod comment;
pub mod commits;
mod edits;
mod excerpt;
pub mod failure;
pub mod git;
pub mod github;
pub mod history;
mod http;
pub mod input;
mod judgement;
pub mod page;
pub mod platform;
pub mod post;
pub mod record;
mod reproduce;
pub mod rerun;
pub mod runs;
pub mod server;
mod signature;
#[cfg(all(test, feature = "history"))]
mod simulation;
mod stopped;
pub mod verdict;

pub use self::signature::abridge_signatures;
