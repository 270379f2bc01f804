//! A repository's main and a pull request, from real runs to the comments on GitHub.

use super::fixtures::git;
use super::github::GitHub;
use crate::support::{Project, Run};

const PLATFORMS: [(&str, &str); 2] = [("Linux x64", "linux"), ("Windows x64", "windows")];

/// The "compiler" is `cat`: what it prints for a test is a file of the repository.
struct Scene {
    project: Project,
    runs: std::cell::Cell<u32>,
}

impl Scene {
    fn new() -> Self {
        let config = "name: s\nsuffixes: [.test]\nparameters: {os: linux}\nsubstitutions: {'%os': '${param.os}'}\n";
        let project = Project::empty()
            .file("repo/s/rlit.yaml", config)
            .file("repo/.gitignore", "Output\n.lit*\n.rlit*\n*.luck\n");
        let scene = Self { project, runs: 0.into() };
        for name in ["fine", "regressed", "broken", "changed"] {
            scene.project.write(
                &format!("repo/s/{name}.test"),
                format!("RUN: cat %S/../%os/{name} | FileCheck %s\nCHECK: good\n"),
            );
            PLATFORMS.iter().for_each(|(_, os)| scene.prints(os, name, "good"));
        }
        scene
            .project
            .write("repo/s/flaky.test", "RUN: cat %S/../%os.luck | FileCheck %s\nCHECK: good\n");
        scene.git("init -q -b main");
        scene
    }

    fn prints(&self, os: &str, test: &str, text: &str) {
        self.project.write(&format!("repo/{os}/{test}"), format!("{text}\n"));
    }

    fn git(&self, args: &str) -> String {
        git(&self.project.path("repo"), args)
    }

    fn commit(&self) -> String {
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
        self.git("rev-parse HEAD")
    }

    /// As Actions does: a shallow clone, here in a new folder each time. Gives the folder.
    fn test(&self, luck: &str, depth: u32) -> String {
        let clone = format!("clone{}", "x".repeat(self.runs.replace(self.runs.get() + 1) as usize));
        git(self.project.root(), &format!("clone -q --no-local --depth {depth} repo {clone}"));
        self.project.write(&format!("{clone}/linux.luck"), format!("{luck}\n"));
        self.project.write(&format!("{clone}/windows.luck"), "good\n");
        for (platform, os) in PLATFORMS {
            self.rlit(
                &clone,
                &format!("s -Dos={os} --platform '{platform}' --results ../results/{os}.jsonl"),
                None,
            );
        }
        clone
    }

    fn rlit(&self, folder: &str, args: &str, github: Option<&GitHub>) -> Run {
        std::fs::create_dir_all(self.project.path("results")).unwrap();
        let mut command = self.project.command(args);
        github.map(|github| github.configure(&mut command));
        self.project.finish(command.current_dir(self.project.path(folder)))
    }

    fn record(&self, luck: &str) {
        self.rlit(&self.test(luck, 2), "premerge record --history ../main.db ../results", None)
            .exits(0);
    }

    /// Tests the branch `topic` merged into main, and posts. Gives the clone, and the branch's head.
    fn propose(&self, luck: &str, github: &GitHub) -> (String, String) {
        let head = self.commit();
        github.state().head.clone_from(&head);
        self.git("checkout -q -B merge main");
        self.git("merge -q --no-ff -m merge topic");
        let clone = self.test(luck, 1);
        self.git("checkout -q topic");
        let args = format!(
            "premerge post --history ../main.db --pr 7 --head {head} --run {} ../results",
            self.runs.get()
        );
        self.rlit(&clone, &args, Some(github)).exits(0);
        (clone, head)
    }
}

