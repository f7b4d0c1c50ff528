// A large program that is bound by the processor's front end: compiler FILE...
//
// It optimises each bitcode file with LLVM's O2 pipeline and generates x86-64
// code, on a thread for each file, and prints a checksum of every object.

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Target/TargetMachine.h"

#include <future>

using namespace llvm;

static auto check(auto Result) {
  return ExitOnError("compiler: ")(std::move(Result));
}

static void optimize(Module &Unit, TargetMachine &Machine) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(&Machine);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  Builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2)
      .run(Unit, Modules);
}

static uint64_t compile(const char *Path) {
  LLVMContext Context;
  SMDiagnostic Problem;
  std::unique_ptr<Module> Unit = parseIRFile(Path, Problem, Context);
  if (!Unit)
    check(createStringError(Problem.getMessage()));
  std::string Message;
  const auto &Host = Unit->getTargetTriple();
  const Target *X86 = TargetRegistry::lookupTarget(Host, Message);
  if (!X86)
    check(createStringError(Message));
  std::unique_ptr<TargetMachine> Machine(
      X86->createTargetMachine(Host, "x86-64", "", {}, Reloc::PIC_));
  optimize(*Unit, *Machine);

  SmallString<0> Object;
  raw_svector_ostream Out(Object);
  legacy::PassManager Passes;
  Machine->addPassesToEmitFile(Passes, Out, nullptr,
                               CodeGenFileType::ObjectFile);
  Passes.run(*Unit);
  return xxh3_64bits(Object);
}

int main(int Argc, char **Argv) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmParser();
  LLVMInitializeX86AsmPrinter();

  std::vector<std::future<uint64_t>> Checksums;
  for (const char *Path : ArrayRef(Argv + 1, Argv + Argc))
    Checksums.push_back(std::async(
        Argc > 2 ? std::launch::async : std::launch::deferred, compile, Path));
  for (std::future<uint64_t> &Checksum : Checksums)
    outs() << Checksum.get() << "\n";
}
