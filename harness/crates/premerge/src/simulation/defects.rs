//! The truth: which lines make which tests fail, and what a test job then reports.

use std::collections::BTreeSet;

use fastrand::Rng;
use results::formats::native::Header;
use results::formats::{Report, ReportedTest};
use results::{TestCode, TestId};

use super::repository::{Line, Repository, TESTS, Tree, file_name, id};
use crate::platform::{Platform, TestSummary};
use crate::runs::Runs;

pub const PLATFORMS: [&str; 2] = ["Linux", "Windows"];
/// How many ways a test has of failing. They are few, so that different defects often look alike.
pub const CHECKS: usize = 3;
/// The first tests come near their time limit.
pub const SLOW_TESTS: usize = 2;
/// The share of jobs on a slow machine. There a slow test times out in every run, or in half.
const SLOW_MACHINES: f64 = 0.002;
/// The default of `rlit premerge rerun`.
const RERUNS: usize = 5;

/// What a test shows, in the order in which one hides the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Unsupported,
    /// At this check.
    Fails(usize),
    TimesOut,
}

#[derive(Debug, Clone)]
pub struct Defect {
    pub cause: Line,
    /// A line elsewhere that makes it harmless.
    pub workaround: Option<Line>,
    pub tests: Vec<usize>,
    /// None for all.
    pub platform: Option<usize>,
    pub effect: Effect,
    /// The chance that it shows in a run.
    pub rate: f64,
}

/// One platform's test job, with its reruns.
pub struct Job {
    pub results: Platform,
    /// The defects that showed, by index.
    pub shown: BTreeSet<usize>,
    pub is_slow: bool,
}

impl Defect {
    pub fn is_in(&self, tree: &Tree) -> bool {
        tree.has(self.cause) && !self.workaround.is_some_and(|line| tree.has(line))
    }

    pub fn is_flake(&self) -> bool {
        self.rate < 1.0
    }

    pub fn strikes(&self, platform: usize) -> bool {
        self.platform.is_none_or(|only| only == platform)
    }

    /// Whether the two give one test the same output.
    pub fn looks_like(&self, other: &Self) -> bool {
        self.effect == other.effect && self.tests.iter().any(|test| other.tests.contains(test))
    }
}

impl Job {
    /// Tests `commit` with the uncommitted `edits`, and reruns each failure.
    pub fn run(
        repository: &Repository,
        defects: &[Defect],
        (commit, edits): (usize, &[Line]),
        platform: usize,
        trouble: f64,
        random: &mut Rng,
    ) -> Self {
        let (parents, tree) =
            (&repository.commits[commit].parents, repository.commits[commit].tree.with(edits));
        let mut present: Vec<(usize, &Defect)> = defects.iter().enumerate().collect();
        present.retain(|(_, defect)| defect.strikes(platform) && defect.is_in(&tree));
        present.sort_by_key(|(_, defect)| defect.effect);
        let (is_slow, mut shown) = (random.f64() < SLOW_MACHINES * trouble, BTreeSet::new());
        let lateness = if random.bool() { 1.0 } else { 0.5 };
        let mut run = |test: usize| {
            let shows =
                |(_, it): &&(usize, &Defect)| it.tests.contains(&test) && random.f64() < it.rate;
            let found = present.iter().find(shows);
            shown.extend(found.map(|(at, _)| *at));
            let is_late = is_slow && test < SLOW_TESTS && random.f64() < lateness;
            summary(
                test,
                found.map(|(_, it)| it.effect).or(is_late.then_some(Effect::TimesOut)),
                &tree,
            )
        };
        let (mut reports, mut tests) = (Vec::new(), Vec::from_iter(0..TESTS));
        while !tests.is_empty() && reports.len() <= RERUNS {
            let results: Vec<TestSummary> = tests.iter().map(|&test| run(test)).collect();
            let mut has_failed = results.iter().map(|test| test.failure.is_some());
            tests.retain(|_| has_failed.next() == Some(true) || !reports.is_empty());
            let edits = Some(edits.iter().map(|line| file_name(line.file)).collect());
            let header = Some(Header { edits, ..Header::default() });
            reports.push(Report { header, tests: results, ..Report::default() });
        }
        let mut results = Platform {
            name: PLATFORMS[platform].to_owned(),
            commit: Some(id(commit)),
            parents: parents.iter().copied().map(id).collect(),
            starts: vec![random.f64()],
            runs: Runs::of(&reports),
            tests: reports.remove(0).tests,
            ..Platform::default()
        };
        // As in `input::merge`, each way of failing is kept once.
        for test in reports.into_iter().flat_map(|report| report.tests) {
            let Some(failure) = &test.failure else { continue };
            if !results
                .failures()
                .any(|(id, old)| *id == test.id && old.signature == failure.signature)
            {
                results.tests.push(test);
            }
        }
        Self { results, shown, is_slow }
    }
}

fn summary(test: usize, effect: Option<Effect>, tree: &Tree) -> TestSummary {
    let id = TestId { suite: "s".to_owned(), path: format!("{test}.ll"), ..TestId::default() };
    let (code, output) = match effect {
        None => return ReportedTest::new(id, TestCode::Pass, 1.0).into(),
        Some(Effect::Unsupported) => (TestCode::Unsupported, ""),
        Some(Effect::Fails(check)) => (TestCode::Fail, ["one", "two", "three"][check]),
        Some(Effect::TimesOut) => (TestCode::Timeout, "late"),
    };
    let mut reported = ReportedTest::new(id, code, 1.0).with_output(output);
    reported.source.file = Some(format!("top/{}", file_name(test)));
    reported.source.repository = "top".to_owned();
    reported.source.digest = Some(tree.file(test).iter().sum::<u16>().to_string());
    reported.into()
}
