// A `&mut` does not alias, so the first store's value is known after the second.
// RUN: %emit_ir -O | FileCheck %s

// CHECK-LABEL: define {{.*}} @references(
// CHECK-SAME:    noalias {{.*}}%a, {{.*}}noalias {{.*}}%b)
// CHECK-NEXT:  start:
// CHECK-DAG:     store i32 1, ptr %a
// CHECK-DAG:     store i32 2, ptr %b
// CHECK-NEXT:    ret i32 1
#[no_mangle]
pub fn references(a: &mut i32, b: &mut i32) -> i32 {
    *a = 1;
    *b = 2;
    *a
}

// CHECK-LABEL: define {{.*}} @with_pointers(
// CHECK-NOT:     noalias
// CHECK:         [[AGAIN:%.+]] = load i32, ptr %a
// CHECK-NEXT:    ret i32 [[AGAIN]]
#[no_mangle]
pub unsafe fn with_pointers(a: *mut i32, b: *mut i32) -> i32 {
    *a = 1;
    *b = 2;
    *a
}
