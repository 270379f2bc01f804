//! Turns a call stack into the place in the program that made the CUDA call.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use system::cuda_trace::{Frame, parse_frames};
use system::{os, paths, text};

use crate::finding::ProcessFindings;
use crate::subprocess;

/// Keeps a command line well within the system's limit.
const BATCH: usize = 2000;

#[derive(Debug)]
struct Place {
    function: String,
    /// "leak.cu:12", where there is debug information.
    line: Option<String>,
}

impl Place {
    /// The runtime is linked statically by default, so its frames are in the program's own file.
    fn is_user_code(&self) -> bool {
        let is_in_runtime = |name: &str| {
            let name = name.rsplit(' ').next().unwrap_or(name).trim_start_matches('_');
            ["cuda", "libcudart", "device_stub_"].iter().any(|start| name.starts_with(start))
        };
        let file = self.line.as_deref().and_then(|line| line.split(':').next()).unwrap_or("");
        let name = self.function.split(['(', '<']).next().unwrap_or("");
        !matches!(file, "cuda_runtime.h" | "device_functions.h")
            && !file.ends_with(".stub.c")
            && (self.line.is_some() || (name != "??" && !is_in_runtime(name)))
    }
}

fn frames(stack: &str) -> impl Iterator<Item = Frame<&str>> {
    parse_frames(stack).filter(|frame| !file_name(frame.file).starts_with("libcudart.so"))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Sets each finding's `site` from its `frames`.
pub fn name_sites(processes: &mut [ProcessFindings]) {
    let mut findings: Vec<_> =
        processes.iter_mut().flat_map(|process| &mut process.findings).collect();
    let stacks: Vec<String> =
        findings.iter_mut().map(|finding| std::mem::take(&mut finding.frames)).collect();
    let mut wanted = BTreeMap::<&str, BTreeSet<u64>>::new();
    for Frame { file, address } in stacks.iter().flat_map(|stack| frames(stack)) {
        wanted.entry(file).or_default().insert(address);
    }
    let mut places = HashMap::new();
    for (file, addresses) in wanted {
        // The C library only ever calls the program, and its debug information is slow to read.
        if !file_name(file).starts_with("libc.so") {
            Vec::from_iter(addresses)
                .chunks(BATCH)
                .for_each(|batch| look_up(file, batch, &mut places));
        }
    }
    for (finding, stack) in findings.into_iter().zip(&stacks) {
        let named = frames(stack)
            .filter_map(|frame| places.get(&frame))
            .flatten()
            .find(|place| place.is_user_code());
        let shown = |place: &Place| match &place.line {
            Some(line) => format!("{} ({line})", place.function),
            None => place.function.clone(),
        };
        finding.site = named.map(shown);
    }
}

/// An address has several places where functions were inlined, the innermost first.
fn look_up<'a>(file: &'a str, addresses: &[u64], places: &mut HashMap<Frame<&'a str>, Vec<Place>>) {
    let path = paths::absolute(&text::to_path(file));
    let tool = ["addr2line", "llvm-addr2line"].into_iter().find_map(paths::which_on_own_path);
    let Some(tool) = tool.filter(|_| path.is_file()) else { return };
    let mut command = os::std_command(tool);
    command
        .args(["-a", "-f", "-i", "-C", "-e"])
        .arg(path)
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
        let has_line = source
            .rsplit(':')
            .next()
            .and_then(|number| number.parse::<u32>().ok())
            .is_some_and(|n| n > 0);
        let place = Place {
            function: line.to_owned(),
            line: has_line.then(|| file_name(source).to_owned()),
        };
        places.entry(Frame { file, address }).or_default().push(place);
    }
}
