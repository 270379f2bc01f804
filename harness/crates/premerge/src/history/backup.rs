//! Copies a history while it is in use.

use std::io::Write;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use results::formats::native::digest;
use serde::{Deserialize, Serialize};
use serde_json::json;
use system::paths;

use super::{Access, Database, History, HistoryError, call};

pub const BACKUP_ROUTE: &str = "/v2/backup";
/// A client takes no answer of any size, so a copy travels in pieces.
const PIECE: usize = 16 << 20;

/// The whole database at one moment.
pub struct Snapshot {
    bytes: Vec<u8>,
    digest: String,
}

/// A part of a [`Snapshot`].
#[derive(Serialize, Deserialize)]
pub struct Piece {
    /// Of the whole.
    digest: String,
    base64: String,
    pub is_last: bool,
}

impl Snapshot {
    pub fn of(database: &Database) -> Result<Self, HistoryError> {
        let bytes = database.contents()?;
        Ok(Self { digest: digest(&bytes), bytes })
    }

    pub fn piece(&self, offset: usize) -> Piece {
        let rest = self.bytes.get(offset..).unwrap_or_default();
        let base64 = BASE64_STANDARD.encode(&rest[..rest.len().min(PIECE)]);
        Piece { digest: self.digest.clone(), base64, is_last: rest.len() <= PIECE }
    }
}

impl History {
    /// Writes a whole copy to `path`, which must not exist. Gives its size.
    pub fn back_up(&self, path: &Path) -> Result<usize, HistoryError> {
        let bytes = match self {
            Self::File(file) => Database::open(file)?.contents()?,
            Self::Open(database) => database.contents()?,
            Self::Server(url) => download(url)?,
        };
        let write = || -> std::io::Result<()> {
            let path = paths::absolute(path);
            let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            file.write_all(&bytes)?;
            file.as_file().sync_all()?;
            Ok(file.persist_noclobber(path).map(drop)?)
        };
        write().map_err(|cause| HistoryError::Backup { path: path.to_owned(), cause })?;
        Ok(bytes.len())
    }
}

fn download(url: &str) -> Result<Vec<u8>, HistoryError> {
    let mut bytes = Vec::new();
    loop {
        let offset = bytes.len();
        let piece: Piece = call(url, BACKUP_ROUTE, &json!({ "offset": offset }), Access::Write)?;
        let decoded = BASE64_STANDARD.decode_vec(&piece.base64, &mut bytes);
        if decoded.is_err() || bytes.len() == offset {
            return Err(HistoryError::WrongAnswer);
        } else if piece.is_last && digest(&bytes) == piece.digest {
            return Ok(bytes);
        } else if piece.is_last {
            return Err(HistoryError::Refused("another backup began meanwhile; try again".into()));
        }
    }
}
