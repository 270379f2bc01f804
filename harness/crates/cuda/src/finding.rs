//! What a checker has found, as text and as JSON.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize, Serializer};
use system::cuda_trace::Memory;

use crate::stack::Stack;
use crate::status;

/// What `--expect` names. `docs/gpu.md` defines each.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Leak,
    StalePointer,
    DoubleFree,
    InvalidFree,
    ContextRevived,
    DeviceError,
    RefusedCall,
    Race,
    UninitializedRead,
    BarrierError,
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
    #[serde(flatten)]
    pub stack: Stack,
    pub detail: String,
    #[serde(rename = "suppressed")]
    pub is_suppressed: bool,
    /// The tracer's record of the call stack, from which `stack` is worked out.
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
            stack: Stack::default(),
            detail: detail.into(),
            is_suppressed: false,
            frames: String::new(),
        }
    }

    /// Whether it counts against the program.
    pub fn is_fault(&self) -> bool {
        !self.kind.is_note() && !self.is_suppressed
    }

    /// Why its process was not checked, if this is a call that found no device.
    pub fn lack_of_device(&self) -> Option<String> {
        let status = self.status.filter(|&status| status::is_without_device(status))?;
        let api = self.api.as_deref().unwrap_or("a call");
        Some(format!("the program reached no device: {api} gave error {status}"))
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
            self.stack.site().map(|site| format!("at {site}")),
        ];
        let facts = facts.into_iter().flatten().reduce(|all, fact| format!("{all}, {fact}"));
        let note = match (self.is_suppressed, self.kind.is_note()) {
            (true, _) => "suppressed: ",
            (false, true) => "note: ",
            (false, false) => "",
        };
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

    /// Whether it went wrong as it would on a driver that is older than the toolkit.
    pub fn suggests_old_driver(&self) -> bool {
        let mut statuses = self.findings.iter().filter_map(|finding| finding.status);
        self.not_checked.is_some() || self.is_idle || statuses.any(status::suggests_old_driver)
    }
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
