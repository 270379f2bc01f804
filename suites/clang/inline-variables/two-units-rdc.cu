// Under -fgpu-rdc, two translation units that use one inline device variable link, and share it.

// REQUIRES: ld_lld, lld_link

// DEFINE: %{compile} = %cuda_host %gpu_binary -fgpu-rdc -emit-obj
// RUN: %{compile} -triple x86_64-unknown-linux-gnu -pic-level 2 %s -o %t.first.o
// RUN: %{compile} -triple x86_64-unknown-linux-gnu -pic-level 2 %S/../Inputs/uses-gain.cu -o %t.second.o
// RUN: %ld_lld -shared %t.first.o %t.second.o -o %t.so -Map=%t.elf.map
// RUN: FileCheck %s --check-prefix=ELF < %t.elf.map

// ELF: .first.o:(.bss.gain)
// ELF-NOT: .bss.gain

// The CUDA runtime is not there to link with.
// RUN: %{compile} -triple x86_64-pc-windows-msvc %s -o %t.first.obj
// RUN: %{compile} -triple x86_64-pc-windows-msvc %S/../Inputs/uses-gain.cu -o %t.second.obj
// RUN: %lld_link -dll -noentry -force:unresolved %t.first.obj %t.second.obj -out:%t.dll -map:%t.coff.map 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RUNTIME --implicit-check-not=warning:
// RUN: FileCheck %s --check-prefix=COFF < %t.coff.map

// RUNTIME-COUNT-3: warning: undefined symbol: __cudaRegister
// COFF: ?gain@@3HA {{.*}}.first.obj
// COFF-NOT: ?gain@@3HA

inline __device__ int gain = 1;

void *first_user() { return &gain; }
