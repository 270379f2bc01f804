//! The results as the JSON that `results.js` reads: a row for each failed build step and each test,
//! and for each platform an array with an entry for each row.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexSet;
use results::TestId;
use results::cause::{self, Cause};
use serde::Serialize;
use serde_json::{Value, json};

use super::failed_step::MarkDifferences;
use crate::failure::Failure;
use crate::platform::{Platform, Severity, TestSummary};
use crate::verdict::Verdict;

/// The output of all failures together, so that the page still opens when everything fails.
const OUTPUT_BUDGET: usize = 32 << 20;
const MIN_OUTPUT: usize = 300;

#[derive(Serialize)]
struct PageData<'a> {
    title: &'a str,
    names: Vec<&'a str>,
    /// This many of the first rows are build steps.
    build_steps: usize,
    outcomes: Vec<Outcome<'a>>,
    platforms: Vec<PlatformData<'a>>,
    groups: Vec<Group>,
}

/// Several tests or build steps with one cause and one verdict, on any of the platforms.
#[derive(Serialize)]
struct Group {
    title: String,
    verdict: Option<Verdict>,
    size: usize,
}

type GroupKey<'a> = Option<(Verdict, &'a Cause)>;

fn group_key(failure: &Failure) -> GroupKey<'_> {
    Some((failure.verdict(), failure.cause.as_ref()?))
}

/// What is new comes first, and then what is largest.
fn groups(platforms: &[Platform]) -> Vec<(GroupKey<'_>, Group)> {
    let mut seen = HashSet::new();
    let failures = platforms.iter().flat_map(Platform::failures);
    let failures = failures.filter(|&(id, failure)| seen.insert((id, group_key(failure))));
    let mut groups = cause::group(failures, |&(_, failure)| group_key(failure));
    groups.retain(|members| members.len() > 1);
    groups.sort_by_key(|members| members[0].1.verdict());
    let mut described = Vec::new();
    for members in groups {
        let (_, first) = members[0];
        let title = cause::group_title(members.iter().filter_map(|(_, it)| it.cause.as_ref()));
        let verdict = first.advice.as_ref().map(|advice| advice.verdict);
        described.push((group_key(first), Group { title, verdict, size: members.len() }));
    }
    described
}

#[derive(Serialize)]
struct PlatformData<'a> {
    name: &'a str,
    commit: Option<&'a str>,
    /// As `--fail-on any` and `--fail-on new` judge it.
    is_green: bool,
    has_nothing_new: bool,
    problems: Vec<String>,
    notes: Vec<String>,
    /// Indexes into the page's outcomes.
    outcomes: Vec<usize>,
    /// In milliseconds, as all times are.
    times: Vec<f64>,
    failures: BTreeMap<usize, Vec<Value>>,
    lanes: Vec<Lane>,
}

/// What one worker of one run did.
#[derive(Serialize)]
struct Lane {
    run: usize,
    worker: usize,
    /// Each row and its start, in order of time.
    tests: Vec<(usize, f64)>,
}

/// What a cell of the table says.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
struct Outcome<'a> {
    kind: OutcomeKind,
    code: &'a str,
    verdict: Option<Verdict>,
    /// The test ran on main, and is unsupported here.
    is_stopped: bool,
}

/// From the least to the most worrying.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
enum OutcomeKind {
    #[default]
    Absent,
    Skipped,
    Passed,
    Retried,
    /// A failure that the history explains, or a test that is allowed to stop.
    Known,
    Failed,
}

/// What tells one row from another. Build steps sort first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowKey {
    is_test: bool,
    name: String,
}

/// Describes the platforms one by one, with the rows and outcomes that they share.
struct Describer<'a> {
    rows: &'a [RowKey],
    outcomes: IndexSet<Outcome<'a>>,
    /// Indexes into the page's groups.
    group_of: HashMap<GroupKey<'a>, usize>,
    /// Each failure's share of the budget.
    room: usize,
    mark_differences: MarkDifferences,
}

pub fn json(platforms: &[Platform], title: &str, mark_differences: MarkDifferences) -> String {
    let mut rows: Vec<RowKey> = platforms.iter().flat_map(keyed).map(|(key, _)| key).collect();
    rows.sort();
    rows.dedup();
    let failures = platforms.iter().flat_map(Platform::failures).count();
    let (keys, groups): (Vec<_>, _) = groups(platforms).into_iter().unzip();
    let mut describer = Describer {
        group_of: keys.into_iter().zip(0..).collect(),
        rows: &rows,
        outcomes: IndexSet::from([Outcome::default()]),
        room: (OUTPUT_BUDGET / failures.max(1)).max(MIN_OUTPUT),
        mark_differences,
    };
    let data = PageData {
        title,
        names: rows.iter().map(|row| row.name.as_str()).collect(),
        build_steps: rows.partition_point(|row| !row.is_test),
        platforms: platforms.iter().map(|platform| describer.platform(platform)).collect(),
        outcomes: describer.outcomes.into_iter().collect(),
        groups,
    };
    serde_json::to_string(&data).expect("every key is a string or a number")
}

