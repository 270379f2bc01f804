//! A real failure keeps its signature when its folder moves.

use crate::support::Project;

#[test]
fn real_failures_are_known_in_another_folder_under_either_shell() {
    for shell in ["internal", "external"] {
        let project = Project::empty();
        let run = |folder: &str, word: &str| {
            project.write(
                &format!("{folder}/s/rlit.yaml"),
                format!("name: s\nsuffixes: [.test]\nshell: {shell}\n"),
            );
            project.write(
                &format!("{folder}/s/a.test"),
                "RUN: echo %s %t > %t\nRUN: cat %t %S/word | FileCheck %s\nCHECK: tmp good\n",
            );
            project.write(&format!("{folder}/s/word"), word);
            project.run(&format!("{folder}/s --results r")).exits(1);
        };
        let base = super::fixtures::commit(1);
        run("one", "bad");
        project.run(&format!("premerge record --history h.db --commit {base} r")).exits(0);
        for (word, exit_code) in [("bad", 0), ("worse", 1)] {
            run("a/longer/folder", word);
            project
                .run(&format!("premerge comment --history h.db --base {base} --fail-on new r"))
                .exits(exit_code);
        }
    }
}
