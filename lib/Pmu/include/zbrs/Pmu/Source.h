//===- Source.h - The ways to take samples --------------------------------===//

#ifndef ZBRS_PMU_SOURCE_H
#define ZBRS_PMU_SOURCE_H

#include "zbrs/Support/LLVM.h"

#include <optional>
#include <span>

namespace zbrs {

enum class SourceKind { Brs, Lbr, Ibs, Ip, Soft, Step };

struct SourceTraits {
  enum class Sample { Stack, Branch, Ip };

  SourceKind Kind;
  StringRef Name;
  Sample Yields;
  /// It opens no perf event, and follows the program with ptrace.
  bool IsSoftware = false;
  /// The hardware serves one event at a time.
  bool TakesOneEvent = false;
  /// It can record a process that is running already.
  bool CanAttach = true;
  /// It sets its own rate, to keep within a budget of overhead.
  bool HasBudget = false;
};

/// In the order of SourceKind.
std::span<const SourceTraits> allSources();

inline const SourceTraits &traitsOf(SourceKind Kind) {
  return allSources()[size_t(Kind)];
}

inline std::string nameOf(SourceKind Kind) { return traitsOf(Kind).Name.str(); }

/// Returns nothing for "auto". An error lists \p OwnName too, if the caller has
/// a source of its own.
Expected<std::optional<SourceKind>> parseSource(StringRef Name,
                                                StringRef OwnName = "");

} // namespace zbrs

#endif // ZBRS_PMU_SOURCE_H
