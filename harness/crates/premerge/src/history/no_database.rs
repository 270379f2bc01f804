//! Takes the database's place in a build without SQLite.

use std::path::Path;

use super::error::HistoryError;
use super::protocol::{Record, Stored};
use super::request::Request;

type Result<T> = std::result::Result<T, HistoryError>;

/// It can never be opened.
pub enum Database {}

impl Database {
    pub fn open(_: &Path) -> Result<Self> {
        Err(HistoryError::NoDatabase)
    }

    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path)
    }

    pub fn record(&mut self, _: &Record, _: u32) -> Result<Stored> {
        match *self {}
    }

    pub fn ask<R: Request>(&mut self, _: &R) -> Result<R::Answer> {
        match *self {}
    }

    pub fn contents(&self) -> Result<Vec<u8>> {
        match *self {}
    }
}
