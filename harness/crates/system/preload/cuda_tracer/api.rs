//! What a CUDA function does, by its name. The tracer and the judge both compile this file.
//!
//! Names rather than callback ids, so that the variants that a later CUDA adds are known too.

use super::{Memory, NO_API};

/// `cuMemAlloc_v2` is `cuMemAlloc`, and `__cudaLaunchKernel_ptsz` is `cudaLaunchKernel`.
pub fn plain_name(name: &[u8]) -> &[u8] {
    name.split(|&byte| byte == b'_').find(|part| !part.is_empty()).unwrap_or(NO_API.as_bytes())
}

/// The kind of memory that a function releases; the address is its first parameter.
pub fn release(name: &[u8]) -> Option<Memory> {
    Some(match name {
        b"cuMemFree" | b"cudaFree" => Memory::Device,
        b"cuMemFreeAsync" | b"cudaFreeAsync" => Memory::Pool,
        b"cuMemFreeHost" | b"cudaFreeHost" => Memory::Pinned,
        b"cuMemHostUnregister" | b"cudaHostUnregister" => Memory::Registered,
        b"cuArrayDestroy"
        | b"cuMipmappedArrayDestroy"
        | b"cudaFreeArray"
        | b"cudaFreeMipmappedArray" => Memory::Array,
        b"cuMemRelease" => Memory::Physical,
        b"cuMemAddressFree" => Memory::Reserved,
        _ => return None,
    })
}

/// Launches, copies and fills.
pub fn is_work(name: &[u8]) -> bool {
    let verb = name.strip_prefix(b"cuda").or_else(|| name.strip_prefix(b"cu")).unwrap_or(name);
    [&b"Launch"[..], b"GraphLaunch", b"Memcpy", b"Memset"]
        .iter()
        .any(|start| verb.starts_with(start))
}

pub fn is_graph_launch(name: &[u8]) -> bool {
    matches!(name, b"cuGraphLaunch" | b"cudaGraphLaunch")
}
