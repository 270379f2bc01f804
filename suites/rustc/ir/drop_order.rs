// Locals are dropped in reverse order, after the function's own work.
// RUN: %emit_ir -O | FileCheck %s

extern "C" {
    fn release(id: u32);
    fn work();
}

struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {
        unsafe { release(self.0) }
    }
}

// CHECK-LABEL: define {{.*}} @guarded(
// CHECK-NEXT:  start:
// CHECK-NEXT:    call void @work()
// CHECK-NEXT:    call void @release(i32 {{.*}}2)
// CHECK-NEXT:    call void @release(i32 {{.*}}1)
// CHECK-NEXT:    ret void
#[no_mangle]
pub fn guarded() {
    let _outer = Guard(1);
    let _inner = Guard(2);
    unsafe { work() }
}
