//===- RateFlags.h - The flags that say how often to sample ---------------===//

#ifndef ZBRS_TOOLS_COMMON_RATEFLAGS_H
#define ZBRS_TOOLS_COMMON_RATEFLAGS_H

#include "CommandLine.h"

#include "zbrs/Pmu/Planner.h"

namespace zbrs {

class RateFlags {
public:
  /// This object must outlive the parse() of \p Flags.
  void addTo(CommandLine &Flags);
  Error applyTo(Request &Wanted) const;

private:
  std::optional<uint64_t> Period;
  std::string Frequency;
};

Error checkOneRate(const Request &Wanted, std::optional<uint64_t> Overhead);

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_RATEFLAGS_H
