//! Uses the page as a person would: on a desktop, on a phone, and by keyboard alone.

use serde_json::{Value, json};

use super::browser::Browser;
use super::{BUILD_LOG, HOSTILE, suite_with_a_mismatch};
use crate::premerge::fixtures::{failed, passed, results};
use crate::support::Project;

const CHOSEN: &str = "#details h2";
const OPEN_TAB: &str = "[role=tab][aria-selected=true]";
const NAMES: &str = "#rows .name";
/// Nothing scrolls sideways, and nothing is cut off for want of that.
const FITS: &str = "all('html, header, nav, #table, #timeline, #details, pre').every((it) => \
    it.scrollWidth <= it.clientWidth)";

fn long_name() -> String {
    format!("{}the-end.ll", "a-long-folder/".repeat(20))
}

fn with_code(mut test: Value, code: &str) -> Value {
    test["code"] = code.into();
    test
}

/// Tests that take `seconds` each, and that two workers take in turn.
fn in_two_lanes(mut tests: Vec<Value>, seconds: f64) -> Vec<Value> {
    for (at, test) in tests.iter_mut().enumerate() {
        (test["seconds"], test["at"]) =
            (json!(seconds), json!([(at / 2) as f64 * seconds, at % 2]));
    }
    tests
}

/// Five platforms and no history. The build fails on the first, and tests on the last two, of which
/// `Real` is a real run.
fn five_platforms() -> Project {
    let project = suite_with_a_mismatch();
    project.run("s --platform Real --results 5").exits(1);
    let usual = vec![
        passed("add.test"),
        passed(&long_name()),
        passed("hangs"),
        with_code(passed("marked"), "XFAIL"),
        with_code(passed("optional"), "UNSUPPORTED"),
        passed("vague"),
    ];
    let log = format!("a needle in hay {HOSTILE}\n{}\n", "x".repeat(3000));
    let failing = vec![
        passed("add.test"),
        failed(&long_name(), &log),
        with_code(failed("hangs", "a needle, but no hay"), "TIMEOUT"),
        with_code(failed("marked", ""), "XPASS"),
        failed("optional", "boom"),
        with_code(failed("vague", "Test has no 'RUN:' line"), "UNRESOLVED"),
    ];
    project.write("1", BUILD_LOG);
    project.write("2", results("Linux", 2, &in_two_lanes(usual.clone(), 1.0)));
    project.write("3", results("macOS", 2, &usual));
    project.write("4", results("Windows", 2, &in_two_lanes(failing, 2.0)));
    let files = [("GPU", 1), ("Linux", 2), ("macOS", 3), ("Windows", 4), ("Real", 5)];
    let files = files.map(|(platform, file)| format!("--platform {platform} {file}")).join(" ");
    project.run(&format!("report {files} -o page.html")).exits(0);
    project
}

/// What the table's cells say of each row, without the times.
fn cells(browser: &mut Browser) -> String {
    let rows = "all('#rows .row').map((row) => [row.querySelector('.name').title.slice(-15),
        ...[...row.querySelectorAll('.cell')].map((cell) => cell.innerText.replace(/\\s*[0-9.]+ m?s$/, ''))
        ].join(' | ').replaceAll('\\n', ', ')).join('\\n')";
    browser.value(rows).as_str().unwrap().to_owned()
}

fn assert_the_long_name_shows_its_end(browser: &mut Browser) {
    browser.assert(
        "const name = one('.name[title$=\"the-end.ll\"]');
        const [box, text] = [name, name.firstChild].map((it) => it.getBoundingClientRect());
        text.left < box.left && text.right <= box.right + 1 && box.right <= innerWidth",
    );
}

