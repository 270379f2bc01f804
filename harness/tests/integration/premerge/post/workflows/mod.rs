//! The recipes in `ci/`, on one platform in two shards.

mod runner;
mod yaml;

use std::process::Command;

use serde_json::{Value, json};

use self::runner::{Actions, recipe};
use crate::premerge::github::GitHub;
use crate::support::Project;

/// It prints a test's source, unless the machine is unlucky so many more times.
const COMPILER: &str = r#"cd "$(dirname "$0")"
if [ -s ../../unlucky.$1 ]; then sed -i 1d ../../unlucky.$1; echo unlucky; else cat src/$1; fi"#;

struct Repository {
    actions: Actions,
    github: GitHub,
    runs: usize,
}

/// A run of the workflow `Tests`, with each job's result.
struct Run {
    github: Value,
    shards: [&'static str; 2],
    verdict: &'static str,
    record: &'static str,
}

impl Repository {
    /// The tests are `a` and `b`, one in each shard. Nothing is committed yet.
    fn new() -> Self {
        let project = Project::empty()
            .file("origin/s/rlit.yaml", "suffixes: [.test]\n")
            .file("origin/cc", COMPILER)
            .file("origin/build.sh", "echo built\n");
        for name in ["a", "b"] {
            let test = format!("RUN: sh %S/../cc {name} | FileCheck %s\nCHECK: good\n");
            project.write(&format!("origin/s/{name}.test"), test);
            project.write(&format!("origin/src/{name}"), "good\n");
        }
        let (github, (caches, log)) = (GitHub::start(""), Default::default());
        let api = github.api.clone();
        let actions =
            Actions { project, api, caches, restores_fail: false, saves_fail: false, log };
        let repository = Self { actions, github, runs: 0 };
        repository.git("init -q -b main");
        repository
    }

    fn git(&self, args: &str) -> String {
        let settings = "-c user.name=t -c user.email=t@example.invalid -c commit.gpgsign=false";
        let (mut git, project) = (Command::new("git"), &self.actions.project);
        git.args(settings.split(' ').chain(args.split(' '))).current_dir(project.path("origin"));
        project.finish(&mut git).exits(0).stdout.trim().to_owned()
    }

    fn commit(&self, file: &str, text: &str) -> String {
        self.actions.project.write(&format!("origin/{file}"), format!("{text}\n"));
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
        self.git("rev-parse HEAD")
    }

    fn be_unlucky(&self, test: &str, times: usize) {
        self.actions.project.write(&format!("unlucky.{test}"), "\n".repeat(times));
    }

    fn context(&mut self, event_name: &str, sha: &str, event: Value) -> Value {
        self.runs += 1;
        json!({
            "event_name": event_name, "sha": sha, "event": event, "repository": "o/r", "actions": "true",
            "run_id": self.runs.to_string(), "run_attempt": "1", "server_url": "https://example.invalid",
        })
    }

    fn test(&mut self, event_name: &str, sha: &str, event: Value) -> Run {
        let workflow = recipe("workflows/rlit-tests.yml");
        assert!(workflow["on"].get(event_name).is_some());
        let github = self.context(event_name, sha, event);
        assert_eq!(
            self.actions.run_job(&workflow, "times", json!({ "github": github })),
            "success"
        );
        let mut run = Run { github, shards: [""; 2], verdict: "", record: "" };
        self.run_failed_jobs(&mut run);
        run
    }

    /// And the jobs that need them.
    fn run_failed_jobs(&mut self, run: &mut Run) {
        let workflow = recipe("workflows/rlit-tests.yml");
        self.actions.log.clear();
        for (number, result) in (1..).zip(&mut run.shards).filter(|(_, it)| **it != "success") {
            let matrix =
                json!({ "platform": { "name": "Linux x64" }, "shard": format!("{number}") });
            let context = json!({ "github": run.github, "matrix": matrix });
            *result = self.actions.run_job(&workflow, "test", context);
        }
        let result = if run.shards == ["success"; 2] { "success" } else { "failure" };
        let context = json!({ "github": run.github, "needs": { "test": { "result": result } } });
        run.verdict = self.actions.run_job(&workflow, "verdict", context.clone());
        run.record = self.actions.run_job(&workflow, "record", context);
    }

    fn push(&mut self, file: &str, text: &str) -> Run {
        let commit = self.commit(file, text);
        self.test("push", &commit, json!({}))
    }

    /// Of a branch with one commit. Gives its head, and its merge into main.
    fn merge(&self, file: &str, text: &str) -> (String, String) {
        self.git("checkout -q -B topic main");
        let head = self.commit(file, text);
        self.git("checkout -q -B merge main");
        self.git("merge -q --no-ff -m merge topic");
        self.git("checkout -q main");
        (head, self.git("rev-parse merge"))
    }

    fn propose(&mut self, file: &str, text: &str) -> Run {
        let (head, merge) = self.merge(file, text);
        self.github.state().head.clone_from(&head);
        self.test(
            "pull_request",
            &merge,
            json!({ "pull_request": { "number": 7, "head": { "sha": head } } }),
        )
    }

    /// Runs the workflow `Comment`, and gives the comment.
    fn comment(&mut self, run: &Run) -> String {
        let tested = json!({
            "id": run.github["run_id"], "event": "pull_request", "conclusion": run.verdict,
            "head_sha": self.github.state().head, "head_branch": "topic", "head_repository": { "owner": { "login": "someone" } },
        });
        let main = self.git("rev-parse main");
        let github = self.context("workflow_run", &main, json!({ "workflow_run": tested }));
        let workflow = recipe("workflows/rlit-comment.yml");
        let result = self.actions.run_job(&workflow, "comment", json!({ "github": github }));
        assert_eq!(result, "success", "{}", self.actions.log);
        self.github.own_comments().concat()
    }

