//! Builds each `preload/NAME/lib.rs` into `$OUT_DIR/libNAME.so`, for the binary to embed.
//!
//! Stable cargo cannot depend on a cdylib, so rustc is called directly. These libraries are loaded
//! into other people's programs, and are `no_std` with no dependencies. Where they cannot work,
//! the file is empty.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=preload");
    let out = PathBuf::from(variable("OUT_DIR"));
    let is_supported =
        variable("CARGO_CFG_TARGET_OS") == "linux" && variable("CARGO_CFG_TARGET_ENV") == "gnu";
    println!("cargo::rustc-check-cfg=cfg(warm_starts, tracing)");
    if is_supported && ["x86_64", "aarch64"].contains(&&*variable("CARGO_CFG_TARGET_ARCH")) {
        println!("cargo::rustc-cfg=warm_starts");
    }
    if is_supported && variable("CARGO_CFG_TARGET_ARCH") == "x86_64" {
        println!("cargo::rustc-cfg=tracing");
    }
    for entry in fs::read_dir("preload")? {
        let folder = entry?.path();
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let library = out.join(format!("lib{name}.so"));
        if is_supported {
            compile(&folder.join("lib.rs"), &name, &library)?
        } else {
            fs::write(library, [])?
        }
    }
    Ok(())
}

fn compile(source: &Path, name: &str, library: &Path) -> io::Result<()> {
    // Under `cargo clippy` the wrapper is clippy, which so sees these sources too.
    let mut programs = ["RUSTC_WORKSPACE_WRAPPER", "RUSTC"]
        .map(variable)
        .into_iter()
        .filter(|name| !name.is_empty());
    let mut rustc = Command::new(programs.next().unwrap_or_default());
    rustc.args(programs).arg(source).args([
        "--crate-name",
        name,
        "--crate-type=cdylib",
        "--edition=2024",
    ]);
    rustc.args([
        "--target",
        &variable("TARGET"),
        "-Copt-level=2",
        "-Cpanic=abort",
        "-Clto",
        "-Cstrip=symbols",
    ]);
    if name == "warm_start" {
        rustc.arg("-Clink-arg=-Wl,-z,initfirst");
    }
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if !rustc.arg("-o").arg(library).status()?.success() {
        return Err(io::Error::other(format!("{} did not compile", source.display())));
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
