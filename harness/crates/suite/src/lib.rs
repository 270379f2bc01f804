//! Configs, discovery, directives, substitutions and triples.

pub mod config;
pub mod diagnostics;
pub mod discovery;
pub mod pyregex;
pub mod script;
pub mod shell;
pub mod triple;
pub mod variants;
