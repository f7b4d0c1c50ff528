//===- Relocations.h - All relocations of what is loaded ------------------===//

#ifndef ZBRS_ELF_RELOCATIONS_H
#define ZBRS_ELF_RELOCATIONS_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

struct Relocation {
  enum class Kind : uint8_t {
    Address,  ///< The place holds the target, or its low bits.
    GotLoad,  ///< The instruction loads the symbol's address from the GOT.
    Distance, ///< The place holds its own distance to the target.
    FromGot,  ///< The place holds the distance from the GOT to the target.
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

  LinkAddress target() const { return SymbolAddress + Addend; }
};

/// Visits the tables in the order of the file.
Error forEachRelocation(const ElfFile &File,
                        llvm::function_ref<void(const Relocation &)> Visit);

} // namespace zbrs

#endif // ZBRS_ELF_RELOCATIONS_H
