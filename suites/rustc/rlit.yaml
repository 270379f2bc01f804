name: rustc
suffixes: [.rs]
excludes: [Inputs]

# rustup's `rustc` chooses a toolchain by these.
pass_environment: [CARGO_HOME, RUSTUP_HOME, RUSTUP_TOOLCHAIN]

parameters:
  rustc: rustc

tools:
  rustc:
    names: ["${param.rustc}"]
    hint: install Rust, or name the compiler with -Drustc=PATH
requires: [rustc]

probes:
  host-x86_64: { run: ["${tool.rustc}", -vV], matches: "host: x86_64-", hint: it needs an x86-64 host }

substitutions:
  "%emit_ir": "%library --emit=llvm-ir=-"
  "%emit_asm": "%library --emit=asm=- -O"
  "%check": "%library --emit=metadata --error-format=short"
  # rustc writes intermediate files, which must not meet those of another test.
  "%library": "%rustc --edition=2021 --crate-type=lib -Cpanic=abort --out-dir %t.out %s"
