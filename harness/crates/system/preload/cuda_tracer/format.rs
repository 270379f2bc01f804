//! The records of a CUDA trace, written and read side by side. `docs/formats.md` describes them.
//!
//! The preloaded tracer and rlit both compile this file, so it uses only `core`.

use core::ffi::CStr;
use core::fmt::{self, Display};
use core::str::SplitAsciiWhitespace;

#[path = "api.rs"]
pub mod api;

/// A trace's first line.
pub const HEADER: &str = "rlit-cuda-trace 1";
/// The end of a trace file's name.
pub const SUFFIX: &str = ".trace";
/// The variable that names the folder for traces.
pub const FOLDER_VARIABLE: &CStr = c"RLIT_CUDA_TRACES";
/// The variable that names the CUPTI library.
pub const CUPTI_VARIABLE: &CStr = c"RLIT_CUPTI";
/// If this is set, each callback is also written to a file of its own, for a person to read.
pub const RAW_VARIABLE: &CStr = c"RLIT_CUDA_RAW_CALLBACKS";
/// The end of that file's name.
pub const RAW_SUFFIX: &str = ".callbacks";
/// Stands for the name of a call that is not known.
pub const NO_API: &str = "-";

/// A kind of allocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
    /// In the order of the variants.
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

    /// Its word in a trace and in a report.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }
}

/// One line of a trace. `Text` is `&str` when read, and anything without a control character when written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Record<Text> {
    /// The path of the program.
    Process(Text),
    /// The tracer has subscribed to CUPTI.
    Ready,
    /// Why the tracer cannot see all that the program does.
    Blind(Text),
    /// A call stack, as a run of [`Frame`]s. Calls refer to it by `id`.
    Site { id: u64, frames: Text },
    /// A launch, copy or fill has succeeded.
    Work { context: u64, api: Text },
    /// Something that a call of the program's has done.
    Action(Action, Call<Text>),
    /// The process has begun to run its exit handlers.
    Exiting,
    /// The exit handlers have all run.
    End,
}

/// The call that the program made, to which an action is credited.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Call<Text> {
    pub context: u64,
    pub api: Text,
    /// The `id` of a [`Record::Site`].
    pub site: u64,
}

/// What happened to a context or to memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Create {
        device: u64,
    },
    Destroy,
    Alloc {
        memory: Memory,
        address: u64,
        size: u64,
    },
    /// Written before the driver acts. `NotFreed` follows if it refuses.
    Free {
        memory: Memory,
        address: u64,
    },
    NotFreed {
        memory: Memory,
        address: u64,
        status: u64,
    },
    /// An address that a failed copy or fill was given.
    FailedAccess {
        address: u64,
    },
    /// The program's own call has failed.
    Error {
        status: u64,
    },
    /// A call within it has failed, or it repeats an earlier status.
    InnerError {
        status: u64,
    },
}

/// One entry of a call stack: a file, and an address in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Frame<Text> {
    pub file: Text,
    pub address: u64,
}

impl<Text: Display> Display for Record<Text> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Process(program) => write!(out, "process {program}"),
            Self::Ready => write!(out, "ready"),
            Self::Blind(why) => write!(out, "blind {why}"),
            Self::Site { id, frames } => write!(out, "site {id:x}{frames}"),
            Self::Work { context, api } => write!(out, "work {context:x} {api}"),
            Self::Action(action, Call { context, api, site }) => {
                write!(out, "{action} {context:x} {api} {site:x}")
            }
            Self::Exiting => write!(out, "exiting"),
            Self::End => write!(out, "end"),
        }
    }
}

impl Display for Action {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Create { device } => write!(out, "create {device}"),
            Self::Destroy => write!(out, "destroy"),
            Self::Alloc { memory, address, size } => {
                write!(out, "alloc {} {address:x} {size}", memory.name())
            }
            Self::Free { memory, address } => write!(out, "free {} {address:x}", memory.name()),
            Self::NotFreed { memory, address, status } => {
                write!(out, "not-freed {} {address:x} {status}", memory.name())
            }
            Self::FailedAccess { address } => write!(out, "failed-access {address:x}"),
            Self::Error { status } => write!(out, "error {status}"),
            Self::InnerError { status } => write!(out, "inner-error {status}"),
        }
    }
}

