#[cfg(all(target_os = "linux", feature = "history"))]
mod workflows;

use serde_json::json;

use super::fixtures::{commit, failed, passed, results};
use super::github::{Fault, GitHub, TOKEN};
use crate::support::{Project, Run};

fn scene() -> (Project, GitHub) {
    let project = Project::empty()
        .file("red", results("Linux x64", 2, &[failed("a", "boom")]))
        .file("arm", results("Linux ARM64", 2, &[failed("a", "boom")]))
        .file("green", results("Linux x64", 2, &[passed("a")]));
    (project, GitHub::start(&commit(2)))
}

fn post(project: &Project, github: &GitHub, args: &str) -> Run {
    project.finish(github.configure(
        &mut project.command(&format!("premerge post --pr 7 --head {} {args}", commit(2))),
    ))
}

#[test]
fn each_platform_has_one_comment_and_none_until_it_fails() {
    let (project, github) = scene();
    post(&project, &github, "green").exits(0).says("no comment is needed");
    post(&project, &github, "red arm").exits(0);
    post(&project, &github, "red").says("up to date");
    post(&project, &github, "green").says("updated");
    let comments = github.own_comments();
    assert_eq!((comments.len(), github.state().writes.len()), (2, 3));
    assert!(comments[0].contains("all tests passed") && comments[1].contains("1 test failed"));
}

#[test]
fn a_comment_never_goes_backwards() {
    let (project, github) = scene();
    post(&project, &github, "--run 10.2 red");
    for older in ["9.3", "10"] {
        post(&project, &github, &format!("--run {older} green")).exits(0).says("a newer run");
    }
    github.state().head = commit(5);
    post(&project, &github, "--run 11 green").exits(0).says("not the pull request's latest commit");
    assert!(github.own_comments()[0].contains("1 test failed"));
}

#[test]
fn another_authors_marker_is_left_alone() {
    let (project, github) = scene();
    let forged = (
        "someone".to_owned(),
        "<!--PREMERGE ADVISOR COMMENT: Linux x64-->\n<!--rlit 1 run=999.1-->".to_owned(),
    );
    github.state().comments.push(forged.clone());
    post(&project, &github, "--run 1 red").says("created");
    assert_eq!(github.state().comments[0], forged);
}

#[test]
fn a_fork_is_found_from_the_event_and_not_from_its_artifact() {
    let (project, github) = scene();
    let from = |owner: &str| {
        let run = json!({ "id": 40, "run_attempt": 2, "head_sha": commit(2), "head_branch": "topic", "head_repository": { "owner": { "login": owner } } });
        project.write("event.json", json!({ "workflow_run": run }).to_string());
        project.finish(
            github
                .configure(&mut project.command("premerge post red"))
                .env("GITHUB_EVENT_PATH", "event.json"),
        )
    };
    from("stranger").exits(0).says("nothing is posted");
    from("someone").exits(0).says("created");
    assert!(github.own_comments()[0].contains(&format!("commit={} run=40.2", commit(2))));
}

#[test]
fn a_rate_limit_is_waited_out_and_writes_are_a_second_apart() {
    let (project, github) = scene();
    github.state().faults = [Fault::RateLimit(403, 3), Fault::RateLimit(429, 1)].into();
    post(&project, &github, "red arm").exits(0);
    let state = github.state();
    assert!(!state.came_back_early);
    assert!(state.writes[1] - state.writes[0] >= std::time::Duration::from_secs(1));
}

#[test]
fn nothing_is_sent_during_a_wait_that_is_too_long() {
    for (fault, posted) in [(Fault::RateLimit(403, 600), 0), (Fault::UsesUpLimit, 1)] {
        let (project, github) = scene();
        github.state().faults = [fault].into();
        post(&project, &github, "red arm")
            .exits(2)
            .says("Linux ARM64: not posted")
            .says("nothing more is sent");
        assert_eq!(github.own_comments().len(), posted);
        assert!(!github.state().came_back_early);
    }
}

#[test]
fn one_platforms_refusal_does_not_cost_another_its_comment() {
    let (project, github) = scene();
    github.state().faults = [Fault::Status(422)].into();
    post(&project, &github, "red arm").exits(2).says("status 422").says("ARM64: created");
}

