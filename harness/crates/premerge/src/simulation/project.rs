//! A project's main: its commits, good and bad, and how their runs reach the history.

use fastrand::Rng;

use super::defects::{CHECKS, Defect, Effect, Job, PLATFORMS, SLOW_TESTS};
use super::repository::{Checkout, FILES, Line, PLACES, Repository, TEST_FILES, TESTS, Tree};
use crate::history::{Database, History, Record};
use crate::platform::Incomplete;
use crate::record;

const SECONDS_A_COMMIT: i64 = 3 * 3600;
/// How many land in the days for which a flake is remembered.
pub const REMEMBERED_COMMITS: usize = 14 * 8;
const FLAKE_RATES: [f64; 5] = [0.005, 0.02, 0.05, 0.1, 0.3];
const FIRST_FLAKES: usize = 3;

// The chances that a commit does each of these.
const BREAKS: f64 = 0.03;
const ADDS_FLAKE: f64 = 0.005;
const MENDS_BREAKAGE: f64 = 0.2;
const MENDS_FLAKE: f64 = 0.003;
const RELANDS: f64 = 0.1;
const DISABLES_TEST: f64 = 0.005;
const ENABLES_TEST: f64 = 0.005;
const EDITS_TEST: f64 = 0.5;

// The chances that these befall a run of main.
const IS_LOST: f64 = 0.05;
const LOSES_SHARD: f64 = 0.01;
const HAS_EDITS: f64 = 0.005;
const IS_DELAYED: f64 = 0.06;

pub struct Project {
    pub random: Rng,
    /// Main's commits come first, and a pull request's are added for a moment.
    pub repository: Repository,
    /// All that there have been.
    pub defects: Vec<Defect>,
    pub history: History,
    /// By platform, the commits that have a record.
    pub recorded: [Vec<usize>; PLATFORMS.len()],
    /// Records on their way: when each arrives, and its platform and commit.
    pending: Vec<(usize, usize, usize, Record)>,
    /// Defects that were reverted, and may land again.
    reverted: Vec<usize>,
    /// The commits that main tested on a slow machine, each with its platform.
    pub slow_runs: Vec<(usize, usize)>,
    /// The commits that main tested with an uncommitted defect, each with its cause.
    pub left_patches: Vec<(usize, Line)>,
    /// Multiplies the chances of breakages, flakes, disabled tests, slow machines and lost or late records.
    pub trouble: f64,
    last_version: u16,
}

impl Project {
    pub fn new(seed: u64, trouble: f64) -> Self {
        let mut project = Self {
            random: Rng::with_seed(seed),
            repository: Repository::new(),
            defects: Vec::new(),
            history: History::Open(Box::new(Database::create(":memory:".as_ref()).unwrap())),
            recorded: Default::default(),
            pending: Vec::new(),
            reverted: Vec::new(),
            slow_runs: Vec::new(),
            left_patches: Vec::new(),
            trouble,
            last_version: 0,
        };
        let mut lines = Vec::from_iter((0..FIRST_FLAKES).map(|_| project.add_defect(true)));
        lines.push(project.disable(TESTS - 1));
        project.repository.commit(&[0], 0, &lines);
        project
    }

    pub fn chance(&mut self, chance: f64) -> bool {
        self.random.f64() < chance
    }

    fn mishap(&mut self, chance: f64) -> bool {
        self.chance(chance * self.trouble)
    }

    pub fn tip(&self) -> usize {
        self.repository.commits.len() - 1
    }

    pub fn tree(&self, commit: usize) -> &Tree {
        &self.repository.commits[commit].tree
    }

    /// How many commits land while a job runs.
    pub fn job_length(&mut self) -> usize {
        2 + if self.mishap(IS_DELAYED) { self.random.usize(1..=3) } else { 0 }
    }

    fn new_line(&mut self, file: usize) -> Line {
        self.last_version += 1;
        Line { file, place: self.random.usize(..PLACES), version: self.last_version }
    }

    /// A tenth of the sources get a third of the edits.
    pub fn source_line(&mut self) -> Line {
        let file = TEST_FILES + (self.random.f64().powi(2) * (FILES - TEST_FILES) as f64) as usize;
        self.new_line(file)
    }

    /// An edit with no purpose in the model. It may hit a line that matters.
    pub fn ordinary_edit(&mut self) -> Vec<Line> {
        let mut lines = Vec::from_iter((0..self.random.usize(1..=4)).map(|_| self.source_line()));
        if self.chance(EDITS_TEST) {
            let test = self.random.usize(..TEST_FILES);
            lines.push(self.new_line(test));
        }
        lines
    }

