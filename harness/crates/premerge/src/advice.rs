//! Compares a change's results with main's: which failures are its own, and which tests it stopped.

use std::collections::{HashMap, HashSet};

use results::{TestCode, TestId};
use system::text::counted;

use crate::base::{Base, Tested};
use crate::change::{Change, Since};
use crate::commits::Commits;
use crate::history::{Answer, Evidence, History, HistoryError, LastRun, Policy, Query, Symptom};
use crate::judgement::{Case, Checkout, depth_needed};
use crate::platform::{Incomplete, Platform, StoppedTest, TestSummary};
use crate::stopped::Intent;
use crate::verdict::{Advice, Verdict};

const NO_BASE: &str = "There is no advice, because the base commit is not known. Give --base.";
const NO_HISTORY: &str =
    "There is no advice, because main's history could not be read. The job's log says why.";
const NO_EDITS: &str = "The files that this change edits are not known, so failures were compared \
    by their output alone.";
const NO_INTENT: &str = "The files that this change edits are not known, so no test counts as \
    stopped on purpose. Fetch the base, or give --changed-files.";

/// What the user says about a change. git is asked for what is not given.
pub struct Options {
    pub base: Option<String>,
    pub files: Option<Vec<String>>,
    pub policy: Policy,
    /// Nothing passes for want of a rerun, of git's answer or of the history.
    pub is_strict: bool,
    /// Tests that stopped running are named, but fail no check.
    pub allows_stopped: bool,
}

struct Advisor<'a> {
    history: &'a mut History,
    git: &'a dyn Commits,
    options: &'a Options,
    /// The last platform's, which as a rule is the next one's too.
    change: Option<(Option<Tested>, Change<'a>)>,
}

/// Gives each failure its advice and finds the tests that stopped running, or gives their platform
/// a note that says why not.
pub fn advise_all(
    platforms: &mut [Platform],
    history: &mut History,
    git: &dyn Commits,
    options: &Options,
) -> Result<(), HistoryError> {
    let (mut advisor, mut outcome) = (Advisor { history, git, options, change: None }, Ok(()));
    for platform in platforms.iter_mut() {
        let unsupported = unsupported(platform).count();
        if unsupported == 0 && platform.failures().next().is_none() {
            continue;
        }
        let mut is_compared = false;
        // A history that is down once is not waited for again.
        outcome = outcome.and_then(|()| advisor.advise(platform).map(|done| is_compared = done));
        if outcome.is_err() {
            platform.notes.push(NO_HISTORY);
        }
        if options.is_strict && !options.allows_stopped && !is_compared && unsupported > 0 {
            platform
                .problems
                .push(Incomplete::NotCompared(counted(unsupported, "unsupported test")));
        }
    }
    compare_platforms(platforms);
    outcome
}

fn unsupported(platform: &Platform) -> impl Iterator<Item = &TestSummary> {
    platform.tests.iter().filter(|test| test.code == TestCode::Unsupported)
}

impl<'a> Advisor<'a> {
    /// False if it is still not known what main did with this platform's tests.
    fn advise(&mut self, platform: &mut Platform) -> Result<bool, HistoryError> {
        self.find_change(platform)?;
        let Some((_, change)) = &mut self.change else {
            platform.notes.push(NO_BASE);
            return Ok(false);
        };
        let query = Query {
            platform: platform.name.clone(),
            ancestors: change.line.clone(),
            policy: self.options.policy,
            failures: platform.failures().map(|(id, failure)| Symptom::of(id, failure)).collect(),
            unsupported: unsupported(platform).map(|test| test.id.to_string()).collect(),
        };
        let answer = self.history.ask(&query)?;
        let is_beyond = |last: &LastRun| last.test >= query.unsupported.len();
        if answer.failures.len() != query.failures.len() || answer.last_runs.iter().any(is_beyond) {
            return Err(HistoryError::WrongAnswer);
        }
        let gaps = answer.last_runs.iter().filter_map(|last| last.unsupported_at);
        change.look_back(answer.failures.iter().map(depth_needed).chain(gaps).max().unwrap_or(0));
        judge_failures(platform, &query, &answer, change, self.options);
        platform.stopped = stopped_tests(platform, &answer, change, self.git, self.options);
        if change.files.is_none() && platform.stopped.iter().any(|test| !test.is_intended) {
            platform.notes.push(NO_INTENT);
        }
        Ok(answer.has_ancestor || !answer.is_platform_known)
    }

