//! Gives the configs that ask for CUDA their features, substitutions and environment.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use super::devices::{self, VISIBLE};
use super::toolkit::CUPTI;
use super::{Toolkit, check, features};
use crate::config::{Config, CudaOptions, Substitution};
use crate::discovery::Test;
use crate::os::Environment;
use crate::pyregex::{Pattern, Replacement};
use crate::scratch::Scratch;
use crate::{paths, text};

/// For a test with no device: the oldest that CUDA 13 compiles for.
const DEFAULT_ARCH: &str = "sm_75";
/// Gives the numbers in `CUDA_VISIBLE_DEVICES` their meaning.
const ORDER: &str = "CUDA_DEVICE_ORDER";

/// Does nothing, and loads no driver, unless a config asks for CUDA.
pub fn equip(tests: &mut [Test], tests_per_device: Option<NonZeroUsize>, scratch: &Scratch) {
    // The first of each pair keeps the address that is its key from being reused.
    let mut equipped = HashMap::<*const Config, (Arc<Config>, Arc<Config>)>::new();
    for test in tests {
        let Some(options) = &test.config.cuda else { continue };
        let (_, config) = equipped.entry(Arc::as_ptr(&test.config)).or_insert_with(|| {
            let mut config = Config::clone(&test.config);
            let mut options = options.clone();
            options.tests_per_device = tests_per_device.unwrap_or(options.tests_per_device);
            add_devices(&mut config, &options);
            add_tools(&mut config, &options, &test.suite.source_root, scratch);
            config.cuda = Some(options);
            (Arc::clone(&test.config), Arc::new(config))
        });
        test.config = Arc::clone(config);
    }
}

fn add_devices(config: &mut Config, options: &CudaOptions) {
    let present = devices::driver().map(|driver| driver.devices.as_slice());
    features::describe_devices(&mut config.features, devices::all(), present);
    if options.every_test {
        config.requires.push(features::ANY.to_owned());
    }
    // A test that has not asked for a device must not use one behind the scheduler's back.
    config.environment.insert(VISIBLE.to_owned(), String::new());
    config.environment.remove(ORDER);
    for name in [ORDER, CUPTI] {
        config
            .environment
            .extend(std::env::var_os(name).map(|value| (name.to_owned(), text::from_os(value))));
    }
}

fn add_tools(config: &mut Config, options: &CudaOptions, source_root: &Path, scratch: &Scratch) {
    let named = options.toolkit.as_deref().filter(|folder| !folder.is_empty());
    let toolkit = Toolkit::find(named.map(|folder| text::join(source_root, folder)).as_deref());
    features::describe_toolkit(&mut config.features, &toolkit);
    config.features.set("cupti", check::tracing_library(&toolkit).map(drop));
    config.features.set("compute-sanitizer", Toolkit::sanitizer(&toolkit).map(drop));

    let name = options.compiler.as_deref().filter(|name| !name.is_empty()).unwrap_or("nvcc");
    let search_path = config.environment.get("PATH").map_or("", String::as_str);
    let compiler = toolkit.clone().and_then(|toolkit| Compiler::find(name, search_path, &toolkit, scratch));
    let is = |wanted: Option<bool>| match &compiler {
        Ok(compiler) if wanted.is_none_or(|is_clang| is_clang == compiler.is_clang) => Ok(()),
        Ok(_) => Err(format!("the suite's CUDA compiler is {name}")),
        Err(why) => Err(why.clone()),
    };
    for (feature, is_clang) in [("cuda-cc", None), ("cuda-nvcc", Some(false)), ("cuda-clang", Some(true))] {
        config.features.set(feature, is(is_clang));
    }
    // A test that forgets to require a missing compiler fails with "command not found".
    let missing = || word(Path::new(name));
    substitute(config, "%cuda_cc", compiler.as_ref().map_or_else(|_| missing(), |found| found.build.clone()));
    substitute(config, "%cuda_ptx", compiler.map_or_else(|_| missing(), |found| found.ptx));
    substitute(config, "%cuda_arch", DEFAULT_ARCH.to_owned());
    config.environment.insert(check::IN_TEST.to_owned(), "1".to_owned());
    let rlit = word(&std::env::current_exe().unwrap_or_else(|_| "rlit".into()));
    substitute(config, "%gpu_run", format!("{rlit} gpu run"));
    substitute(config, "%gpu_sanitize", format!("{rlit} gpu run --checker compute-sanitizer"));
    if let Ok(toolkit) = toolkit {
        substitute(config, "%cuda_home", word(&toolkit.root));
        config.environment.insert("CUDA_HOME".to_owned(), text::from_os(toolkit.root));
    }
}

