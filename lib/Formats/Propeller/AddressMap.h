//===- AddressMap.h - Where the compiler's basic blocks lie ---------------===//

#ifndef ZBRS_LIB_FORMATS_PROPELLER_ADDRESSMAP_H
#define ZBRS_LIB_FORMATS_PROPELLER_ADDRESSMAP_H

#include "zbrs/Elf/ElfFile.h"

#include "llvm/ADT/SmallVector.h"

namespace zbrs::propeller {

struct MappedBlock {
  LinkAddress Address;
  uint32_t Size;
  uint32_t Function; ///< An index into AddressMap::functions().
  /// Its id comes last, after those of the empty blocks that fall into it.
  llvm::SmallVector<uint32_t, 1> Ids;
  bool CanFallThrough;
  bool IsLandingPad;
};

struct MappedFunction {
  LinkAddress Entry;
  /// Indices into AddressMap::blocks(), in the compiler's order.
  std::vector<uint32_t> Blocks;
};

class AddressMap {
public:
  static Expected<AddressMap> read(const ElfFile &File);

  std::span<const MappedFunction> functions() const { return Functions; }
  /// Sorted by address. None is empty.
  std::span<const MappedBlock> blocks() const { return Blocks; }

  /// Returns the index of the block at \p Address. Padding within a function
  /// belongs to the block before it.
  std::optional<uint32_t> blockAt(LinkAddress Address) const;

private:
  std::vector<MappedFunction> Functions;
  std::vector<MappedBlock> Blocks;
};

} // namespace zbrs::propeller

#endif // ZBRS_LIB_FORMATS_PROPELLER_ADDRESSMAP_H
