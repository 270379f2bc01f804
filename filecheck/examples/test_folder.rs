//! Compiles each file of a folder, and holds the output to the checks in that file's comments.
//!
//! `cargo test --example test_folder` runs it. In your own crate it would be `tests/codegen.rs`.

mod calc;

use std::fs;
use std::path::{Path, PathBuf};

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/programs");
    let mut tests: Vec<PathBuf> =
        fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    tests.retain(|path| path.extension().is_some_and(|extension| extension == "calc"));
    tests.sort();
    assert!(!tests.is_empty(), "there are no tests in {}", folder.display());

    let mut failures = 0;
    for test in &tests {
        let output = calc::compile(&fs::read_to_string(test).unwrap(), true);
        match filecheck::check_file(test, output, &["--match-full-lines"]) {
            Ok(()) => println!("PASS: {}", test.display()),
            Err(failure) => {
                println!("FAIL: {}\n{failure}\n", test.display());
                failures += 1;
            }
        }
    }
    assert!(failures == 0, "{failures} of {} tests failed", tests.len());
}

#[test]
fn every_program_passes_its_checks() {
    main();
}
