//! Paths, text, scratch files, process trees and fork servers, for each operating system.

pub mod capture;
pub mod descriptors;
pub mod host;
pub mod os;
pub mod output_file;
pub mod paths;
pub mod replace;
pub mod scratch;
pub mod text;
