// Each ordering reaches LLVM as it was asked for.
// RUN: %emit_ir -O | FileCheck %s

use std::sync::atomic::{AtomicU32, Ordering};

// CHECK-LABEL: define {{.*}} @hand_over(
// CHECK-NEXT:  start:
// CHECK-NEXT:    [[SEEN:%.+]] = load atomic i32, ptr %from acquire
// CHECK-NEXT:    store atomic i32 [[SEEN]], ptr %to release
// CHECK-NEXT:    atomicrmw add ptr %from, i32 1 seq_cst
#[no_mangle]
pub fn hand_over(from: &AtomicU32, to: &AtomicU32) -> u32 {
    to.store(from.load(Ordering::Acquire), Ordering::Release);
    from.fetch_add(1, Ordering::SeqCst)
}
