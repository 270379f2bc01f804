//! What a checker has found, as text and as JSON.

use std::collections::BTreeSet;
use std::fmt;

use clap::ValueEnum;
use serde::{Serialize, Serializer};
use system::cuda_trace::Memory;

/// What `--expect` names. `docs/gpu.md` defines each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Leak,
    StalePointer,
    DoubleFree,
    InvalidFree,
    ContextRevived,
    DeviceError,
    ReleasedByReset,
    ApiError,
}

impl FindingKind {
    /// A note does not count against the program.
    pub fn is_note(self) -> bool {
        matches!(self, Self::ReleasedByReset | Self::ApiError)
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| out.write_str(value.get_name()))
    }
}

/// Whether a status means that the device has faulted, and the context is lost. The driver and the
/// runtime give these the same numbers.
pub fn is_device_error(status: u64) -> bool {
    matches!(status, 214 | 220 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911)
}

/// One fault or note, and how often it happened.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub api: Option<String>,
    /// Of one allocation.
    pub bytes: Option<u64>,
    #[serde(serialize_with = "serialize_memory")]
    pub memory: Option<Memory>,
    /// Counts the process's contexts from 1.
    pub generation: Option<u32>,
    pub status: Option<u64>,
    pub count: u64,
    pub site: Option<String>,
    pub detail: String,
    /// The tracer's record of the call stack, from which `site` is worked out.
    #[serde(skip)]
    pub frames: String,
}

fn serialize_memory<S: Serializer>(memory: &Option<Memory>, out: S) -> Result<S::Ok, S::Error> {
    memory.map(Memory::name).serialize(out)
}

impl Finding {
    pub fn new(kind: FindingKind, detail: impl Into<String>) -> Self {
        Self {
            kind,
            api: None,
            bytes: None,
            memory: None,
            generation: None,
            status: None,
            count: 1,
            site: None,
            detail: detail.into(),
            frames: String::new(),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let amount = [
            self.bytes.map(|bytes| format!("{bytes} bytes")),
            self.memory.map(|memory| format!("{} memory", memory.name())),
        ];
        let facts = [
            self.api.clone(),
            amount.into_iter().flatten().reduce(|bytes, memory| format!("{bytes} of {memory}")),
            self.status.map(|status| format!("error {status}")),
            self.generation.map(|generation| format!("generation {generation}")),
            (self.count > 1).then(|| format!("{} times", self.count)),
            self.site.as_ref().map(|site| format!("at {site}")),
        ];
        let facts = facts.into_iter().flatten().reduce(|all, fact| format!("{all}, {fact}"));
        let note = if self.kind.is_note() { "note: " } else { "" };
        write!(
            out,
            "{note}{}: {}{}",
            self.kind,
            facts.map_or(String::new(), |facts| facts + ": "),
            self.detail
        )
    }
}

/// What one process did.
#[derive(Debug, Default, Serialize)]
pub struct ProcessFindings {
    pub program: Option<String>,
    /// Why there may be more than `findings` has.
    pub not_checked: Option<String>,
    pub findings: Vec<Finding>,
    /// It started the driver, but was seen to make no context and to allocate nothing.
    #[serde(skip)]
    pub is_idle: bool,
}

impl ProcessFindings {
    pub fn not_checked(why: impl fmt::Display) -> Self {
        Self { not_checked: Some(why.to_string()), ..Self::default() }
    }
}

pub fn list(kinds: &BTreeSet<FindingKind>) -> String {
    kinds.iter().map(FindingKind::to_string).collect::<Vec<_>>().join(", ")
}
