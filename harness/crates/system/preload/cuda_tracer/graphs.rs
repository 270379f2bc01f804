//! The memory that graphs allocate and free. That happens at each launch, and not when a call is
//! captured into the graph.

use alloc::vec::Vec;
use core::cell::UnsafeCell;
use core::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::driver;

// From `CUgraphNodeType`.
const CHILD_NODE: u32 = 4;
const ALLOC_NODE: u32 = 10;
const FREE_NODE: u32 = 11;
/// `CU_STREAM_PER_THREAD`, which is what the null stream means to a `_ptsz` function.
const PER_THREAD_STREAM: usize = 2;

/// Spares programs that never capture the question.
static HAS_CAPTURED: AtomicBool = AtomicBool::new(false);
static EFFECTS: SpinLock<Vec<Effect>> =
    SpinLock(AtomicBool::new(false), UnsafeCell::new(Vec::new()));

/// A block that a launch of an executable graph leaves allocated, or finds allocated and frees.
#[derive(Clone, Copy)]
pub struct Effect {
    executable: usize,
    pub address: u64,
    /// None for a free.
    pub size: Option<u64>,
}

/// `CUDA_MEM_ALLOC_NODE_PARAMS`
#[repr(C)]
#[derive(Default)]
struct AllocNode {
    _pool_and_access: [u64; 13],
    size: u64,
    address: u64,
}

pub fn note_capture() {
    HAS_CAPTURED.store(true, SeqCst);
}

/// Whether a call on this stream only adds a node to a graph.
pub fn is_capturing(stream: usize, is_per_thread: bool) -> bool {
    let stream = if stream == 0 && is_per_thread { PER_THREAD_STREAM } else { stream };
    // SAFETY: the function takes a stream, and gives an enum.
    let status = || unsafe { driver::IS_CAPTURING.ask::<u32>(stream) };
    HAS_CAPTURED.load(SeqCst) && status().is_some_and(|status| status != 0)
}

/// Notes what launches of `executable` do, now that it has been made or updated from `graph`.
/// None if the driver does not say.
pub fn instantiate(executable: usize, graph: usize) -> Option<()> {
    let mut nodes = Vec::new();
    add_memory_nodes(executable, graph, &mut nodes)?;
    nodes.sort_unstable_by_key(|node| (node.address, node.size));
    forget(executable);
    // A graph may use one address several times over. Frees sort first.
    for same in nodes.chunk_by(|a, b| a.address == b.address) {
        let frees = same.iter().filter(|node| node.size.is_none()).count();
        if frees * 2 != same.len() {
            let left_over = if frees * 2 > same.len() { same[0] } else { same[same.len() - 1] };
            EFFECTS.with(|effects| effects.push(left_over));
        }
    }
    Some(())
}

pub fn forget(executable: usize) {
    EFFECTS.with(|effects| effects.retain(|effect| effect.executable != executable));
}

pub fn effects_of(executable: usize) -> Vec<Effect> {
    let mut own = Vec::new();
    EFFECTS.with(|all| own.extend(all.iter().filter(|effect| effect.executable == executable)));
    own
}

fn add_memory_nodes(executable: usize, graph: usize, found: &mut Vec<Effect>) -> Option<()> {
    let (mut nodes, mut count) = (Vec::new(), 0_usize);
    // SAFETY: each function is given what `cuda.h` declares, and `nodes` has room for `count`.
    unsafe {
        driver::GRAPH_NODES.call([graph, 0, &raw mut count as usize])?;
        nodes.resize(count, 0_usize);
        if count > 0 {
            driver::GRAPH_NODES.call([
                graph,
                nodes.as_mut_ptr() as usize,
                &raw mut count as usize,
            ])?;
        }
        for node in nodes {
            match driver::NODE_TYPE.ask(node)? {
                CHILD_NODE => add_memory_nodes(executable, driver::CHILD_GRAPH.ask(node)?, found)?,
                ALLOC_NODE => {
                    let AllocNode { address, size, .. } = driver::ALLOC_NODE.ask(node)?;
                    found.push(Effect { executable, address, size: Some(size) });
                }
                FREE_NODE => {
                    let address = driver::FREE_NODE.ask(node)?;
                    found.push(Effect { executable, address, size: None });
                }
                _ => {}
            }
        }
    }
    Some(())
}

/// Held only for a pass over a short list.
struct SpinLock<T>(AtomicBool, UnsafeCell<T>);

// SAFETY: `with` lets one thread in at a time.
unsafe impl<T: Send> Sync for SpinLock<T> {}

impl<T> SpinLock<T> {
    fn with(&self, act: impl FnOnce(&mut T)) {
        while self.0.swap(true, SeqCst) {
            core::hint::spin_loop();
        }
        // SAFETY: this thread has the lock.
        act(unsafe { &mut *self.1.get() });
        self.0.store(false, SeqCst);
    }
}
