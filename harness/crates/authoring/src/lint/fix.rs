//! Writes the findings' fixes into their files.

use system::replace::replace_file;
use system::text;

use super::Finding;

/// Gives the number of fixes made, and a message for each file that was left as it is.
pub fn apply(findings: &[Finding]) -> (usize, Vec<String>) {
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

fn apply_to_file(findings: &[&Finding]) -> Result<usize, String> {
    let path = &findings[0].file;
    let old = super::read(path)?;
    let (mut new, mut at, mut count) = (Vec::with_capacity(old.len()), 0, 0);
    for Finding { problem, excerpt: [_, marked, _], .. } in findings {
        // Of two that overlap, the second waits for the next round.
        let Some(fix) = problem.fix.as_ref().filter(|_| problem.span.start >= at) else { continue };
        if !old.get(problem.span.clone()).is_some_and(|span| span.starts_with(marked.as_bytes())) {
            return Err(format!("cannot fix {}: it has changed since it was read", path.display()));
        }
        new.extend_from_slice(&old[at..problem.span.start]);
        new.extend_from_slice(fix.as_bytes());
        (at, count) = (problem.span.end, count + 1);
    }
    new.extend_from_slice(&old[at..]);
    replace_file(path, &new)
        .map_err(|error| format!("cannot fix {}: {}", path.display(), text::cause(&error)))?;
    Ok(count)
}
