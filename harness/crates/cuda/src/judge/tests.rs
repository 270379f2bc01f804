//! The judge against a model that keeps plain lists, and frees eagerly at each reset.

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::prelude::*;

use super::judge;
use crate::finding::FindingKind;

#[derive(Debug, Clone, Copy)]
enum Step {
    Alloc { is_pooled: bool },
    Free { slot: usize },
    Launch,
    Query,
    Reset,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        3 => any::<bool>().prop_map(|is_pooled| Step::Alloc { is_pooled }),
        4 => (0..4usize).prop_map(|slot| Step::Free { slot }),
        1 => Just(Step::Launch),
        1 => Just(Step::Query),
        2 => Just(Step::Reset),
    ];
    prop::collection::vec(step, 0..24)
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Slot {
    Live { is_pooled: bool },
    Freed,
    Reset,
}

#[derive(Default)]
struct Model {
    trace: String,
    slots: Vec<Slot>,
    has_context: bool,
    was_reset: bool,
    is_idle_revival: bool,
    expected: BTreeMap<FindingKind, u64>,
}

impl Model {
    fn run(steps: &[Step]) -> Self {
        let mut model = Self { trace: "rlit-cuda-trace 1\nready\n".to_owned(), ..Self::default() };
        steps.iter().for_each(|&step| model.step(step));
        model.trace += "exiting\n";
        model.end_context("cuDevicePrimaryCtxRelease");
        model.trace += "end\n";
        let live = model.slots.iter().filter(|slot| matches!(slot, Slot::Live { .. })).count();
        (0..live).for_each(|_| model.expect(FindingKind::Leak));
        model
    }

    fn expect(&mut self, kind: FindingKind) {
        *self.expected.entry(kind).or_default() += 1;
    }

    fn write(&mut self, record: &str, api: &str) {
        _ = writeln!(self.trace, "{record} c0 {api} 0");
    }

    fn end_context(&mut self, api: &str) {
        if std::mem::take(&mut self.has_context) {
            self.write("destroy", api);
            if self.is_idle_revival {
                self.expect(FindingKind::ContextRevived);
            }
        }
    }

    fn step(&mut self, step: Step) {
        if !self.has_context && !matches!(step, Step::Reset) {
            self.write("create 0", "cudaSetDevice");
            (self.has_context, self.is_idle_revival) = (true, self.was_reset);
        }
        match step {
            Step::Alloc { is_pooled } => {
                // The lowest free address, as a driver would reuse it.
                let slot = self.slots.iter().position(|slot| !matches!(slot, Slot::Live { .. }));
                let slot = slot.unwrap_or(self.slots.len());
                self.slots.resize(self.slots.len().max(slot + 1), Slot::Freed);
                self.slots[slot] = Slot::Live { is_pooled };
                let memory = if is_pooled { "pool" } else { "device" };
                self.write(&format!("alloc {memory} {}00 256", slot + 1), "cudaMalloc");
                self.is_idle_revival = false;
            }
            Step::Free { slot } => self.free(slot),
            Step::Launch => {
                self.trace += "work c0 cudaLaunchKernel\n";
                self.is_idle_revival = false;
            }
            Step::Query => {}
            Step::Reset => {
                self.was_reset |= self.has_context;
                self.end_context("cudaDeviceReset");
                while let Some(slot) =
                    self.slots.iter_mut().find(|slot| **slot == Slot::Live { is_pooled: false })
                {
                    *slot = Slot::Reset;
                    self.expect(FindingKind::ReleasedByReset);
                }
            }
        }
    }

    fn free(&mut self, slot: usize) {
        self.write(&format!("free device {}00", slot + 1), "cudaFree");
        let kind = match self.slots.get(slot) {
            Some(Slot::Live { .. }) => {
                (self.slots[slot], self.is_idle_revival) = (Slot::Freed, false);
                return;
            }
            Some(Slot::Freed) => FindingKind::DoubleFree,
            Some(Slot::Reset) => FindingKind::StalePointer,
            None => FindingKind::InvalidFree,
        };
        self.write(&format!("not-freed device {}00 1", slot + 1), "cudaFree");
        self.expect(kind);
    }
}

proptest! {
    #[test]
    fn agrees_with_the_model(steps in steps(), is_strict: bool) {
        let Model { trace, mut expected, .. } = Model::run(&steps);
        if is_strict && let Some(count) = expected.remove(&FindingKind::ReleasedByReset) {
            *expected.entry(FindingKind::Leak).or_default() += count;
        }
        let process = judge("t", trace.as_bytes(), is_strict);
        let mut found = BTreeMap::new();
        for finding in process.findings {
            *found.entry(finding.kind).or_default() += finding.count;
        }
        prop_assert_eq!((process.not_checked, found), (None, expected), "\n{}", trace);
    }

    #[test]
    fn a_trace_cut_anywhere_is_not_checked(steps in steps(), cut: prop::sample::Index) {
        let trace = Model::run(&steps).trace;
        prop_assert!(judge("t", &trace.as_bytes()[..cut.index(trace.len())], false).not_checked.is_some());
    }

    #[test]
    fn a_line_that_is_no_record_is_named(steps in steps(), at: prop::sample::Index, noise in "(free|alloc|work|x)( [0-9g]{1,20}){0,1}") {
        let trace = Model::run(&steps).trace;
        let mut lines: Vec<&str> = trace.lines().collect();
        let at = at.index(lines.len());
        lines.insert(at, &noise);
        let why = judge("t", (lines.join("\n") + "\n").as_bytes(), false).not_checked.unwrap_or_default();
        prop_assert!(why.starts_with(&format!("t:{}: ", at + 1)), "{}", why);
    }
}
