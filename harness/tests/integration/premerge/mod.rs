//! Drives `rlit premerge`, `rlit report` and the result file, on real runs and real git histories.

#[cfg(feature = "history")]
mod advice;
mod comment;
#[cfg(feature = "history")]
mod end_to_end;
mod fixtures;
mod github;
#[cfg(feature = "history")]
mod history;
mod inputs;
mod page;
mod post;
#[cfg(feature = "history")]
mod released;
#[cfg(feature = "history")]
mod rerun;
#[cfg(feature = "history")]
mod server;
mod shards;
#[cfg(feature = "history")]
mod signatures;
#[cfg(feature = "history")]
mod steering;
