//! The file formats that hold results. Each module writes one format, and reads it if rlit can.

pub mod native;
mod run_status;

pub use run_status::RunStatus;
