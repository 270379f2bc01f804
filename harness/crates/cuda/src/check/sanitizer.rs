//! NVIDIA's compute-sanitizer as a checker: its command line, and its log as findings.

use std::path::Path;

use indexmap::IndexMap;
use system::text;

use crate::finding::{Finding, FindingKind, ProcessFindings, is_device_error};

const PREFIX: &str = "=========";

/// Without `--error-exitcode`, so that the exit code stays the program's.
pub fn command(sanitizer: &Path, logs: &Path, program: &[String]) -> Vec<String> {
    let options =
        "--tool memcheck --leak-check full --target-processes all --print-limit 0 --log-file";
    let log = text::from_os(logs).replace('%', "%%") + "/compute-sanitizer-%p.log";
    let mut command = vec![text::from_os(sanitizer)];
    command
        .extend(options.split(' ').map(str::to_owned).chain([log]).chain(program.iter().cloned()));
    command
}

pub fn read(log: &str) -> ProcessFindings {
    let (mut process, mut summary) = (ProcessFindings::default(), None);
    let mut is_in_finding = false;
    for line in log.lines().filter_map(|line| line.strip_prefix(PREFIX)) {
        let message = line.trim();
        if line.starts_with("  ") {
            if is_in_finding && let Some(last) = process.findings.last_mut() {
                add_frame(last, message);
            }
            continue;
        }
        is_in_finding = false;
        if let Some(count) = message.strip_prefix("ERROR SUMMARY: ") {
            summary = summary.or(leading_number(count));
        } else if message.starts_with("Error") || message.starts_with("Internal Sanitizer Error") {
            process.not_checked.get_or_insert_with(|| format!("compute-sanitizer says: {message}"));
        } else if let Some(finding) = finding(message) {
            process.findings.push(finding);
            is_in_finding = true;
        }
    }
    match summary {
        None => {
            _ = process
                .not_checked
                .get_or_insert_with(|| "compute-sanitizer wrote no ERROR SUMMARY".to_owned())
        }
        // A kind of error that is not known here must not pass.
        Some(count) if count > process.findings.len() as u64 => {
            let detail = format!("compute-sanitizer counts {count} errors; --keep saves its log");
            process.findings.push(Finding::new(FindingKind::DeviceError, detail));
        }
        Some(_) => {}
    }
    if process.findings.iter().any(|finding| finding.kind == FindingKind::DeviceError) {
        process.findings.retain(|finding| finding.kind != FindingKind::Leak);
    }
    ProcessFindings { findings: counted(process.findings), ..process }
}

fn finding(message: &str) -> Option<Finding> {
    if let Some(size) = message.strip_prefix("Leaked ") {
        return Some(Finding {
            bytes: leading_number(size),
            ..Finding::new(FindingKind::Leak, "it was never freed")
        });
    }
    if message.starts_with("Program hit ") {
        let status = message.split_once("(error ").and_then(|(_, rest)| leading_number(rest));
        let api = message.rsplit(' ').next().unwrap_or_default().trim_end_matches('.');
        let (kind, detail) = match status {
            Some(status) if is_device_error(status) => {
                (FindingKind::DeviceError, "the device faulted")
            }
            // It does not tell a stale pointer from a double free.
            Some(1 | 400) if api.contains("Free") => {
                (FindingKind::InvalidFree, "nothing live starts at the address")
            }
            _ => (FindingKind::ApiError, "the call failed"),
        };
        return Some(Finding { api: Some(api.to_owned()), status, ..Finding::new(kind, detail) });
    }
    let is_fault = ["Invalid ", "Malloc/Free error", "Fatal UVM"]
        .iter()
        .any(|start| message.starts_with(start));
    is_fault.then(|| Finding::new(FindingKind::DeviceError, message))
}

/// Reads "Host Frame: main in leak.cu:12 [0x8a94] in leak", whose parts vary with the version.
fn add_frame(finding: &mut Finding, line: &str) {
    let Some((frame, _)) = line.strip_prefix("Host Frame:").and_then(|rest| rest.split_once('['))
    else {
        return;
    };
    let (function, place) = frame.trim().split_once(" in ").unwrap_or((frame.trim(), ""));
    if function.starts_with("cudaMalloc") || function.starts_with("cudaHostAlloc") {
        finding.api.get_or_insert_with(|| function.to_owned());
    } else if finding.site.is_none() && !place.is_empty() && !place.contains("cuda_runtime.h") {
        finding.site = Some(format!("{function} ({})", place.rsplit('/').next().unwrap_or(place)));
    }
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
    let mut by_text = IndexMap::<String, Finding>::new();
    for finding in findings {
        by_text.entry(finding.to_string()).and_modify(|first| first.count += 1).or_insert(finding);
    }
    by_text.into_values().collect()
}
