//! Warm starts exist only on Linux. Elsewhere no server can be made.

use std::io;
use std::path::Path;

use super::{FileStamp, Loaded};
use crate::os::{Child, Command, Launch, ProcessTree};

pub const WARM_START_LIBRARY: &[u8] = &[];

#[derive(Default)]
pub struct HugeCopies {}

pub enum ForkServer {}

impl ForkServer {
    pub fn start(_: &Command<'_>, _: &Path) -> io::Result<(Self, Loaded)> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn can_take(_: &Launch<'_>) -> bool {
        false
    }

    pub fn fork(&mut self, _: &Launch<'_>, _: &ProcessTree, _: &HugeCopies) -> io::Result<Child> {
        match *self {}
    }

    pub fn dismiss(&mut self) {
        match *self {}
    }
}

impl FileStamp {
    pub fn of(_: &Path) -> Option<Self> {
        None
    }
}
