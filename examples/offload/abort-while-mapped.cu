// REQUIRES: gpu
// RUN: %compile-generic
// RUN: not --crash %t 2>&1 | FileCheck %s
// CHECK: giving up

#include "runtime.h"
#include <cstdio>
#include <cstdlib>

int main() {
  int value = 0;
  Mapping mapped(&value, sizeof value);
  std::fputs("giving up\n", stderr);
  std::abort();
}
