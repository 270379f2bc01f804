//! The summary's table of the tests whose verdict depends on the triple.

use std::collections::{BTreeMap, BTreeSet};

use results::TestCode;
use runner::events::Record;
use suite::triple::Triple;

use super::test_lines::heading;

pub fn render(records: &[Record], only_failures: bool) -> String {
    let mut rows = BTreeMap::<(String, usize), BTreeMap<&Triple, &TestCode>>::new();
    for Record { test, result } in records.iter().filter(|record| !record.result.code.is_left_out())
    {
        if let Some(triple) = &test.triple {
            let code =
                if result.code == TestCode::FlakyPass { &TestCode::Pass } else { &result.code };
            rows.entry((test.name_without_triple(), test.suite.id))
                .or_default()
                .insert(triple, code);
        }
    }
    rows.retain(|_, codes| {
        codes.values().collect::<BTreeSet<_>>().len() > 1
            && (!only_failures || codes.values().any(|code| code.is_failure()))
    });
    if rows.is_empty() {
        return String::new();
    }
    let triples: BTreeSet<&Triple> =
        rows.values().flat_map(|codes| codes.keys().copied()).collect();
    let mut table = vec![
        std::iter::once("").chain(triples.iter().map(|triple| triple.as_str())).collect::<Vec<_>>(),
    ];
    for ((name, _), codes) in &rows {
        let cells = triples.iter().map(|triple| codes.get(triple).map_or("-", |code| code.name()));
        table.push(std::iter::once(name.as_str()).chain(cells).collect());
    }
    heading("Verdicts That Depend on the Triple", rows.len()) + &aligned(&table) + "\n"
}

fn aligned(table: &[Vec<&str>]) -> String {
    let width =
        |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..table[0].len()).map(width).collect();
    let line = |row: &Vec<&str>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}"));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    table.iter().map(line).collect()
}