#[test]
fn a_pull_request_learns_which_failures_are_its_own() {
    let (scene, github) = (Scene::new(), GitHub::start(""));
    github.state().comments = vec![("someone".to_owned(), "Looks fine".to_owned()); 130];
    let good = scene.commit();
    scene.record("good");
    scene.commit();
    for (_, os) in PLATFORMS {
        scene.prints(os, "broken", "bad");
        scene.prints(os, "changed", "wrong");
    }
    let bad = scene.commit();
    scene.record("unlucky");
    scene.record("good");
    let base = scene.commit();
    scene.record("good");

    scene.git("checkout -q -b topic");
    scene.prints("windows", "regressed", "worse");
    scene.prints("linux", "changed", "wrong in another way");
    let (clone, head) = scene.propose("unlucky", &github);
    let [linux, windows] = <[String; 2]>::try_from(github.own_comments()).unwrap();
    let merge = scene.git("rev-parse merge");
    let readable = |text: &str| {
        let ids =
            [(&good, "GOOD"), (&bad, "BAD"), (&base, "BASE"), (&head, "HEAD"), (&merge, "MERGE")];
        let text = ids
            .iter()
            .fold(text.replace(&head, "HEAD"), |text, (id, name)| text.replace(&id[..10], name));
        // The logs have this machine's paths.
        super::fixtures::outside_fences(&text).join("\n")
    };
    insta::assert_snapshot!("linux", readable(&linux));
    insta::assert_snapshot!("windows", readable(&windows));
    let combined = scene.rlit(
        &clone,
        "premerge comment --combined --fail-on new --history ../main.db ../results",
        None,
    );
    insta::assert_snapshot!(
        "combined",
        readable(combined.exits(1).stdout.split("\n## ").next().unwrap())
    );
    let reproduce = windows
        .lines()
        .find_map(|line| line.strip_prefix("rlit ").filter(|args| args.contains("regressed")));
    scene.rlit(&clone, &reproduce.unwrap().replace('\\', "/"), None).has_verdicts("regressed=FAIL");

    // With its own failures mended, only main's remain.
    scene.prints("windows", "regressed", "good");
    scene.prints("linux", "changed", "wrong");
    let (clone, _) = scene.propose("good", &github);
    assert!(
        github
            .own_comments()
            .iter()
            .all(|comment| comment.contains("**0 new**, 2 already failing"))
    );
    scene
        .rlit(&clone, "premerge comment --fail-on new --history ../main.db ../results", None)
        .exits(0);
    scene.rlit(&clone, "premerge comment --history ../main.db ../results", None).exits(1);

    // An edit of a failing test makes the failure the editor's, even in a clone that cannot diff.
    scene
        .project
        .write("repo/s/broken.test", scene.project.read("repo/s/broken.test") + "CHECK: more\n");
    scene.propose("good", &github);
    assert!(
        github
            .own_comments()
            .iter()
            .all(|comment| comment.contains("the test has been edited since"))
    );

    for (_, os) in PLATFORMS {
        scene.prints(os, "broken", "good\nmore");
        scene.prints(os, "changed", "good");
    }
    scene.propose("good", &github);
    let comments = github.own_comments();
    assert_eq!(comments.len(), 2);
    assert!(
        comments.iter().all(|comment| comment.contains("* 5 tests passed\n\n:white_check_mark:")),
        "{comments:?}"
    );
}

#[test]
fn git_says_which_tests_of_another_runner_are_edited() {
    let junit = r#"<testsuite name="pytest"><testcase classname="tests.test_a" name="test_x"><failure>boom</failure></testcase></testsuite>"#;
    let project =
        Project::empty().file("r.xml", junit).file("tests/test_a.py", "1").file("other.py", "1");
    let commit =
        || ["add -A -- :!h.db", "commit -q -m change"].map(|args| git(project.root(), args));
    git(project.root(), "init -q");
    commit();
    project.run("premerge record --history h.db r.xml").exits(0);
    project.write("other.py", "2");
    commit();
    project
        .run("premerge comment --fail-on new --history h.db r.xml")
        .exits(0)
        .says("Likely Already Failing");
    project.write("tests/test_a.py", "2");
    project
        .run("premerge comment --fail-on new --history h.db r.xml")
        .exits(1)
        .says("this change edits tests/test_a.py");
}

#[test]
fn uncommitted_edits_are_compared_with_their_own_commit() {
    let scene = Scene::new();
    let run = |then: &str| {
        scene.rlit("repo", "s/broken.test --results ../results/r", None);
        scene.rlit("repo", &format!("premerge {then} --history ../main.db ../results"), None)
    };
    for printed in ["bad", "good"] {
        scene.prints("linux", "broken", printed);
        scene.commit();
        run("record").exits(0);
    }
    scene.prints("linux", "broken", "bad");
    run("comment --fail-on new").exits(1).says("It passed at");
}
