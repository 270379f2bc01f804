use serde_json::json;

use super::fixtures::{commit, failed, passed, results};
use super::github::{GitHub, TOKEN};
use crate::support::{Project, Run};

fn scene() -> (Project, GitHub) {
    let project = Project::empty()
        .file("red", results("Linux x64", 2, &[failed("a", "boom")]))
        .file("arm", results("Linux ARM64", 2, &[failed("a", "boom")]))
        .file("green", results("Linux x64", 2, &[passed("a")]));
    (project, GitHub::start(&commit(1)))
}

fn post(project: &Project, github: &GitHub, args: &str) -> Run {
    project.finish(github.configure(
        &mut project.command(&format!("premerge post --pr 7 --head {} {args}", commit(1))),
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
        let run = json!({ "id": 40, "run_attempt": 2, "head_sha": commit(1), "head_branch": "topic", "head_repository": { "owner": { "login": owner } } });
        project.write("event.json", json!({ "workflow_run": run }).to_string());
        project.finish(
            github
                .configure(&mut project.command("premerge post red"))
                .env("GITHUB_EVENT_PATH", "event.json"),
        )
    };
    from("stranger").exits(0).says("nothing is posted");
    from("someone").exits(0).says("created");
    assert!(github.own_comments()[0].contains(&format!("commit={} run=40.2", commit(1))));
}

#[test]
fn rate_limits_are_waited_out_and_a_failed_creation_is_not_repeated() {
    let (project, github) = scene();
    github.state().refusals = [502].into();
    post(&project, &github, "red").exits(2).says("status 502");
    github.state().refusals = [403, 429].into();
    post(&project, &github, "red").exits(0);
    github.state().refusals = [502].into();
    post(&project, &github, "green").exits(0).says("updated");
    assert_eq!(github.own_comments().len(), 1);
    assert!(!github.state().came_back_early);
}

#[test]
fn the_token_goes_nowhere_else() {
    let (project, github) = scene();
    let args = format!("premerge post --pr 7 --head {} red", commit(1));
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
