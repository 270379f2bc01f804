//! The rules of advice that ask git, in real repositories.

use serde_json::Value;

use super::fixtures::{failed, git, passed, results_of, unsupported};
use super::github::GitHub;
use crate::support::{Project, Run};

/// A repository with one test, `s/a`. Its results are written by hand.
struct Main(Project);

fn fails() -> Value {
    failed("a", "boom")
}

impl Main {
    fn new() -> Self {
        let main = Self(Project::empty().file(".gitignore", "/h.db\n/results*\n/clone\n"));
        main.git("init -q -b main");
        main.git("add .gitignore");
        main.commit("s/a", "test").record(&[passed("a")]);
        main
    }

    fn git(&self, args: &str) -> String {
        git(self.0.root(), args)
    }

    fn commit(&self, file: &str, text: &str) -> &Self {
        self.0.write(file, format!("{text}\n"));
        self.git(&format!("add '{file}'"));
        self.git("commit -q -m change");
        self
    }

    /// Writes a file for each run of `HEAD`, each with a test that always passes. Gives their names.
    fn test(&self, runs: &[Value]) -> String {
        let ids = self.git("show -s '--format=%H %P'");
        let ids: Vec<&str> = ids.split(' ').collect();
        let write = |(at, test): (usize, &Value)| {
            let results = results_of("P", ids[0], &ids[1..], &[test.clone(), passed("other")]);
            self.0.write(&format!("results{at}"), results);
            format!("results{at} ")
        };
        runs.iter().enumerate().map(write).collect()
    }

    fn record(&self, runs: &[Value]) -> &Self {
        self.0.run(&format!("premerge record --history h.db {}", self.test(runs))).exits(0);
        self
    }

    fn judge(&self, runs: &[Value], flags: &str) -> Run {
        self.0.run(&format!(
            "premerge comment --history h.db --fail-on new {flags} {}",
            self.test(runs)
        ))
    }

    /// Makes a branch of one commit, and checks out its merge into main.
    fn propose(&self, file: &str, text: &str) -> &Self {
        self.git("checkout -q -B topic main");
        self.commit(file, text);
        self.git("checkout -q --detach main");
        self.git("merge -q --no-ff -m merge topic");
        self
    }
}

#[test]
fn an_ancestor_speaks_for_the_base_only_across_unrelated_commits() {
    for (unrecorded, exit_code, reason) in [
        ("unrelated", 0, "(1 commit before the base), and has since"),
        ("own", 1, "edits own, as this change does"),
        ("s/a", 1, "edits s/a, and may have mended it"),
        ("culprit", 1, "edits culprit, and may have mended it"),
    ] {
        let main = Main::new();
        main.commit("culprit", "bad").record(&[fails()]).commit(unrecorded, "edit");
        main.propose("own", "change").judge(&[fails()], "--strict").exits(exit_code).says(reason);
    }
}

#[test]
fn a_later_pass_or_a_shallow_clone_leaves_an_ancestor_in_doubt() {
    let main = Main::new();
    main.commit("culprit", "bad")
        .record(&[fails()])
        .commit("unrelated", "edit")
        .propose("own", "change");
    main.judge(&[fails()], "").exits(0);
    let in_clone = |depth| {
        _ = std::fs::remove_dir_all(main.0.path("clone"));
        main.git(&format!("clone -q --no-local --depth {depth} . clone"));
        let mut command =
            main.0.command("premerge comment --history ../h.db --fail-on new ../results0");
        main.0.finish(command.current_dir(main.0.path("clone")))
    };
    in_clone(2).exits(1).says("this clone does not show");
    in_clone(3).exits(0);
    let merge = main.git("rev-parse HEAD");
    main.git("checkout -q main");
    main.commit("later", "edit").record(&[passed("a")]).git(&format!("checkout -q {merge}"));
    main.judge(&[fails()], "").exits(1).says("the next recorded commit");
}

#[test]
fn the_base_is_the_newest_main_in_the_branch_with_or_without_its_name() {
    for is_merge_last in [false, true] {
        let main = Main::new();
        main.commit("culprit", "bad").record(&[fails()]).git("branch topic");
        main.commit("culprit", "good").record(&[passed("a")]);
        let base = main.git("rev-parse --short=10 HEAD");
        main.git("checkout -q topic");
        main.commit("own", "bad").git("merge -q -m merge main");
        if !is_merge_last {
            main.commit("more", "edit");
        }
        let reason = format!("It passed at {base} (the base)");
        main.judge(&[fails()], "").exits(1).says(&reason);
        main.git("branch -m main trunk");
        main.judge(&[fails()], "").exits(1).says(&reason);
    }
}

#[test]
fn the_change_is_every_commit_of_a_branch() {
    let main = Main::new();
    main.commit("culprit", "bad").record(&[fails()]).git("checkout -q -b topic");
    main.commit("own", "one").commit("own", "two").git("checkout -q main");
    main.commit("culprit", "good").record(&[passed("a")]).git("checkout -q topic");
    // A newer main that the branch does not contain is not its base, even if it is named so.
    for flags in ["--max-distance 0", "--max-distance 0 --base main"] {
        main.judge(&[fails()], flags).exits(0).says("(the base), and has since");
    }
    main.commit("s/a", "edited").commit("more", "edit");
    main.judge(&[fails()], "").exits(1).says("this change edits s/a");
}

