// An instruction is used only where the target has it.
// REQUIRES: host-x86_64
// DEFINE: %{cpu} = x86-64
// DEFINE: %{check} = %emit_asm -Ctarget-cpu=%{cpu} | FileCheck %s
// RUN: %{check} --check-prefixes=CHECK,BASE --implicit-check-not=popcnt
// REDEFINE: %{cpu} = x86-64-v2
// RUN: %{check} --check-prefixes=CHECK,V2

// CHECK-LABEL: ones:
// BASE:          imull $16843009
// V2:            popcntl
#[no_mangle]
pub fn ones(x: u32) -> u32 {
    x.count_ones()
}
