//! Finds the Python, and the `lit` package, that the suite would have used.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use system::{paths, text};

use crate::config::settings::Settings;

pub struct Interpreter {
    pub python: PathBuf,
    /// The script that would have started lit: it says where the package is, and a build tree's
    /// also maps source configs to site configs.
    pub launcher: Option<PathBuf>,
}

pub fn find(config_file: &Path, settings: &Settings) -> Option<Interpreter> {
    let here = std::env::current_dir().unwrap_or_default();
    let named = settings.llvm_lit.as_deref().map(|path| paths::absolute(&text::to_path(path)));
    let launcher = named
        .or_else(|| config_file.ancestors().chain(here.ancestors()).find_map(build_tree_launcher));
    // Either of these brings its own packages.
    let own_python = python_of_own_environment();
    let has_python = settings.python.is_some() || own_python.is_some();
    let launcher = launcher.or_else(|| {
        let installed = paths::which_on_own_path("lit").filter(|_| !has_python);
        installed.filter(|script| python_of(script).is_some())
    });
    let on_path = || ["python3", "python"].into_iter().find_map(paths::which_on_own_path);
    let python = settings.python.clone().or_else(|| python_of(launcher.as_ref()?));
    Some(Interpreter { python: python.or(own_python).or_else(on_path)?, launcher })
}

/// Where pip has put rlit into a virtual or a conda environment, whether or not that is activated.
fn python_of_own_environment() -> Option<PathBuf> {
    let rlit = paths::real(&std::env::current_exe().ok()?);
    let scripts = rlit.parent()?;
    let top = scripts.parent()?;
    let has_any = |names: [&str; 2]| names.iter().any(|name| top.join(name).exists());
    let program = |folder: &Path, name| paths::program_at(&folder.join(name));
    // pipx and `uv tool` make an environment for rlit alone, which says nothing of the suite's.
    let is_for_rlit_alone =
        has_any(["pipx_metadata.json", "uv-receipt.toml"]) && program(scripts, "lit").is_none();
    if !has_any(["pyvenv.cfg", "conda-meta"]) || is_for_rlit_alone {
        return None;
    }
    program(scripts, "python").or_else(|| program(top, "python"))
}

fn build_tree_launcher(folder: &Path) -> Option<PathBuf> {
    let launchers = ["bin/llvm-lit", "bin/llvm-lit.py"].map(|name| folder.join(name));
    folder
        .join("CMakeCache.txt")
        .exists()
        .then(|| launchers.into_iter().find(|path| path.is_file()))?
}

/// The Python that a script starts with.
fn python_of(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(1024).read_to_end(&mut start).ok()?;
    let start = text::decode(&start);
    let mut lines = start.lines();
    let shebang = lines.next().and_then(|line| line.strip_prefix("#!"));
    // pip starts Python through sh where its path is long or has a space.
    let through_sh = lines.next().and_then(|line| line.strip_prefix("'''exec' "));
    let is_python = |word: &String| {
        text::to_path(word)
            .file_name()
            .is_some_and(|name| text::from_os(name).starts_with("python"))
    };
    let named = through_sh
        .or(shebang)
        .and_then(shlex::split)
        .and_then(|words| words.into_iter().find(is_python));
    // On Windows the script is a program, in or one below the folder of its Python.
    let beside = || {
        let folders = script.ancestors().skip(1).take(2);
        folders.map(|folder| folder.join("python.exe")).find(|python| python.is_file())
    };
    named.and_then(|name| paths::which_on_own_path(&name)).or_else(beside)
}
