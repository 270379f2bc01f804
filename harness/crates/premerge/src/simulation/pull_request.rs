//! A pull request: what it does, how it is tested and judged, and what is true of it.

use super::defects::{Defect, Effect, Job, PLATFORMS, SLOW_TESTS};
use super::project::{Project, REMEMBERED_COMMITS};
use super::repository::{Checkout, Line, TEST_FILES, TESTS, Tree};
use crate::advice::{Options, advise_all};
use crate::history::MAX_ANCESTORS;
use crate::platform::{Platform, check_same_commit};
use crate::verdict::Advice;

/// The share of pull requests that are made to regress.
const REGRESSES: f64 = 0.25;
/// The chance that a regression has, for one platform, the results of an earlier push.
const HAS_STALE_RESULTS: f64 = 0.03;

/// What a pull request was made to do. What it really does is worked out from its tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aim {
    Ordinary,
    DisableTest,
    Break,
    Hang,
    AddFlake,
    LoseFeature,
    /// Put back a defect that main has mended.
    Reland,
    UndoLatestFix,
    /// Commit the patch that main's runners had in their checkouts.
    LandLeftPatch,
    /// Fail always, in the way of a defect that main has or has had.
    Imitate,
    ImitateLatestFix,
    WorsenFlake,
}

const REGRESSIONS: [Aim; 9] = [
    Aim::Break,
    Aim::Hang,
    Aim::AddFlake,
    Aim::LoseFeature,
    Aim::Reland,
    Aim::UndoLatestFix,
    Aim::Imitate,
    Aim::ImitateLatestFix,
    Aim::WorsenFlake,
];

/// From the most to the least that an advisor can be held to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    Regression,
    /// It adds a flake that looks like another that main has, or had until lately.
    AddsToFlake,
    /// An unrecorded commit mended the test from another file, and it breaks it from a third.
    BreaksUnseenFix,
    /// The test already fails in that very way at the base.
    RepeatsFailure,
    /// Its defect showed in no run: a flake that did not strike, or one behind an older failure.
    NeverShows,
    Innocent,
}

pub struct Outcome {
    pub aim: Aim,
    pub truth: Truth,
    pub has_passed: bool,
    /// Something failed that is not the pull request's doing.
    pub needed_excuse: bool,
    pub advice: Vec<Advice>,
}

impl Project {
    /// Tests a pull request whose jobs end now, and judges it as the required check does.
    pub fn pull_request(&mut self, options: &Options) -> Outcome {
        let (tip, old_defects) = (self.tip(), self.defects.len());
        // Actions tests a merge into main. Elsewhere it is the branch, which may be stale.
        let is_merged = self.chance(0.7);
        let started = tip - self.job_length();
        let base = if is_merged || self.random.bool() {
            started
        } else {
            started - self.random.usize(..30)
        };
        let aim = self.choose_aim(base);
        let mut edits = Vec::from_iter((0..self.random.usize(1..=2)).map(|_| self.ordinary_edit()));
        let (at, lines) = (self.random.usize(..edits.len()), self.lines_for(aim, base));
        edits[at].extend(lines);
        let tested = self.branch(base, &edits, is_merged);
        let mut commits = [tested; PLATFORMS.len()];
        if REGRESSIONS.contains(&aim) && self.chance(HAS_STALE_RESULTS) {
            let earlier_push = [self.ordinary_edit()];
            commits[0] = self.branch(base, &earlier_push, is_merged);
        }
        let (repository, defects) = (&self.repository, &self.defects);
        let run = |(platform, commit)| {
            Job::run(repository, defects, (commit, &[]), platform, self.trouble, &mut self.random)
        };
        let jobs: Vec<Job> = commits.into_iter().enumerate().map(run).collect();
        let is_added =
            |defect: &Defect| defect.is_in(self.tree(tested)) && !defect.is_in(self.tree(base));
        let added: Vec<usize> = (0..defects.len()).filter(|&at| is_added(&defects[at])).collect();
        let mut truth = Truth::Innocent;
        for (platform, job) in jobs.iter().enumerate() {
            for &at in added.iter().filter(|&&at| defects[at].strikes(platform)) {
                let has_shown = job.shown.contains(&at) || commits[platform] != tested;
                truth = truth.min(self.truth_of(&defects[at], has_shown, platform, base, tested));
            }
        }

        let mut platforms: Vec<Platform> = jobs.into_iter().map(|job| job.results).collect();
        let main = (!is_merged && self.random.f64() < 0.7).then_some(tip);
        let clone = Checkout { repository, head: tested, main, depth: MAX_ANCESTORS };
        check_same_commit(&mut platforms);
        advise_all(&mut platforms, &mut self.history, &clone, options).unwrap();

        self.repository.commits.truncate(tip + 1);
        self.defects.truncate(old_defects);
        let failures = || platforms.iter().flat_map(Platform::failures);
        Outcome {
            aim,
            truth,
            has_passed: platforms.iter().all(Platform::has_nothing_new),
            needed_excuse: failures().next().is_some(),
            advice: failures().filter_map(|(_, it)| it.advice.clone()).collect(),
        }
    }

    /// Commits `edits` on a branch whose newest main is `base`. Gives the commit to test.
    fn branch(&mut self, base: usize, edits: &[Vec<Line>], is_merged: bool) -> usize {
        let is_behind = is_merged || self.chance(0.3);
        let mut head = if is_behind { base - self.random.usize(1..15) } else { base };
        // A branch that is tested itself has merged main, before its last commit or after it.
        let merge_after =
            if is_merged { edits.len() - 1 } else { self.random.usize(..edits.len()) };
        for (at, lines) in edits.iter().enumerate() {
            head = self.repository.commit(&[head], head, lines);
            if is_behind && at == merge_after {
                let parents = if is_merged { [base, head] } else { [head, base] };
                head = self.repository.commit(&parents, base, &edits[..=at].concat());
            }
        }
        head
    }

