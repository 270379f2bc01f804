//! Turns the tracer's addresses into functions and source lines.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;

use system::cuda_trace::{Frame, parse_frames};
use system::sync::lock;
use system::{os, paths, text};

use crate::finding::ProcessFindings;
use crate::stack::{Place, is_system_object};
use crate::subprocess;

/// Keeps a command line well within the system's limit.
const BATCH: usize = 2000;

/// An address has several places where functions were inlined, the innermost first.
type Places = HashMap<u64, Vec<Place>>;

/// By file and its time. Every test of a suite may show the same leak of one large library.
static KNOWN: LazyLock<Mutex<HashMap<(String, SystemTime), Places>>> =
    LazyLock::new(Mutex::default);

fn frames(stack: &str) -> impl Iterator<Item = Frame<&str>> {
    parse_frames(stack).filter(|frame| !is_system_object(frame.file))
}

/// Sets each traced finding's `stack` from its `frames`.
pub fn name_stacks(processes: &mut [ProcessFindings]) {
    let findings = processes.iter_mut().flat_map(|process| &mut process.findings);
    let mut findings: Vec<_> = findings.filter(|finding| !finding.frames.is_empty()).collect();
    let stacks: Vec<String> =
        findings.iter_mut().map(|finding| std::mem::take(&mut finding.frames)).collect();
    let mut wanted = BTreeMap::<&str, BTreeSet<u64>>::new();
    for Frame { file, address } in stacks.iter().flat_map(|stack| frames(stack)) {
        wanted.entry(file).or_default().insert(address);
    }
    let places: HashMap<&str, Places> =
        wanted.into_iter().map(|(file, addresses)| (file, places_in(file, addresses))).collect();
    for (finding, stack) in findings.into_iter().zip(&stacks) {
        let named = |Frame { file, address }: Frame<&str>| {
            let unnamed = || vec![Place { object: Some(file.to_owned()), ..Place::default() }];
            places[file].get(&address).cloned().unwrap_or_else(unnamed)
        };
        finding.stack = frames(stack).flat_map(named).collect();
    }
}

fn places_in(file: &str, mut addresses: BTreeSet<u64>) -> Places {
    let metadata = text::to_path(file).metadata().ok().filter(std::fs::Metadata::is_file);
    let Some(time) = metadata.and_then(|it| it.modified().ok()) else { return Places::new() };
    let key = (file.to_owned(), time);
    let mut places = lock(&KNOWN).get(&key).cloned().unwrap_or_default();
    addresses.retain(|address| !places.contains_key(address));
    Vec::from_iter(addresses).chunks(BATCH).for_each(|batch| look_up(file, batch, &mut places));
    lock(&KNOWN).insert(key, places.clone());
    places
}

fn look_up(file: &str, addresses: &[u64], places: &mut Places) {
    let tool = ["addr2line", "llvm-addr2line"].into_iter().find_map(paths::which_on_own_path);
    let Some(tool) = tool else { return };
    let mut command = os::std_command(tool);
    command
        .args(["-a", "-f", "-i", "-C", "-e"])
        .arg(paths::absolute(&text::to_path(file)))
        .args(addresses.iter().map(|at| format!("{at:#x}")));
    let printed = subprocess::output(&mut command).unwrap_or_default();
    let (mut lines, mut address) = (printed.lines(), 0);
    while let Some(line) = lines.next() {
        if let Some(next) =
            line.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok())
        {
            address = next;
            continue;
        }
        let source = lines.next().unwrap_or("").split(" (discriminator").next().unwrap_or("");
        places.entry(address).or_default().push(Place {
            function: (line != "??").then(|| line.to_owned()),
            source: Place::read_source(source),
            object: Some(file.to_owned()),
        });
    }
}
