//! The server's page of main's health. It has no script, and loads nothing.

use std::fmt::Write;

use crate::history::{FailingTest, Health, Quarantine};

/// In one table, so that the page still opens when everything fails.
const MAX_ROWS: usize = 1000;

pub fn render(health: &Health) -> String {
    let mut page = include_str!("page.html").to_owned();
    if health.platforms.is_empty() {
        page += "<p>No run is recorded yet. Add one with <code>rlit premerge record</code>.</p>\n";
    }
    for platform in &health.platforms {
        _ = writeln!(page, "<h2>{}</h2>", escaped(&platform.heading()));
        page += &table(FailingTest::HEADINGS, &platform.rows());
    }
    if !health.quarantines.is_empty() {
        let rows: Vec<_> = health.quarantines.iter().map(Quarantine::cells).collect();
        _ = write!(page, "<h2>Quarantined</h2>\n{}", table(Quarantine::HEADINGS, &rows));
    }
    page
}

fn table<const N: usize>(headings: [&str; N], rows: &[[String; N]]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut table = format!("<div tabindex=\"0\"><table>\n<tr><th>{}\n", headings.join("<th>"));
    for row in rows.iter().take(MAX_ROWS) {
        _ = writeln!(table, "<tr><td>{}", row.each_ref().map(|cell| escaped(cell)).join("<td>"));
    }
    table += "</table></div>\n";
    if rows.len() > MAX_ROWS {
        let more = rows.len() - MAX_ROWS;
        _ = writeln!(
            table,
            "<p>And {more} more, which <code>rlit premerge health</code> lists.</p>"
        );
    }
    table
}

/// For an element's content.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
