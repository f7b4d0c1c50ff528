//===- References.h - Addresses that relocations reveal -------------------===//

#ifndef ZBRS_ELF_REFERENCES_H
#define ZBRS_ELF_REFERENCES_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

/// The bytes at Place hold the address Target.
struct Reference {
  LinkAddress Place;
  LinkAddress Target;
};

/// Returns the absolute addresses in instructions, sorted by place. Only
/// the relocations that --emit-relocs keeps tell these from other numbers. An
/// AArch64 instruction holds only part of its target.
std::vector<Reference> readAbsoluteOperands(const ElfFile &File);

} // namespace zbrs

#endif // ZBRS_ELF_REFERENCES_H