    #[track_caller]
    fn assert_results(&self, run: &Run, shards: [&str; 2], verdict: &str) {
        // Main's recorded times may deal either test to either shard.
        let mut found = run.shards;
        found.sort_unstable();
        assert_eq!((found, run.verdict), (shards, verdict), "{}", self.actions.log);
    }

    #[track_caller]
    fn assert_logged(&self, text: &str) {
        assert!(self.actions.log.contains(text), "no {text:?} in\n{}", self.actions.log);
    }
}

const GREEN: [&str; 2] = ["success"; 2];
const ONE_RED: [&str; 2] = ["failure", "success"];

#[test]
fn only_new_failures_stop_a_pull_request_or_a_merge_queue() {
    let mut repository = Repository::new();
    let broken = repository.push("src/a", "bad");
    assert_eq!((broken.verdict, broken.record), ("failure", "success"));

    let innocent = repository.propose("notes", "text");
    repository.assert_results(&innocent, GREEN, "success");
    assert!(repository.comment(&innocent).contains("**0 new**, 1 already failing"));
    let guilty = repository.propose("src/b", "bad");
    repository.assert_results(&guilty, ONE_RED, "failure");
    assert!(repository.comment(&guilty).contains("**1 new**, 1 already failing"));

    let event = json!({ "merge_group": { "base_sha": repository.git("rev-parse main") } });
    for (file, verdict) in [("notes", "success"), ("src/b", "failure")] {
        let (_, merge) = repository.merge(file, "bad");
        let run = repository.test("merge_group", &merge, event.clone());
        assert_eq!((run.verdict, run.record), (verdict, "skipped"), "{}", repository.actions.log);
    }
    assert_eq!(repository.actions.caches.len(), 1);
}

#[test]
fn a_flake_is_excused_only_once_it_has_passed() {
    let mut repository = Repository::new();
    repository.be_unlucky("a", 1);
    repository.push("notes", "text");

    repository.be_unlucky("a", 2);
    let flaky = repository.propose("notes", "more");
    repository.assert_results(&flaky, GREEN, "success");
    repository.assert_logged("Likely Flaky");
    let always = repository.propose("src/a", "unlucky");
    repository.assert_results(&always, ONE_RED, "failure");
}

#[test]
fn running_failed_jobs_again_runs_their_tests() {
    let mut repository = Repository::new();
    repository.commit("notes", "text");
    repository.be_unlucky("b", 6);
    let mut run = repository.propose("notes", "more");
    repository.assert_results(&run, ONE_RED, "failure");
    repository.run_failed_jobs(&mut run);
    repository.assert_results(&run, GREEN, "success");
}

#[test]
fn a_job_that_did_not_succeed_fails_the_check_whatever_its_results() {
    let mut repository = Repository::new();
    repository.commit("notes", "text");
    let run = repository.propose("notes", "more");
    repository.assert_results(&run, GREEN, "success");
    let workflow = recipe("workflows/rlit-tests.yml");
    for result in ["skipped", "cancelled", "failure"] {
        let needs = json!({ "test": { "result": result } });
        let context =
            json!({ "github": run.github, "needs": needs, "cancelled": result == "cancelled" });
        assert_eq!(repository.actions.run_job(&workflow, "verdict", context), "failure");
    }
}

#[test]
fn a_failed_builds_log_reaches_the_comment() {
    let mut repository = Repository::new();
    repository.commit("notes", "text");
    for (log, target) in
        [("[1/9] CC\nFAILED: a.o\ncc a.c\n", "a.o"), ("[ 10%] Building\n", "build")]
    {
        let run = repository.propose("build.sh", &format!("echo '{log}a.c:1: error: no'; exit 2"));
        repository.assert_results(&run, ["failure"; 2], "failure");
        let comment = repository.comment(&run);
        for part in [
            "Linux x64",
            "* 1 build step failed",
            &format!("<summary>{target}<"),
            "a.c:1: error: no",
        ] {
            assert!(comment.contains(part), "{comment}");
        }
    }
}

#[test]
fn trouble_with_the_cache_fails_the_record_and_loses_no_history() {
    let mut repository = Repository::new();
    assert_eq!(repository.push("notes", "1").record, "success");
    repository.assert_logged("so this run starts one");

    repository.actions.restores_fail = true;
    let mut run = repository.push("notes", "2");
    assert_eq!((run.record, repository.actions.caches.len()), ("failure", 1));
    repository.assert_logged("was not restored");
    (repository.actions.restores_fail, repository.actions.saves_fail) = (false, true);
    repository.run_failed_jobs(&mut run);
    assert_eq!(run.record, "failure");
    repository.actions.saves_fail = false;
    repository.run_failed_jobs(&mut run);
    assert_eq!((run.record, repository.actions.caches.len()), ("success", 2));
}

#[test]
fn no_waiting_record_or_comment_is_cancelled() {
    let (tests, comment) =
        (recipe("workflows/rlit-tests.yml"), recipe("workflows/rlit-comment.yml"));
    for group in [&tests["jobs"]["record"]["concurrency"], &comment["concurrency"]] {
        assert_eq!((&group["queue"], group.get("cancel-in-progress")), (&json!("max"), None));
    }
    // Each commit of main has a group of its own.
    assert!(tests["concurrency"]["group"].as_str().unwrap().ends_with("|| github.sha }}"));
}
