//! Shares the machine's devices among tests.
//!
//! A run plans each test for devices that suit its [`Demand`], and spreads the tests with its
//! [`Load`]. A test's [`Lease`] takes a slot only while a command may use the device. Slots are kept
//! on the [`Board`], which every run on the machine reads.

mod board;
mod demand;
mod lease;
mod load;
mod share;

pub use board::{Board, FOLDER_VARIABLE, Waiting};
pub use demand::{Demand, SharingOptions};
pub use lease::Lease;
pub use load::Load;
