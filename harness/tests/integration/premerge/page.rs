use std::process::Command;

use serde_json::{Value, json};

use super::fixtures::{failed, passed, results};
use crate::support::Project;

const HOSTILE: &str = "</script><script>document.title = 'taken'</script><!-- <img src=x onerror=\"document.title = 'taken'\">";

fn page(tests: usize) -> Project {
    let timed = |n: usize| {
        let mut test = passed(&format!("t{n:06}"));
        (test["seconds"], test["at"]) =
            (json!(if n == 7 { 9.0 } else { 0.01 }), json!([n as f64 / 400.0, n % 4]));
        test
    };
    let mut all: Vec<Value> = (0..tests).map(timed).collect();
    let linux = results("Linux", 2, &all);
    all[5] = failed("t000005", &format!("needle {HOSTILE}"));
    all.push(passed(HOSTILE));
    let project =
        Project::empty().file("linux", linux).file("windows", results("Windows", 2, &all));
    project
        .run("report linux windows --expect GPU -o page.html")
        .exits(0)
        .says("GPU: No results arrived");
    project
}

#[test]
fn the_page_holds_its_data_and_loads_nothing() {
    let page = page(10).read("page.html");
    assert_eq!((page.matches("</script").count(), page.matches("<!--").count()), (2, 0));
    assert!(page.contains("default-src 'none'"));
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = serde_json::from_str(data).unwrap();
    assert_eq!(data["names"][0], format!("s :: {HOSTILE}"));
    assert_eq!(data["platforms"][2]["states"], "ppppppfpppp");
}

#[test]
#[ignore = "needs Chromium, on PATH or in CHROMIUM"]
fn a_browser_can_use_a_page_of_100_000_tests() {
    let project = page(100_000);
    let driver = format!("<script>{}</script></body>", include_str!("use_page.js"));
    project.write("driven.html", project.read("page.html").replace("</body>", &driver));
    let mut browser =
        Command::new(std::env::var_os("CHROMIUM").unwrap_or_else(|| "chromium".into()));
    browser.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    browser.args(["--disable-sync", "--disable-quic", "--window-size=1400,800", "--dump-dom"]);
    // Chromium has no sandbox for root.
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        browser.arg("--no-sandbox");
    }
    browser
        .arg(format!("--user-data-dir={}", project.path("profile").display()))
        .arg(project.path("driven.html"));
    let dom = String::from_utf8(browser.output().unwrap().stdout).unwrap();
    let seen = dom
        .split_once("<pre id=\"seen\">")
        .expect("the page's script failed")
        .1
        .split_once("</pre>")
        .unwrap()
        .0;
    insta::assert_snapshot!(seen);
}
