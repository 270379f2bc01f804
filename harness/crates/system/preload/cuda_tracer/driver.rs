//! The questions that the tracer itself puts to the driver.

use core::ffi::{CStr, c_void};
use core::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use core::{mem, ptr};

use crate::libc;

/// A driver function of at most three parameters, each one word wide.
pub struct Function(&'static CStr, AtomicPtr<c_void>);

pub static CURRENT_CONTEXT: Function = Function::named(c"cuCtxGetCurrent");
pub static IS_CAPTURING: Function = Function::named(c"cuStreamIsCapturing");
pub static GRAPH_NODES: Function = Function::named(c"cuGraphGetNodes");
pub static NODE_TYPE: Function = Function::named(c"cuGraphNodeGetType");
pub static CHILD_GRAPH: Function = Function::named(c"cuGraphChildGraphNodeGetGraph");
pub static ALLOC_NODE: Function = Function::named(c"cuGraphMemAllocNodeGetParams");
pub static FREE_NODE: Function = Function::named(c"cuGraphMemFreeNodeGetParams");

/// Looks them all up now: in a callback, the loader's lock could deadlock with the driver's.
pub fn prepare() {
    // SAFETY: the names are C strings, and `RTLD_NOLOAD` loads nothing.
    unsafe {
        let driver = libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD);
        let graphs = [&GRAPH_NODES, &NODE_TYPE, &CHILD_GRAPH, &ALLOC_NODE, &FREE_NODE];
        for Function(name, address) in [&CURRENT_CONTEXT, &IS_CAPTURING].into_iter().chain(graphs) {
            address.store(libc::dlsym(driver, name.as_ptr()), SeqCst);
        }
    }
}

impl Function {
    const fn named(name: &'static CStr) -> Self {
        Self(name, AtomicPtr::new(ptr::null_mut()))
    }

    /// None if the driver lacks the function, or the call fails.
    ///
    /// # Safety
    /// `arguments` start with those that the function takes.
    pub unsafe fn call(&self, [first, second, third]: [usize; 3]) -> Option<()> {
        type Words = Option<unsafe extern "C" fn(usize, usize, usize) -> u32>;
        // SAFETY: these arguments go in registers, so a function that takes fewer ignores the rest.
        unsafe {
            let function = mem::transmute::<*mut c_void, Words>(self.1.load(SeqCst))?;
            (function(first, second, third) == 0).then_some(())
        }
    }

    /// What the function says of `subject` through its second parameter.
    ///
    /// # Safety
    /// The function takes `subject`, and a pointer to no more than a `T`.
    pub unsafe fn ask<T: Default>(&self, subject: usize) -> Option<T> {
        let mut answer = T::default();
        // SAFETY: promised by the caller.
        unsafe { self.call([subject, &raw mut answer as usize, 0]) }.map(|()| answer)
    }
}
