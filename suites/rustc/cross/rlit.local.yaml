# Stable rustc has no cross target without its standard library, so these tests bring their own core.
environment:
  RUSTC_BOOTSTRAP: "1"
probes:
  no-core:
    run: ["${tool.rustc}", --crate-type=lib, --target=aarch64-unknown-linux-gnu, --emit=asm=-, Inputs/no_core.rs]
    hint: update cross/Inputs/no_core.rs for this rustc
requires: [no-core]
substitutions:
  "%{asm-for}": >-
    cat %S/Inputs/no_core.rs %s |
    %rustc - --crate-type=lib --crate-name=cross -O -Cpanic=abort -Zmerge-functions=disabled
    --out-dir %t.out --emit=asm=- --target
