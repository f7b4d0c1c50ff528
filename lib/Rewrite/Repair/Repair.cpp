//===- Repair.cpp - Makes llvm-bolt's output fit to ship ------------------===//

#include "Repair.h"

#include "BoltInput.h"
#include "Dwarf.h"
#include "HeaderRoom.h"
#include "NoTrack.h"
#include "Pointers.h"
#include "UnwindTables.h"

#include "Equivalence/Proof.h"

#include "zbrs/Elf/Bat.h"
#include "zbrs/Elf/ElfTables.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

using namespace llvm::ELF;

namespace zbrs {

Error checkRepairable(const ElfFile &Input) {
  // The output gains a PT_LOAD, and a PT_GNU_EH_FRAME if the input has none.
  const ElfTables &Tables = Input.tables();
  size_t Added = Tables.findSegment(PT_GNU_EH_FRAME) ? 1 : 2;
  return planHeaderRoom(Input, Input, Tables.Segments.size() + Added)
      .takeError();
}

static ByteBuffer withoutDirectory(Bytes Note, StringRef Directory) {
  ByteCursor Fields(Note);
  auto Header = Fields.read<Elf64_Nhdr>();
  StringRef Name = asText(Fields.take(llvm::alignTo(Header.n_namesz, 4)));
  std::string Text = llvm::join(
      llvm::split(asText(Fields.take(Header.n_descsz)), Directory), "");
  Header.n_descsz = Text.size();
  ByteBuffer Result{
      {reinterpret_cast<char *>(&Header), sizeof(Header)}, Name, Text};
  Result.resize(llvm::alignTo(Result.size(), 4));
  return Result;
}

/// Derives the build id from the contents. llvm-bolt only flips the last bit,
/// so all outputs of one input would share an id. The tail of the id is kept,
/// so that an output can still be matched to its input.
static void renewBuildId(ElfImage &Image) {
  const ElfFile &File = Image.file();
  std::string Id(asText(File.buildId().bytes()));
  size_t Size = Id.size() - BuildId::inheritedSize(Id.size());
  auto Hash = llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(Image.contents()));
  for (const Section &Each : File.sections())
    if (Each.Type == SHT_NOTE || Each.Name == OldHeadersSectionName)
      if (size_t At = asText(Each.Contents).find(Id); At != StringRef::npos)
        std::copy_n(Hash.begin(), Size, Image.edit(Each.Contents.data() + At));
}

/// LLVM's objcopy moves an empty section at the end of a segment's contents out
/// of that segment, which eu-elflint reports.
static void returnEmptySections(ElfImage &Image) {
  const ElfTables &Tables = Image.file().tables();
  for (const Elf64::Shdr &Each : Tables.Headers)
    for (const Elf64::Phdr &Segment : Tables.Segments)
      if (!Each.sh_size && (Each.sh_flags & SHF_ALLOC) &&
          Segment.p_type == PT_LOAD &&
          Each.sh_addr == Segment.p_vaddr + Segment.p_filesz)
        Image.edit(&Each)->sh_offset = Segment.p_offset + Segment.p_filesz;
}

static Expected<UnwindTables> repairByMap(const Binary &Program,
                                          const CodeReferences &References,
                                          const MovedFunctions &Moved,
                                          ElfImage &Output) {
  unmaskNoTrack(Program.file(), References, Output);
  Expected<CodeMap> Map = mapCode(Program, References, Output.file(), Moved);
  if (!Map)
    return Map.takeError();
  repairPointers(Program, References, *Map, Output);
  forwardStaleEntries(Program, *Map, Output);
  return writeUnwindTables(Program.file(), Output.file(), *Map);
}

Expected<ElfImage> repairOutput(const Binary &Program,
                                const CodeReferences &References,
                                ElfImage Output, const MovedFunctions &Moved,
                                const RepairOptions &Options) {
  const ElfFile &Input = Program.file();
  if (Error Err = repairLoaderTables(Input, Moved, Output))
    return Err;
  UnwindTables Tables;
  if (!Options.HasCounters)
    if (Error Err =
            repairByMap(Program, References, Moved, Output).moveInto(Tables))
      return Err;
  Expected<ElfImage> Image = restoreProgramHeaders(
      Input, Output.file(), Tables.Loaded,
      Tables.Loaded.empty() ? FrameTableRange() : References.Superseded);
  if (!Image)
    return Image;
  Output = {};

  SectionContents Replaced;
  if (!Tables.DebugFrame.empty())
    Replaced[".debug_frame"] = std::move(Tables.DebugFrame);
  if (const Section *Note = Image->file().findSection(".note.bolt_info"))
    Replaced[".note.bolt_info"] =
        withoutDirectory(Note->Contents, Options.TemporaryDirectory);
  CopyOptions Copying{.Removed = SeparateDebugSections,
                      .RemovedSymbolPrefix = MarkPrefix,
                      .MadeStrippable = ProfilingSections};
  if (Options.Mask) {
    if (Error Err = Options.Mask->remove(*Image, Replaced))
      return Err;
    Copying.Compression = Options.Mask->compression();
  }
  if (Error Err = Image->replaceSections(Replaced))
    return Err;
  if (Options.Mask)
    if (Error Err = unmaskFunctionRanges(Program, Moved, *Image))
      return Err;
  llvm::SmallVector<StringRef> Removed = llvm::to_vector(Copying.Removed);
  if (Options.Mask && !Input.findSection(".debug_addr")) {
    Expected<bool> IsAvoided = avoidAddressTable(*Image);
    if (!IsAvoided)
      return IsAvoided.takeError();
    if (*IsAvoided)
      Removed.push_back(".debug_addr");
  }
  Copying.Removed = Removed;
  Expected<ElfImage> Result = copyElf(Image->file(), Copying);
  if (!Result)
    return Result;
  returnEmptySections(*Result);
  renewBuildId(*Result);
  return Result;
}

} // namespace zbrs
