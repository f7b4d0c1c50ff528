//===- Proof.cpp - Shows that an output behaves like its input ------------===//

#include "Proof.h"

#include "Checks.h"
#include "LoaderCheck.h"

namespace zbrs {

std::string describe(const Difference &Found) {
  const char *Format = [&] {
    switch (Found.What) {
    case Difference::Kind::Instruction:
      return "the instruction at {0:x} became another";
    case Difference::Kind::Operand:
      return "the reference at {0:x} came to lead elsewhere";
    case Difference::Kind::Folded:
      return "its entry at {0:x} became that of another function";
    case Difference::Kind::Alignment:
      return "its entry at {0:x} lost its alignment";
    case Difference::Kind::OldCode:
      return "the reference at {0:x} still led to its old code";
    case Difference::Kind::UnwindRule:
      return "the unwind rule at {0:x} became another";
    case Difference::Kind::CallSite:
      return "an exception at {0:x} no longer reached its landing pad";
    case Difference::Kind::LandingPadBase:
      return "the landing pad for {0:x} came to lie where its personality "
             "routine cannot find it";
    case Difference::Kind::PatchSite:
      return "the nops of the patch site at {0:x} were lost";
    }
    llvm_unreachable("every kind has a text");
  }();
  return formatv(Format, raw(Found.Place));
}

Expected<CodeMap> mapCode(const Binary &Program,
                          const CodeReferences &References,
                          const ElfFile &Output, const MovedFunctions &Moved) {
  std::vector<Relocation> Dynamic;
  if (Error Err = readDynamicRelocations(Output).moveInto(Dynamic))
    return Err;
  CodeWalker Walker(Program, References, Output, Moved);
  checkRetainedCode(Walker, /*OnlyForEntries=*/true);
  if (Error Err = checkPointers(Walker, Dynamic, /*MayChangeStartUp=*/false))
    return Err;
  Walker.finish();
  return std::move(Walker.Map);
}

Expected<Proof> prove(const Binary &Program, const CodeReferences &References,
                      const ElfFile &Output, const MovedFunctions &Moved,
                      bool MayChangeStartUp) {
  // The later checks read sections, so first verify that the segments load
  // those sections.
  if (Error Err = checkLoaderTables(
          Program.file(), Output,
          {.MayBindNow = MayChangeStartUp, .MayDrop = References.Superseded}))
    return Err;
  // checkLoaderTables() has read these relocations without an error.
  auto Dynamic = llvm::cantFail(readDynamicRelocations(Output));
  CodeWalker Walker(Program, References, Output, Moved);
  checkRetainedCode(Walker, /*OnlyForEntries=*/false);
  if (Error Err = checkPointers(Walker, Dynamic, MayChangeStartUp))
    return Err;
  Walker.finish();
  if (Error Err = checkData(Walker, Dynamic))
    return Err;
  if (Error Err = checkUnwinding(Walker))
    return Err;
  return Proof{std::move(Walker.Map), std::move(Walker.Found)};
}

} // namespace zbrs
