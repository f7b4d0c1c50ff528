//===- RewriteFuzzer.cpp - Fuzzes the pins, the repairs and the proof -----===//
//
// The data is a list of edits to a program and to what llvm-bolt made of it.
// Both are files from make-seeds, in the current directory.
//
//===----------------------------------------------------------------------===//

#include "Equivalence/Proof.h"
#include "Repair/Repair.h"

#include "zbrs/Rewrite/Rewrite.h"

using namespace zbrs;

namespace {

struct Edit {
  uint16_t Offset;
  uint8_t Value;
  uint8_t Target; ///< Bit 0 chooses the input, and bit 1 llvm-bolt's output.
};

} // namespace

static Expected<ElfImage> applyEdits(const ElfImage &Original, Bytes Edits,
                                     uint8_t Target) {
  ByteBuffer Contents = Original.contents();
  for (ByteCursor Rest(Edits); !Rest.empty();)
    if (auto Next = Rest.read<Edit>(); Next.Target & Target)
      Contents[Next.Offset % Contents.size()] = Next.Value;
  Expected<ElfImage> Image = ElfImage::adopt(std::move(Contents), "mutant");
  if (Error Err = Image ? Image->file().checkLayout() : Error::success())
    return Err;
  return Image;
}

static Error repairAndProve(Bytes Edits) {
  static const ElfImage Before = llvm::cantFail(ElfImage::read("throws")),
                        After = llvm::cantFail(ElfImage::read("throws.bolt"));
  ElfImage Input, Raw, Output;
  MovedFunctions Moved;
  if (Error Err = applyEdits(Before, Edits, 1).moveInto(Input))
    return Err;
  if (Error Err = applyEdits(After, Edits, 2).moveInto(Raw))
    return Err;
  InspectedBinary Inspected{
      LoadedBinary(llvm::cantFail(ElfFile::open(Input.file().image())))};
  if (Error Err = inspectBinary(Inspected))
    return Err;
  const Binary &Program = Inspected.program();
  const CodeReferences &References = Inspected.References;
  if (Error Err = findMovedFunctions(Program, Raw.file()).moveInto(Moved))
    return Err;
  if (Error Err = repairOutput(Program, References, std::move(Raw), Moved,
                               {.TemporaryDirectory = "/none"})
                      .moveInto(Output))
    return Err;
  return prove(Program, References, Output.file(), Moved).takeError();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  llvm::consumeError(repairAndProve({Data, Size}));
  return 0;
}
