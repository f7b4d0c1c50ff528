//===- Relocations.h - All relocations of what is loaded ------------------===//

#ifndef ZBRS_ELF_RELOCATIONS_H
#define ZBRS_ELF_RELOCATIONS_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

struct Relocation {
  enum class Kind : uint8_t {
    Absolute,    ///< The place holds the target, or its low bits.
    GotLoad,     ///< The instruction loads the symbol's address from the GOT.
    PCRelative,  ///< The place holds the target's offset from the place.
    GotRelative, ///< The place holds the target's offset from the GOT.
    Other,
  };
  enum class Table : uint8_t {
    Static,  ///< Kept by --emit-relocs.
    Dynamic, ///< For the loader.
    Packed,  ///< For the loader, in .relr.dyn.
  };

  Kind Form;
  Table Source;
  uint32_t Type;
  LinkAddress Place;
  bool HasDefinedSymbol;
  LinkAddress SymbolAddress; ///< Zero without one.
  int64_t Addend;
  StringRef SymbolName; ///< Empty for a section's symbol.

  uint8_t Size; ///< Of the field, if that lies in data.

  LinkAddress target() const { return SymbolAddress + Addend; }
};

/// Visits the tables in the order of the file.
Error forEachRelocation(const ElfFile &File,
                        llvm::function_ref<void(const Relocation &)> Visit);

/// Visits those that --emit-relocs has kept of \p Home, which need not be
/// loaded. Their places are then offsets.
Error forEachRelocationOf(const ElfFile &File, const Section &Home,
                          llvm::function_ref<void(const Relocation &)> Visit);

/// Returns the relocations for the loader, packed or not, in file order.
Expected<std::vector<Relocation>> readDynamicRelocations(const ElfFile &File);

/// Returns the address of 4 or 8 bytes that \p File has at \p Place, or zero.
LinkAddress readPointer(const ElfFile &File, LinkAddress Place,
                        unsigned Size = sizeof(LinkAddress));

/// Returns those of \p Sorted whose place is among \p Size bytes at \p Start.
std::span<const Relocation> placedIn(std::span<const Relocation> Sorted,
                                     LinkAddress Start, uint64_t Size);

} // namespace zbrs

#endif // ZBRS_ELF_RELOCATIONS_H
