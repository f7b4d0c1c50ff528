//===- DebugInfo.cpp - Gets DWARF through llvm-bolt intact ----------------===//

#include "DebugInfo.h"

#include "Dwarf.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/ReadingScope.h"

#include "llvm/BinaryFormat/ELF.h"

#include <set>

namespace zbrs {

using llvm::DebugCompressionType;

static DebugCompressionType compressionOf(const ElfFile &File) {
  for (const Section &Each : File.sections())
    if (Each.IsCompressed)
      return ByteCursor(Each.Contents).read<uint32_t>() ==
                     llvm::ELF::ELFCOMPRESS_ZSTD
                 ? DebugCompressionType::Zstd
                 : DebugCompressionType::Zlib;
  return DebugCompressionType::None;
}

static Error checkSections(const ElfFile &File) {
  if (llvm::any_of(File.sections(), [](const Section &Each) {
        return Each.Name.starts_with(".zdebug");
      }))
    return fail("it is compressed in GNU's old format", "build with -gz=zlib");
  if (File.findSection(".gnu_debugaltlink") || File.findSection(".debug_sup"))
    return fail("dwz has moved part of it to another file",
                "run dwz on the output instead");
  return Error::success();
}

static Error checkUnits(Dwarf &Info) {
  using namespace llvm::dwarf;
  for (const auto &Unit : Info.context().normal_units()) {
    if (Unit->getFormat() == DWARF64)
      return fail("it is 64-bit DWARF", "build with -gdwarf32");
    // llvm-bolt would overwrite the .dwo files of an earlier output.
    if (Unit->getUnitDIE().find({DW_AT_dwo_name, DW_AT_GNU_dwo_name}))
      return fail("it is split DWARF, in .dwo files",
                  "build with -gno-split-dwarf, and split the output with "
                  "'objcopy --only-keep-debug'");
  }
  return Info.takeProblem();
}

Expected<DebugInfoMask> DebugInfoMask::apply(const ElfFile &Input,
                                             std::optional<ElfImage> &Masked) {
  ReadingScope Scope("the debug information of '" + Input.path() + "'");
  if (Error Err = checkSections(Input))
    return Err;
  DebugInfoMask Mask;
  Mask.Input = &Input;
  Mask.Compression = compressionOf(Input);
  if (Mask.Compression != DebugCompressionType::None)
    if (Error Err = copyElf(Input, {.Decompresses = true}).moveInto(Mask.Plain))
      return Err;

  Expected<ElfImage> Copy = ElfImage::copy(Mask.original());
  if (!Copy)
    return Copy.takeError();
  Dwarf Info(Copy->file());
  SectionContents Replaced;
  if (Error Err = checkUnits(Info))
    return Err;
  if (Error Err = maskAbbreviations(Info, Mask.Constants)
                      .moveInto(Replaced[".debug_abbrev"]))
    return Err;
  if (Error Err = maskLineTables(Info).moveInto(Replaced[".debug_line"]))
    return Err;
  voidReferringExpressions(Info);
  maskFunctionRanges(Info);
  if (Error Err = Info.takeProblem())
    return Err;
  Info.applyPatches(*Copy);
  if (Error Err = Copy->replaceSections(Replaced))
    return Err;
  Masked = std::move(*Copy);
  return Mask;
}

Error DebugInfoMask::remove(ElfImage &Output, SectionContents &Replaced) const {
  ReadingScope Scope("the debug information of '" + Input->path() + "'");
  Dwarf Info(Output.file()), Before(original());
  if (Error Err = unmaskAbbreviations(Info, Constants)
                      .moveInto(Replaced[".debug_abbrev"]))
    return Err;
  if (Error Err =
          unmaskLineTables(Info, Before).moveInto(Replaced[".debug_line"]))
    return Err;
  // The restored line table headers and llvm-bolt's DIEs both hold offsets into
  // the input's .debug_line_str.
  Replaced[".debug_line_str"] = asText(Before.section(".debug_line_str"));
  Info.applyPatches(Output);
  return Info.takeProblem();
}

/// Returns the name and the declaration of the function at \p Address.
static std::string describeFunction(const Dwarf &Info, LinkAddress Address) {
  llvm::DWARFDie Found =
      Info.context().getDIEsForAddress(raw(Address)).FunctionDIE;
  while (Found && !Found.isSubprogramDIE())
    Found = Found.getParent();
  if (!Found)
    return "";
  return formatv(
      "{0} at {1}:{2}", StringRef(Found.getName(llvm::DINameKind::ShortName)),
      Found.getDeclFile(llvm::DILineInfoSpecifier::FileLineInfoKind::RawValue),
      Found.getDeclLine());
}

static std::set<std::string> listLines(const Dwarf &Info, LinkAddress Start,
                                       uint64_t Size) {
  std::set<std::string> Lines;
  llvm::DWARFCompileUnit *Unit =
      Info.context().getCompileUnitForCodeAddress(raw(Start));
  const auto *Table = Unit ? Info.context().getLineTableForUnit(Unit) : nullptr;
  std::vector<uint32_t> Rows;
  if (!Table || !Table->lookupAddressRange({raw(Start)}, Size, Rows))
    return Lines;
  // lookupAddressRange() returns only the last of the rows at Start.
  for (uint32_t Row = Rows.front();
       Row && Table->Rows[Row - 1].Address.Address == raw(Start); --Row)
    Rows.push_back(Row - 1);
  for (uint32_t Index : Rows)
    if (const auto &Row = Table->Rows[Index];
        Row.Line && !Row.EndSequence && Table->hasFileAtIndex(Row.File))
      Lines.insert(formatv("{0}:{1}",
                           llvm::dwarf::toStringRef(
                               Table->Prologue.getFileNameEntry(Row.File).Name),
                           Row.Line));
  return Lines;
}

Error DebugInfoMask::check(const ElfFile &Output, const MovedFunctions &Moved,
                           bool MayInline) const {
  ReadingScope Scope("the debug information of '" + Input->path() + "'");
  std::optional<ElfImage> Decompressed;
  if (Compression != DebugCompressionType::None)
    if (Error Err =
            copyElf(Output, {.Decompresses = true}).moveInto(Decompressed))
      return Err;
  Dwarf Before(original()), After(Decompressed ? Decompressed->file() : Output);
  for (const auto &[Address, Function] : Moved) {
    std::string Was =
        Function.IsFolded ? "" : describeFunction(Before, Address);
    std::string Is =
        Was.empty() ? "" : describeFunction(After, Function.Address);
    if (Is.empty())
      continue;
    if (Was != Is)
      return fail(formatv("llvm-bolt's has {0} for {1}", Is, Was));
    std::set<std::string> Lines = listLines(Before, Address, Function.OldSize);
    for (StringRef Line :
         listLines(After, Function.Address, MayInline ? 1 : Function.Size))
      if (!Lines.contains(Line.str()))
        return fail(formatv("llvm-bolt's has the line {0} in {1}", Line, Was));
  }
  return After.takeProblem();
}

} // namespace zbrs
