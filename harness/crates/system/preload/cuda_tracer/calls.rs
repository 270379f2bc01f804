//! Where each CUDA function has the parameters that the tracer reads.
//!
//! Every parameter that is read here is one word wide, and so are those before it: see the
//! `*_params` structures of `generated_cuda_meta.h` and `generated_cuda_runtime_api_meta.h`.

use core::ffi::c_char;

use crate::format::Memory;
use crate::format::api::{is_work, plain_name};

/// The start of `CUpti_CallbackData`.
#[repr(C)]
pub struct ApiCall {
    /// 0 on entry.
    pub has_returned: u32,
    pub name: *const c_char,
    pub parameters: *const usize,
    pub result: *const u32,
    _symbol: *const c_char,
    pub context: usize,
}

/// From CUDA 13, CUPTI also reports what generated code calls, such as `__cudaUnregisterFatBinary`.
/// Most of these return no status, and some can run inside a call of the program's.
pub fn is_generated_call(full_name: &[u8]) -> bool {
    full_name.starts_with(b"__cuda") && !is_work(plain_name(full_name))
}

/// The kind of memory, its address or handle, and its size (0 if unknown).
///
/// # Safety
/// The driver function `name` has just succeeded with these parameters.
pub unsafe fn allocation(name: &[u8], parameters: *const usize) -> Option<(Memory, usize, usize)> {
    // SAFETY: each arm reads only what its function's structure has.
    unsafe {
        let word = |index| *parameters.add(index);
        let (kind, size) = match name {
            b"cuMemAlloc" => (Memory::Device, word(1)),
            b"cuMemAllocPitch" => {
                (Memory::Device, (*(word(1) as *const usize)).saturating_mul(word(3)))
            }
            // A buffer's descriptor is its offset, then its size.
            b"cuExternalMemoryGetMappedBuffer" => {
                (Memory::Device, *(word(2) as *const usize).add(1))
            }
            b"cuExternalMemoryGetMappedMipmappedArray" => (Memory::Array, 0),
            b"cuMemAllocManaged" => (Memory::Managed, word(1)),
            b"cuMemAllocHost" | b"cuMemHostAlloc" => (Memory::Pinned, word(1)),
            b"cuMemHostRegister" => return Some((Memory::Registered, word(0), word(1))),
            b"cuMemAllocAsync" | b"cuMemAllocFromPoolAsync" => (Memory::Pool, word(1)),
            b"cuMemPoolImportPointer" => (Memory::Pool, 0),
            b"cuArrayCreate" => (Memory::Array, array_size(word(1) as *const usize, 2)),
            b"cuArray3DCreate" | b"cuMipmappedArrayCreate" => {
                (Memory::Array, array_size(word(1) as *const usize, 3))
            }
            b"cuMemCreate" => (Memory::Physical, word(1)),
            b"cuMemImportFromShareableHandle"
            | b"cuMemRetainAllocationHandle"
            | b"cuMulticastCreate" => (Memory::Physical, 0),
            b"cuMemAddressReserve" => (Memory::Reserved, word(1)),
            _ => return None,
        };
        Some((kind, (word(0) as *const usize).as_ref().copied()?, size))
    }
}

/// A descriptor is its extents, then its format and its number of channels.
///
/// # Safety
/// `descriptor` points to a `CUDA_ARRAY_DESCRIPTOR` (2 dimensions) or a `CUDA_ARRAY3D_DESCRIPTOR` (3).
unsafe fn array_size(descriptor: *const usize, dimensions: usize) -> usize {
    // SAFETY: both structures have that layout.
    let (extents, [format, channels]) = unsafe {
        (
            core::slice::from_raw_parts(descriptor, dimensions),
            *descriptor.add(dimensions).cast::<[u32; 2]>(),
        )
    };
    let channel_size = match format {
        0x01 | 0x08 => 1,
        0x02 | 0x09 | 0x10 => 2,
        0x03 | 0x0a | 0x20 => 4,
        _ => 0,
    };
    extents
        .iter()
        .fold(channel_size * channels as usize, |size, &extent| size.saturating_mul(extent.max(1)))
}

/// Whether a runtime function allocates, and stores the address through its first parameter.
pub fn is_runtime_allocation(name: &[u8]) -> bool {
    name.starts_with(b"cudaMalloc") || name == b"cudaHostAlloc"
}

/// Which parameter is the stream of an allocation or a free that a graph can capture.
pub fn capturable_stream(name: &[u8]) -> Option<usize> {
    match name {
        b"cuMemFreeAsync" => Some(1),
        b"cuMemAllocAsync" => Some(2),
        b"cuMemAllocFromPoolAsync" => Some(3),
        _ => None,
    }
}

/// The addresses that a copy or a fill was given.
///
/// # Safety
/// `parameters` are those of the function `name`.
pub unsafe fn addresses(name: &[u8], parameters: *const usize) -> impl Iterator<Item = usize> {
    // Some have them in a structure, to which the first parameter points.
    let (is_in_structure, places): (bool, &[usize]) = match name
        .strip_suffix(b"Async")
        .unwrap_or(name)
    {
        b"cudaMemcpy" | b"cuMemcpy" | b"cuMemcpyHtoD" | b"cuMemcpyDtoH" | b"cuMemcpyDtoD" => {
            (false, &[0, 1])
        }
        b"cudaMemcpy2D" | b"cudaMemcpyPeer" | b"cuMemcpyPeer" => (false, &[0, 2]),
        b"cudaMemcpyToSymbol" => (false, &[1]),
        b"cudaMemcpyFromSymbol" => (false, &[0]),
        fill if fill.starts_with(b"cudaMemset") || fill.starts_with(b"cuMemset") => (false, &[0]),
        b"cudaMemcpy3D" => (true, &[4, 12]),
        b"cudaMemcpy3DPeer" => (true, &[4, 13]),
        b"cuMemcpy2D" | b"cuMemcpy2DUnaligned" => (true, &[4, 11]),
        b"cuMemcpy3D" | b"cuMemcpy3DPeer" => (true, &[6, 17]),
        _ => (false, &[]),
    };
    // SAFETY: each of those functions has a first parameter.
    let words = if is_in_structure { unsafe { *parameters as *const usize } } else { parameters };
    // SAFETY: the places are within that function's parameters, or its structure.
    places.iter().filter(move |_| !words.is_null()).map(move |&place| unsafe { *words.add(place) })
}

/// These three return something other than a `cudaError_t`.
pub fn has_status(name: &[u8]) -> bool {
    !matches!(name, b"cudaGetErrorString" | b"cudaGetErrorName" | b"cudaCreateChannelDesc")
}

/// These repeat the status of an earlier call.
pub fn repeats_status(name: &[u8]) -> bool {
    matches!(name, b"cudaGetLastError" | b"cudaPeekAtLastError")
}
