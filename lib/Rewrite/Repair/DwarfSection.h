//===- DwarfSection.h - Writes sections of DWARF --------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_DWARFSECTION_H
#define ZBRS_LIB_REWRITE_REPAIR_DWARFSECTION_H

#include "ElfImage.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/DebugInfo/DWARF/DWARFAddressRange.h"
#include "llvm/Support/EndianStream.h"

namespace zbrs {

/// Appends to a section of 32-bit DWARF.
class DwarfSection {
public:
  template <typename T> void write(T Value) {
    llvm::support::endian::write(OS, Value, llvm::endianness::little);
  }
  void writeUleb(uint64_t Value) { llvm::encodeULEB128(Value, OS); }
  void setWord(size_t Place, uint32_t Value) {
    llvm::support::endian::write32le(Contents.data() + Place, Value);
  }
  /// Fills in the length of the unit or table that begins at \p Start.
  void endUnit(size_t Start) { setWord(Start, size() - Start - 4); }
  uint32_t size() const { return Contents.size(); }

  ByteBuffer Contents;

private:
  llvm::raw_svector_ostream OS{Contents};
};

/// .debug_rnglists or .debug_loclists, as one table with no index.
class ListSection : public DwarfSection {
public:
  explicit ListSection(uint8_t BaseAddressKind)
      : BaseAddressKind(BaseAddressKind) {
    write<uint32_t>(0); // unit_length
    write<uint16_t>(5); // version
    write<uint8_t>(8);  // address_size
    write<uint8_t>(0);  // segment_selector_size
    write<uint32_t>(0); // offset_entry_count
  }

  void writeRange(const llvm::DWARFAddressRange &Range) {
    if (Range.LowPC < Base) {
      write(BaseAddressKind);
      write(Base = Range.LowPC);
    }
    static_assert(int(llvm::dwarf::DW_RLE_offset_pair) ==
                  int(llvm::dwarf::DW_LLE_offset_pair));
    write<uint8_t>(llvm::dwarf::DW_RLE_offset_pair);
    writeUleb(Range.LowPC - Base);
    writeUleb(Range.HighPC - Base);
  }
  void endList() {
    write<uint8_t>(llvm::dwarf::DW_RLE_end_of_list);
    Base = UINT64_MAX;
  }

private:
  uint8_t BaseAddressKind;
  uint64_t Base = UINT64_MAX;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_DWARFSECTION_H