struct Compiler {
    is_clang: bool,
    /// The command that compiles and links.
    build: String,
    ptx: String,
}

impl Compiler {
    fn find(name: &str, search_path: &str, toolkit: &Toolkit, scratch: &Scratch) -> Result<Self, String> {
        let program = match name {
            "nvcc" => toolkit.program(name)?,
            _ => paths::which(name, search_path).ok_or_else(|| format!("{name} was not found"))?,
        };
        let is_clang = text::from_os(program.file_name().unwrap_or_default()).contains("clang");
        let program = word(&paths::absolute(&program));
        if !is_clang {
            let build = format!("{program} -arch=%cuda_arch");
            return Ok(Self { is_clang, ptx: format!("{build} -ptx"), build });
        }
        // clang includes this header whatever the program does, and a toolkit without cuRAND lacks it.
        let filler =
            scratch.unpack("cuda/curand_mtgp32_kernel.h", b"").map_err(|error| text::cause(&error))?;
        let common = format!(
            "{program} --driver-mode=g++ --cuda-path={} --offload-arch=%cuda_arch -Wno-unknown-cuda-version -idirafter {}",
            word(&toolkit.root),
            word(filler.parent().unwrap_or(&filler)),
        );
        let libraries = word(&toolkit.root.join("lib64"));
        let runtime = format!(
            "-Wl,--whole-archive -L{libraries} -lcudart_static -Wl,--no-whole-archive -ldl -lrt -pthread"
        );
        Ok(Self {
            is_clang,
            build: format!("{common} --no-offload-new-driver -Qunused-arguments {runtime}"),
            ptx: format!("{common} --cuda-device-only -S -O2"),
        })
    }
}

/// The substitutions for paths come later, and would read a `%` in this one.
fn word(path: &Path) -> String {
    text::shell_word(&text::from_os(path)).replace('%', "%%")
}

/// Goes after the config's own, which can therefore use it, or in the place of its namesake.
fn substitute(config: &mut Config, key: &str, value: String) {
    let pattern = Pattern::new(&format!(r"{key}\b")).expect("the keys are plain words");
    config.substitutions.retain(|other| other.pattern.source() != pattern.source());
    config.substitutions.push(Arc::new(Substitution {
        pattern,
        replacement: Replacement::literal(&value),
        shown: value,
    }));
}

/// The test as it runs on these devices. With none, no devices could meet its conditions together.
pub fn on_devices(test: &Test, assigned: &[usize]) -> Arc<Test> {
    let (machine, mut config) = (devices::all(), Config::clone(&test.config));
    let first = assigned.first().map(|&index| &machine[index]);
    let chosen =
        first.map(std::slice::from_ref).ok_or("too few devices meet all of the test's conditions at once");
    features::describe_devices(&mut config.features, machine, chosen);
    if let Some(device) = first {
        substitute(&mut config, "%cuda_arch", format!("sm_{}", device.capability));
    }
    let ids: Vec<&str> = assigned.iter().map(|&index| machine[index].id.as_str()).collect();
    config.environment.insert(VISIBLE.to_owned(), ids.join(","));
    Arc::new(Test { config: Arc::new(config), ..test.clone() })
}

/// What a format that keeps its own environment must add to it.
pub fn variables(config: &Config) -> Environment {
    let own = [VISIBLE, ORDER].into_iter().filter(|_| config.cuda.is_some());
    own.filter_map(|name| Some((name.to_owned(), config.environment.get(name)?.clone()))).collect()
}
