// RUN: not %check 2>&1 | FileCheck %s

pub fn sign(x: i8) -> i8 {
    // CHECK: exhaustiveness.rs:[[@LINE+1]]:11: error[E0004]: non-exhaustive patterns: `0_i8` not covered
    match x {
        i8::MIN..=-1 => -1,
        1..=i8::MAX => 1,
    }
}
