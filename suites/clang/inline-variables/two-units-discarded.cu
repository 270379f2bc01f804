// Any failure satisfies an XFAIL, so this test pins down that of two-units.cu: clang 22 gives the
// shadow variable internal linkage and a comdat, and the linker drops a copy that is still in use.

// REQUIRES: ld_lld, clang-22

// DEFINE: %{compile} = %cuda_host %gpu_binary -triple x86_64-unknown-linux-gnu -pic-level 2 -emit-obj
// RUN: %{compile} %S/two-units.cu -o %t.first.o
// RUN: %{compile} %S/../Inputs/uses-gain.cu -o %t.second.o
// RUN: not %ld_lld -shared %t.first.o %t.second.o -o %t.so 2>&1 | FileCheck %s

// CHECK: error: relocation refers to a {{(symbol in a )?}}discarded section: {{.*}}gain
// CHECK-NEXT: defined in {{.*}}.second.o