impl<Text: Display> Display for Frame<Text> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\t{:x} {}", self.address, self.file)
    }
}

/// Why a line is no record, with the word at fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParseError<'a> {
    TooShort,
    TooLong(&'a str),
    NotANumber(&'a str),
    UnknownMemory(&'a str),
    UnknownRecord(&'a str),
}

impl Display for ParseError<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooShort => write!(out, "the record is cut short"),
            Self::TooLong(word) => write!(out, "{word:?} follows the end of the record"),
            Self::NotANumber(word) => write!(out, "{word:?} is not a number"),
            Self::UnknownMemory(word) => write!(out, "{word:?} is not a kind of memory"),
            Self::UnknownRecord(word) => write!(out, "{word:?} is not a record"),
        }
    }
}

/// Reads one line after the header, without its line end.
pub fn parse(line: &str) -> Result<Record<&str>, ParseError<'_>> {
    let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
    let mut fields = Fields(rest.split_ascii_whitespace());
    let record = match name {
        "process" => return Ok(Record::Process(rest)),
        "blind" => return Ok(Record::Blind(rest)),
        "site" => {
            let frames = &rest[rest.find('\t').unwrap_or(rest.len())..];
            return Ok(Record::Site { id: fields.number(16)?, frames });
        }
        "ready" => Record::Ready,
        "exiting" => Record::Exiting,
        "end" => Record::End,
        "work" => Record::Work { context: fields.number(16)?, api: fields.word()? },
        _ => Record::Action(
            fields.action(name)?,
            Call { context: fields.number(16)?, api: fields.word()?, site: fields.number(16)? },
        ),
    };
    fields.0.next().map_or(Ok(record), |extra| Err(ParseError::TooLong(extra)))
}

/// Reads the frames of a [`Record::Site`], innermost first. Malformed ones are left out.
pub fn parse_frames(frames: &str) -> impl Iterator<Item = Frame<&str>> {
    frames.split('\t').filter_map(|frame| {
        let (address, file) = frame.split_once(' ')?;
        Some(Frame { file, address: u64::from_str_radix(address, 16).ok()? })
    })
}

struct Fields<'a>(SplitAsciiWhitespace<'a>);

impl<'a> Fields<'a> {
    fn word(&mut self) -> Result<&'a str, ParseError<'a>> {
        self.0.next().ok_or(ParseError::TooShort)
    }

    fn number(&mut self, radix: u32) -> Result<u64, ParseError<'a>> {
        let word = self.word()?;
        u64::from_str_radix(word, radix).map_err(|_| ParseError::NotANumber(word))
    }

    fn memory(&mut self) -> Result<Memory, ParseError<'a>> {
        let word = self.word()?;
        let known = Memory::NAMES.iter().find(|(_, name)| *name == word);
        known.map(|(memory, _)| *memory).ok_or(ParseError::UnknownMemory(word))
    }

    fn action(&mut self, name: &'a str) -> Result<Action, ParseError<'a>> {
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
            _ => return Err(ParseError::UnknownRecord(name)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_record_is_written_as_it_is_read() {
        let trace = "process /a b\nready\nblind no CUPTI\nsite 1f\ta0 /a b\tb1 /c\nsite 2f\nwork c0 cuLaunchKernel\n\
                     create 10 c0 - 1f\ndestroy c0 a 1f\nalloc pool ff 16 c0 a 1f\nfree array ff c0 a 1f\n\
                     not-freed pinned ff 400 c0 a 1f\nfailed-access ff c0 a 1f\nerror 700 c0 a 1f\n\
                     inner-error 700 c0 a 1f\nexiting\nend";
        for line in trace.lines() {
            assert_eq!(parse(line).unwrap().to_string(), line);
        }
        let frames = [Frame { file: "/a b", address: 0xa0 }, Frame { file: "/c", address: 0xb1 }];
        assert!(parse_frames(&frames.map(|frame| frame.to_string()).concat()).eq(frames));
        assert!(Memory::NAMES.iter().all(|(memory, name)| memory.name() == *name));
    }
}
