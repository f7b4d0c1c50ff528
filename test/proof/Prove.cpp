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
  if (Error Err = findMovedFunctions(Input.program(), *Output).moveInto(Moved))
    return Err;
  Expected<Proof> Result =
      prove(Input.program(), Input.References, *Output, Moved);
  if (!Result || Result->Found.empty())
    return Result.takeError();
  return fail(describe(Result->Found.begin()->second));
}

int main(int Argc, char **Argv) {
  llvm::ExitOnError Require;
  InspectedBinary Input{Require(LoadedBinary::open(Argv[1]))};
  Require(inspectBinary(Input));
  for (StringRef Path : std::span(Argv + 2, Argc - 2)) {
    Error Err = proveOne(Input, Path);
    std::string Verdict = "proven";
    if (Err)
      Verdict = takeDiagnostic(std::move(Err)).Message;
    llvm::outs() << Path << ": " << Verdict << '\n';
  }
}
