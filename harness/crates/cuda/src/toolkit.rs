//! The CUDA toolkit, and the tools that come with it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use system::{cuda_trace, os, paths, text};

/// The variable that names the CUPTI library, for rlit and for the tracer.
pub const CUPTI: &str = variable_name(cuda_trace::CUPTI_VARIABLE);
const SANITIZER: &str = "compute-sanitizer";

pub const fn variable_name(name: &std::ffi::CStr) -> &str {
    match name.to_str() {
        Ok(name) => name,
        Err(_) => panic!("the tracer's variables have ASCII names"),
    }
}

/// Why the toolkit, or a tool that works with it, cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ToolkitError {
    #[error(
        "no CUDA toolkit was found; install one (rlit's ci/install-cuda needs no GPU) and set CUDA_HOME"
    )]
    NotFound,
    #[error("{} is no CUDA toolkit: it has no include/cuda.h with a CUDA_VERSION", .0.display())]
    NotAToolkit(PathBuf),
    #[error("{} has no bin/{name}", root.display())]
    NoProgram { root: PathBuf, name: &'static str },
    #[error("{0} was not found")]
    NoCompiler(String),
    /// With the system's words.
    #[error("{0}")]
    CannotWriteHeader(String),
    #[error("{SANITIZER} is neither in the toolkit nor on PATH; NVIDIA's full toolkit has it")]
    NoSanitizer,
    #[error("{} has no libcupti; install CUPTI, or set {CUPTI} to the library", .0.display())]
    NoCupti(PathBuf),
    #[error("{CUPTI} names {}, which is not a file", .0.display())]
    BadCuptiVariable(PathBuf),
    #[error("the tracer works only on Linux with glibc")]
    NoTracer,
}

/// A toolkit's or a driver's version: 13000 is shown as 13.0.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Version(pub u32);

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.0 / 1000, self.0 % 1000 / 10)
    }
}

#[derive(Debug, Clone)]
pub struct Toolkit {
    pub root: PathBuf,
    pub version: Version,
}

fn path_in(variable: &str) -> Option<PathBuf> {
    os::variable(variable).map(|value| text::to_path(&value))
}

impl Toolkit {
    /// A toolkit that is named and broken is not passed over for another.
    pub fn find(named: Option<&Path>) -> Result<Self, ToolkitError> {
        let named = named
            .map(Path::to_owned)
            .or_else(|| path_in("CUDA_HOME"))
            .or_else(|| path_in("CUDA_PATH"));
        if let Some(root) = named {
            return Self::at(&root).ok_or(ToolkitError::NotAToolkit(root));
        }
        let nvcc = paths::which_on_own_path("nvcc").map(|nvcc| paths::real(&nvcc));
        let above_nvcc = nvcc.iter().flat_map(|nvcc| nvcc.ancestors().skip(2));
        let mut usual = above_nvcc.chain(["/usr/local/cuda", "/opt/cuda"].map(Path::new));
        usual.find_map(Self::at).ok_or(ToolkitError::NotFound)
    }

    fn at(root: &Path) -> Option<Self> {
        let header = text::decode(&std::fs::read(root.join("include/cuda.h")).ok()?);
        let version = header.lines().find_map(|line| line.strip_prefix("#define CUDA_VERSION"))?;
        Some(Self { root: paths::absolute(root), version: Version(version.trim().parse().ok()?) })
    }

    pub fn program(&self, name: &'static str) -> Result<PathBuf, ToolkitError> {
        paths::program_at(&self.root.join("bin").join(name))
            .ok_or_else(|| ToolkitError::NoProgram { root: self.root.clone(), name })
    }
}

/// compute-sanitizer, from the toolkit or else from `PATH`.
pub fn find_sanitizer(toolkit: &Result<Toolkit, ToolkitError>) -> Result<PathBuf, ToolkitError> {
    let own = toolkit.as_ref().ok().and_then(|toolkit| toolkit.program(SANITIZER).ok());
    own.or_else(|| paths::which_on_own_path(SANITIZER)).ok_or(ToolkitError::NoSanitizer)
}

/// The CUPTI library that the tracer would use.
pub fn find_cupti(toolkit: &Result<Toolkit, ToolkitError>) -> Result<PathBuf, ToolkitError> {
    if os::CUDA_TRACER_LIBRARY.is_empty() {
        return Err(ToolkitError::NoTracer);
    }
    if let Some(named) = path_in(CUPTI) {
        let file = paths::absolute(&named);
        return if file.is_file() { Ok(file) } else { Err(ToolkitError::BadCuptiVariable(named)) };
    }
    let root = &toolkit.as_ref().map_err(Clone::clone)?.root;
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    let in_folder = |folder: &str| {
        let files = std::fs::read_dir(root.join(folder)).ok()?.flatten();
        files
            .filter(|file| text::from_os(file.file_name()).starts_with("libcupti.so"))
            .map(|file| file.path())
            .min()
    };
    let found = ["lib64", "lib", "extras/CUPTI/lib64", &multiarch].into_iter().find_map(in_folder);
    found.ok_or_else(|| ToolkitError::NoCupti(root.clone()))
}