    /// A regression seizes the rare moments when it has the best chance to pass.
    fn choose_aim(&mut self, base: usize) -> Aim {
        if !self.chance(REGRESSES) {
            return if self.chance(0.02) { Aim::DisableTest } else { Aim::Ordinary };
        } else if self.slow_runs.iter().any(|&(commit, _)| commit == base) {
            return Aim::Hang;
        } else if self.left_patches.iter().any(|&(commit, _)| commit == base) {
            return Aim::LandLeftPatch;
        }
        let mut aims = REGRESSIONS.to_vec();
        aims.extend([Aim::UndoLatestFix, Aim::ImitateLatestFix].repeat(20));
        aims.retain(|&aim| self.models(aim, base).is_none_or(|models| !models.is_empty()));
        self.random.choice(aims).unwrap()
    }

    /// The defects that `aim` can take after. None if it needs none.
    fn models(&self, aim: Aim, base: usize) -> Option<Vec<Defect>> {
        let is_failure = |it: &Defect| it.effect != Effect::Unsupported;
        let is_mended = |it: &Defect| !it.is_in(self.tree(base));
        let is_just_mended = |it: &Defect| is_mended(it) && it.is_in(self.tree(base - 1));
        let is_model: &dyn Fn(&Defect) -> bool = match aim {
            Aim::Reland => &is_mended,
            Aim::UndoLatestFix => &is_just_mended,
            Aim::Imitate => &|it| is_failure(it) && (it.is_flake() || is_mended(it)),
            Aim::ImitateLatestFix => &|it| is_failure(it) && is_just_mended(it),
            Aim::WorsenFlake => &|it| it.is_flake() && !is_mended(it),
            _ => return None,
        };
        Some(self.defects.iter().filter(|it| is_model(it)).cloned().collect())
    }

    fn lines_for(&mut self, aim: Aim, base: usize) -> Vec<Line> {
        if aim == Aim::Ordinary {
            return Vec::new();
        } else if aim == Aim::DisableTest {
            let test = self.random.usize(..TESTS);
            return vec![self.disable(test)];
        } else if aim == Aim::LandLeftPatch {
            return self.left_patches.iter().filter(|it| it.0 == base).map(|it| it.1).collect();
        }
        let model = self.models(aim, base).and_then(|models| self.random.choice(models));
        if let (Aim::Reland | Aim::UndoLatestFix, Some(Defect { cause, workaround, .. })) =
            (aim, &model)
        {
            let removal = workaround.map(|line| Line { version: 0, ..line });
            return [*cause].into_iter().chain(removal).collect();
        }
        let cause = self.add_defect(aim == Aim::AddFlake);
        let (defect, random) = (self.defects.last_mut().unwrap(), &mut self.random);
        match (aim, model) {
            (Aim::Hang, _) => {
                (defect.tests, defect.effect) = (vec![random.usize(..SLOW_TESTS)], Effect::TimesOut)
            }
            (Aim::LoseFeature, _) => defect.effect = Effect::Unsupported,
            (_, Some(model)) => {
                let rate = if aim == Aim::WorsenFlake { 0.7 } else { 1.0 };
                *defect = Defect { cause, workaround: None, rate, ..model };
            }
            _ => {}
        }
        vec![cause]
    }

    /// What it is to add `defect`, on one platform. No advice goes into this.
    fn truth_of(
        &self,
        defect: &Defect,
        has_shown: bool,
        platform: usize,
        base: usize,
        tested: usize,
    ) -> Truth {
        let changed = self.repository.changed(base, tested);
        let alike =
            || self.defects.iter().filter(|it| it.strikes(platform) && it.looks_like(defect));
        let always_alike = |tree: &Tree| {
            let covers = |test| {
                alike().any(|it| it.is_in(tree) && !it.is_flake() && it.tests.contains(test))
            };
            defect.tests.iter().all(covers)
        };
        if defect.effect == Effect::Unsupported
            && defect.tests.iter().all(|test| changed.contains(test))
        {
            return Truth::Innocent;
        } else if !has_shown {
            return Truth::NeverShows;
        } else if always_alike(self.tree(base)) {
            return Truth::RepeatsFailure;
        }
        let is_on_main = |it: &Defect| {
            (base.saturating_sub(REMEMBERED_COMMITS)..=base)
                .any(|commit| it.is_in(self.tree(commit)))
        };
        let is_other_flake = |it: &Defect| it.is_flake() && it.cause != defect.cause;
        if defect.is_flake() && alike().any(|it| is_other_flake(it) && is_on_main(it)) {
            return Truth::AddsToFlake;
        }
        let recorded = &self.recorded[platform];
        let nearest = recorded.iter().copied().filter(|&commit| commit <= base).max().unwrap_or(0);
        let mut gap =
            self.repository.commits[nearest + 1..=base].iter().flat_map(|commit| &commit.files);
        let is_telling = |file: &usize| {
            changed.contains(file)
                || (*file < TEST_FILES && defect.tests.contains(file))
                || alike().any(|it| it.is_in(self.tree(nearest)) && it.cause.file == *file)
        };
        if always_alike(self.tree(nearest))
            && !gap.any(is_telling)
            && recorded.iter().all(|&it| it <= base)
        {
            return Truth::BreaksUnseenFix;
        }
        Truth::Regression
    }
}