#[test]
#[ignore = "needs Chromium, on PATH or in CHROMIUM"]
fn at_1440_pixels_every_platform_and_outcome_is_in_sight() {
    let project = five_platforms();
    let browser = &mut Browser::open(&project, 1440, 900);
    browser.assert("innerWidth === 1440");
    let overview = browser.text("#headline, .card, #remarks li, #count, #heading");
    insta::assert_snapshot!("overview_and_table", format!("{overview}\n{}", cells(browser)));
    browser.assert(FITS);
    assert_the_long_name_shows_its_end(browser);
    assert_eq!(browser.text(CHOSEN), "Build step lib/a.o");

    browser.click("#rows .row:nth-child(3) .name");
    assert_eq!(browser.text(OPEN_TAB), "Real FAIL");
    let difference = browser.text(".difference .expected, .difference .actual, .difference em");
    assert_eq!(
        difference,
        "expected %sum = add i64 %a, %b\ni64\nactual 2 %sum = add i32 %a, %b\ni32"
    );
    browser.click("article .copy");
    browser.wait_for("one('article .copy').textContent === 'Copied'");
    assert_eq!(browser.value("navigator.clipboard.readText()"), "rlit -v s/add.test");
    browser.click("[role=tab]:nth-child(2)");
    assert_eq!(browser.text(OPEN_TAB), "Linux PASS");
    assert_eq!(browser.text(".difference"), "");

    // Over plain HTTP there is no `navigator.clipboard`.
    browser.click("#rows .row:nth-child(2) .name");
    browser.value("navigator.clipboard.writeText = undefined");
    browser.click("article .copy");
    browser.assert("navigator.clipboard.readText().then((text) => text.endsWith('the-end.ll'))");

    assert!(browser.text(".log pre").contains(HOSTILE));
    browser.assert("!one('img') && document.title === 'Test results'");
    browser.assert(FITS);
    browser.click(".log input");
    browser.assert("one('.log pre').scrollWidth > 3000");
}

#[test]
#[ignore = "needs Chromium, on PATH or in CHROMIUM"]
fn the_address_holds_the_view_and_back_restores_it() {
    let project = five_platforms();
    let browser = &mut Browser::open(&project, 1440, 900);
    let controls = "[one('#search').value, one('#result').value, one('#platform').value, \
        one('#views [aria-pressed=true]').textContent, one('#count').value].join()";
    browser.click("#search");
    browser.type_text("NEEDLE hay");
    assert_eq!(browser.value(controls), "NEEDLE hay,,,Tests,2 of 6 tests");
    assert_eq!(browser.text(".log mark"), "needle\nhay");
    browser.click(".card[value=Windows]");
    browser.click("#views [value=slowest]");
    browser.click("#rows .row:nth-child(2)");
    let link = "#view=slowest&search=NEEDLE+hay&platform=Windows&test=s+%3A%3A+hangs";
    assert_eq!(browser.value("location.hash"), link);

    for before in [
        "NEEDLE hay,,Windows,Slowest,2 of 6 tests",
        "NEEDLE hay,,Windows,Tests,2 of 6 tests",
        "NEEDLE hay,,,Tests,2 of 6 tests",
        ",,,Tests,6 tests, 1 build error",
    ] {
        browser.back();
        assert_eq!(browser.value(controls), before);
    }

    browser.load(link);
    assert_eq!(browser.value(controls), "NEEDLE hay,,Windows,Slowest,2 of 6 tests");
    assert_eq!(browser.text(&format!("{CHOSEN}, {OPEN_TAB}")), "s :: hangs\nWindows TIMEOUT");
    browser.load("#view=x&result=constructor&platform=gone&test=gone&on=%");
    assert_eq!(browser.value(controls), ",,,Tests,6 tests, 1 build error");
    assert_eq!(browser.text("#panel"), "These results have no test of this name.");

    browser.load("#result=differs&search=optional");
    assert_eq!(browser.text(NAMES), "s :: optional");
    browser.load("#result=code:XFAIL");
    assert_eq!(browser.text(NAMES), "s :: marked");
    browser.load("#search=%22needle+in%22");
    assert_eq!(browser.text("#count, #rows mark"), "1 of 6 tests\nneedle in");
    browser.load("#search=%22hay+needle%22+(");
    assert_eq!(browser.text("#empty p"), "No test matches the search “\"hay needle\" (”.");
    browser.click("#clear");
    assert_eq!(browser.value(controls), ",,,Tests,6 tests, 1 build error");
}

#[test]
#[ignore = "needs Chromium, on PATH or in CHROMIUM"]
fn at_390_pixels_the_list_and_a_failure_each_get_the_screen() {
    let project = five_platforms();
    let browser = &mut Browser::open(&project, 390, 844);
    browser.assert("innerWidth === 390 && one('#table').clientHeight > 550");
    browser.assert(FITS);
    assert_the_long_name_shows_its_end(browser);
    insta::assert_snapshot!("on_a_phone", browser.text("#headline, #rows .outcomes > *, #details"));
    browser.click("#headline");
    assert!(browser.text("#remarks").contains("Incomplete on GPU"));
    browser.assert(FITS);
    browser.click("#headline");

    browser.click("#rows .row:nth-child(3)");
    browser.assert("one('#details').offsetWidth === 390");
    browser.assert("one('.difference').getBoundingClientRect().bottom < innerHeight");
    browser.assert(FITS);
    browser.back();
    assert_eq!(browser.text("#details"), "");
    browser.click("#rows .row:nth-child(2)");
    assert!(browser.text(CHOSEN).ends_with(&long_name()));
    browser.assert(FITS);
    browser.click("#close");

    // The keys move through the list without covering it.
    browser.press("ArrowDown ArrowDown");
    assert_eq!(browser.text("#details"), "");
    browser.press("Enter");
    assert_eq!(browser.text(CHOSEN), "s :: hangs");
    browser.press("Escape");
    browser.assert("document.activeElement.id === 'table'");

    browser.click("#views [value=timeline]");
    browser.assert(FITS);
    browser.click_at("#timeline section:nth-of-type(2) canvas", 0.9, 0.5);
    assert_eq!(browser.text(&format!("{CHOSEN}, {OPEN_TAB}")), "s :: optional\nWindows FAIL");
}