    fn find_change(&mut self, platform: &Platform) -> Result<(), HistoryError> {
        let (git, tested) = (self.git, Tested::of(platform, self.git));
        if self.change.as_ref().is_some_and(|(last, _)| *last == tested) {
            return Ok(());
        }
        let base = match (&self.options.base, &tested) {
            (Some(given), _) => Some(Base::given(given, tested.as_ref(), git)),
            (None, Some(tested)) => Base::find(tested, git, self.history)?,
            (None, None) => None,
        };
        let files = self.options.files.as_deref();
        let change = base.map(|base| Change::new(git, &base, tested.as_ref(), files));
        self.change = change.map(|change| (tested, change));
        Ok(())
    }
}

fn judge_failures(
    platform: &mut Platform,
    query: &Query,
    answer: &Answer,
    change: &Change<'_>,
    options: &Options,
) {
    let distance = |evidence: &Evidence| evidence.nearest.as_ref().map_or(0, |it| it.distance);
    let distances: HashSet<usize> = answer.failures.iter().map(distance).collect();
    let gaps: HashMap<_, _> = distances.into_iter().map(|far| (far, change.gap(far))).collect();
    let (edits, policy, is_strict) = (change.edits(), options.policy, options.is_strict);
    let judge = |((id, failure), (symptom, evidence))| {
        let (tally, gap) = (platform.runs.tally(id), &gaps[&distance(evidence)]);
        let checkout = Some(Checkout { failure, change, edits: edits.as_ref(), gap });
        Case { symptom, evidence, policy, tally, is_strict, checkout }.judge()
    };
    let facts = query.failures.iter().zip(&answer.failures);
    let all_advice: Vec<Advice> = platform.failures().zip(facts).map(judge).collect();
    let mut may_be_edited = false;
    for (failure, advice) in platform.failures_mut().zip(all_advice) {
        may_be_edited |= !advice.is_new() && edits.is_none() && failure.digest.is_none();
        failure.advice = Some(advice);
    }
    if may_be_edited {
        platform.notes.push(NO_EDITS);
    }
}

fn stopped_tests(
    platform: &Platform,
    answer: &Answer,
    change: &Change<'_>,
    git: &dyn Commits,
    options: &Options,
) -> Vec<StoppedTest> {
    let tests: Vec<&TestSummary> = unsupported(platform).collect();
    let intent = Intent::new(git, change.files.as_deref().unwrap_or_default());
    // An unrecorded commit may have made the test run again.
    let may_run_at_base = |last: &&LastRun| match last.unsupported_at.map(|at| change.since(at)) {
        None | Some(Since::Undone(_)) => true,
        Some(Since::Unknown) => options.is_strict,
        Some(Since::NothingUndone) => false,
    };
    let stopped = answer.last_runs.iter().filter(may_run_at_base).map(|last| tests[last.test]);
    let is_intended = |test| options.allows_stopped || intent.covers(test);
    stopped
        .map(|test| StoppedTest { id: test.id.clone(), is_intended: is_intended(test) })
        .collect()
}

/// A flake seldom strikes two platforms at once, and a regression often does.
fn compare_platforms(platforms: &mut [Platform]) {
    // For each test, the platforms where it had not been failing, and whether it is new there.
    let mut failing = HashMap::<TestId, Vec<(String, bool)>>::new();
    for platform in platforms.iter() {
        for (id, failure) in platform.failures() {
            if matches!(failure.verdict(), Verdict::New | Verdict::Flaky) {
                failing
                    .entry(id.clone())
                    .or_default()
                    .push((platform.name.clone(), failure.is_new()));
            }
        }
    }
    for platform in platforms {
        for TestSummary { id, failure, .. } in
            platform.build_errors.iter_mut().chain(&mut platform.tests)
        {
            let Some(failure) = failure.as_mut().filter(|it| it.verdict() == Verdict::Flaky) else {
                continue;
            };
            let has_passed = platform.runs.tally(id).passed > 0;
            let counts = |(name, is_new): &&(String, bool)| {
                *name != platform.name && (*is_new || !has_passed)
            };
            if let Some((other, _)) = failing[id].iter().find(counts) {
                let reason =
                    format!("It is flaky on main, but with this change it fails on {other} too.");
                failure.advice = Some(Advice::new_because(reason));
            }
        }
    }
}
