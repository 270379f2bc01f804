//! rlit's own results file: a line of JSON for each event, written at once, so that a killed run
//! still reports. `docs/formats.md` specifies it.

mod read;
pub(super) mod schema;
mod write;

pub(super) use read::read;
pub(super) use schema::MARK;
pub use schema::{
    BadPlatformName, Header, Plan, ShardPlan, TestFiles, VERSION, check_platform_name, digest,
    is_commit_id, seconds_since_1970,
};
pub use write::Writer;
