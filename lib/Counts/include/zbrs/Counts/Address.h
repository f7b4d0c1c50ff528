//===- Address.h - The three kinds of code address ------------------------===//
//
// An address is recorded as a RuntimeAddress, counted as a FileOffset, and
// looked up in the symbol table as a LinkAddress. They are distinct types
// because they are often equal in a test and then differ in the field.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_COUNTS_ADDRESS_H
#define ZBRS_COUNTS_ADDRESS_H

#include <cstdint>

namespace zbrs {

/// Where an instruction was in one process.
enum class RuntimeAddress : uint64_t {};

/// A position in an ELF file; the same in every process that maps the file. For
/// the kernel, see Kernel.h.
enum class FileOffset : uint64_t {
  SomeBranch = UINT64_MAX - 6, ///< Only as the source of a branch; see Trace.
  SomeEntry = UINT64_MAX - 5,  ///< Only as the source of a branch; see Trace.
  SomeReturn = UINT64_MAX - 4, ///< Only as the source of a branch; see Trace.
  Alone = UINT64_MAX - 3,      ///< Only as the end of a run; see Trace.
  Repeated = UINT64_MAX - 2,   ///< Only as the end of a run; see Trace.
  Unknown = UINT64_MAX - 1,    ///< The stack ends, or has a gap, here.
  Outside = UINT64_MAX,        ///< In another file, or in none.
};

/// The address that the linker gave to an instruction.
enum class LinkAddress : uint64_t {};

constexpr uint64_t raw(RuntimeAddress Address) { return uint64_t(Address); }
constexpr uint64_t raw(FileOffset Offset) { return uint64_t(Offset); }
constexpr uint64_t raw(LinkAddress Address) { return uint64_t(Address); }

/// Whether \p Offset is a position, and none of the markers.
constexpr bool isInFile(FileOffset Offset) {
  return Offset < FileOffset::SomeBranch;
}

} // namespace zbrs

#endif // ZBRS_COUNTS_ADDRESS_H
