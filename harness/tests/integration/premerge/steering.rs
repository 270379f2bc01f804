//! The owner's commands, each against a file and against a server.

use serde_json::Value;

use super::fixtures::{failed, passed, results};
use super::server::Server;
use crate::support::{Project, Run};

struct Owner<'a> {
    project: &'a Project,
    history: String,
    token: &'a str,
}

impl Owner<'_> {
    fn run(&self, args: &str) -> Run {
        let mut command =
            self.project.command(&format!("premerge {args} --history {}", self.history));
        self.project.finish(command.env("RLIT_HISTORY_TOKEN", self.token))
    }

    fn judge(&self, test: Value, flags: &str) -> Run {
        self.project.write("proposed", results("P", 6, &[test]));
        self.run(&format!("comment --fail-on new proposed {flags}"))
    }
}

/// `broken` fails from commit 4, and commit 3 has no run. Commit 1 is run again at the end.
fn with_each_history(check: impl Fn(&Owner<'_>)) {
    for has_server in [false, true] {
        let project = Project::empty().file("third", results("Q", 3, &[passed("rare")]));
        let server = has_server.then(|| Server::start(&project, "secret"));
        let history =
            server.as_ref().map_or("h.db".to_owned(), |it| format!("http://{}", it.address));
        let owner = Owner { project: &project, history, token: "secret" };
        owner.run("record third").exits(0);
        for (number, failing) in
            [(1, "rare"), (2, "flaky"), (2, ""), (5, "broken"), (4, "broken"), (1, "rare")]
        {
            let test = |name| if name == failing { failed(name, "boom") } else { passed(name) };
            project.write("main", results("P", number, &["broken", "flaky", "rare"].map(test)));
            owner.run("record main").exits(0);
        }
        check(&owner);
    }
}

#[test]
fn health_and_timelines_go_by_commit() {
    with_each_history(|owner| {
        let shown =
            [owner.run("health"), owner.run("timeline 's :: flaky' --platform P --limit 5")];
        let filters =
            vec![(r"\d{4}-\d\d-\d\d \d\d:\d\d", "YYYY-MM-DD HH:MM"), (r"\d minute.", "N minutes")];
        insta::with_settings!({ filters => filters }, {
            insta::allow_duplicates!(insta::assert_snapshot!("health", shown.map(|run| run.stdout).join("\n")));
        });
        let health: Value = serde_json::from_str(&owner.run("health --json").stdout).unwrap();
        assert_eq!(
            (&health["version"], &health["platforms"][0]["flaky"][0]["runs"]),
            (&1.into(), &6.into())
        );
        owner.run("timeline s.s/flaky").exits(2).says(r#"it has "s :: flaky""#);
        owner.run("health --platform R").exits(2).says(r#"it has ["P", "Q"]"#);
    });
}

#[test]
fn a_quarantine_excuses_only_what_main_has_had() {
    with_each_history(|owner| {
        let quarantine = |flags: &str| owner.run(&format!("quarantine 's :: rare' {flags}"));
        quarantine("--until 2001-01-01 --reason old").exits(2).says("has passed");
        quarantine("--until 2999-02-30 --reason odd").exits(2).says("is not a date");
        quarantine("--until 2999-01-01 --reason ' '").exits(2).says("a reason is one line");
        quarantine("--until 2999-01-01 --reason elsewhere --platform Q").exits(0);
        owner.judge(failed("rare", "boom"), "").exits(1).does_not_say("elsewhere");
        quarantine("--until 2999-01-01 --reason 'a race <b>'").exits(0);
        owner
            .judge(failed("rare", "boom"), "")
            .exits(0)
            .says("(Quarantined)")
            .says("2999-01-01: a race &lt;b&gt;");
        owner.judge(failed("rare", "bang"), "").exits(1).says("main has not had this failure");
        let mut edited = failed("rare", "boom");
        edited["failure"]["digest"] = "other".into();
        owner.judge(edited, "").exits(1);
        owner.project.write("changed", "s/rare\n");
        owner
            .judge(failed("rare", "boom"), "--changed-files changed")
            .exits(1)
            .says("edits s/rare");
        owner.run("health").says("a race <b>");

        owner.run("unquarantine 's :: rare' --platform Q").exits(2).says("on all platforms");
        owner.run("unquarantine 's :: rare'").exits(0).says("on Q").says("on all platforms");
        owner.judge(failed("rare", "boom"), "").exits(1);
        owner.run("unquarantine 's :: rare'").exits(2).says("is not quarantined");

        quarantine("--until 2999-01-01 --reason ended").exits(0);
        let database = rusqlite::Connection::open(owner.project.path("h.db")).unwrap();
        database.execute("UPDATE quarantines SET until = date('now', '-1 day')", []).unwrap();
        owner.judge(failed("rare", "boom"), "").exits(1).does_not_say("ended");
    });
}

#[test]
fn a_forgotten_run_is_no_evidence_and_a_backup_still_has_it() {
    with_each_history(|owner| {
        owner.run("backup copy.db").exits(0);
        owner.run("backup main").exits(2).says("cannot write main");
        assert!(owner.project.read("main").contains("rlit_results"));
        owner.judge(failed("flaky", "boom"), "").exits(0);
        owner.run("forget --commit 0000000").exits(2).says("several commits");
        owner.run("forget --commit ''").exits(2);
        owner.run("forget --run 3 --platform Q").exits(2).says("no such run");
        owner.run("forget --run 3").exits(0).says("P: forgot run 3 of 0000000002");
        owner.judge(failed("flaky", "boom"), "").exits(1);
        owner.run("forget --commit 0000000005").exits(0);
        owner.run("health").says("P at 0000000004").says("1 broken, 0 flaky");
        owner
            .project
            .run("premerge health --history copy.db")
            .says("P at 0000000005")
            .says("1 flaky");
    });
}

#[test]
fn a_server_is_steered_only_with_its_token() {
    let project = Project::empty();
    let server = Server::start(&project, "secret");
    let stranger =
        Owner { project: &project, history: format!("http://{}", server.address), token: "guess" };
    for args in [
        "quarantine a --until 2999-01-01 --reason b",
        "unquarantine a",
        "forget --run 1",
        "backup copy.db",
    ] {
        stranger.run(args).exits(2).says("status 401");
    }
    stranger.run("health").exits(0).says("No run is recorded.");
}
