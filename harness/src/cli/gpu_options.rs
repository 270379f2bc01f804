//! Turns the GPU flags of a run into the runner's options, once tests are about to run.

use std::sync::Arc;

use anyhow::{Context, Result};
use cuda::check::{CheckerOptions, SuiteCheck, Suppressions};
use cuda::sharing::SharingOptions;
use runner::gpu::GpuOptions;
use system::text;

use super::flags::GpuFlags;

/// Fails if a flag needs a device or a checker that this machine lacks.
pub fn prepare(flags: &GpuFlags) -> Result<GpuOptions> {
    let suppressions = suppressions(flags.gpu_suppressions.as_deref())?;
    let needs = [
        ("--gpu-check", flags.gpu_check.is_some()),
        ("--gpus", flags.gpus),
        ("--require-gpu", flags.require_gpu),
    ];
    if let Some((flag, _)) = needs.into_iter().find(|(_, is_given)| *is_given) {
        cuda::devices::driver().context(flag)?;
    }
    let check = flags.gpu_check.map(|checker| {
        let (sanitizer_args, is_strict) = (flags.gpu_sanitizer_arg.clone(), flags.gpu_strict);
        SuiteCheck::new(&CheckerOptions { checker, sanitizer_args, is_strict }, suppressions)
    });
    let check = check.transpose().context("--gpu-check")?.map(Arc::new);
    let every_test = flags.gpus || check.is_some();
    let sharing = SharingOptions { every_test, tests_per_device: flags.tests_per_device };
    Ok(GpuOptions { sharing, check, is_partial: flags.gpu_partial })
}

/// With no file, nothing is suppressed.
pub fn suppressions(file: Option<&str>) -> Result<Suppressions> {
    let read = file.map(|file| Suppressions::read(&text::to_path(file)));
    Ok(read.transpose()?.unwrap_or_default())
}