#[test]
fn a_creation_with_no_clear_answer_makes_one_comment() {
    use Fault::{DroppedAfter, DroppedAndLate, DroppedBefore, Status};
    std::thread::scope(|scope| {
        for fault in [DroppedBefore, DroppedAfter, DroppedAndLate, Status(502)] {
            scope.spawn(move || {
                let (project, github) = scene();
                github.state().faults = [fault].into();
                post(&project, &github, "red").exits(0).says("created");
                assert_eq!(github.own_comments().len(), 1);
            });
        }
    });
}

#[test]
fn reads_and_edits_are_sent_again() {
    let (project, github) = scene();
    post(&project, &github, "red").exits(0);
    github.state().read_faults = [Fault::DroppedBefore].into();
    github.state().faults = [Fault::DroppedBefore, Fault::Status(502)].into();
    post(&project, &github, "green").exits(0).says("updated");
    assert!(github.own_comments()[0].contains("all tests passed"));
}

#[test]
fn a_renamed_repository_is_followed_on_its_own_server_alone() {
    let (project, github) = scene();
    github.state().comments = vec![("someone".to_owned(), "Hello".to_owned()); 101];
    github.state().moved_to = Some(github.api.clone());
    post(&project, &github, "red").exits(0).says("created");
    post(&project, &github, "green").exits(0).says("updated");

    let elsewhere = GitHub::start(&commit(2));
    github.state().moved_to = Some(elsewhere.api.clone());
    post(&project, &github, "red").exits(2).says("redirects to another server");
    assert_eq!(elsewhere.state().requests, 0);
}

#[test]
fn an_apps_token_finds_its_own_comment() {
    for lacks_graphql in [false, true] {
        let (project, github) = scene();
        let stamp = if lacks_graphql { "" } else { "<!--rlit 1 run=1.1-->" };
        let others = format!("<!--PREMERGE ADVISOR COMMENT: Linux x64-->\n{stamp}");
        github.state().comments.push(("other[bot]".to_owned(), others.clone()));
        github.state().app = Some("our-ci[bot]");
        github.state().lacks_graphql = lacks_graphql;
        post(&project, &github, "red").exits(0).says("created");
        post(&project, &github, "green").exits(0).says("updated");
        let comments = github.own_comments();
        assert_eq!((comments.len(), &comments[0]), (2, &others));
    }
}

#[test]
fn another_commits_results_are_refused() {
    let (project, github) = scene();
    let child = results("Linux x64", 3, &[failed("a", "boom")]);
    project.write("child", &child);
    project.write("parent", results("Linux GPU", 1, &[passed("a")]));
    for files in ["child", "red parent"] {
        post(&project, &github, files).exits(2).says(&format!("neither {} nor", commit(2)));
    }
    assert_eq!(github.state().requests, 0);
    let with_main = format!("\"parents\":[\"{}\",", commit(9));
    project.write("merge", child.replace("\"parents\":[", &with_main));
    post(&project, &github, "merge").exits(0).says("created");
}

#[test]
fn the_token_goes_nowhere_else() {
    let (project, github) = scene();
    let args = format!("premerge post --pr 7 --head {} red", commit(2));
    let refused = project
        .finish(github.configure(&mut project.command(&args)).env("GITHUB_TOKEN", "ghs_expired"));
    refused.exits(2).says("status 401: Bad credentials").does_not_say("ghs_expired");

    let elsewhere = GitHub::start("");
    github.state().comments = vec![("someone".to_owned(), "Hello".to_owned()); 101];
    github.state().link_base = Some(elsewhere.api.clone());
    post(&project, &github, "red")
        .exits(2)
        .says("the next page is not on GitHub's server")
        .does_not_say(TOKEN);
}

#[test]
fn a_dry_run_writes_nothing() {
    let (project, github) = scene();
    post(&project, &github, "--dry-run red").exits(0).says("1 test failed").says("would create");
    assert!(github.state().writes.is_empty());
    project.run("premerge post --dry-run red").exits(0).says("1 test failed");
}

#[test]
fn a_full_comment_fits_with_its_stamp() {
    let (project, github) = scene();
    let tests: Vec<_> = (0..9000).map(|n| failed(&format!("f/{n}"), "")).collect();
    project.write("many", results("Linux x64", 2, &tests));
    post(&project, &github, &format!("--run {0}.{0} many", u64::MAX)).exits(0);
    assert!(github.own_comments()[0].len() > 65_000);
}
