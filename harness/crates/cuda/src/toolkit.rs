//! The CUDA toolkit, and the tools that come with it.

use std::path::{Path, PathBuf};

use system::{os, paths, text};

/// Names the CUPTI library, for rlit and for the tracer.
pub const CUPTI: &str = "RLIT_CUPTI";
const HOW_TO_GET_ONE: &str = "install one (rlit's ci/install-cuda needs no GPU) and set CUDA_HOME";

#[derive(Debug, Clone)]
pub struct Toolkit {
    pub root: PathBuf,
    /// 13000 for CUDA 13.0.
    pub version: u32,
}

fn path_in(variable: &str) -> Option<PathBuf> {
    os::variable(variable).map(|value| text::to_path(&value))
}

impl Toolkit {
    /// A toolkit that is named and broken is not passed over for another.
    pub fn find(named: Option<&Path>) -> Result<Self, String> {
        let named = named
            .map(Path::to_owned)
            .or_else(|| path_in("CUDA_HOME"))
            .or_else(|| path_in("CUDA_PATH"));
        if let Some(root) = named {
            return Self::at(&root).ok_or_else(|| {
                format!(
                    "{} is no CUDA toolkit: it has no include/cuda.h with a CUDA_VERSION",
                    root.display()
                )
            });
        }
        let nvcc = paths::which_on_own_path("nvcc").map(|nvcc| paths::real(&nvcc));
        let above_nvcc = nvcc.iter().flat_map(|nvcc| nvcc.ancestors().skip(2));
        let mut usual = above_nvcc.chain(["/usr/local/cuda", "/opt/cuda"].map(Path::new));
        usual
            .find_map(Self::at)
            .ok_or_else(|| format!("no CUDA toolkit was found; {HOW_TO_GET_ONE}"))
    }

    fn at(root: &Path) -> Option<Self> {
        let header = text::decode(&std::fs::read(root.join("include/cuda.h")).ok()?);
        let version = header.lines().find_map(|line| line.strip_prefix("#define CUDA_VERSION"))?;
        Some(Self { root: paths::absolute(root), version: version.trim().parse().ok()? })
    }

    /// Such as "13.0", for a toolkit's or a driver's number.
    pub fn release(version: u32) -> String {
        format!("{}.{}", version / 1000, version % 1000 / 10)
    }

    pub fn program(&self, name: &str) -> Result<PathBuf, String> {
        paths::which(name, &text::from_os(self.root.join("bin")))
            .ok_or_else(|| format!("{} has no bin/{name}", self.root.display()))
    }

    pub fn sanitizer(toolkit: &Result<Self, String>) -> Result<PathBuf, String> {
        const NAME: &str = "compute-sanitizer";
        let own = toolkit.as_ref().ok().and_then(|toolkit| toolkit.program(NAME).ok());
        own.or_else(|| paths::which_on_own_path(NAME)).ok_or_else(|| {
            format!("{NAME} is neither in the toolkit nor on PATH; NVIDIA's full toolkit has it")
        })
    }

    pub fn cupti(toolkit: &Result<Self, String>) -> Result<PathBuf, String> {
        if let Some(named) = path_in(CUPTI) {
            let missing = format!("{CUPTI} names {}, which is not a file", named.display());
            return Some(paths::absolute(&named)).filter(|file| file.is_file()).ok_or(missing);
        }
        let root = &toolkit.as_ref()?.root;
        let debians = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
        let in_folder = |folder: &str| {
            let files = std::fs::read_dir(root.join(folder)).ok()?.flatten();
            files
                .filter(|file| text::from_os(file.file_name()).starts_with("libcupti.so"))
                .map(|file| file.path())
                .min()
        };
        ["lib64", "lib", "extras/CUPTI/lib64", &debians].into_iter().find_map(in_folder).ok_or_else(
            || {
                format!(
                    "{} has no libcupti; install CUPTI, or set {CUPTI} to the library",
                    root.display()
                )
            },
        )
    }
}
