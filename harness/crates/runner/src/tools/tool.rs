//! The list of tools, and the one way to run them.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

use system::text;

use super::call::{Call, ToolError, ToolStatus, Trouble};
use super::{cat, checkers, count, diff, echo, file_check, split_file};

/// A program that can run inside rlit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Cat,
    Diff,
    /// In a pipeline. Alone, `echo` is part of the shell.
    Echo,
    FileCheck,
    Count,
    SplitFile,
    TestErrors,
    TestModfile,
}

impl Tool {
    const NAMES: [(Self, &str); 8] = [
        (Self::Cat, "cat"),
        (Self::Diff, "diff"),
        (Self::Echo, "echo"),
        (Self::FileCheck, "FileCheck"),
        (Self::Count, "count"),
        (Self::SplitFile, "split-file"),
        (Self::TestErrors, "test_errors"),
        (Self::TestModfile, "test_modfile"),
    ];

    /// The tool of exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, known)| *known == name).map(|(tool, _)| *tool)
    }

    /// How a command names it.
    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(tool, _)| *tool == self).map_or("", |(_, name)| name)
    }

    /// Roughly the most bytes that the tool holds for each byte of input. None if it streams.
    pub fn memory_per_byte(self) -> Option<usize> {
        match self {
            Self::Cat | Self::Echo | Self::Count => None,
            Self::FileCheck | Self::SplitFile | Self::TestErrors | Self::TestModfile => Some(4),
            Self::Diff => Some(32),
        }
    }

    /// A panic, or a write that fails, is trouble whatever the tool makes of it.
    pub fn run(self, call: Call<'_>) -> ToolStatus {
        let mut stdout = CheckedWriter { inner: call.stdout, error: None };
        let mut stderr = CheckedWriter { inner: call.stderr, error: None };
        let mut call = Call { stdin: call.stdin, stdout: &mut stdout, stderr: &mut stderr, ..call };
        let answer = catch_unwind(AssertUnwindSafe(|| self.answer(&mut call)));
        let status = match answer.unwrap_or(Err(Trouble::Panic.into())) {
            _ if call.cancel.load(Relaxed) => return ToolStatus::Cancelled,
            Ok(()) => ToolStatus::Exit(0),
            Err(ToolError::Failed { status, message }) => {
                if !message.is_empty() {
                    _ = stderr.write_all(&text::encode(&(message + "\n")));
                }
                ToolStatus::Exit(status)
            }
            Err(ToolError::Declined) => ToolStatus::Declined,
            Err(ToolError::Trouble(trouble)) => ToolStatus::Trouble(trouble),
        };
        _ = stdout.flush();
        match stdout.error.or(stderr.error) {
            None => status,
            // Only as a program, when the reader has left: a real tool would die of SIGPIPE.
            Some(error) if error.kind() == io::ErrorKind::BrokenPipe => ToolStatus::Exit(1),
            Some(error) => ToolStatus::Trouble(error.into()),
        }
    }

    fn answer(self, call: &mut Call<'_>) -> Result<(), ToolError> {
        match self {
            Self::Cat => cat::run(call),
            Self::Diff => diff::run(call),
            Self::Echo => echo::run(call),
            Self::FileCheck => file_check::run(call),
            Self::Count => count::run(call),
            Self::SplitFile => split_file::run(call),
            Self::TestErrors => checkers::errors::run(call),
            Self::TestModfile => checkers::modfile::run(call),
        }
    }
}

/// Remembers the first error of a stream.
struct CheckedWriter<'a> {
    inner: &'a mut dyn Write,
    error: Option<io::Error>,
}

impl CheckedWriter<'_> {
    fn remember(&mut self, error: io::Error) -> io::Error {
        let kind = error.kind();
        self.error.get_or_insert(error);
        kind.into()
    }
}

impl Write for CheckedWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write_all(bytes).map_err(|error| self.remember(error))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush().map_err(|error| self.remember(error))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;
    use crate::tools::testing::Folder;

    /// Serves so many bytes, one at a time, and then fails.
    struct Scarce<Inner>(Inner, usize, io::ErrorKind);

    impl<Inner> Scarce<Inner> {
        fn take_one(&mut self) -> io::Result<()> {
            self.1 = self.1.checked_sub(1).ok_or(self.2)?;
            Ok(())
        }
    }

    impl<Inner: Read> Read for Scarce<Inner> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.take_one()?;
            self.0.read(&mut buffer[..1])
        }
    }

    impl<Inner: Write> Write for Scarce<Inner> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.take_one()?;
            self.0.write(&bytes[..1])
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_stream_that_fails_at_any_byte_gives_trouble_and_never_another_answer() {
        let input = "#--- a\nb\n";
        let folder = Folder::with(&[("same", input), ("good", "CHECK: b"), ("bad", "CHECK: c")]);
        let commands = "cat, cat -v same, cat absent, count 2, count 3, diff - same, diff -u - bad, \
            echo a, FileCheck good, FileCheck bad, FileCheck absent, split-file - out, split-file bad out";
        for command in commands.split(", ") {
            let expected = folder.run(command, input);
            let lengths = [input.len() + 1, expected.stdout.len(), expected.stderr.len()];
            let mut troubles = 0;
            for (stream, length) in lengths.into_iter().enumerate() {
                for served in 0..length {
                    let limit = |which| if which == stream { served } else { usize::MAX };
                    let mut stdin = Scarce(input.as_bytes(), limit(0), io::ErrorKind::OutOfMemory);
                    let [mut stdout, mut stderr] = [1, 2]
                        .map(|which| Scarce(Vec::new(), limit(which), io::ErrorKind::StorageFull));
                    match folder.call(command, &mut stdin, &mut stdout, &mut stderr) {
                        ToolStatus::Trouble(_) => troubles += 1,
                        ToolStatus::Exit(status) => {
                            assert_eq!(status, expected.status, "{command}");
                            assert_eq!(stdout.0, expected.stdout.as_bytes(), "{command}");
                            assert_eq!(stderr.0, expected.stderr.as_bytes(), "{command}");
                        }
                        other => panic!("{command}: {other:?}"),
                    }
                }
            }
            assert!(troubles > 0, "{command}");
        }
    }

    #[test]
    fn a_panic_is_trouble() {
        struct Panics;
        impl Read for Panics {
            fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
                panic!("on purpose")
            }
        }
        let status = Folder::with(&[]).call("cat", &mut Panics, &mut io::sink(), &mut io::sink());
        assert!(matches!(status, ToolStatus::Trouble(Trouble::Panic)));
    }
}
