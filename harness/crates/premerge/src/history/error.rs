//! Why a history could not be read or written.

use std::path::PathBuf;

use crate::http::HttpError;

/// A fault of the database, or of the server that holds it.
#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("{}: there is no such history", .0.display())]
    Missing(PathBuf),
    #[error("{}: this is not a history of rlit's", .0.display())]
    NotAHistory(PathBuf),
    #[error(
        "{}: the history has version {found}, and this rlit reads version {supported}",
        path.display()
    )]
    Version { path: PathBuf, found: i32, supported: i32 },
    #[cfg(feature = "history")]
    #[error("{}: {cause}", path.display())]
    Sqlite { path: PathBuf, cause: rusqlite::Error },
    #[error("this rlit was built without the `history` feature, and can only use a server")]
    NoDatabase,
    #[error("the run has no commit")]
    NoCommit,
    #[error("the history's answer does not fit the question")]
    WrongAnswer,
    #[error("the history has no test {name:?}{}", hint(similar))]
    UnknownTest { name: String, similar: Vec<String> },
    /// The request cannot be carried out as it stands, for the reason given.
    #[error("{0}")]
    Refused(String),
    #[error("cannot write {}: {}", path.display(), system::text::cause(cause))]
    Backup { path: PathBuf, cause: std::io::Error },
    #[error("{0}; if the server is an older rlit, upgrade it")]
    OldServer(HttpError),
    #[error(transparent)]
    Http(#[from] HttpError),
}

fn hint(similar: &[String]) -> String {
    let quoted: Vec<String> = similar.iter().map(|name| format!("{name:?}")).collect();
    if quoted.is_empty() { String::new() } else { format!("; it has {}", quoted.join(", ")) }
}
