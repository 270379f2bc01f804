//! Reads a crashed program's own account of the crash: its message, and its stack.

/// What starts the message of a crash. Anything before it on its line is a place.
const MARKS: [&str; 7] = [
    "Assertion `",
    "Assertion failed",
    "UNREACHABLE executed",
    "LLVM ERROR: ",
    "error in backend: ",
    "SUMMARY: ",
    "panicked at ",
];
/// Libraries through which a signal is raised and delivered.
const SYSTEM_LIBRARIES: [&str; 6] =
    ["libc.so", "libc-", "libpthread", "libsystem_", "ucrtbase", "KERNELBASE"];
/// Functions that report a crash, and so are never where it is.
const REPORTERS: [&str; 12] = [
    "raise",
    "gsignal",
    "abort",
    "pthread_kill",
    "_sigtramp",
    "_nl_load_domain",
    "SignalHandler",
    "CrashRecoverySignalHandler",
    "HandleAbort",
    "std::terminate",
    "llvm::report_fatal_error",
    "llvm::llvm_unreachable_internal",
];
/// Likewise, by the start of their names.
const REPORTER_FAMILIES: [&str; 11] = [
    "llvm::sys::",
    "llvm::reportFatal",
    "__GI_",
    "__asan",
    "__assert",
    "__cxa_",
    "__interceptor_",
    "__pthread_kill",
    "__restore_rt",
    "__sanitizer",
    "__ubsan",
];
/// A signal handler that has no symbols ends within this many frames.
const HANDLER_DEPTH: usize = 6;

/// What a program said as it crashed.
#[derive(Debug, Default)]
pub struct Crash<'a> {
    /// Such as ``Assertion `p' failed.``, to the end of its line.
    pub message: Option<&'a str>,
    /// What stands before the message: for an assertion, its file and function.
    pub place: &'a str,
    /// The first stack, from where the program went wrong. The frames that report that are left out.
    pub frames: Vec<Frame<'a>>,
}

/// A line of a stack trace, in the layout of LLVM or of a sanitizer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame<'a> {
    pub number: usize,
    /// With its parameters. Empty if there is no symbol.
    pub function: &'a str,
    /// A source line, or a library and perhaps an offset, without the folder.
    pub place: &'a str,
    /// What stood before `place`, if anything did.
    pub folder: &'a str,
}

impl<'a> Crash<'a> {
    /// None if `output` has neither the message of a crash nor a stack.
    pub fn read(output: &'a str) -> Option<Self> {
        let start = MARKS.iter().filter_map(|mark| output.find(mark)).min();
        let mut stack: Vec<Frame<'_>> = Vec::new();
        for frame in output.lines().filter_map(Frame::parse) {
            if stack.last().map_or(0, |last| last.number + 1) != frame.number {
                break;
            }
            stack.push(frame);
        }
        if start.is_none() && stack.is_empty() {
            return None;
        }
        let (before, rest) = output.split_at(start.unwrap_or(0));
        Some(Self {
            message: start.and(rest.lines().next()).map(str::trim_end),
            place: before.rsplit('\n').next().unwrap_or_default(),
            frames: stack.split_off(reporting_frames(&stack)),
        })
    }
}

/// How many frames at the top of a stack only report the crash.
fn reporting_frames(stack: &[Frame<'_>]) -> usize {
    let (mut count, mut has_left_handler) = (0, false);
    for (index, frame) in stack.iter().enumerate() {
        let is_system = SYSTEM_LIBRARIES.iter().any(|name| frame.place.starts_with(name));
        // Below the handler, an unnamed frame of the C library may be the one that calls `main`.
        let follows_report = index == count || !has_left_handler;
        if frame.is_reporter() || (is_system && follows_report) {
            count = index + 1;
            has_left_handler |= is_system;
        } else if !frame.function.is_empty() || index >= count + HANDLER_DEPTH {
            break;
        }
    }
    count
}

impl<'a> Frame<'a> {
    /// Of `#3 0x7f12 f(int) (/lib/a.so+0x12)`, `#3 0x7f12 in f /src/a.c:1:2` or `3 a.so 0x7f12 f(int) + 54`.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (number, rest) = line.trim().split_once(' ')?;
        let after_address = |text: &'a str| {
            let digits = text.trim_start().strip_prefix("0x")?;
            Some(digits.trim_start_matches(|c: char| c.is_ascii_hexdigit()).trim_start())
        };
        let Some(number) = number.strip_prefix('#') else {
            let (place, rest) = rest.trim_start().split_once(' ')?;
            let function = after_address(rest).filter(|_| rest.trim_start().len() >= 10)?;
            let function = function.rsplit_once(" + ").map_or(function, |(name, _)| name);
            return Some(Self { number: number.parse().ok()?, function, place, folder: "" });
        };
        let rest = after_address(rest)?;
        let rest = rest.strip_prefix("in ").unwrap_or(rest);
        let rest = rest.split(" (BuildId: ").next().unwrap_or(rest);
        let (function, last) = rest.rsplit_once(' ').unwrap_or(("", rest));
        let is_place = last.contains(['/', '\\']) || last.ends_with(|c: char| c.is_ascii_digit());
        let (function, place) = if is_place { (function, last) } else { (rest, "") };
        let path = place.trim_matches(['(', ')']);
        let (folder, place) = path.split_at(path.rfind(['/', '\\']).map_or(0, |at| at + 1));
        Some(Self { number: number.parse().ok()?, function: function.trim_end(), place, folder })
    }

    /// The function without its parameters, or else the place.
    pub fn name(&self) -> &'a str {
        if self.function.is_empty() { self.place } else { without_parameters(self.function) }
    }

    fn is_reporter(&self) -> bool {
        let name = without_parameters(self.function);
        REPORTERS.contains(&name) || REPORTER_FAMILIES.iter().any(|start| name.starts_with(start))
    }
}

