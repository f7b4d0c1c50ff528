//===- SourceMap.h - The line and the inline stack of instructions --------===//

#ifndef ZBRS_LIB_FORMATS_SAMPLE_SOURCEMAP_H
#define ZBRS_LIB_FORMATS_SAMPLE_SOURCEMAP_H

#include "CodeCounts.h"
#include "DebugFile.h"

#include "llvm/Support/StringSaver.h"

namespace zbrs {

struct SourceLine {
  uint32_t Line = 0;
  uint32_t Discriminator = 0;

  friend bool operator==(SourceLine, SourceLine) = default;
};

/// A function of the source.
struct Subroutine {
  StringRef Name; ///< The linkage name, if it has one.
  uint32_t DeclarationLine = 0;
};

/// The code of a subroutine, by itself or inlined into another scope.
struct Scope {
  uint32_t Subroutine; ///< An index into those of the unit.
  uint32_t Caller = 0; ///< The index of an earlier scope.
  SourceLine CallSite;
};

struct PlacedInstruction {
  uint32_t Index; ///< Into CodeCounts::Instructions.
  uint32_t Scope = 0;
  SourceLine At;
};

struct Subprogram {
  /// The first is its own, and the others were inlined.
  std::vector<Scope> Scopes;
  /// By address, and not empty.
  std::vector<PlacedInstruction> Instructions;
};

struct SourceUnit {
  std::vector<Subroutine> Subroutines;
  std::vector<Subprogram> Subprograms;
  unsigned GccVersion = 0; ///< The major one; zero for another compiler.
};

/// Reads the units that hold any of the instructions, in parallel. One that has
/// no declaration lines is of no use, and comes back empty.
Expected<std::vector<SourceUnit>> mapToSource(const DebugFile &Debug,
                                              const CodeCounts &Counts,
                                              llvm::UniqueStringSaver &Names);

/// Returns the name of the unit that has each of \p Addresses, or an empty one.
Expected<std::vector<std::string>>
nameUnits(const DebugFile &Debug, std::span<const LinkAddress> Addresses);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_SAMPLE_SOURCEMAP_H
