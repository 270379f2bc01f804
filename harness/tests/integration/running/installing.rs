//! What an installed rlit needs around it: completions, the launcher, and its Python environment.

use std::process::Command;

use crate::support::{Project, RLIT};

/// What bash's completion function offers for the last word of `line`, sorted.
fn bash_offers(project: &Project, line: &str) -> String {
    const PRESS_TAB: &str = r#"eval "$("$0" completions bash)"
        COMP_WORDS=(rlit "$@") COMP_CWORD=$#
        _rlit rlit "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}" 2>/dev/null
        printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort | paste -sd, -"#;
    let mut bash = Command::new("bash");
    bash.args(["-c", PRESS_TAB, RLIT]).args(line.split(' ')).current_dir(project.root());
    project.finish(&mut bash).exits(0).stdout.trim_end().to_owned()
}

#[test]
fn bash_completes_flags_subcommands_and_paths() {
    let project = Project::empty().file("do this/a.test", "");
    for (line, offers) in [
        ("do", "do this,doctor"),
        ("--time-te", "--time-tests"),
        ("s --order l", "lexical"),
        ("s --order = l", "lexical"),
        ("gpu ", "judge,list,run"),
        ("premerge post a.xml --dry", "--dry-run"),
        ("report --output do", "do this"),
        ("doctor --trip", "--triple"),
        // Left to bash, which then completes a path.
        ("-v do", ""),
        ("report ", ""),
    ] {
        assert_eq!(bash_offers(&project, line), offers, "rlit {line}");
    }
}

#[test]
fn each_shells_script_has_the_subcommands_flags_and_nothing_hidden() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let run = Project::empty().run(&format!("completions {shell}"));
        run.exits(0).says("verify-warm").says("flaky-days").does_not_say("ask-driver");
    }
}

#[test]
fn every_command_has_help_of_its_own_that_fits_a_narrow_terminal() {
    let project = Project::empty();
    let help = |name: &str| {
        project.finish(project.command(&format!("{name} --help")).env("COLUMNS", "80"))
    };
    let main = help("").stdout;
    let (_, others) = main.split_once("Other commands:\n").unwrap();
    for name in others.lines().filter_map(|line| line.strip_prefix("  rlit ")?.split(' ').next()) {
        let own = help(name).exits(0).says(&format!("Usage: rlit {name}")).stdout.clone();
        assert_ne!(own.lines().next(), main.lines().next(), "{name}");
        assert!(own.lines().chain(main.lines()).all(|line| line.chars().count() <= 80), "{own}");
    }
    assert!(
        others.lines().all(|line| line.starts_with("  rlit ")),
        "a summary is too long:\n{others}"
    );
}

/// A virtual environment `venv` that holds rlit and a `lit` package, and a suite that needs that package.
fn in_environment() -> Project {
    let project =
        Project::python("lit_config.note('lit is from ' + lit.__file__)").test("a", "RUN: :");
    let script = r#"python3 -m venv --without-pip venv
        ln "$0" venv/bin/rlit || cp "$0" venv/bin/rlit
        cp -R "$1/crates/suite/python/stand_in/lit" venv/lib/python3*/site-packages/
        cp "$1/python/wheel/scripts/rlit-launcher.py" venv/bin/
        printf '#!%s\n' "$PWD/venv/bin/python" >venv/bin/lit && chmod +x venv/bin/lit"#;
    let mut sh = Command::new("sh");
    sh.args(["-ec", script, RLIT, env!("CARGO_MANIFEST_DIR")]);
    project.finish(sh.current_dir(project.root())).exits(0);
    project
}

const OWN_LIT: &str = "lit is from $ROOT/venv/";

#[test]
fn rlit_uses_the_environment_that_it_is_installed_in() {
    let project = in_environment();
    let run = |args: &[&str]| {
        project.finish(
            Command::new(project.path("venv/bin/rlit")).args(args).current_dir(project.root()),
        )
    };
    run(&["s"]).has_verdicts("a=PASS").says(OWN_LIT);
    run(&["s", "--python=python3"]).has_verdicts("a=PASS").does_not_say(OWN_LIT);

    // pipx's environments hold one tool, and are of use only if lit has been added.
    project.write("venv/pipx_metadata.json", "{}");
    run(&["s"]).says(OWN_LIT);
    std::fs::remove_file(project.path("venv/bin/lit")).unwrap();
    run(&["s"]).has_verdicts("a=PASS").does_not_say(OWN_LIT);
}

#[test]
fn the_wheels_launcher_finds_the_rlit_and_the_lit_beside_it() {
    let project = in_environment().test("b", "RUN: false");
    let mut python = Command::new("python3");
    // With -S this Python has no lit package.
    python.args(["-S", "venv/bin/rlit-launcher.py", "s"]).current_dir(project.root());
    project.finish(&mut python).exits(1).has_verdicts("a=PASS b=FAIL").says(OWN_LIT);

    std::fs::remove_file(project.path("venv/bin/rlit")).unwrap();
    project.finish(&mut python).exits(2).says("cannot start $ROOT/venv/bin/rlit");
}
