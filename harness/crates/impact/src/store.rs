//! The records of one output folder, as they are kept between runs.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::inputs::{Input, InputState};
use crate::page_set::PageSet;
use crate::program::Layout;
use crate::reason::Reason;

/// A position in `Store::inputs`.
pub type InputId = u32;

/// Each test that has dependencies agrees with the states in `inputs`.
#[derive(Default, Serialize, Deserialize)]
pub struct Store {
    #[serde(with = "indexmap::map::serde_seq")]
    pub inputs: IndexMap<Input, InputState>,
    /// The inputs that have an index, which is of their present state.
    pub programs: BTreeMap<InputId, Program>,
    /// By name.
    pub tests: HashMap<String, TestRecord>,
}

/// The builds of a program that records were made with. Each change of its file starts another.
#[derive(Default, Serialize, Deserialize)]
pub struct Program {
    pub build: u32,
    /// For each earlier build: where it had the parts that the present one still has.
    pub layouts: BTreeMap<u32, Layout>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TestRecord {
    /// The record is dropped when this is gone.
    pub file: String,
    pub outputs: Vec<String>,
    pub dependencies: Result<Dependencies, Reason>,
}

/// What a test has passed with.
#[derive(Clone, Serialize, Deserialize)]
pub struct Dependencies {
    /// A digest of its commands, environment and settings.
    pub plan: u64,
    pub inputs: Vec<InputId>,
    pub programs: Vec<ProgramUse>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ProgramUse {
    pub input: InputId,
    pub build: u32,
    pub pages: PageSet,
}

impl Dependencies {
    pub fn all_inputs(&self) -> impl Iterator<Item = InputId> {
        self.inputs.iter().copied().chain(self.programs.iter().map(|program| program.input))
    }

    /// Gives each input the id that it has in another store.
    pub fn renumber<E>(
        &mut self,
        mut new_id: impl FnMut(InputId) -> Result<InputId, E>,
    ) -> Result<(), E> {
        for id in self.inputs.iter_mut().chain(self.programs.iter_mut().map(|it| &mut it.input)) {
            *id = new_id(*id)?;
        }
        Ok(())
    }
}

impl Store {
    pub fn input(&self, id: InputId) -> (&Input, &InputState) {
        self.inputs.get_index(id as usize).expect("a store has the inputs that it names")
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &Dependencies> {
        self.tests.values().filter_map(|test| test.dependencies.as_ref().ok())
    }

    /// Fails if other records rest on another state of the input.
    pub fn intern(&mut self, input: &Input, state: InputState) -> Result<InputId, Reason> {
        match self.inputs.get_full(input) {
            Some((id, _, known)) if known.digest == state.digest => Ok(id as InputId),
            Some(_) => Err(Reason::ChangedWhileRunning(input.path.clone())),
            None => Ok(self.inputs.insert_full(input.clone(), state).0 as InputId),
        }
    }

    /// Drops the inputs, programs and layouts that no test needs.
    pub fn compact(&mut self) {
        let mut is_used = vec![false; self.inputs.len()];
        self.dependencies()
            .flat_map(Dependencies::all_inputs)
            .for_each(|id| is_used[id as usize] = true);
        let mut next_id = 0..;
        let new_ids: Vec<Option<InputId>> =
            is_used.iter().map(|&is_used| is_used.then(|| next_id.next()).flatten()).collect();
        let mut is_used = is_used.into_iter();
        self.inputs.retain(|_, _| is_used.next() == Some(true));

        let (mut old, mut programs) = (std::mem::take(&mut self.programs), BTreeMap::new());
        for dependencies in self.tests.values_mut().filter_map(|it| it.dependencies.as_mut().ok()) {
            for used in &dependencies.programs {
                let (Some(old), Some(id)) =
                    (old.get_mut(&used.input), new_ids[used.input as usize])
                else {
                    continue;
                };
                let kept = || Program { build: old.build, ..Program::default() };
                let program: &mut Program = programs.entry(id).or_insert_with(kept);
                program.layouts.extend(old.layouts.remove_entry(&used.build));
            }
            _ = dependencies.renumber(|id| new_ids[id as usize].ok_or(()));
        }
        self.programs = programs;
    }
}
