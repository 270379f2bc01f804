//! Reads the records that the tracer writes. `docs/gpu.md` has the format.

use serde::Serialize;

pub const HEADER: &str = "rlit-cuda-trace 1";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Memory {
    Device,
    Managed,
    Pinned,
    Registered,
    Pool,
    Array,
    Physical,
    Reserved,
}

impl Memory {
    const NAMES: [(Self, &str); 8] = [
        (Self::Device, "device"),
        (Self::Managed, "managed"),
        (Self::Pinned, "pinned"),
        (Self::Registered, "registered"),
        (Self::Pool, "pool"),
        (Self::Array, "array"),
        (Self::Physical, "physical"),
        (Self::Reserved, "reserved"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// As the notes on `cuCtxDestroy` in `cuda.h` have it.
    pub fn outlives_its_context(self) -> bool {
        matches!(self, Self::Pool | Self::Physical | Self::Reserved)
    }
}

/// The call that the program made, to which a record is credited.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    pub context: u64,
    pub api: &'a str,
    pub site: u64,
}

#[derive(Debug, Clone, Copy)]
pub enum Action {
    Create { device: u64 },
    Destroy,
    Alloc { memory: Memory, address: u64, size: u64 },
    Free { memory: Memory, address: u64 },
    NotFreed { memory: Memory, address: u64, status: u64 },
    FailedAccess { address: u64 },
    Error { status: u64 },
    InnerError { status: u64 },
}

#[derive(Debug, Clone, Copy)]
pub enum Record<'a> {
    Process(&'a str),
    Ready,
    Blind(&'a str),
    Site { id: u64, frames: &'a str },
    Work { context: u64 },
    Act(Action, Call<'a>),
    Exiting,
    End,
}

struct Fields<'a>(std::str::SplitAsciiWhitespace<'a>);

impl<'a> Fields<'a> {
    fn word(&mut self) -> Result<&'a str, String> {
        self.0.next().ok_or_else(|| "the record is cut short".to_owned())
    }

    fn number(&mut self, radix: u32) -> Result<u64, String> {
        let word = self.word()?;
        u64::from_str_radix(word, radix).map_err(|_| format!("{word:?} is not a number"))
    }

    fn memory(&mut self) -> Result<Memory, String> {
        let word = self.word()?;
        let known = Memory::NAMES.iter().find(|(_, name)| *name == word);
        known.map(|(memory, _)| *memory).ok_or_else(|| format!("{word:?} is not a kind of memory"))
    }

    fn action(&mut self, name: &str) -> Result<Action, String> {
        Ok(match name {
            "create" => Action::Create { device: self.number(10)? },
            "destroy" => Action::Destroy,
            "alloc" => Action::Alloc {
                memory: self.memory()?,
                address: self.number(16)?,
                size: self.number(10)?,
            },
            "free" => Action::Free { memory: self.memory()?, address: self.number(16)? },
            "not-freed" => Action::NotFreed {
                memory: self.memory()?,
                address: self.number(16)?,
                status: self.number(10)?,
            },
            "failed-access" => Action::FailedAccess { address: self.number(16)? },
            "error" => Action::Error { status: self.number(10)? },
            "inner-error" => Action::InnerError { status: self.number(10)? },
            _ => return Err(format!("{name:?} is not a record")),
        })
    }
}

pub fn parse(line: &str) -> Result<Record<'_>, String> {
    let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
    let mut fields = Fields(rest.split_ascii_whitespace());
    let record = match name {
        "process" => return Ok(Record::Process(rest)),
        "blind" => return Ok(Record::Blind(rest)),
        "site" => {
            let frames = rest.split_once('\t').map_or("", |(_, frames)| frames);
            return Ok(Record::Site { id: fields.number(16)?, frames });
        }
        "ready" => Record::Ready,
        "exiting" => Record::Exiting,
        "end" => Record::End,
        "work" => {
            let context = fields.number(16)?;
            fields.word()?;
            Record::Work { context }
        }
        _ => Record::Act(
            fields.action(name)?,
            Call { context: fields.number(16)?, api: fields.word()?, site: fields.number(16)? },
        ),
    };
    fields
        .0
        .next()
        .map_or(Ok(record), |extra| Err(format!("{extra:?} follows the end of the record")))
}