#[test]
#[ignore = "needs Chromium, on PATH or in CHROMIUM"]
fn the_keyboard_alone_reaches_the_tests_their_tabs_and_the_timeline() {
    let project = five_platforms();
    let browser = &mut Browser::open(&project, 1440, 900);
    let tab_to = |browser: &mut Browser, css: &str| {
        let is_reached = (0..30).any(|_| {
            browser.press("Tab");
            browser.value(&format!("document.activeElement.matches({css:?})")) == true
        });
        assert!(is_reached, "{css}");
    };
    let chosen = |browser: &mut Browser| browser.text(&format!("{CHOSEN}, {OPEN_TAB}"));
    tab_to(browser, "#table");
    browser.press("End ArrowUp");
    assert_eq!(chosen(browser), "s :: optional\nWindows FAIL");
    browser.wait_for("location.hash === '#test=s+%3A%3A+optional'");
    browser.press("Home ArrowDown ArrowDown Enter ArrowLeft");
    assert_eq!(chosen(browser), "s :: add.test\nWindows PASS");
    browser.press("ArrowRight");
    tab_to(browser, "article .copy");
    browser.press("Enter");
    browser.wait_for("document.activeElement.textContent === 'Copied'");
    browser.press("Escape");
    browser.assert("document.activeElement.id === 'table'");

    browser.type_text("/vague");
    assert_eq!(browser.text(NAMES), "s :: vague");
    browser.press("Escape");
    tab_to(browser, "#result");
    browser.press("ArrowDown");
    browser.wait_for("location.hash === '#result=failed'");

    browser.load("");
    tab_to(browser, "#views [value=timeline]");
    browser.press("Enter");
    assert!(browser.text("#legend").contains("passed on a retry"));
    tab_to(browser, "canvas");
    browser.press("ArrowRight ArrowRight");
    assert_eq!(chosen(browser), "s :: hangs\nLinux PASS");
    // It takes twice as long on Windows, and both charts have one scale.
    browser
        .assert("const [a, b] = all('.cursor'); Math.abs(2 * a.offsetWidth - b.offsetWidth) < 3");
    browser.press("ArrowDown");
    assert_eq!(
        browser.text(".caption:not(:empty)"),
        "s :: marked: XFAIL, 1.0 s\ns :: marked: XPASS, 2.0 s"
    );
    browser.press("Tab End");
    assert_eq!(chosen(browser), "s :: vague\nWindows UNRESOLVED");
    browser.press("Enter Escape");
    assert_eq!(browser.text("#details"), "");
    browser.assert("document.activeElement === all('canvas')[1]");
}

