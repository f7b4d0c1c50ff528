//===- RateFlags.cpp - The flags that say how often to sample -------------===//

#include "RateFlags.h"

namespace zbrs {

void RateFlags::addTo(CommandLine &Flags) {
  Flags.number("count,c", "N", Period, 1, INT64_MAX, "events between samples");
  Flags.text("freq,F", "N", Frequency,
             "samples for each second of CPU time, or max; not with brs");
}

Error RateFlags::applyTo(Request &Wanted) const {
  Wanted.Period = Period;
  Wanted.MaxFrequency = Frequency == "max";
  if (Frequency.empty() || Wanted.MaxFrequency)
    return Error::success();
  uint64_t &Value = Wanted.Frequency.emplace();
  if (StringRef(Frequency).getAsInteger(10, Value) || Value < 1 ||
      Value > INT32_MAX)
    return failUsage(
        formatv("--freq takes a whole number from 1 to {0}, or max, not '{1}'",
                INT32_MAX, Frequency),
        "--help describes the flags");
  return Error::success();
}

Error checkOneRate(const Request &Wanted, std::optional<uint64_t> Overhead) {
  if (Wanted.hasFrequency() && Overhead)
    return failUsage("-F and --overhead both say how often to sample",
                     "leave out one of the two");
  return Error::success();
}

} // namespace zbrs
