//! Paths, text, scratch files, process trees, fork servers and tracing, for each operating system.

pub mod capture;
#[path = "../preload/cuda_tracer/format.rs"]
pub mod cuda_trace;
pub mod descriptors;
pub mod file_events;
pub mod fork_server;
pub mod host;
pub mod os;
pub mod output_file;
pub mod paths;
pub mod replace;
pub mod scratch;
pub mod sync;
pub mod text;
pub mod trace;
pub mod trouble;
