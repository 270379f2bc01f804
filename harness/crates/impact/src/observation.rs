//! Sorts the paths of a trace into what a test depended on and what it made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use system::text;
use system::trace::{FileEntry, FileKind, FileUse, Trace, look_at};

use crate::inputs::{Digests, Input, InputState};
use crate::page_set::{PageBits, PageSet};
use crate::reason::Reason;

/// The real paths that have a meaning for one test.
pub struct TestFiles {
    /// `Output/NAME`. What is named like it with `.tmp…` or `.script` added is the test's own.
    pub temp_base: PathBuf,
    /// The run's own folder, which has another name each time.
    pub scratch: PathBuf,
    /// The folder in it that all tests share as `TMPDIR`.
    pub shared_temp: PathBuf,
}

/// What one run of a test has used.
pub struct Observation {
    pub(crate) inputs: Vec<ObservedInput>,
    /// What it wrote that other tests could name.
    pub(crate) outputs: Vec<String>,
    /// Why it cannot have a record, even if it has passed.
    pub(crate) obstacle: Option<Reason>,
}

pub(crate) struct ObservedInput {
    pub input: Input,
    pub state: InputState,
    /// Set if it was only run, and just these pages of it count.
    pub pages: Option<PageSet>,
}

impl Observation {
    pub(crate) fn new(trace: &Trace, files: &TestFiles, digests: &Digests) -> Self {
        let disturbance = trace.is_disturbed.then(|| "tracing was in its way".to_owned());
        let obstacle = trace.blind_spot.as_ref().map(ToString::to_string).or(disturbance);
        let obstacle = obstacle.map(Reason::Unobserved);
        let mut found = Self { inputs: Vec::new(), outputs: Vec::new(), obstacle };
        let is_moved_here = |path: &Path, file: &FileUse| {
            let is_same =
                |(now, found): (FileEntry, FileEntry)| now.stamp.is_of_same_file(&found.stamp);
            file.is_move_target && !look_at(path).zip(file.found).is_some_and(is_same)
        };
        let moved = trace.files.iter().filter(|(path, file)| is_moved_here(path, file));
        let moved: BTreeSet<&Path> = moved.map(|(path, _)| path.as_path()).collect();
        for (path, file) in &trace.files {
            let is_below_move = path.ancestors().skip(1).any(|above| moved.contains(above));
            if !(is_below_move || files.is_own_temporary(path))
                && let Err(obstacle) = found.add(path, file, files, digests)
            {
                found.obstacle.get_or_insert(obstacle);
            }
        }
        found
    }

    /// Each path that it has read, run or missed, and whether it has listed it.
    pub fn paths(&self) -> impl Iterator<Item = (PathBuf, bool)> {
        self.inputs.iter().map(|it| (text::to_path(&it.input.path), it.input.is_listed))
    }

    /// Whether `paths` is all that it depends on.
    pub fn is_complete(&self) -> bool {
        self.obstacle.is_none()
    }

    fn add(
        &mut self,
        path: &Path,
        file: &FileUse,
        files: &TestFiles,
        digests: &Digests,
    ) -> Result<(), Reason> {
        let (name, now) = (text::from_os(path), look_at(path));
        let kind = file.found.map(|found| found.kind);
        if path.starts_with(&files.scratch) {
            let is_anothers = path.starts_with(&files.shared_temp)
                && file.found.is_some()
                && (file.is_read || file.is_listed);
            return if is_anothers { Err(Reason::ReadsSharedFile(name)) } else { Ok(()) };
        } else if file.is_written && now != file.found {
            self.outputs.push(name.clone());
            // `chmod` and `touch` leave the old contents to whatever comes after them.
            let is_used = file.is_looked_at || file.is_listed || file.pages.is_some();
            let has_used_old_contents =
                file.found.is_some() && (file.is_read || (is_used && !file.is_replaced));
            return if has_used_old_contents {
                Err(Reason::ChangedWhileRunning(name))
            } else {
                Ok(())
            };
        } else if kind == Some(FileKind::Special) {
            return Err(Reason::Unobserved(format!("it uses {name}, which is no plain file")));
        } else if is_temporary(path) {
            let has_come_and_gone = file.is_written && now.is_none();
            return if has_come_and_gone { Ok(()) } else { Err(Reason::ReadsSharedFile(name)) };
        }
        let state = digests.state_of(path, now, file.is_listed, None);
        // A folder's stamp changes with its entries, which only matter to whoever lists them.
        let is_plain_folder = kind == Some(FileKind::Folder) && !file.is_listed;
        let essence = |entry: Option<FileEntry>| {
            entry.map(|entry| (entry.mode, (!is_plain_folder).then_some(entry.stamp)))
        };
        let pages = file.pages.clone().filter(|_| !file.is_read);
        let pages = pages.map(|pages| PageSet::new(&PageBits(pages)));
        let input = Input { path: name.clone(), is_listed: file.is_listed };
        self.inputs.push(ObservedInput { input, state, pages });
        if essence(file.found) == essence(look_at(path)) {
            Ok(())
        } else {
            Err(Reason::ChangedWhileRunning(name))
        }
    }
}

impl TestFiles {
    fn is_own_temporary(&self, path: &Path) -> bool {
        let base = self.temp_base.as_os_str().as_encoded_bytes();
        let rest = path.as_os_str().as_encoded_bytes().strip_prefix(base);
        rest.is_some_and(|rest| rest.starts_with(b".tmp") || rest == b".script")
    }
}

/// Whether it is named as some test's `%t` files are.
fn is_temporary(path: &Path) -> bool {
    let mut below_output = path.iter().skip_while(|part| *part != "Output").skip(1).take(2);
    below_output.any(|part| memchr::memmem::find(part.as_encoded_bytes(), b".tmp").is_some())
}
