//===- Prove.cpp - Runs the proof alone -----------------------------------===//
//
// prove INPUT OUTPUT... prints a line for each output: "proven", or the first
// difference.
//
//===----------------------------------------------------------------------===//

#include "Equivalence/Proof.h"

#include "zbrs/Rewrite/Rewrite.h"

using namespace zbrs;

static Error proveOne(const InspectedBinary &Input, StringRef Path) {
  std::unique_ptr<ElfFile> Output;
  MovedFunctions Moved;
  if (Error Err = ElfFile::open(Path).moveInto(Output))
    return Err;
  if (Error Err = findMovedFunctions(*Input.Program, *Output).moveInto(Moved))
    return Err;
  Expected<Proof> Result =
      prove(*Input.Program, Input.References, *Output, Moved);
  if (!Result || Result->Found.empty())
    return Result.takeError();
  return fail(describe(Result->Found.begin()->second));
}

int main(int Argc, char **Argv) {
  llvm::ExitOnError Require;
  std::unique_ptr<ElfFile> File = Require(ElfFile::open(Argv[1]));
  InspectedBinary Input = Require(inspectBinary(*File));
  for (StringRef Path : std::span(Argv + 2, Argc - 2)) {
    Error Err = proveOne(Input, Path);
    std::string Verdict = "proven";
    if (Err)
      Verdict = takeDiagnostic(std::move(Err)).Message;
    llvm::outs() << Path << ": " << Verdict << '\n';
  }
}
