// A bounds check stays only where the index can be out of range.
// RUN: %emit_ir -O | FileCheck %s

// CHECK-LABEL: define {{.*}} @any_index(
// CHECK:         call {{.*}}panic_bounds_check
#[no_mangle]
pub fn any_index(table: &[u32; 16], index: usize) -> u32 {
    table[index]
}

// CHECK-LABEL: define {{.*}} @masked_index(
// CHECK-NOT:     panic_bounds_check
// CHECK:         and i{{32|64}} %index, 15
// CHECK-NOT:     panic_bounds_check
// CHECK:       {{^}}}
#[no_mangle]
pub fn masked_index(table: &[u32; 16], index: usize) -> u32 {
    table[index & 15]
}
