//! Generated files, many to a run.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::Project;

const LEADERS: &str = "(; |// |#|\t|x // |\u{feff}|é |)";
const WORDS: &str = "(CHECK|CHECk|CHEKC|A|A-B|COM|RUN|xRUN|RNU|REQUIRES?|XFAIL|DEFINE|END.|#--- a)";
const SUFFIXES: &str =
    r"([-_ =:–]?(NEXT|NXET|not|DAG|LABLE|EMPTY|COUNT-?[02]?|B|\{LITERAL\}|\{é\}|)){0,2}";
const PIECES: &str = r#"(:|:| :|;|：|}|)( |a|é|\\d|\\|\{\{|\}\}|\[\[X:|\]\]|\[|%s|%if a %\{|%\}|\||FileCheck|'|'''|R"\(|<<EOF|\r|\*){0,7}"#;
const COMMANDS: &str = r"(; RUN: (split-file %s %t && )?echo \| FileCheck (%s|%s|%t/a) (--check-prefixes=A,CHECK,A-B,A-N|--implicit-check-not=' ?\{\{\\d\}\}'|)\n)";

fn file() -> impl Strategy<Value = Vec<u8>> {
    let line = prop_oneof![
        9 => (LEADERS, WORDS, SUFFIXES, PIECES, "(\n|\n|\r\n|)")
            .prop_map(|(a, b, c, d, e)| [a, b, c, d, e].concat().into_bytes()),
        1 => prop::collection::vec(any::<u8>(), 0..12),
    ];
    (COMMANDS, prop::collection::vec(line, 0..8))
        .prop_map(|(run, lines)| [run.into_bytes(), lines.concat()].concat())
}

proptest! {
    #![proptest_config(Config {
        cases: 4,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_file_is_linted_and_a_second_fix_changes_nothing(files in prop::collection::vec(file(), 400)) {
        let project = Project::native("");
        let name = |number| format!("s/{number}.test");
        files.iter().enumerate().for_each(|(number, file)| project.write(&name(number), file));
        let read_all = || (0..files.len()).map(|number| fs::read(project.path(&name(number))).unwrap()).collect::<Vec<_>>();

        let shown = project.run("lint s");
        prop_assert!(!shown.exits(1).stdout.contains(|c: char| c.is_control() && c != '\n'));
        project.run("lint --fix s").exits(1).says("after fixing").does_not_say("= fix:");
        let fixed = read_all();
        let line_ends = |file: &[u8]| file.iter().copied().filter(|byte| b"\r\n".contains(byte)).collect::<Vec<_>>();
        prop_assert!(files.iter().zip(&fixed).all(|(old, new)| line_ends(old) == line_ends(new)));
        project.run("lint --fix s").exits(1).does_not_say("after fixing");
        prop_assert!(read_all() == fixed);
    }
}
