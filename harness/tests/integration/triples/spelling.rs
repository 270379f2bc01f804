//! How triples are normalised, and which are refused.

use std::process::Command;

use crate::support::Project;

fn project() -> Project {
    Project::native("").test("a", "RUN: clang -c %s")
}

/// The normal form, or the reason for the refusal.
fn read(project: &Project, triple: &str) -> Result<String, String> {
    let run = project.run(&format!("--show-tests s '--triple={triple}'"));
    match run.stdout.split(['[', ']']).nth(1) {
        Some(normal) => Ok(normal.to_owned()),
        None => Err(run
            .exits(2)
            .stderr
            .lines()
            .next()
            .unwrap()
            .split_once(">': ")
            .unwrap()
            .1
            .to_owned()),
    }
}

#[test]
fn triples_are_normalised_or_refused_with_advice() {
    let triples = "x86_64-linux-gnu x86_64-win32 x86_64-w64-mingw32 i686-pc-cygwin linux-x86_64 arm-none-eabi \
        amdgcn--amdhsa riscv32-esp-elf armv7-linux-androideabi21 arm64-apple-macosx14.0 nvptx64 \
        x86_64-pc-windwos-msvc x86_64-linx-gnu x64-pc-windows-msvc x86-64-linux-gnu X86_64-Linux-GNU \
        aarch46-apple-darwn x86_64-pc-linuxx x86_64-pc-windows-mscv x86_64-banana banana windows-msvc \
        x86_64-aarch64-linux x86_64-linux,arm-linux ../x86_64 -";
    let project = project();
    let line =
        |triple| format!("{triple} => {}\n", read(&project, triple).unwrap_or_else(|why| why));
    insta::assert_snapshot!(triples.split_whitespace().map(line).collect::<String>());
    assert_eq!(
        read(&project, &"x".repeat(200)),
        Err("a triple is limited to 128 characters".to_owned())
    );
}

#[test]
fn a_bad_triple_in_a_config_names_its_line() {
    let project = Project::native("triples:\n  - x86_64-linux\n  - x86_64-pc-windwos\n")
        .test("a", "RUN: echo");
    project.run("s").exits(2).says("rlit.yaml:4: ").says("did you mean x86_64-pc-windows-msvc?");
}

#[test]
#[ignore = "needs clang 22: ci/install-compilers"]
fn the_normal_form_is_clangs() {
    let project = project();
    let mut compared = 0;
    for arch in ["x86_64", "aarch64"] {
        for vendor in ["", "-", "-pc", "-none", "-w64"] {
            for system in ["", "-linux", "-win32", "-mingw32", "-none", "-freebsd14.1"] {
                for ending in ["", "-gnu", "-elf", "-musl-elf"] {
                    let triple = format!("{arch}{vendor}{system}{ending}");
                    // LLVM loses the object format of a Windows triple that has no vendor, and
                    // clang's driver takes `-pc-gnu` for Hurd.
                    let loses_format =
                        vendor.is_empty() && system.ends_with("32") && ending == "-musl-elf";
                    if loses_format || triple.ends_with("-pc-gnu") {
                        continue;
                    }
                    let Ok(normal) = read(&project, &triple) else { continue };
                    let flags = [&format!("--target={triple}"), "-print-target-triple"];
                    let clang = Command::new("clang-22").args(flags).output().unwrap();
                    assert_eq!(normal, String::from_utf8_lossy(&clang.stdout).trim(), "{triple}");
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 200, "only {compared} were accepted");
}
