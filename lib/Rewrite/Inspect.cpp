//===- Inspect.cpp - What can be known before there is a profile ----------===//

#include "Repair/Repair.h"

#include "zbrs/Rewrite/Pins.h"
#include "zbrs/Rewrite/Rewritable.h"
#include "zbrs/Rewrite/Rewrite.h"

#include "llvm/Demangle/Demangle.h"

namespace zbrs {

Error inspectBinary(InspectedBinary &Input) {
  const ElfFile &File = Input.Loaded.file();
  if (Error Err = checkRewritable(File))
    return Err;
  if (Error Err = checkRepairable(File))
    return Err;
  if (Error Err = Input.Loaded.load())
    return Err;
  const Binary &Program = Input.program();
  if (Error Err = findCodeReferences(Program).moveInto(Input.References))
    return Err;
  Pins Pinned = findPins(Program, Input.References, {});
  const Section *Text = File.findSection(".text");
  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (Text && Text->contains(Each.Address) && !Pinned.contains(Id))
      return Error::success();
  if (Pinned.empty())
    return Error::success();
  auto [Id, Reason] = *std::next(Pinned.begin(), Pinned.size() / 2);
  return fail(formatv("no function of '{0}' can move; as for '{1}', {2}",
                      File.path(), llvm::demangle(Program.function(Id).Stem),
                      describe(Reason)),
              "a program that needs to know where its code lies can ask "
              "dl_iterate_phdr(), rather than symbols such as etext");
}

} // namespace zbrs
