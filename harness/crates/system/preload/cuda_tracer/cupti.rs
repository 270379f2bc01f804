//! CUPTI's callback interface, as `cupti_callbacks.h` declares it.

use core::ffi::{CStr, c_void};
use core::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};
use core::{fmt, mem, ptr};

use crate::calls::ApiCall;
use crate::format::Record;
use crate::log::{self, Text};
use crate::{libc, record};

const DRIVER_API: u32 = 1;
const RUNTIME_API: u32 = 2;
const RESOURCE: u32 = 3;
const STATE: u32 = 6;
const CONTEXT_CREATED: u32 = 1;
const CONTEXT_DESTROY_STARTING: u32 = 2;
const FATAL_ERROR: u32 = 1;
/// The callback id of `cuMemAlloc_v2`.
const MEM_ALLOC: u32 = 243;

type Callback = unsafe extern "C" fn(*mut c_void, u32, u32, *const c_void);
type Subscribe = unsafe extern "C" fn(*mut usize, Callback, *mut c_void) -> u32;
type EnableDomain = unsafe extern "C" fn(u32, usize, u32) -> u32;
type EnableCallback = unsafe extern "C" fn(u32, usize, u32, u32) -> u32;
type GetCallbackState = unsafe extern "C" fn(*mut u32, usize, u32, u32) -> u32;
type GetDeviceId = unsafe extern "C" fn(usize, *mut u32) -> u32;

static GET_DEVICE_ID: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static GET_CALLBACK_STATE: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static SUBSCRIBER: AtomicUsize = AtomicUsize::new(0);

/// Why the tracer could not subscribe.
pub enum Failure {
    Loading(&'static [u8]),
    Call(&'static str, u32),
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loading(why) => write!(out, "CUPTI did not load: {}", Text(why)),
            Self::Call(name, 39) => {
                write!(out, "{name} gave CUPTI error 39: another tool is attached")
            }
            Self::Call(name, status) => write!(out, "{name} gave CUPTI error {status}"),
        }
    }
}

/// Loads CUPTI from `library`, and has it report every call and context.
pub fn subscribe(library: &CStr) -> Result<(), Failure> {
    let checked =
        |name, status| if status == 0 { Ok(()) } else { Err(Failure::Call(name, status)) };
    // SAFETY: each function is given the type that CUPTI's headers give it.
    unsafe {
        let loaded = |found: *mut c_void| {
            if found.is_null() {
                Err(Failure::Loading(libc::bytes(libc::dlerror())))
            } else {
                Ok(found)
            }
        };
        let library = loaded(libc::dlopen(library.as_ptr(), libc::RTLD_NOW))?;
        let function = |name: &CStr| loaded(libc::dlsym(library, name.as_ptr()));
        let subscribe = mem::transmute::<*mut c_void, Subscribe>(function(c"cuptiSubscribe")?);
        let enable_domain =
            mem::transmute::<*mut c_void, EnableDomain>(function(c"cuptiEnableDomain")?);
        let enable =
            mem::transmute::<*mut c_void, EnableCallback>(function(c"cuptiEnableCallback")?);
        GET_DEVICE_ID.store(function(c"cuptiGetDeviceId")?, SeqCst);
        GET_CALLBACK_STATE.store(function(c"cuptiGetCallbackState")?, SeqCst);
        let mut subscriber = 0;
        checked("cuptiSubscribe", subscribe(&mut subscriber, receive, ptr::null_mut()))?;
        SUBSCRIBER.store(subscriber, SeqCst);
        for domain in [DRIVER_API, RUNTIME_API] {
            checked("cuptiEnableDomain", enable_domain(1, subscriber, domain))?;
        }
        for event in [CONTEXT_CREATED, CONTEXT_DESTROY_STARTING] {
            checked("cuptiEnableCallback", enable(1, subscriber, RESOURCE, event))?;
        }
        // Older versions lack this domain.
        enable(1, subscriber, STATE, FATAL_ERROR);
    }
    Ok(())
}

/// Whether CUPTI says that the subscription of `subscribe` still stands.
pub fn is_subscribed() -> bool {
    let mut is_enabled = 0;
    // SAFETY: the type is that of CUPTI's header, and `subscribe` has stored the function.
    let status = unsafe {
        let get = mem::transmute::<*mut c_void, GetCallbackState>(GET_CALLBACK_STATE.load(SeqCst));
        get(&mut is_enabled, SUBSCRIBER.load(SeqCst), DRIVER_API, MEM_ALLOC)
    };
    status == 0 && is_enabled != 0
}

/// # Safety
/// As for `receive`.
unsafe fn write_raw(domain: u32, event: u32, data: *const c_void) {
    if !matches!(domain, DRIVER_API | RUNTIME_API) {
        // SAFETY: the data of every other callback that is enabled has at least one word.
        let first = unsafe { *data.cast::<usize>() };
        return log::write_raw(format_args!("domain {domain} event {event} {first:x}"));
    }
    // SAFETY: the domain gives the type, the name is a C string, and a result is null or has a first byte.
    let (call, name, status) = unsafe {
        let call = &*data.cast::<ApiCall>();
        let result = call.result.as_ref().filter(|_| call.has_returned != 0);
        (call, Text(libc::bytes(call.name)), result.copied())
    };
    let (domain, context) = (if domain == DRIVER_API { "driver" } else { "runtime" }, call.context);
    match status {
        None => log::write_raw(format_args!("{domain} > {name} {context:x}")),
        Some(status) => log::write_raw(format_args!("{domain} < {name} {context:x} = {status}")),
    }
}

/// # Safety
/// Only CUPTI calls this, after `subscribe`, with the `data` that belongs to `domain` and `event`.
unsafe extern "C" fn receive(_: *mut c_void, domain: u32, event: u32, data: *const c_void) {
    // SAFETY: the domain gives the type of `data`; `CUpti_ResourceData` starts with the context.
    unsafe {
        if log::wants_raw() {
            write_raw(domain, event, data);
        }
        match (domain, event) {
            (DRIVER_API, _) => record::driver_call(&*data.cast()),
            (RUNTIME_API, _) => record::runtime_call(&*data.cast()),
            (RESOURCE, CONTEXT_CREATED) => {
                let (context, mut device) = (*data.cast(), 0);
                mem::transmute::<*mut c_void, GetDeviceId>(GET_DEVICE_ID.load(SeqCst))(
                    context,
                    &mut device,
                );
                record::context_created(context, device);
            }
            (RESOURCE, CONTEXT_DESTROY_STARTING) => record::context_destroyed(*data.cast()),
            (STATE, FATAL_ERROR) => log::write(Record::Blind(&format_args!(
                "CUPTI stopped with error {}",
                *data.cast::<u32>()
            ))),
            _ => {}
        }
    }
}