#[cfg(feature = "history")]
#[test]
#[ignore = "needs Chromium, on PATH or in CHROMIUM"]
fn with_a_history_the_page_tells_new_from_known_and_stopped() {
    let project = Project::empty()
        .file("changed", "other.c\n")
        .file("main", results("P", 2, &[passed("a"), failed("b", "boom")]))
        .file("both", results("P", 3, &[failed("a", "bang"), failed("b", "boom")]))
        .file("old", results("P", 3, &[passed("a"), failed("b", "boom")]));
    project.run("premerge record --history h.db main").exits(0);
    let report = |files: &str| {
        let advice = "--history h.db --changed-files changed";
        project.run(&format!("report {files} {advice} -o page.html")).exits(0);
    };
    report("both");
    let browser = &mut Browser::open(&project, 1440, 900);
    assert_eq!(browser.text("#headline > * > *, #remarks li"), "1 new failure\n1 known failure");
    assert_eq!(cells(browser), "s :: a | FAIL, new\ns :: b | FAIL, already failing");
    browser.load("#result=known");
    assert_eq!(browser.text(NAMES), "s :: b");
    assert!(browser.text(".status").contains("Fails the same way"));

    report("old");
    browser.load("");
    assert_eq!(browser.text("#headline > * > *"), "No new failures\n1 known failure");
    report("old --expect Q");
    browser.load("");
    assert_eq!(browser.text("#headline > * > *"), "1 platform incomplete\n1 known failure");

    project.write("earlier", results("P", 1, &[failed("a", "bang"), failed("b", "boom")]));
    project.run("premerge record --history h.db earlier").exits(0);
    project
        .run("premerge quarantine 's :: a' --until 2999-01-01 --reason '<i>a race' --history h.db")
        .exits(0);
    report("both");
    browser.load("#result=known");
    assert_eq!(browser.text("#headline > * > *"), "No new failures\n2 known failures");
    assert_eq!(cells(browser), "s :: a | FAIL, quarantined\ns :: b | FAIL, already failing");
    assert!(browser.text(".status").contains("Quarantined until 2999-01-01: <i>a race"));

    let stopped = [with_code(passed("a"), "UNSUPPORTED"), passed("b")];
    project.write("stopped", results("P", 3, &stopped));
    report("stopped");
    browser.load("");
    assert_eq!(
        browser.text("#headline .failed, .card.failed .failed"),
        "1 test stopped running\n1 stopped running"
    );
    assert_eq!(cells(browser), "s :: a | stopped\ns :: b | ✓");
    assert!(browser.text("#panel").contains("It ran on main, and is UNSUPPORTED"));
    report("stopped --allow-stopped");
    browser.load("#result=stopped");
    assert_eq!(browser.text("#headline"), "All tests passed 1 test allowed to stop running");
    assert_eq!(browser.text(NAMES), "s :: a");
}

#[test]
#[ignore = "needs Chromium, on PATH or in CHROMIUM"]
fn of_100_000_tests_only_those_in_view_are_drawn() {
    let mut tests: Vec<Value> = (0..100_000).map(|n| passed(&format!("t{n:06}"))).collect();
    tests[50_000] = failed("t050000", "boom");
    let mut tests = in_two_lanes(tests, 0.01);
    tests[7]["seconds"] = 9.into();
    let project = Project::empty().file("r", results("P", 2, &tests));
    project.run("report r -o page.html").exits(0);
    let browser = &mut Browser::open(&project, 1440, 900);
    assert_eq!(browser.text("#count, #details h2"), "100,000 tests\ns :: t050000");
    browser.value("one('#table').scrollTop = 1e9");
    browser.wait_for("one('#rows .row:last-child .name').title === 's :: t099999'");
    browser.click("#rows .row:last-child");
    browser.press("ArrowUp");
    assert_eq!(browser.text(CHOSEN), "s :: t099998");
    browser.assert("all('*').length < 1000");

    browser.load("#test=s+::+t070000");
    browser.click("#rows [aria-selected=true]");
    browser.load("#view=slowest");
    assert_eq!(browser.text("#rows .row:first-child .name"), "s :: t000007");
    // The one failure is far thinner than a pixel, and is still seen and hit.
    browser.load("#view=timeline");
    let place = browser.value(
        "const { width } = one('canvas');
        const { data } = one('canvas').getContext('2d').getImageData(0, 30, width, 1);
        [...Array(width).keys()].find((x) => data[4 * x] > 2 * data[4 * x + 1]) / width",
    );
    browser.click_at("canvas", place.as_f64().unwrap(), 0.5);
    assert_eq!(browser.text(CHOSEN), "s :: t050000");
}

#[cfg(feature = "history")]
#[test]
#[ignore = "needs Chromium, on PATH or in CHROMIUM"]
fn a_cause_shows_its_failures_and_keeps_new_ones_apart_from_known_ones() {
    let crash = |name| failed(name, "LLVM ERROR: out of <registers>");
    let main = [crash("a"), crash("b"), passed("c"), passed("d"), passed("e"), passed("f")];
    let change = [crash("a"), crash("b"), crash("c"), crash("d"), crash("e"), failed("f", "odd")];
    let project = Project::empty().file("changed", "lib.c\n");
    let project = project.file("main", results("P", 1, &main)).file("r", results("P", 2, &change));
    project.run("premerge record --history h.db main").exits(0);
    project.run("report r --history h.db --changed-files changed -o page.html").exits(0);
    let mut browser = Browser::open(&project, 1280, 800);
    let causes = "3 failures, new: LLVM ERROR: out of <registers>\n\
        2 failures, already failing: LLVM ERROR: out of <registers>\n1 failure like no other";
    assert_eq!(browser.text("#causes button"), causes);
    browser.click("#causes button");
    assert_eq!(browser.text(NAMES), "s :: c\ns :: d\ns :: e");
    browser.click("#causes [value='cause:own']");
    assert_eq!(browser.text(NAMES), "s :: f");
}
