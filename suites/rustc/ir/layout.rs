// Fields are reordered unless the layout is C's, and `Option` uses a spare value for `None`.
// RUN: %emit_ir -O | FileCheck %s

use std::mem::size_of;
use std::num::NonZeroU32;

pub struct Free(u8, u32, u8);

#[repr(C)]
pub struct Fixed(u8, u32, u8);

// CHECK-LABEL: define {{.*}} @a_free(
// CHECK:         ret i{{32|64}} [[#FREE:]]
#[no_mangle]
pub fn a_free() -> usize {
    size_of::<Free>()
}

// CHECK-LABEL: define {{.*}} @b_fixed(
// CHECK:         ret i{{32|64}} [[#FREE + 4]]
#[no_mangle]
pub fn b_fixed() -> usize {
    size_of::<Fixed>()
}

// CHECK-LABEL: define {{.*}} @c_is_none(i32
// CHECK-NEXT:  start:
// CHECK-NEXT:    [[IS_ZERO:%.+]] = icmp eq i32 %{{.+}}, 0
// CHECK-NEXT:    ret i1 [[IS_ZERO]]
#[no_mangle]
pub fn c_is_none(value: Option<NonZeroU32>) -> bool {
    value.is_none()
}
