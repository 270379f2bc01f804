// Addition is checked only when overflow checks are on.
// RUN: %emit_ir -O -Coverflow-checks=on | FileCheck %s --check-prefixes=CHECK,ON
// RUN: %emit_ir -O -Coverflow-checks=off | FileCheck %s --check-prefixes=CHECK,OFF

// CHECK-LABEL: define {{.*}}i32 @add(
// CHECK-NEXT:  start:
// ON-NEXT:       [[PAIR:%.+]] = {{.*}}call { i32, i1 } @llvm.sadd.with.overflow.i32(
// ON-NEXT:       [[OVERFLOWED:%.+]] = extractvalue { i32, i1 } [[PAIR]], 1
// ON-NEXT:       br i1 [[OVERFLOWED]]
// OFF-NEXT:      [[SUM:%.+]] = add i32 {{%b, %a|%a, %b}}
// OFF-NEXT:      ret i32 [[SUM]]
#[no_mangle]
pub fn add(a: i32, b: i32) -> i32 {
    a + b
}