#[test]
fn a_fix_and_its_undoing_are_seen_where_nothing_tells_where_main_ends() {
    let main = Main::new();
    main.commit("culprit", "bad").record(&[fails()]).commit("one", "edit").commit("two", "edit");
    main.judge(&[fails()], "").exits(0);
    main.commit("workaround", "on").commit("workaround", "off").commit("three", "edit");
    main.judge(&[fails()], "").exits(1).says("two commits since then edit workaround");
}

#[test]
fn uncommitted_edits_on_mains_own_merge_are_not_netted_against_it() {
    let main = Main::new();
    main.commit("culprit", "bad").record(&[fails()]).propose("culprit", "good");
    main.git("checkout -q -B main");
    main.0.write("culprit", "bad\n");
    main.judge(&[fails()], "").exits(1).says("edits culprit, as this change does");
}

#[test]
fn flips_are_a_flake_unless_they_are_reverts() {
    for (is_revert, exit_code) in [(false, 0), (true, 1)] {
        let main = Main::new();
        for round in 0..3 {
            let end = if is_revert { "patch".to_owned() } else { format!("file{round}") };
            main.commit("patch", &format!("in {round}")).record(&[fails()]);
            main.commit(&end, "out").record(&[passed("a")]);
        }
        main.propose("own", "change").judge(&[fails()], "").exits(exit_code);
    }
}

#[test]
fn a_flake_that_was_mended_does_not_excuse_its_return() {
    let (main, flake) = (Main::new(), [fails(), passed("a")]);
    main.commit("a file", "race\nother")
        .record(&flake)
        .commit("a file", "lock\nother")
        .record(&[passed("a")]);
    main.propose("a file", "lock\nchanged").judge(&flake, "--strict").exits(0).says("Likely Flaky");
    main.propose("a file", "race\nother").judge(&flake, "--strict").exits(1).says("undoes part of");
}

#[test]
fn tests_that_stop_running_fail_the_check_unless_that_is_meant() {
    let main = Main::new();
    for (file, flags, exit_code) in [
        ("probe", "", 1),
        ("probe", "--combined --only-new", 1),
        ("probe", "--allow-stopped", 0),
        ("s/a", "", 0),
        ("s/lit.local.cfg", "", 0),
        ("s/rlit.yaml", "", 0),
        ("s/sub/rlit.local.yaml", "", 1),
        ("lit.cfg.py", "", 1),
        ("t/a", "", 1),
    ] {
        let run = main.propose(file, "edit").judge(&[unsupported("a")], flags);
        run.exits(exit_code).says("Tests That Stopped Running").says("```\ns :: a\n```");
    }
    // lit's own report does not name the test's file.
    let report = r#"{"tests": [{"name": "s :: a", "code": "UNSUPPORTED"}, {"name": "s :: b", "code": "PASS"}]}"#;
    main.0.write("results.json", report);
    for (file, exit_code) in [("s/lit.cfg.py", 0), ("t/lit.cfg.py", 1)] {
        main.propose(file, "edit");
        main.0.run("premerge comment --history h.db --platform P results.json").exits(exit_code);
    }

    main.git("checkout -q main");
    main.commit("s/a", "disabled").record(&[unsupported("a")]).propose("probe", "edit");
    main.judge(&[unsupported("a")], "--strict").exits(0).does_not_say("Stopped");
    std::fs::remove_file(main.0.path("h.db")).unwrap();
    main.judge(&[unsupported("a")], "").exits(0).says("There is no advice");
    main.judge(&[unsupported("a")], "--strict").exits(1).says("1 unsupported test");
}

#[test]
fn a_commit_that_lost_a_tests_result_is_passed_over() {
    for (before, now, exit_code) in [(fails(), fails(), 0), (passed("a"), unsupported("a"), 1)] {
        let main = Main::new();
        main.commit("one", "edit").record(&[before]).commit("two", "edit").test(&[passed("b")]);
        main.0.run("premerge record --history h.db results0 results-of-a-lost-shard").exits(0);
        main.propose("own", "change").judge(&[now], "--strict").exits(exit_code);
    }
}

#[test]
fn old_failures_alone_can_go_without_a_comment_but_stopped_tests_cannot() {
    let (main, github) = (Main::new(), GitHub::start(""));
    let post = |test| {
        let (files, head) = (main.test(&[test]), main.git("rev-parse topic"));
        github.state().head.clone_from(&head);
        let args = format!("premerge post --history h.db --only-new --pr 7 --head {head} {files}");
        let mut command = main.0.command(&args);
        github.configure(&mut command);
        main.0.finish(&mut command).exits(0);
        github.own_comments()
    };
    main.commit("culprit", "bad").record(&[fails()]).propose("own", "change");
    main.judge(&[fails()], "--only-new").says("1 already failing").does_not_say("boom");
    assert_eq!(post(fails()).len(), 0);
    main.propose("s/a", "disabled");
    assert!(post(unsupported("a"))[0].contains("Tests That Stopped Running"));
}

#[test]
fn a_job_that_only_comments_sees_the_change_in_the_branch() {
    let main = Main::new();
    main.commit("culprit", "bad").record(&[fails()]);
    for (file, exit_code) in [("own", 0), ("s/a", 1)] {
        main.propose(file, "change").test(&[fails()]);
        let tested = main.git("rev-parse HEAD");
        main.git("checkout -q main");
        main.0.write("results0", main.0.read("results0").replace(&tested, &"a".repeat(40)));
        main.0
            .run("premerge comment --history h.db --strict --fail-on new results0")
            .exits(exit_code);
    }
}