fn keyed(platform: &Platform) -> impl Iterator<Item = (RowKey, &TestSummary)> {
    platform.steps_and_tests().enumerate().map(|(at, test)| {
        (RowKey { is_test: at >= platform.build_errors.len(), name: test.id.to_string() }, test)
    })
}

impl<'a> Describer<'a> {
    fn platform(&mut self, platform: &'a Platform) -> PlatformData<'a> {
        let (mut outcomes, mut times) = (vec![0; self.rows.len()], vec![0.0; self.rows.len()]);
        let mut failures = BTreeMap::<usize, Vec<Value>>::new();
        let mut lanes = BTreeMap::<(usize, usize), Vec<(usize, f64)>>::new();
        let stopped: HashMap<&TestId, bool> =
            platform.stopped.iter().map(|test| (&test.id, test.is_intended)).collect();
        for (key, test) in keyed(platform) {
            let row = self.rows.partition_point(|other| *other < key);
            let outcome = match stopped.get(&test.id).filter(|_| key.is_test) {
                Some(&is_intended) => Outcome::stopped(test, is_intended),
                None => Outcome::of(test),
            };
            let (index, _) = self.outcomes.insert_full(outcome);
            // A test can fail in two ways, of which only one is known.
            let is_worst = outcome.kind > self.outcomes[outcomes[row]].kind;
            if is_worst {
                (outcomes[row], times[row]) = (index, milliseconds(test.seconds));
            }
            if let Some(failure) = &test.failure {
                let ways = failures.entry(row).or_default();
                ways.insert(if is_worst { 0 } else { ways.len() }, self.failure(failure, index));
            }
            if let Some(slot) = test.slot {
                let lane = lanes.entry((test.run, slot.worker)).or_default();
                lane.push((row, milliseconds(slot.start)));
            }
        }
        let lane = |((run, worker), mut tests): (_, Vec<(usize, f64)>)| {
            tests.sort_by(|first, second| first.1.total_cmp(&second.1));
            Lane { run, worker, tests }
        };
        PlatformData {
            name: &platform.name,
            commit: platform.commit.as_deref(),
            is_green: platform.is_green(),
            has_nothing_new: platform.has_nothing_new(),
            problems: platform.problems.iter().map(ToString::to_string).collect(),
            notes: platform.notes.iter().map(ToString::to_string).collect(),
            outcomes,
            times,
            failures,
            lanes: lanes.into_iter().map(lane).collect(),
        }
    }

    /// The step may take two thirds of the room. The log has the rest, and says all that it does.
    fn failure(&self, failure: &'a Failure, outcome: usize) -> Value {
        let step = failure.failed_step.as_ref();
        let step = step.map(|step| step.json(self.room / 6, self.mark_differences));
        let sized = step.map(|step| (step.to_string().len(), step));
        let (size, step) = sized.filter(|(size, _)| *size <= self.room / 3 * 2).unwrap_or_default();
        json!({
            "outcome": outcome,
            "reason": failure.advice.as_ref().map(|advice| &advice.reason),
            "cause": failure.cause.as_ref().map(|cause| &cause.title),
            "group": self.group_of.get(&group_key(failure)),
            "place": failure.location.as_ref().map(|at| format!("{}:{}", at.file, at.line)),
            "reproduce": failure.reproduce,
            "step": step,
            "log": failure.excerpt.shortened(self.room - size),
        })
    }
}

impl<'a> Outcome<'a> {
    fn of(test: &'a TestSummary) -> Self {
        let failure = test.failure.as_deref();
        let kind = match test.severity() {
            Severity::Skipped => OutcomeKind::Skipped,
            Severity::Passed => OutcomeKind::Passed,
            Severity::PassedOnRetry => OutcomeKind::Retried,
            Severity::Failed if failure.is_none_or(Failure::is_new) => OutcomeKind::Failed,
            Severity::Failed => OutcomeKind::Known,
        };
        let advice = failure.and_then(|failure| failure.advice.as_ref());
        let verdict = advice.map(|advice| advice.verdict);
        Self { kind, code: test.code.name(), verdict, is_stopped: false }
    }

    fn stopped(test: &'a TestSummary, is_intended: bool) -> Self {
        let kind = if is_intended { OutcomeKind::Known } else { OutcomeKind::Failed };
        Self { kind, is_stopped: true, ..Self::of(test) }
    }
}

/// To a tenth. A time from a file may be negative, or too large for JSON once it is multiplied.
fn milliseconds(seconds: f64) -> f64 {
    (seconds.clamp(0.0, 1e9) * 1e4).round() / 10.0
}
