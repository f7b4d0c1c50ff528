//===- CodeCounts.h - How often each instruction and call ran -------------===//

#ifndef ZBRS_LIB_FORMATS_SAMPLE_CODECOUNTS_H
#define ZBRS_LIB_FORMATS_SAMPLE_CODECOUNTS_H

#include "DebugFile.h"

#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

struct CountedInstruction {
  LinkAddress Address;
  uint64_t Count;
  FunctionId Function;
  uint32_t Size;
};

/// A branch of any kind to the start of a function or a fragment. Both ends are
/// indices of instructions.
struct CountedCall {
  std::optional<uint32_t> Source;
  uint32_t Target;
  uint64_t Count;
};

struct CodeCounts {
  /// All those of the functions that the profile names, and of their other
  /// parts, by address.
  std::vector<CountedInstruction> Instructions;
  std::vector<CountedCall> Calls;

  /// Returns the index of the first instruction at \p Address or after it.
  uint32_t indexFrom(LinkAddress Address) const;
  std::optional<uint32_t> indexAt(LinkAddress Address) const;
};

CodeCounts countCode(const FlowProfile &Profile, const DebugFile &Debug);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_SAMPLE_CODECOUNTS_H