/// `llvm::f` of `llvm::f(int) const`.
pub(crate) fn without_parameters(function: &str) -> &str {
    let starts_parameters = |(at, _): &(usize, &str)| !function[*at..].starts_with("(anonymous ");
    function.match_indices('(').find(starts_parameters).map_or(function, |(at, _)| &function[..at])
}

/// Such as "SIGSEGV", for a negative status. Results come from any system, so only the numbers on
/// which all agree have names.
pub fn signal_name(status: i32) -> String {
    let name = match status {
        -1 => "SIGHUP",
        -2 => "SIGINT",
        -3 => "SIGQUIT",
        -4 => "SIGILL",
        -5 => "SIGTRAP",
        -6 => "SIGABRT",
        -8 => "SIGFPE",
        -9 => "SIGKILL",
        -11 => "SIGSEGV",
        -13 => "SIGPIPE",
        -14 => "SIGALRM",
        -15 => "SIGTERM",
        -24 => "SIGXCPU",
        -25 => "SIGXFSZ",
        -64..0 => return format!("signal {}", -status),
        _ => return format!("exception {status:#x}"),
    };
    name.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(output: &str) -> Vec<&str> {
        Crash::read(output).unwrap().frames.iter().map(Frame::name).collect()
    }

    #[test]
    fn the_frames_start_below_the_handler_in_each_layout() {
        let symbolized =
            " #0 0x7f01 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/l/libLLVM.so+0x1)
 #1 0x7f02 (/l/libLLVM.so+0x2)
 #2 0x7f03 (/lib/libc.so.6+0x3)
 #3 0x7f04 abort ./stdlib/abort.c:81:7
 #4 0x7f05 (/l/libLLVM.so+0x5)
 #5 0x7f06 llvm::report_fatal_error(llvm::Twine const&, bool) (/l/libLLVM.so+0x6)
 #6 0x7f07 (/l/libLLVM.so+0x7)
 #7 0x7f08 (anonymous namespace)::Pass::run(int) const /src/Pass.cpp:7:1";
        assert_eq!(names(symbolized), ["libLLVM.so+0x7", "(anonymous namespace)::Pass::run"]);
        let bare = "0  cc 0x00007f01 llvm::sys::RunSignalHandlers() + 131\n1  libc.so.6  0x00007f02
2  cc 0x00007f03 fold(int) + 4";
        assert_eq!(names(bare), ["fold"]);
        let sanitizer =
            "  #0 0x4f in __asan_memcpy (/b/cc+0x1) (BuildId: ab)\n  #1 0x50 in copy /s/a.c:3:1
freed here:\n  #0 0x51 in free /s/a.c:9:1";
        assert_eq!(names(sanitizer), ["copy"]);
    }

    #[test]
    fn a_stack_without_symbols_keeps_what_lies_between_the_two_visits_to_the_c_library() {
        let stack = "#0 0x1 (/b/cc+0x1)\n#1 0x2 (/l/libc.so.6+0x2)\n#2 0x3 (/b/cc+0x3)\n#3 0x4 (/l/libc.so.6+0x4)";
        assert_eq!(names(stack), ["cc+0x3", "libc.so.6+0x4"]);
    }

    #[test]
    fn other_output_is_no_crash() {
        assert!(Crash::read("a.c:1: error: no\n0 mov 0x12\n#0 = { nounwind }\n").is_none());
    }
}
