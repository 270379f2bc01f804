//! Warm starts under the external shell, which must not be able to tell.

use super::warm::{IN_ORDER, primed, warm_starts};
use crate::support::{Project, has_ended};

/// The suite has these RUN lines as tests, after those that start the servers.
fn under_bash(lines: &[&str]) -> Project {
    let mut project = primed("warm_tools: [tool]\nshell: external", &[]);
    // These give the tool other variables, and so need servers of their own.
    for number in 0..3 {
        let test =
            "RUN: x=$(tool once) && (cd %S && tool once && (exec tool once)) && exec tool once";
        project = project.test(&format!("b{number}"), test);
    }
    for (number, line) in lines.iter().enumerate() {
        project = project.test(&format!("z{number:02}"), format!("RUN: {line}"));
    }
    project
}

#[test]
fn the_shell_and_the_tool_see_the_same_world() {
    let project = under_bash(&[
        "mkdir -p %t.d && cd %t.d && { echo in | tool describe 'a b' '' é; echo $?; } | sort > %t",
        "env | grep -v 'lit-tmp-' | sort > %t; ls /proc/self/fd >> %t",
        "{ tool abort; echo $?; } > %t 2> /dev/null",
        "{ tool yes | head -1; echo ${PIPESTATUS[@]}; } > %t",
        "rm -f %t.go; { { yes; touch %t.go; } | tool close-input %t.go; echo $?; } > %t",
        "echo $(tool names) > %t; exec tool names >> %t",
    ]);
    let outputs = || [0, 1, 2, 3, 4, 5].map(|n| project.read(&format!("s/Output/z0{n}.test.tmp")));
    project.run(&format!("{IN_ORDER} --cold")).exits(0).says("Warm starts: 0 of");
    let cold = outputs();
    assert_eq!(cold[2..5], ["134\n", "y\n141 0\n", "0\n"]);
    let before = warm_starts(&project.run(&format!("{IN_ORDER} --filter-out z0")));
    assert_eq!(warm_starts(project.run(IN_ORDER).exits(0)), before + 6);
    assert_eq!(outputs(), cold);
}

#[test]
fn a_command_that_inherits_something_from_the_shell_starts_cold() {
    let project = under_bash(&[
        "tool fail-cold",
        "ulimit -t 100 && tool fail-warm",
        "umask 077 && tool fail-warm",
        "trap '' PIPE && tool fail-warm",
        "set -m && tool fail-warm",
        "tool fail-warm 3> %t",
        "tool fail-warm <&-",
        "mkdir %t.d && cd %t.d && rmdir %t.d && tool fail-warm",
        "LD_PRELOAD= tool fail-warm",
        "cd / && (ulimit -t 100) && tool fail-cold",
    ]);
    project.run(IN_ORDER).exits(0).does_not_say("warm starts for tool: s ::");
}

#[test]
fn no_test_gets_a_server_twice() {
    let test = "tool address > %t.1 && tool address > %t.2 && ! cmp %t.1 %t.2 && tool fail-cold";
    under_bash(&[test; 3]).run(IN_ORDER).exits(0).does_not_say("note:");
}

#[test]
fn a_command_that_the_script_could_signal_starts_cold() {
    let lines = ["(tool fail-warm) & wait $!", "f() { exec tool fail-warm; }; f & wait $!"];
    under_bash(&lines.repeat(4)).run(IN_ORDER).exits(0).does_not_say("note:");
}

#[test]
fn a_timeout_reaches_a_fork() {
    let project = under_bash(&["tool hang"]);
    project.run(&format!("{IN_ORDER} --timeout 3")).says("TIMEOUT: s :: z00");
    assert!(has_ended(&project.read("s/pid")));
}
