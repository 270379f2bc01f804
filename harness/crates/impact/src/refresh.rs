//! Brings a store up to date with the files: each test that a change affects loses its dependencies.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rayon::prelude::*;
use system::{paths, text};

use crate::indexes::Indexes;
use crate::inputs::{Digests, InputState};
use crate::page_set::PageBits;
use crate::program::{Difference, Incomparable, Layout, ProgramIndex, Search};
use crate::reason::{ProgramChange, Reason};
use crate::store::{Dependencies, InputId, Program, Store, TestRecord};

/// A test that has not run in so many builds of a program runs again.
const MAX_LAYOUTS: usize = 64;

/// What a refresh needs, besides the store.
pub struct Refresh<'a> {
    pub folder: &'a Path,
    pub digests: &'a Digests,
    pub indexes: &'a mut Indexes,
    pub finds_unreached: bool,
}

#[derive(Default)]
pub struct Refreshed {
    /// The store differs from its file.
    pub is_modified: bool,
    pub programs: Vec<ProgramChange>,
    /// For each test that reaches a changed part of a program: how many pages of it the test touches.
    pub breadths: HashMap<String, u32>,
}

impl Refresh<'_> {
    pub fn apply(&mut self, store: &mut Store) -> Refreshed {
        let state_now = |id| {
            let (input, before) = store.input(id);
            self.digests.state(input, Some(*before))
        };
        let ids = 0..store.inputs.len() as InputId;
        let now: Vec<InputState> = ids.into_par_iter().map(state_now).collect();
        let before: Vec<InputState> = store.inputs.values().copied().collect();
        store.inputs.values_mut().zip(&now).for_each(|(state, now)| *state = *now);
        let mut refreshed = Refreshed { is_modified: now != before, ..Refreshed::default() };

        let change = |id: InputId| {
            let path = || store.inputs.get_index(id as usize).map(|it| it.0.path.clone());
            match (before[id as usize].digest, now[id as usize].digest) {
                (before, now) if before == now => None,
                (None, _) => path().map(Reason::FileAdded),
                (_, None) => path().map(Reason::FileRemoved),
                _ => path().map(Reason::FileChanged),
            }
        };
        store.tests.par_iter_mut().for_each(|(_, test)| {
            let inputs = test.dependencies.iter().flat_map(|it| &it.inputs);
            let mut changes = inputs.filter_map(|&id| change(id)).peekable();
            let Some(first) = changes.peek().cloned() else { return };
            let own_file = text::from_os(paths::identity(&text::to_path(&test.file)));
            let is_edited = changes.any(|it| it == Reason::FileChanged(own_file.clone()));
            test.dependencies = Err(if is_edited { Reason::Edited } else { first });
        });

        let programs = store.programs.keys().filter_map(|&id| Some((id, change(id)?)));
        for (id, change) in programs.collect::<Vec<_>>() {
            let Some(program) = store.programs.remove(&id) else { continue };
            let (input, state) = store.input(id);
            let (Some(old), Some(new)) = (before[id as usize].digest, state.digest) else {
                invalidate_users(&mut store.tests, id, &change);
                continue;
            };
            let (old, new) = rayon::join(
                || Indexes::read(self.folder, old).ok_or(Incomparable::NoOldIndex),
                || self.indexes.make(self.folder, input, new, self.digests),
            );
            let path = input.path.clone();
            let compared = old.and_then(|old| {
                let difference = Difference::between(&old, &new?)?;
                Ok((old, difference))
            });
            match compared {
                Ok((old, difference)) => {
                    let rebuilt = Rebuilt { id, path, old: &old, difference: &difference };
                    let program = rebuilt.apply(
                        program,
                        &mut store.tests,
                        self.finds_unreached,
                        &mut refreshed,
                    );
                    store.programs.insert(id, program);
                }
                Err(why) => {
                    let reason = Reason::ProgramChanged { program: path, why: why.to_string() };
                    invalidate_users(&mut store.tests, id, &reason);
                }
            }
        }
        refreshed
    }
}

fn invalidate_users(tests: &mut HashMap<String, TestRecord>, id: InputId, reason: &Reason) {
    let uses = |it: &Dependencies| it.programs.iter().any(|used| used.input == id);
    for test in tests.values_mut().filter(|test| test.dependencies.as_ref().is_ok_and(uses)) {
        test.dependencies = Err(reason.clone());
    }
}

/// A program that can be compared with its last build.
struct Rebuilt<'a> {
    id: InputId,
    path: String,
    old: &'a ProgramIndex,
    difference: &'a Difference,
}

impl Rebuilt<'_> {
    /// Gives the layouts that the unaffected tests need from now on.
    fn apply(
        &self,
        mut program: Program,
        tests: &mut HashMap<String, TestRecord>,
        finds_unreached: bool,
        refreshed: &mut Refreshed,
    ) -> Program {
        let mut by_build = BTreeMap::<u32, Vec<_>>::new();
        for (name, test) in tests {
            let mut uses = test.dependencies.iter().flat_map(|it| &it.programs).enumerate();
            if let Some((position, used)) = uses.find(|(_, used)| used.input == self.id) {
                by_build.entry(used.build).or_default().push((name, test, position));
            }
        }
        program.layouts.insert(program.build, Layout::of(self.old));
        let reached = finds_unreached.then(|| self.difference.reach_marks());
        let mut layouts = BTreeMap::new();
        for (build, users) in by_build.into_iter().rev() {
            let layout = program.layouts.get(&build).filter(|_| layouts.len() < MAX_LAYOUTS);
            let Some(layout) = layout else {
                users
                    .into_iter()
                    .for_each(|(_, test, _)| test.dependencies = Err(Reason::NoRecord));
                continue;
            };
            let search = Search::new(self.old, self.difference, layout, reached.as_deref());
            let judge = |(mut touched, mut breadths): (PageBits, Vec<_>), user| {
                let (name, test, position): (&String, &mut TestRecord, usize) = user;
                if let Ok(dependencies) = &test.dependencies {
                    let pages = &dependencies.programs[position].pages;
                    let bits = pages.to_bits();
                    if let Some(part) = search.changed_part_reached_by(&bits) {
                        breadths.push((name.clone(), pages.count));
                        let (program, part) = (self.path.clone(), part.to_owned());
                        test.dependencies = Err(Reason::PartChanged { program, part });
                    } else {
                        touched.add_all(&bits);
                    }
                }
                (touched, breadths)
            };
            let judged: Vec<_> = users.into_par_iter().fold(Default::default, judge).collect();
            let mut still_touched = PageBits::default();
            for (touched, breadths) in judged {
                still_touched.add_all(&touched);
                refreshed.breadths.extend(breadths);
            }
            if !still_touched.0.is_empty() {
                layouts.insert(build, layout.carried_over(self.difference, &still_touched));
            }
        }
        let unreached = reached.map(|reached| self.difference.unreached(self.old, &reached));
        refreshed.programs.push(ProgramChange {
            path: self.path.clone(),
            functions: self.difference.functions,
            data: self.difference.data,
            unreached: unreached.unwrap_or_default(),
        });
        Program { build: program.build + 1, layouts }
    }
}
