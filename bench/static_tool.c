// A small `llc`, to link statically against LLVM's libraries as most developers' builds are.
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <stdio.h>

int main(int argc, const char **argv) {
  const char *triple = "x86_64-unknown-linux-gnu";
  char *error = NULL;
  LLVMMemoryBufferRef input, output;
  LLVMModuleRef module;
  LLVMTargetRef target;
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargets();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllAsmPrinters();
  LLVMParseCommandLineOptions(argc, argv, "");
  if (LLVMCreateMemoryBufferWithSTDIN(&input, &error) ||
      LLVMParseIRInContext2(LLVMContextCreate(), input, &module, &error) ||
      LLVMGetTargetFromTriple(triple, &target, &error))
    return fprintf(stderr, "%s\n", error), 1;
  LLVMTargetMachineRef machine = LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelDefault,
                                                         LLVMRelocDefault, LLVMCodeModelDefault);
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &error, &output))
    return fprintf(stderr, "%s\n", error), 1;
  fwrite(LLVMGetBufferStart(output), 1, LLVMGetBufferSize(output), stdout);
}
