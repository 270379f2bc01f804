//! Writes the findings' fixes into their files.

use super::finding::Finding;
use crate::files::{self, FileError};

/// Gives the number of fixes made, and an error for each file that was left as it is.
pub fn apply(findings: &[Finding]) -> (usize, Vec<FileError>) {
    let fixable: Vec<&Finding> =
        findings.iter().filter(|finding| finding.problem.fix.is_some()).collect();
    let (mut count, mut errors) = (0, Vec::new());
    for of_file in fixable.chunk_by(|a, b| a.file == b.file) {
        match apply_to_file(of_file) {
            Ok(made) => count += made,
            Err(error) => errors.push(error),
        }
    }
    (count, errors)
}

fn apply_to_file(findings: &[&Finding]) -> Result<usize, FileError> {
    let path = &findings[0].file;
    let old = files::read(path)?;
    let (mut new, mut at, mut count) = (Vec::with_capacity(old.len()), 0, 0);
    for Finding { problem, excerpt: [_, marked, _], .. } in findings {
        // Of two that overlap, the second waits for the next round.
        let Some(fix) = problem.fix.as_ref().filter(|_| problem.span.start >= at) else { continue };
        if !old.get(problem.span.clone()).is_some_and(|span| span.starts_with(marked.as_bytes())) {
            return Err(FileError::Changed(path.clone()));
        }
        new.extend_from_slice(&old[at..problem.span.start]);
        new.extend_from_slice(fix.as_bytes());
        (at, count) = (problem.span.end, count + 1);
    }
    new.extend_from_slice(&old[at..]);
    files::replace(path, &old, &new)?;
    Ok(count)
}
