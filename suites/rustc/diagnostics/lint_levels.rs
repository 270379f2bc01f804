// The command line decides whether a lint is silent, a warning or an error.
// RUN: %check -Aunused_variables 2>&1 | count 0
// RUN: %check 2>&1 | FileCheck %s -DLEVEL=warning
// RUN: not %check -Dunused_variables 2>&1 | FileCheck %s -DLEVEL=error

// CHECK: lint_levels.rs:[[#@LINE+1]]:16: [[LEVEL]]: unused variable: `spare`
pub fn ignores(spare: u32) {}
