//! Gives the configs that ask for CUDA their features, substitutions and environment.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use suite::config::{Config, CudaOptions, Substitution};
use suite::discovery::Test;
use suite::features::Condition;
use suite::plan::Additions;
use suite::pyregex::{Pattern, Replacement};
use system::os::{self, Environment};
use system::scratch::Scratch;
use system::text;

use crate::compiler::{Compiler, CompilerKind, word};
use crate::devices::{self, VISIBLE};
use crate::features;
use crate::inventory::OldDriver;
use crate::toolkit::{self, CUPTI, Toolkit, ToolkitError};

/// For a test with no device: the oldest that CUDA 13 compiles for.
const DEFAULT_ARCH: &str = "sm_75";
/// Gives the numbers in `CUDA_VISIBLE_DEVICES` their meaning.
const ORDER: &str = "CUDA_DEVICE_ORDER";

/// Adds CUDA to the tests' configs. Does nothing, and loads no driver, unless a config asks for CUDA.
pub fn equip(tests: &mut [Test], scratch: &Scratch) -> Option<OldDriver> {
    // The first of each pair keeps the address that is its key from being reused.
    let mut equipped = HashMap::<*const Config, (Arc<Config>, Arc<Config>)>::new();
    let mut old_driver = None;
    for test in tests {
        let Some(options) = &test.config.cuda else { continue };
        let (_, config) = equipped.entry(Arc::as_ptr(&test.config)).or_insert_with(|| {
            let named = options.toolkit.as_deref().filter(|folder| !folder.is_empty());
            let folder = named.map(|folder| text::join(&test.suite.source_root, folder));
            let toolkit = Toolkit::find(folder.as_deref());
            old_driver = old_driver.or(OldDriver::beside(&toolkit));
            let (mut config, own) = (Config::clone(&test.config), &test.config.features);
            add_devices(&mut config, options);
            add_tools(&mut config, options, toolkit, scratch);
            config.features.extend(own);
            let own_features = own.names().map(str::to_owned).collect();
            config.cuda = Some(CudaOptions { own_features, ..options.clone() });
            (Arc::clone(&test.config), Arc::new(config))
        });
        test.config = Arc::clone(config);
    }
    old_driver
}

fn add_devices(config: &mut Config, options: &CudaOptions) {
    let present = devices::driver().map(|driver| driver.devices.as_slice());
    features::describe_devices(
        &mut config.features,
        devices::all(),
        present.map_err(|why| why as _),
    );
    if options.every_test {
        config.requires.push(Condition::feature(features::ANY));
    }
    // A test that has not asked for a device must not use one behind the scheduler's back. With no
    // device to guard it stays as it is, since AMD's runtime reads this variable too.
    if present.is_ok() {
        config.environment.insert(VISIBLE.to_owned(), String::new());
    }
    config.environment.extend(os::variable(CUPTI).map(|value| (CUPTI.to_owned(), value)));
}

fn add_tools(
    config: &mut Config,
    options: &CudaOptions,
    toolkit: Result<Toolkit, ToolkitError>,
    scratch: &Scratch,
) {
    features::describe_toolkit(&mut config.features, &toolkit);
    config
        .features
        .set("cupti", toolkit::find_cupti(&toolkit).map(drop).map_err(|why| why.to_string()));
    config.features.set(
        "compute-sanitizer",
        toolkit::find_sanitizer(&toolkit).map(drop).map_err(|why| why.to_string()),
    );

    let name = options.compiler.as_deref().filter(|name| !name.is_empty()).unwrap_or("nvcc");
    let compiler = toolkit
        .clone()
        .and_then(|toolkit| Compiler::find(name, &config.environment, &toolkit, scratch));
    let is = |wanted: Option<CompilerKind>| match &compiler {
        Ok(compiler) if wanted.is_none_or(|kind| kind == compiler.kind) => Ok(()),
        Ok(_) => Err(format!("the suite's CUDA compiler is {name}")),
        Err(why) => Err(why.to_string()),
    };
    for (feature, kind) in [
        ("cuda-cc", None),
        ("cuda-nvcc", Some(CompilerKind::Nvcc)),
        ("cuda-clang", Some(CompilerKind::Clang)),
    ] {
        config.features.set(feature, is(kind));
    }
    // A test that forgets to require a missing compiler fails with "command not found".
    let missing = || word(Path::new(name));
    substitute(
        config,
        "%cuda_cc",
        compiler.as_ref().map_or_else(|_| missing(), |found| found.build.clone()),
    );
    substitute(config, "%cuda_ptx", compiler.map_or_else(|_| missing(), |found| found.ptx));
    substitute(config, "%cuda_arch", DEFAULT_ARCH.to_owned());
    let rlit = word(&std::env::current_exe().unwrap_or_else(|_| "rlit".into()));
    substitute(config, "%gpu_run", format!("{rlit} gpu run"));
    substitute(config, "%gpu_sanitize", format!("{rlit} gpu run --checker compute-sanitizer"));
    if let Ok(toolkit) = toolkit {
        substitute(config, "%cuda_home", word(&toolkit.root));
        config.environment.insert("CUDA_HOME".to_owned(), text::from_os(toolkit.root));
    }
}

/// Goes after the config's own, which can therefore use it.
fn substitute(config: &mut Config, key: &str, value: String) {
    let added = substitution(key, value);
    config.substitutions.retain(|other| other.pattern.source() != added.pattern.source());
    config.substitutions.push(added);
}

fn substitution(key: &str, value: String) -> Arc<Substitution> {
    let pattern = Pattern::new(&format!(r"{key}\b")).expect("the keys are plain words");
    Arc::new(Substitution { pattern, replacement: Replacement::literal(&value), shown: value })
}

/// What a test's plan must know of the devices that it was given. With none, no devices could meet
/// its conditions together.
pub fn on_devices(config: &Config, assigned: &[usize]) -> Additions {
    let (machine, mut additions) = (devices::all(), Additions::default());
    additions.environment.insert(VISIBLE.to_owned(), devices::visible_list(assigned));
    let default_order = config.environment.contains_key(ORDER).then(|| "FASTEST_FIRST".to_owned());
    let order = os::variable(ORDER).or(default_order);
    additions.environment.extend(order.map(|order| (ORDER.to_owned(), order)));
    let Some(options) = &config.cuda else { return additions };

    let first = assigned.first().map(|&index| &machine[index]);
    let chosen = first
        .map(std::slice::from_ref)
        .ok_or(&"too few devices meet all of the test's conditions at once" as _);
    features::describe_devices(&mut additions.features, machine, chosen);
    additions.features = additions.features.without(&options.own_features);
    let arch = first.map(|device| substitution("%cuda_arch", format!("sm_{}", device.capability)));
    additions.substitutions.extend(arch);
    additions
}

/// The part of a plan's `environment` that a format which keeps its own must add to it.
pub fn device_variables(environment: &Environment) -> Environment {
    let own = |name: &str| Some((name.to_owned(), environment.get(name)?.clone()));
    [VISIBLE, ORDER].into_iter().filter_map(own).collect()
}
