// Idioms become single instructions, and division by a constant needs no divide.
// REQUIRES: host-x86_64
// RUN: %emit_asm -Cllvm-args=-x86-asm-syntax=intel | FileCheck %s

// CHECK-LABEL: a_rotate:
// CHECK:         rol eax, 5
#[no_mangle]
pub fn a_rotate(x: u32) -> u32 {
    (x << 5) | (x >> 27)
}

// CHECK-LABEL: b_swap:
// CHECK:         bswap eax
#[no_mangle]
pub fn b_swap(x: u32) -> u32 {
    u32::from_be_bytes(x.to_le_bytes())
}

// CHECK-LABEL: c_tenth:
// CHECK-NOT:     div
// CHECK:         imul
// CHECK-NEXT:    shr rax, 35
#[no_mangle]
pub fn c_tenth(x: u32) -> u32 {
    x / 10
}
