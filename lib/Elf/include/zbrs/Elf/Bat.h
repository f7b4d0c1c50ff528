//===- Bat.h - BOLT's address translation note ----------------------------===//
//
// With --enable-bat, llvm-bolt notes where each block and branch of its output
// stood in its input. The note has no version field; this is the layout that
// BOLT 19 and 22 share.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_ELF_BAT_H
#define ZBRS_ELF_BAT_H

#include "zbrs/Counts/Address.h"
#include "zbrs/Support/ByteCursor.h"
#include "zbrs/Support/LLVM.h"

#include <vector>

namespace zbrs {

constexpr StringRef BatSectionName = ".note.bolt_bat";
/// The sections that only profiling needs; see StrippedPrefix.
constexpr StringRef ProfilingSections[] = {BatSectionName, ".pseudo_probe",
                                           ".pseudo_probe_desc"};

/// The start of a block, or a branch instruction within one.
struct BatEntry {
  uint32_t Output; ///< The offset in the part.
  uint32_t Input;  ///< The offset in the original function.
  bool IsBranch;
  uint32_t BlockIndex; ///< Only of a block, as is the hash.
  uint64_t BlockHash;
};

/// A rewritten function, or a piece that BOLT split off from one.
struct BatPart {
  LinkAddress Address;
  /// The index of the function's main part, which is its own parent.
  size_t Parent;
  /// Sorted by output offset. Blocks that BOLT deleted share the last one.
  std::vector<BatEntry> Entries;

  // These describe the original function, and only a main part has them.
  uint64_t Hash;
  uint32_t BlockCount;
  std::vector<uint32_t> SecondaryEntries; ///< Input offsets.
};

/// Parses the contents of the section. Time and memory are linear in its size,
/// whatever counts it holds.
Expected<std::vector<BatPart>> parseBatNote(Bytes Note);

} // namespace zbrs

#endif // ZBRS_ELF_BAT_H
