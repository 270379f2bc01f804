//! An edited copy of a check file, and the place in the test's own files where the edits belong.

use std::ops::Range;
use std::path::{Path, PathBuf};

use results::FileEdit;
use similar::{Algorithm, DiffTag};
use suite::script::Script;
use system::{paths, text};

use super::error::{Place, UpdateError};
use crate::files;

/// A check file as it is being edited.
pub struct Draft {
    pub check_file: PathBuf,
    /// Where FileCheck finds `text`.
    pub copy: PathBuf,
    pub text: Vec<u8>,
    original: Vec<u8>,
    /// The part of the test's file that the check file is, or was cut from. None if it is a file of its own.
    part: Option<TestPart>,
}

struct TestPart {
    source: PathBuf,
    range: Range<usize>,
    /// The empty lines that `split-file --leading-lines` has put before it.
    padding: usize,
    lines_before: usize,
}

impl Draft {
    /// Refuses a check file that does not belong to this test alone.
    pub fn new(check_file: PathBuf, copy: PathBuf, test: &Script) -> Result<Self, UpdateError> {
        let (original, source) = (files::read(&check_file)?, paths::real(&test.paths.source));
        let is_made_by_test = check_file.starts_with(paths::real(test.paths.output_folder()));
        let part = if check_file == source || is_made_by_test {
            let part = TestPart::find(&original, &test.contents, source);
            Some(part.ok_or_else(|| UpdateError::NotPartOfTest(check_file.clone()))?)
        } else if is_named_after(&check_file, &source) {
            None
        } else {
            return Err(UpdateError::SharedCheckFile(check_file));
        };
        Ok(Self { check_file, copy, text: original.clone(), original, part })
    }

    /// Names a line of `text` as the user's file has it.
    pub fn place(&self, line: Option<usize>) -> Place {
        let (file, padding, lines_before) = match &self.part {
            Some(part) => (&part.source, part.padding, part.lines_before),
            None => (&self.check_file, 0, 0),
        };
        let Some(line) = line else { return Place(file.clone(), None) };
        let [old, new] = [&self.original, &self.text]
            .map(|text| text.split(|&b| b == b'\n').collect::<Vec<_>>());
        let changes = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
        let original =
            changes.iter().map(|change| change.as_tag_tuple()).find_map(|(tag, old, new)| {
                let offset = new.contains(&(line - 1)).then(|| line - new.start)?;
                Some(
                    old.start
                        + if tag == DiffTag::Equal { offset } else { offset.min(old.len()).max(1) },
                )
            });
        Place(file.clone(), Some(original.unwrap_or(line).saturating_sub(padding) + lines_before))
    }
}

impl TestPart {
    fn find(part: &[u8], contents: &[u8], source: PathBuf) -> Option<Self> {
        let padding = part.iter().take_while(|&&byte| byte == b'\n').count();
        let mut places = memchr::memmem::find_iter(contents, &part[padding..]);
        let start = places.next().filter(|_| places.next().is_none())?;
        let lines_before = memchr::memchr_iter(b'\n', &contents[..start]).count();
        Some(Self { source, range: start..start + part.len() - padding, padding, lines_before })
    }
}

/// `a.expected` and `Inputs/a.c.txt` belong to `a.c`, and no other test is likely to read them.
fn is_named_after(file: &Path, test: &Path) -> bool {
    let [name, stem] =
        [file.file_name(), test.file_stem()].map(|name| text::from_os(name.unwrap_or_default()));
    name.starts_with(&(stem + ".")) && test.parent().is_some_and(|folder| file.starts_with(folder))
}

/// One edit for each file.
pub fn merge(drafts: &[Draft], test: &Script) -> Result<Vec<FileEdit>, UpdateError> {
    let (source, contents) = (&test.paths.source, &test.contents);
    let mut parts: Vec<_> =
        drafts.iter().filter_map(|draft| Some((draft.part.as_ref()?, &draft.text))).collect();
    parts.sort_by_key(|(part, _)| part.range.start);
    let (mut after, mut copied) = (Vec::new(), 0);
    for (part, text) in &parts {
        let overlap = || UpdateError::OverlappingParts(source.clone());
        after.extend(contents.get(copied..part.range.start).ok_or_else(overlap)?);
        after.extend(&text[part.padding..]);
        copied = part.range.end;
    }
    after.extend(&contents[copied..]);
    let own =
        parts.first().map(|_| FileEdit { file: source.clone(), before: contents.clone(), after });
    let others = drafts.iter().filter(|draft| draft.part.is_none()).map(|draft| FileEdit {
        file: draft.check_file.clone(),
        before: draft.original.clone(),
        after: draft.text.clone(),
    });
    Ok(own.into_iter().chain(others).collect())
}
