//! compute-sanitizer's log as findings.

use indexmap::IndexMap;
use system::cuda_trace::api;

use super::{Tool, frames};
use crate::finding::{Finding, FindingKind, ProcessFindings};
use crate::stack::Place;
use crate::status;

const PREFIX: &str = "=========";
const NEVER_STARTED: &str = "terminated before first instrumented API call";

/// What the log has said so far.
#[derive(Default)]
struct Log {
    /// Each with all frames of its report.
    reports: Vec<(Finding, Vec<Place>)>,
    /// Whether indented lines belong to the last report.
    is_in_report: bool,
    counted_errors: Option<u64>,
    has_leak_summary: bool,
    never_started: bool,
    not_checked: Option<String>,
}

pub fn read(text: &str, tool: Tool) -> ProcessFindings {
    let mut log = Log::default();
    text.lines().filter_map(|line| line.strip_prefix(PREFIX)).for_each(|line| log.read_line(line));
    let Log { reports, counted_errors, has_leak_summary, never_started, not_checked, .. } = log;
    let mut findings: Vec<Finding> = reports.into_iter().map(with_stack).collect();
    // A kind of error that is not known here must not pass.
    if let Some(count) = counted_errors.filter(|&count| count > findings.len() as u64) {
        let detail = format!("compute-sanitizer counts {count} errors; --keep saves its log");
        findings.push(Finding::new(FindingKind::DeviceError, detail));
    }
    if findings.iter().any(|finding| finding.kind == FindingKind::DeviceError) {
        findings.retain(|finding| finding.kind != FindingKind::Leak);
    }
    let is_idle = never_started && findings.is_empty();
    let missing = if is_idle {
        None
    } else if counted_errors.is_none() {
        Some(if tool == Tool::Racecheck { "RACECHECK SUMMARY" } else { "ERROR SUMMARY" })
    } else {
        (tool == Tool::Memcheck && !has_leak_summary).then_some("LEAK SUMMARY")
    };
    let not_checked = not_checked
        .or_else(|| findings.iter().find_map(Finding::lack_of_device))
        .or(missing.map(|summary| format!("compute-sanitizer wrote no {summary}")));
    ProcessFindings { program: None, not_checked, findings: counted(findings), is_idle }
}

impl Log {
    fn read_line(&mut self, line: &str) {
        let message = line.trim();
        if line.starts_with("  ") {
            if let Some((_, places)) = self.reports.last_mut().filter(|_| self.is_in_report) {
                frames::read_line(message, places);
            }
            return;
        }
        let summaries = ["ERROR SUMMARY: ", "RACECHECK SUMMARY: "];
        let report = report(message);
        self.is_in_report = report.is_some();
        if let Some(report) = report {
            self.reports.push(report);
        } else if let Some(count) = summaries.iter().find_map(|start| message.strip_prefix(start)) {
            self.counted_errors = self.counted_errors.max(leading_number(count));
        } else if message.starts_with("LEAK SUMMARY: ") {
            self.has_leak_summary = true;
        } else if message.contains(NEVER_STARTED) {
            self.never_started = true;
        } else if message.starts_with("Error") || message.starts_with("Internal Sanitizer Error") {
            self.not_checked.get_or_insert_with(|| format!("compute-sanitizer says: {message}"));
        }
    }
}

/// The finding that a report's first line gives, and the place that it names, if any.
fn report(message: &str) -> Option<(Finding, Vec<Place>)> {
    let starts = |starts: &[&str]| starts.iter().any(|start| message.starts_with(start));
    let finding = if let Some(size) = message.strip_prefix("Leaked ") {
        let leak = Finding::new(FindingKind::Leak, "it was never freed");
        Finding { bytes: leading_number(size), ..leak }
    } else if starts(&["Program hit "]) {
        failed_call(message)?
    } else if let Some((_, accesses)) = message.split_once("Race reported between ") {
        let place = accesses.split_once(" at ").map(|(_, place)| frames::device_place(place));
        let race = Finding::new(FindingKind::Race, "threads use shared memory in no set order");
        return Some((race, place.into_iter().collect()));
    } else if starts(&["Uninitialized "]) {
        Finding::new(FindingKind::UninitializedRead, message)
    } else if starts(&["Host API memory access error", "Host API uninitialized memory access"]) {
        Finding::new(FindingKind::UninitializedRead, "a copy read memory that was never written")
    } else if starts(&["Barrier error"]) {
        Finding::new(FindingKind::BarrierError, message)
    } else if starts(&["Invalid ", "Malloc/Free error", "Fatal UVM"]) {
        Finding::new(FindingKind::DeviceError, message)
    } else {
        return None;
    };
    Some((finding, Vec::new()))
}

/// Reads "Program hit NAME (error 1) due to ... on CUDA API call to cudaFree."
fn failed_call(message: &str) -> Option<Finding> {
    let status = leading_number(message.split_once("(error ")?.1)?;
    let function = message.rsplit(' ').next()?.trim_end_matches('.');
    let (kind, mut detail) = status::classify(function, status);
    // It does not tell a stale pointer from a double free.
    if matches!(status, 1 | 400) && kind == FindingKind::InvalidFree {
        detail = "nothing live starts at the address";
    }
    Some(Finding {
        api: Some(plain_name(function)),
        status: Some(status),
        ..Finding::new(kind, detail)
    })
}

fn plain_name(function: &str) -> String {
    String::from_utf8_lossy(api::plain_name(function.as_bytes())).into_owned()
}

/// A leak's report names its function only in the backtrace: the runtime's, or else the driver's.
fn with_stack((finding, places): (Finding, Vec<Place>)) -> Finding {
    let named = |starts: &[&str]| {
        let mut functions = places.iter().filter_map(|place| place.function.as_deref());
        functions.find(|name| !name.contains('(') && starts.iter().any(|it| name.starts_with(it)))
    };
    let allocator = named(&["cudaMalloc", "cudaHost"]).or_else(|| named(&["cuMem", "cuArray"]));
    let allocator = allocator.filter(|_| finding.kind == FindingKind::Leak).map(plain_name);
    Finding { api: finding.api.or(allocator), stack: places.into_iter().collect(), ..finding }
}

fn leading_number(text: &str) -> Option<u64> {
    text.chars()
        .filter(|&c| c != ',')
        .take_while(char::is_ascii_digit)
        .collect::<String>()
        .parse()
        .ok()
}

fn counted(findings: Vec<Finding>) -> Vec<Finding> {
    let mut alike = IndexMap::<_, Finding>::new();
    for finding in findings {
        let key = (finding.to_string(), finding.stack.clone());
        alike.entry(key).and_modify(|first| first.count += 1).or_insert(finding);
    }
    alike.into_values().collect()
}
