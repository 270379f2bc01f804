//! An edited copy of a check file, and the place in the test's own files where the edits belong.

use std::ops::Range;
use std::path::{Path, PathBuf};

use results::FileEdit;
use similar::{Algorithm, DiffTag};
use suite::script::TestPaths;
use system::{paths, text};

use super::error::{Place, UpdateError};
use crate::files;

/// A check file as it is being edited.
pub struct Draft {
    /// As the test's FileCheck has it.
    pub check_file: PathBuf,
    /// Where FileCheck finds `text`.
    pub copy: PathBuf,
    pub text: Vec<u8>,
    original: Vec<u8>,
    /// The user's file that the edits belong in.
    file: PathBuf,
    /// The part of the test's file that the check file is, or was cut from. None if it is a file of its own.
    part: Option<TestPart>,
}

/// Where in the test's file the text of another is.
pub struct TestPart {
    range: Range<usize>,
    /// The empty lines that `split-file --leading-lines` has put before it.
    padding: usize,
    lines_before: usize,
}

impl Draft {
    /// `check_file` stands for the user's `file`, and the test's file has `contents`. Refuses a check
    /// file that is not the test's own.
    pub fn new(
        check_file: PathBuf,
        mut file: PathBuf,
        copy: PathBuf,
        paths: &TestPaths,
        contents: &[u8],
    ) -> Result<Self, UpdateError> {
        let (original, source) = (files::read(&check_file)?, paths::real(&paths.source));
        let is_made_by_test = file.starts_with(paths::real(paths.output_folder()));
        let part = if file == source || is_made_by_test {
            let part = TestPart::find(&original, contents);
            let named = std::mem::replace(&mut file, source);
            Some(part.ok_or(UpdateError::NotPartOfTest(named))?)
        } else if is_named_after(&file, &source) {
            None
        } else {
            return Err(UpdateError::SharedCheckFile(file));
        };
        Ok(Self { check_file, copy, text: original.clone(), original, file, part })
    }

    /// Names a line of `text` as the user's file has it.
    pub fn place(&self, line: Option<usize>) -> Place {
        let file = &self.file;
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
        let line = original.unwrap_or(line);
        Place(file.clone(), Some(self.part.as_ref().map_or(line, |part| part.line_in_test(line))))
    }
}

impl TestPart {
    pub fn whole(contents: &[u8]) -> Self {
        Self { range: 0..contents.len(), padding: 0, lines_before: 0 }
    }

    pub fn line_in_test(&self, line: usize) -> usize {
        line.saturating_sub(self.padding).max(1) + self.lines_before
    }

    pub fn find(part: &[u8], contents: &[u8]) -> Option<Self> {
        let padding = part.iter().take_while(|&&byte| byte == b'\n').count();
        let mut places = memchr::memmem::find_iter(contents, &part[padding..]);
        let start = places.next().filter(|_| places.next().is_none())?;
        let lines_before = memchr::memchr_iter(b'\n', &contents[..start]).count();
        Some(Self { range: start..start + part.len() - padding, padding, lines_before })
    }
}

/// `a.expected` and `Inputs/a.c.txt` belong to `a.c`, where `common.txt` may serve tests of any suite.
fn is_named_after(file: &Path, test: &Path) -> bool {
    let [name, stem] =
        [file.file_name(), test.file_stem()].map(|name| text::from_os(name.unwrap_or_default()));
    name.starts_with(&(stem + ".")) && test.parent().is_some_and(|folder| file.starts_with(folder))
}

/// One edit for each file.
pub fn merge(
    drafts: &[Draft],
    source: &Path,
    contents: &[u8],
) -> Result<Vec<FileEdit>, UpdateError> {
    let mut parts: Vec<_> =
        drafts.iter().filter_map(|draft| Some((draft.part.as_ref()?, &draft.text))).collect();
    parts.sort_by_key(|(part, _)| part.range.start);
    let (mut after, mut copied) = (Vec::new(), 0);
    for (part, text) in &parts {
        let overlap = || UpdateError::OverlappingParts(source.to_owned());
        after.extend(contents.get(copied..part.range.start).ok_or_else(overlap)?);
        after.extend(&text[part.padding..]);
        copied = part.range.end;
    }
    after.extend(&contents[copied..]);
    let own = parts.first().map(|_| FileEdit {
        file: source.to_owned(),
        before: contents.to_vec(),
        after,
    });
    let others = drafts.iter().filter(|draft| draft.part.is_none()).map(|draft| FileEdit {
        file: draft.file.clone(),
        before: draft.original.clone(),
        after: draft.text.clone(),
    });
    Ok(own.into_iter().chain(others).collect())
}
