//! What rlit needs to see of FileCheck's workings. It is for rlit alone, and may change in any release.

pub mod outline;
