//! Finds a test's stray processes in `/proc`. Where there is none, process groups have to do.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use libc::pid_t;

struct Process {
    pid: pid_t,
    parent: pid_t,
    group: pid_t,
}

fn processes() -> Vec<Process> {
    let read = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The program's name comes before the last parenthesis, and may hold anything.
        let after_name = &stat[memchr::memrchr(b')', &stat)? + 1..];
        let mut fields =
            str::from_utf8(after_name).ok()?.split_whitespace().skip(1).map(str::parse);
        Some(Process { pid, parent: fields.next()?.ok()?, group: fields.next()?.ok()? })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

/// The given processes, the members of the given groups, and all their descendants.
pub fn family(roots: &[pid_t], groups: &[pid_t]) -> Vec<pid_t> {
    let (found, mut others): (Vec<_>, Vec<_>) = processes()
        .into_iter()
        .partition(|process| roots.contains(&process.pid) || groups.contains(&process.group));
    let mut family: Vec<pid_t> = found.iter().map(|process| process.pid).collect();
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        family.extend(
            others.extract_if(.., |process| process.parent == parent).map(|process| process.pid),
        );
        next += 1;
    }
    family
}

/// The processes that can still write to one of `pipes`.
pub fn writers(pipes: &[&File]) -> Vec<pid_t> {
    let names: Vec<String> = pipes
        .iter()
        .filter_map(|pipe| Some(format!("pipe:[{}]", pipe.metadata().ok()?.ino())))
        .collect();
    let is_writing_end = |link: fs::DirEntry| {
        fs::read_link(link.path())
            .is_ok_and(|target| names.iter().any(|name| target.as_os_str() == name.as_str()))
            && link.metadata().is_ok_and(|link| link.permissions().mode() & 0o200 != 0)
    };
    // rlit's own children hold copies of every pipe only while they start.
    let rlit = std::process::id() as pid_t;
    processes()
        .into_iter()
        .filter(|process| process.pid != rlit && process.parent != rlit)
        .map(|process| process.pid)
        .filter(|pid| {
            fs::read_dir(format!("/proc/{pid}/fd"))
                .into_iter()
                .flatten()
                .flatten()
                .any(is_writing_end)
        })
        .collect()
}
