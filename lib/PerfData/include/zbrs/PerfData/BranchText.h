//===- BranchText.h - Branch entries as 'perf script' spells them ---------===//
//
// Every perf prints 0xFROM/0xTO/P/X/A/CYCLES. Newer ones add the type and then
// the speculation, and the field 'dso' puts a file's name after each address.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PERFDATA_BRANCHTEXT_H
#define ZBRS_PERFDATA_BRANCHTEXT_H

#include "zbrs/PerfData/Format.h"
#include "zbrs/Support/LLVM.h"

#include <optional>

namespace zbrs {

struct SpelledBranch {
  perf::BranchEntry Entry{};
  /// Empty unless the text names them.
  StringRef FromFile;
  StringRef ToFile;
};

/// Takes one entry off the front of \p Text. Returns nothing if it is
/// malformed.
std::optional<SpelledBranch> consumeBranch(StringRef &Text);

void printBranch(const perf::BranchEntry &Entry, raw_ostream &OS);

/// Takes a hexadecimal number, with or without "0x", off the front of \p Text.
std::optional<uint64_t> consumeHex(StringRef &Text);

} // namespace zbrs

#endif // ZBRS_PERFDATA_BRANCHTEXT_H
