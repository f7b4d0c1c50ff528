//===- Unwind.h - The entries of .eh_frame and .debug_frame ---------------===//
//
// Only the headers are decoded here; FrameRows.h runs an entry's instructions.
// Entries that cannot be read are left out.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_ELF_UNWIND_H
#define ZBRS_ELF_UNWIND_H

#include "zbrs/Elf/ElfFile.h"

#include "llvm/BinaryFormat/Dwarf.h"

#include <algorithm>
#include <map>

namespace zbrs {

/// The version of .eh_frame_hdr, and the encodings that linkers give its three
/// kinds of field. Unwinders search no other table by halves.
constexpr StringRef FrameIndexHeader = "\x01\x1b\x03\x3b";

/// A common information entry: what several FDEs share.
struct Cie {
  LinkAddress Place; ///< In .debug_frame, its offset.
  Bytes Whole;       ///< From its length on.
  StringRef Augmentation;
  uint64_t CodeFactor = 0;
  int64_t DataFactor = 0;
  uint64_t ReturnColumn = 0;
  uint8_t StartEncoding = llvm::dwarf::DW_EH_PE_absptr;
  uint8_t LsdaEncoding = llvm::dwarf::DW_EH_PE_omit;
  uint8_t PersonalityEncoding = llvm::dwarf::DW_EH_PE_omit;
  /// The routine or, with an indirect encoding, the slot that points to it.
  LinkAddress Personality{};
  size_t PersonalityOffset = 0; ///< Of that field, in Whole.
  Bytes Instructions;

  bool hasAugmentationData() const { return Augmentation.starts_with("z"); }
};

/// A frame description entry: how to unwind one range of code.
struct Fde {
  LinkAddress Start;
  uint64_t Size;
  LinkAddress Lsda; ///< Zero if the code has no exception table.
  LinkAddress Place;
  const Cie *Common;
  Bytes Instructions;
};

/// Returns the one of \p Sorted whose Start and Size cover \p Address, or null.
template <typename Range>
auto findCovering(const Range &Sorted, LinkAddress Address) {
  auto After = std::ranges::upper_bound(
      Sorted, Address, {}, [](const auto &Each) { return Each.Start; });
  return After != Sorted.begin() && Address - After[-1].Start < After[-1].Size
             ? &After[-1]
             : nullptr;
}

class FrameTable {
public:
  /// Returns an empty table if \p File has no .eh_frame.
  static FrameTable readEhFrame(const ElfFile &File);
  /// \p Contents must outlive the table.
  static FrameTable readDebugFrame(Bytes Contents);

  FrameTable(FrameTable &&) = default;

  /// Sorted by start.
  std::span<const Fde> entries() const { return Entries; }
  const Fde *find(LinkAddress Address) const {
    return findCovering(Entries, Address);
  }

private:
  FrameTable(Bytes Contents, LinkAddress Address, bool IsDebugFrame);

  std::map<LinkAddress, Cie> Cies;
  std::vector<Fde> Entries;
};

} // namespace zbrs

#endif // ZBRS_ELF_UNWIND_H
