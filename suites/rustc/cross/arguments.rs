// Each ABI has its own register for the second integer and the second float.
// RUN: %{asm-for} x86_64-unknown-linux-gnu | FileCheck %s --check-prefixes=CHECK,SYSV
// RUN: %{asm-for} x86_64-pc-windows-msvc | FileCheck %s --check-prefixes=CHECK,WIN64
// RUN: %{asm-for} aarch64-unknown-linux-gnu | FileCheck %s --check-prefixes=CHECK,ARM64
// RUN: %{asm-for} riscv64gc-unknown-linux-gnu | FileCheck %s --check-prefixes=CHECK,RISCV

// CHECK-LABEL: a_integer:
// SYSV:          movl %esi, %eax
// WIN64:         movl %r8d, %eax
// ARM64:         mov w0, w1
// RISCV:         mv a0, a1
// CHECK-NEXT:    ret
#[no_mangle]
pub extern "C" fn a_integer(_: u32, _: f64, second: u32) -> u32 {
    second
}

// CHECK-LABEL: b_float:
// SYSV:          movaps %xmm1, %xmm0
// WIN64:         movaps %xmm2, %xmm0
// ARM64:         fmov d0, d1
// RISCV:         fmv.d fa0, fa1
// CHECK-NEXT:    ret
#[no_mangle]
pub extern "C" fn b_float(_: f64, _: u32, second: f64) -> f64 {
    second
}