    /// Makes a defect that no commit has yet, and gives its cause.
    pub fn add_defect(&mut self, is_flake: bool) -> Line {
        let (cause, random) = (self.source_line(), &mut self.random);
        let count = if !is_flake && random.f64() < 0.2 { 3 } else { 1 };
        let mut tests = Vec::from_iter((0..count).map(|_| random.usize(..TESTS)));
        let mut effect = Effect::Fails(random.usize(..CHECKS));
        if random.f64() < 0.05 {
            (tests, effect) = (vec![random.usize(..2 * SLOW_TESTS)], Effect::TimesOut);
        }
        let platform = random.bool().then(|| random.usize(..PLATFORMS.len()));
        let rate = if is_flake { random.choice(FLAKE_RATES).unwrap() } else { 1.0 };
        self.defects.push(Defect { cause, workaround: None, tests, platform, effect, rate });
        cause
    }

    /// An edit of `test` that makes it unsupported.
    pub fn disable(&mut self, test: usize) -> Line {
        let (cause, tests, effect) = (self.new_line(test), vec![test], Effect::Unsupported);
        self.defects.push(Defect {
            cause,
            workaround: None,
            tests,
            platform: None,
            effect,
            rate: 1.0,
        });
        cause
    }

    /// Adds a commit to main, starts its jobs, and records those that have ended.
    pub fn advance(&mut self) {
        let (parent, lines) = (self.tip(), self.next_edit());
        let now = self.repository.commit(&[parent], parent, &lines);
        let (arrival, is_lost) = (now + self.job_length(), self.mishap(IS_LOST));
        // Somebody has left a patch in the runners' checkouts.
        let patch = self.chance(HAS_EDITS).then(|| self.add_defect(false));
        self.left_patches.extend(patch.map(|line| (now, line)));
        for platform in (0..PLATFORMS.len()).filter(|_| !is_lost) {
            self.start_job(now, patch.as_slice(), platform, arrival);
        }
        if let History::Open(database) = &mut self.history {
            database.fixed_time = Some(now as i64 * SECONDS_A_COMMIT);
        }
        for (_, platform, commit, record) in self.pending.extract_if(.., |job| job.0 <= now) {
            self.history.record(&record, 1000).unwrap();
            self.recorded[platform].push(commit);
        }
    }

    fn start_job(&mut self, commit: usize, edits: &[Line], platform: usize, arrival: usize) {
        let (repository, defects) = (&self.repository, &self.defects);
        let Job { mut results, is_slow, .. } = Job::run(
            repository,
            defects,
            (commit, edits),
            platform,
            self.trouble,
            &mut self.random,
        );
        self.slow_runs.extend(is_slow.then_some((commit, platform)));
        if self.random.f64() < LOSES_SHARD * self.trouble {
            results.tests.retain(|test| test.id.path.starts_with('1'));
            results.problems.push(Incomplete::MissingShard { number: 2, count: 2 });
        }
        let clone = Checkout { repository, head: commit, main: None, depth: 10 };
        if let Ok(Some(record)) = record::of_platform(&results, &clone, None, false) {
            self.pending.push((arrival, platform, commit, record));
        }
    }

    fn next_edit(&mut self) -> Vec<Line> {
        let tip = self.tip();
        for at in 0..self.defects.len() {
            let defect = &self.defects[at];
            let chance = match defect.effect {
                _ if !defect.is_in(self.tree(tip)) => continue,
                Effect::Unsupported => ENABLES_TEST,
                // The author of a new flake may still be watching.
                _ if defect.is_flake() && self.tree(tip.saturating_sub(8)).has(defect.cause) => {
                    MENDS_FLAKE
                }
                _ if defect.is_flake() && tip < 10 => MENDS_FLAKE,
                _ => MENDS_BREAKAGE,
            };
            if self.chance(chance) {
                return vec![self.mend(at)];
            }
        }
        if !self.reverted.is_empty() && self.chance(RELANDS) {
            return vec![self.defects[self.reverted.remove(0)].cause];
        }
        let mut lines = self.ordinary_edit();
        for (chance, is_flake) in [(BREAKS, false), (ADDS_FLAKE, true)] {
            if self.mishap(chance) {
                lines.push(self.add_defect(is_flake));
            }
        }
        if self.mishap(DISABLES_TEST) {
            let test = self.random.usize(..TESTS);
            lines.push(self.disable(test));
        }
        lines
    }

    /// Half are reverts, and of the rest a quarter are workarounds in another file.
    fn mend(&mut self, defect: usize) -> Line {
        let cause = self.defects[defect].cause;
        if self.random.bool() {
            if self.chance(0.4) {
                self.reverted.push(defect);
            }
            let mut trees = self.repository.commits.iter().rev().map(|commit| &commit.tree);
            trees.find(|tree| !tree.has(cause)).unwrap().line(cause.file, cause.place)
        } else if self.chance(0.25) {
            let line = self.source_line();
            *self.defects[defect].workaround.insert(line)
        } else {
            Line { place: cause.place, ..self.new_line(cause.file) }
        }
    }
}
