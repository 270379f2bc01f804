// Object formats decorate one name in different ways.
// RUN: %{asm-for} i686-unknown-linux-gnu | FileCheck %s -DNAME=entry
// RUN: %{asm-for} aarch64-apple-darwin | FileCheck %s -DNAME=_entry
// RUN: %{asm-for} i686-pc-windows-msvc | FileCheck %s -DNAME=_entry@8

// CHECK: .globl [[NAME]]{{$}}
// CHECK: {{^}}[[NAME]]:
#[no_mangle]
pub extern "system" fn entry(_: u32, _: u32) {}
