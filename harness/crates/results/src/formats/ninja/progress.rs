//! Follows ninja's `[12/345]` counts, to learn how many steps never ran.
//!
//! A log can hold several builds, one inside another, and steps print such counts too. Each is
//! followed on its own.

const MAX_DEPTH: usize = 8;
/// CMake's steps before the build. They have a count of their own, which seldom reaches its end.
const PREPARATIONS: [&str; 2] = [" Re-checking globbed", " Re-running CMake"];

/// A line that starts like `[12/345] Building`.
pub enum Status {
    Count(Count),
    /// It has another `NINJA_STATUS`, or comes before the build.
    Uncounted,
}

#[derive(Clone, Copy)]
pub struct Count {
    finished: usize,
    total: usize,
}

/// One run of ninja, or of something that counts as ninja does.
struct Build {
    tally: Tally,
    /// As it was before the total last changed, in case a step's own count was taken for a change.
    earlier: Option<Tally>,
    /// From `-C`.
    folder: Option<String>,
    /// The count of finished steps when its latest failure was printed.
    failed_at: Option<usize>,
}

#[derive(Clone, Copy)]
struct Tally {
    last: Count,
    /// ninja prints one for each step: as it ends, or in the console pool as it starts.
    lines: usize,
    /// A step in the console pool is known to be missing from the last count.
    has_uncounted_step: bool,
}

#[derive(Default)]
pub struct Progress {
    /// The innermost is last.
    builds: Vec<Build>,
    next_folder: Option<String>,
    has_uncounted_failure: bool,
}

impl Status {
    pub fn parse(line: &str) -> Option<Self> {
        let (counts, description) = line.strip_prefix('[')?.split_once(']')?;
        let (before, after) = counts.split_once('/')?;
        if !counts.bytes().all(|byte| byte.is_ascii_digit() || b"/ %".contains(&byte)) {
            return None;
        }
        let finished = before.split_whitespace().next_back().and_then(|word| word.parse().ok());
        let total = after.split_whitespace().next().and_then(|word| word.parse().ok());
        let is_preparation = PREPARATIONS.iter().any(|start| description.starts_with(start));
        Some(match finished.zip(total) {
            Some((finished, total)) if finished <= total && !is_preparation => {
                Self::Count(Count { finished, total })
            }
            _ => Self::Uncounted,
        })
    }
}

impl Tally {
    fn steps_left(&self) -> usize {
        let Count { finished, total } = self.last;
        let is_one_behind = self.has_uncounted_step || self.lines > finished;
        (total - finished).saturating_sub(usize::from(is_one_behind))
    }

    fn goes_on_with(&self, count: Count) -> bool {
        count.total == self.last.total && count.finished >= self.last.finished
    }
}

impl Progress {
    /// Names the folder of the next build.
    pub fn enter(&mut self, folder: &str) {
        self.next_folder = Some(folder.to_owned());
    }

    /// Of the innermost build, from 0.
    pub fn depth(&self) -> Option<usize> {
        self.builds.len().checked_sub(1)
    }

    /// Gives the depth of the build that the count belongs to.
    pub fn add(&mut self, count: Count, is_redrawn: bool, is_in_failed_step: bool) -> usize {
        let depth = self.find(count, is_in_failed_step).unwrap_or_else(|| {
            self.builds.truncate(MAX_DEPTH - 1);
            let tally = Tally { last: count, lines: 0, has_uncounted_step: false };
            let folder = self.next_folder.take();
            self.builds.push(Build { tally, earlier: None, folder, failed_at: None });
            self.builds.len() - 1
        });
        self.builds.truncate(depth + 1);
        let build = &mut self.builds[depth];
        if !build.tally.goes_on_with(count) {
            match build.earlier.filter(|earlier| earlier.goes_on_with(count)) {
                Some(earlier) => (build.tally, build.earlier) = (earlier, None),
                None => build.earlier = Some(build.tally),
            }
        }
        let lines = build.tally.lines + usize::from(!is_redrawn);
        build.tally = Tally { last: count, lines, has_uncounted_step: false };
        depth
    }

    fn find(&self, count: Count, is_in_failed_step: bool) -> Option<usize> {
        let has_same_total = |build: &Build| {
            build.earlier.iter().chain([&build.tally]).any(|tally| tally.goes_on_with(count))
        };
        // The total changes when ninja finds that steps are not needed, or that more are.
        let is_next = |build: &Build| {
            let advance = count.finished.checked_sub(build.tally.last.finished);
            let least = usize::from(is_in_failed_step || count.finished == 0);
            build.tally.steps_left() > 0 && advance.is_some_and(|by| (least..=2).contains(&by))
        };
        let builds = || self.builds.iter();
        builds().rposition(has_same_total).or_else(|| builds().rposition(is_next))
    }

    /// A step has failed. If it printed first, builds that it ran to their end are not its own.
    pub fn fail(&mut self, printed_first: bool) {
        while printed_first
            && let [_, .., inner] = &self.builds[..]
            && inner.tally.last.finished == inner.tally.last.total
            && inner.failed_at.is_none()
        {
            self.builds.pop();
        }
        match self.builds.last_mut() {
            Some(build) => build.failed_at = Some(build.tally.last.finished),
            None => self.has_uncounted_failure = true,
        }
    }

    /// The latest failed step was in the console pool. A count since then that has grown by no more
    /// than that step is of another one's start.
    pub fn end_console_step(&mut self, depth: Option<usize>) {
        if let Some(build) = depth.and_then(|depth| self.builds.get_mut(depth)) {
            let before = build.tally.last.finished.saturating_sub(1);
            build.tally.has_uncounted_step = build.failed_at >= Some(before);
        }
    }

    /// The flags that take ninja to the innermost build. None if another build may have started it.
    pub fn flags(&self) -> Option<Vec<String>> {
        let (build, outer) = self.builds.split_last()?;
        let is_outermost = outer.iter().all(|it| it.tally.last.finished == it.tally.last.total);
        let flags = build.folder.iter().flat_map(|folder| ["-C".to_owned(), folder.clone()]);
        is_outermost.then(|| flags.collect())
    }

    pub fn has_failed_build(&self) -> bool {
        self.has_uncounted_failure || self.builds.iter().any(|build| build.failed_at.is_some())
    }

    /// Gives how many steps the innermost failed build did not run, if the log tells.
    pub fn end_failed_build(&mut self) -> Option<usize> {
        if std::mem::take(&mut self.has_uncounted_failure) {
            return None;
        }
        let depth = self.builds.iter().rposition(|build| build.failed_at.is_some())?;
        self.builds.drain(depth..).next().map(|build| build.tally.steps_left())
    }

    /// A build that succeeds can look so too, if its last step made the others needless.
    pub fn is_far_from_done(&self) -> bool {
        self.builds.last().is_some_and(|it| it.tally.last.total - it.tally.last.finished > 1)
    }
}
