//! Finds the Python tools that nobody asked to start warm, and that took much of a run's time to start.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use system::fork_server::{PythonCommand, PythonServer, PythonStart, TEST_NAME_VARIABLE};
use system::os::{self, Launch, ProcessTree};
use system::sync::lock;
use system::text;

use super::python::WORTHWHILE;

/// Finding out costs one more start, so it is done only for tools that would have forked this often.
const MIN_FORKS: u32 = 6;
const MAX_PROBES: usize = 3;
/// The least gain that is worth a line: in time, and as a share of the tests' time.
const MIN_GAIN: Duration = Duration::from_secs(1);
const MIN_SHARE: f64 = 0.2;
/// What a fork and the tests' own work are taken to need, at the least.
const MAX_SHARE: f64 = 0.8;
/// Imports may wait for something that only a test provides.
const PATIENCE: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(50);
const MAX_REMEMBERED: usize = 1024;

/// The cold starts of Python scripts, by the name that `--warm` would need.
#[derive(Default)]
pub struct ColdStarts(Mutex<HashMap<(PythonStart, String), Tally>>);

struct Tally {
    starts: u32,
    tests: HashSet<String>,
    /// Those with which all of the scripts began.
    imports: Vec<String>,
    script: PathBuf,
    folder: PathBuf,
}

impl Tally {
    /// How many of the starts would have been forks of a server that was already there.
    fn forks(&self) -> u32 {
        let tests = self.tests.len();
        (self.starts as usize * tests.saturating_sub(WORTHWHILE) / tests.max(1)) as u32
    }
}

impl ColdStarts {
    pub fn count(&self, command: &PythonCommand, start: PythonStart, launch: &Launch<'_>) {
        let name = text::from_os(launch.program.file_name().unwrap_or_default());
        let mut all = lock(&self.0);
        // Scripts that each run once can still share a server, under their interpreter's name.
        let script_name = Some(command.script_name()).filter(|it| *it != name);
        for key in script_name.into_iter().chain([name]).map(|name| (start.clone(), name)) {
            if all.len() >= MAX_REMEMBERED && !all.contains_key(&key) {
                continue;
            }
            let tally = all.entry(key).or_insert_with(|| Tally {
                starts: 0,
                tests: HashSet::new(),
                imports: command.imports.clone(),
                script: text::to_path(&command.args[command.script_position]),
                folder: launch.folder.to_owned(),
            });
            let shared = tally.imports.iter().zip(&command.imports).take_while(|(a, b)| a == b);
            tally.imports.truncate(shared.count());
            tally.starts += 1;
            tally.tests.extend(launch.environment.get(TEST_NAME_VARIABLE).cloned());
            if tally.starts > 1 {
                break;
            }
        }
    }

    /// The line that names the flag, if it would save much of `test_time`. Each likely tool is
    /// started once more, to see that it can be warm and how long its start takes.
    pub fn hint(&self, test_time: Duration) -> Option<String> {
        let mut by_name = HashMap::<String, (u32, PythonStart, Tally)>::new();
        let mut all = Vec::from_iter(std::mem::take(&mut *lock(&self.0)));
        all.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.starts));
        for ((start, name), tally) in all {
            let forks = tally.forks();
            by_name.entry(name).or_insert((0, start, tally)).0 += forks;
        }
        let mut likely = Vec::from_iter(by_name);
        likely.retain(|(_, (forks, ..))| *forks >= MIN_FORKS && test_time > MIN_GAIN);
        likely.sort_by_key(|(name, (forks, ..))| (std::cmp::Reverse(*forks), name.clone()));

        let (mut names, mut gain) = (Vec::new(), Duration::ZERO);
        for (name, (forks, start, tally)) in likely.into_iter().take(MAX_PROBES) {
            let saved = start_time(&start, &tally).unwrap_or_default() * forks;
            if saved > test_time.mul_f64(MIN_SHARE / 4.0) {
                names.push(name);
                gain += saved;
            }
        }
        let share = gain.div_duration_f64(test_time).min(MAX_SHARE);
        (gain >= MIN_GAIN && share >= MIN_SHARE).then(|| {
            format!(
                "much of this run went into starting Python; with --warm {} it would be about {:.1} \
                 times as fast",
                text::shell_word(&names.join(",")),
                1.0 / (1.0 - share)
            )
        })
    }
}

/// None if the tool cannot start warm.
fn start_time(start: &PythonStart, tally: &Tally) -> Option<Duration> {
    let (tree, began) = (&ProcessTree::default(), Instant::now());
    let (is_running, has_ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let watch = move || {
            while has_ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if began.elapsed() > PATIENCE || os::interrupt().is_some() {
                    tree.cancel();
                }
            }
        };
        std::thread::Builder::new().spawn_scoped(scope, watch).ok()?;
        let server = PythonServer::start(start, &tally.imports, &tally.script, &tally.folder, tree);
        drop(is_running);
        Some(server.ok()?.start_time())
    })
}
