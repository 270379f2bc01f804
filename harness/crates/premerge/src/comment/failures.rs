//! The part of a comment that lists one platform's failures.

use std::fmt::Write;

use indexmap::IndexMap;
use results::cause;
use system::text::counted;

use super::markdown;
use crate::failure::Failure;
use crate::platform::Platform;
use crate::verdict::Verdict;

/// How much to show.
#[derive(Clone, Copy)]
pub struct Detail {
    /// The most bytes of one log.
    pub log_size: usize,
    /// How many groups are shown with a log.
    pub logs: usize,
    /// How many of the other failures are named.
    pub names: usize,
}

/// Failures of one suite, with one cause and one verdict.
struct Group<'a> {
    /// None for build errors.
    suite: Option<&'a str>,
    members: Vec<&'a Failure>,
}

/// What is new comes first, so that it is the last to be left out.
pub struct Failures<'a>(Vec<Group<'a>>);

fn label(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::New => "",
        Verdict::AlreadyFailing => " (Likely Already Failing)",
        Verdict::Flaky => " (Likely Flaky)",
        Verdict::Quarantined => " (Quarantined)",
    }
}

impl<'a> Failures<'a> {
    pub fn of(platform: &'a Platform, only_new: bool) -> Self {
        let builds = platform.build_errors.iter().filter_map(|step| step.failure.as_deref());
        let tests = platform.tests.iter().filter_map(|test| test.failure.as_deref());
        let builds = builds.map(|failure| (None, failure));
        let tests = tests.map(|failure| (Some(&*failure.suite), failure));
        let mut all: Vec<(Option<&str>, &Failure)> = builds.chain(tests).collect();
        all.retain(|(_, failure)| failure.is_new() || !only_new);
        all.sort_by_key(|&(suite, failure)| (failure.verdict(), suite, &failure.title));
        let mut groups = Vec::new();
        for alike in all.chunk_by(|a, b| (a.0, a.1.verdict()) == (b.0, b.1.verdict())) {
            let failures = alike.iter().map(|&(_, failure)| failure);
            let by_cause = cause::group(failures, |&failure| failure.cause.as_ref());
            groups.extend(by_cause.into_iter().map(|members| Group { suite: alike[0].0, members }));
        }
        Self(groups)
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|group| group.members.len()).sum()
    }

    /// `level` is the `##` of the sections' headings.
    pub fn render(&self, detail: Detail, level: &str) -> String {
        let mut body = self.render_logs(detail, level);
        let mut rest: Vec<&Failure> =
            self.0.iter().skip(detail.logs).flat_map(|group| &group.members).copied().collect();
        if rest.is_empty() {
            return body;
        }
        let heading = if body.is_empty() { "Failed Tests" } else { "More Failures" };
        _ = writeln!(
            body,
            "\n{level} {heading}\n(there is no room for their output; see the run's results)"
        );
        let left_out = rest.len().saturating_sub(detail.names);
        rest.truncate(detail.names);
        for alike in rest.chunk_by(|a, b| a.verdict() == b.verdict()) {
            let names = markdown::name_list(alike.iter().map(|failure| failure.title.as_str()));
            let summary = counted(alike.len(), "name") + label(alike[0].verdict());
            _ = write!(body, "\n<details>\n<summary>{summary}</summary>\n\n{names}</details>\n");
        }
        body.extend((left_out > 0).then(|| format!("\nAnd {left_out} more.\n")));
        body
    }

    /// Only the groups that are shown with a log.
    pub fn render_logs(&self, detail: Detail, level: &str) -> String {
        let mut shown: Vec<&Group<'_>> = self.0.iter().take(detail.logs).collect();
        shown.sort_by_key(|group| group.suite);
        let (mut body, mut has_tests) = (String::new(), false);
        for groups in shown.chunk_by(|a, b| a.suite == b.suite) {
            match groups[0].suite {
                None => {
                    _ = writeln!(
                        body,
                        "\n{level} Build Errors\n(click on a target to see its output)\n"
                    )
                }
                Some(suite) => {
                    if !std::mem::replace(&mut has_tests, true) {
                        _ = writeln!(
                            body,
                            "\n{level} Failed Tests\n(click on a test name to see its output)"
                        );
                    }
                    _ = writeln!(
                        body,
                        "\n{level}# {}",
                        markdown::inline(if suite.is_empty() { "Tests" } else { suite })
                    );
                }
            }
            for group in groups {
                body += &group.render(detail.log_size);
                // No limit allows more, so the rest need not be written to learn that it does not fit.
                if body.len() > 1 << 20 {
                    return body;
                }
            }
        }
        body
    }
}

impl Group<'_> {
    fn render(&self, log_size: usize) -> String {
        let (first, count) = (self.members[0], self.members.len());
        let (mut body, label) = ("<details>\n".to_owned(), label(first.verdict()));
        let reason = |failure: &Failure| {
            failure.advice.as_ref().map(|advice| markdown::html(&advice.reason))
        };
        if count == 1 {
            _ = writeln!(body, "<summary>{}{label}</summary>", markdown::html(&first.title));
            body.extend(reason(first).map(|reason| format!("<p>{reason}</p>\n")));
        } else {
            let what = counted(count, if self.suite.is_some() { "test" } else { "build step" });
            let causes = self.members.iter().filter_map(|failure| failure.cause.as_ref());
            let cause = markdown::html(&cause::group_title(causes));
            _ = writeln!(
                body,
                "<summary>{what} with one cause{label}: <code>{cause}</code></summary>"
            );
            let mut by_reason = IndexMap::<_, Vec<&str>>::new();
            for failure in &self.members {
                by_reason.entry(reason(failure)).or_default().push(&failure.title);
            }
            for (reason, names) in by_reason {
                body.extend(reason.map(|reason| format!("<p>{reason}</p>\n")));
                _ = write!(body, "\n{}", markdown::name_list(names.into_iter()));
            }
            _ = writeln!(body, "<p>The output of {}:</p>", markdown::html(&first.title));
        }
        _ = write!(
            body,
            "\n{}",
            markdown::fenced("", first.excerpt.shortened(log_size).trim_end())
        );
        // A large group's commands are shortened like a log, since they are worth less than names.
        let (mut commands, mut omitted) = (String::new(), 0);
        for command in self.members.iter().filter_map(|failure| failure.reproduce.as_ref()) {
            if commands.len() + command.len() <= log_size.max(2000) {
                commands.extend([command, "\n"]);
            } else {
                omitted += 1;
            }
        }
        if !commands.is_empty() {
            commands.extend((omitted > 0).then(|| format!("# and {omitted} more\n")));
            _ = write!(body, "To reproduce:\n{}", markdown::fenced("sh", &commands));
        }
        body + "</details>\n"
    }
}
