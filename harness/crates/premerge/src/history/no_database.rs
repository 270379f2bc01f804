//! Takes the database's place in a build without SQLite.

use std::path::Path;

use super::{FlakyTest, Query, Record, Stored};
use crate::advice::Advice;
use crate::{Error, Result};

pub enum Database {}

impl Database {
    pub fn open(_: &Path) -> Result<Self> {
        Err(Error(
            "this rlit was built without the `history` feature, and can only use a server"
                .to_owned(),
        ))
    }

    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path)
    }

    pub fn record(&mut self, _: &Record, _: u32) -> Result<Stored> {
        match *self {}
    }

    pub fn advise(&mut self, _: &Query) -> Result<Vec<Advice>> {
        match *self {}
    }

    pub fn flaky_tests(&mut self) -> Result<Vec<FlakyTest>> {
        match *self {}
    }
}
