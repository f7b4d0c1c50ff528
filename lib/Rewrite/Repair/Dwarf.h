//===- Dwarf.h - DWARF, read where it can be edited -----------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_DWARF_H
#define ZBRS_LIB_REWRITE_REPAIR_DWARF_H

#include "ElfImage.h"
#include "Equivalence/MovedFunctions.h"

#include "llvm/DebugInfo/DWARF/DWARFCompileUnit.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"

namespace zbrs {

class Dwarf {
public:
  /// The sections of \p File must not be compressed.
  explicit Dwarf(const ElfFile &File);
  Dwarf(const Dwarf &) = delete;

  llvm::DWARFContext &context() const { return *Context; }
  Bytes section(StringRef Name) const;
  /// Returns the first error that LLVM's DWARF parser has reported, if any.
  Error takeProblem();

  /// Queues a change for applyPatches(). LLVM parses the sections lazily, so
  /// they must not change while they are being read.
  void patch(const void *Place, StringRef Contents) {
    Patches.emplace_back(static_cast<const char *>(Place), Contents);
  }
  void patchOffset(const void *Place, uint32_t Value) {
    patch(Place, {reinterpret_cast<char *>(&Value), sizeof(Value)});
  }
  /// \p Image must own the file that was passed to the constructor.
  void applyPatches(ElfImage &Image) const;

private:
  const ElfFile &File;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> Sections;
  std::unique_ptr<llvm::DWARFContext> Context;
  std::string Problem;
  std::vector<std::pair<const char *, std::string>> Patches;
};

/// Returns the bytes at \p Offset in the section of \p Unit.
inline const char *placeIn(const llvm::DWARFUnit &Unit, uint64_t Offset) {
  return Unit.getInfoSection().Data.data() + Offset;
}

using ImplicitConstants = std::vector<std::pair<uint64_t, int64_t>>;

/// Both functions return the new .debug_abbrev.
Expected<ByteBuffer> maskAbbreviations(Dwarf &Info,
                                       ImplicitConstants &Constants);
Expected<ByteBuffer> unmaskAbbreviations(Dwarf &Info,
                                         const ImplicitConstants &Constants);

/// Whether \p Attribute says where a unit's table of addresses or lists begins.
bool isTableBase(uint64_t Attribute);
/// Returns a .debug_abbrev with no such attribute, and with direct forms in the
/// place of those that index the tables.
Expected<ByteBuffer> unindexAbbreviations(Dwarf &Info);

/// Rewrites the DWARF of \p Image so that it does not use .debug_addr. Returns
/// whether it has done so.
Expected<bool> avoidAddressTable(ElfImage &Image);

/// Both functions return the new .debug_line. \p Original is the input's DWARF.
Expected<ByteBuffer> maskLineTables(Dwarf &Info);
Expected<ByteBuffer> unmaskLineTables(Dwarf &Info, Dwarf &Original);

/// Replaces each expression that refers to a DIE with an "optimised out" one.
void voidReferringExpressions(Dwarf &Info);

/// These keep a function and its cold part together; see DwarfRanges.cpp.
void maskFunctionRanges(Dwarf &Info);
Error unmaskFunctionRanges(const Binary &Program, const MovedFunctions &Moved,
                           ElfImage &Output);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_DWARF_H
