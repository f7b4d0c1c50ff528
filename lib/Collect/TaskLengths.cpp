//===- TaskLengths.cpp - How long the recorded tasks run ------------------===//

#include "zbrs/Collect/TaskLengths.h"

#include <algorithm>
#include <cmath>

namespace zbrs {

void TaskLengths::addExit() {
  constexpr size_t RecentExits = 64;
  ++Exits;
  SamplesAtExit.push_back(Samples);
  if (SamplesAtExit.size() > RecentExits + 1)
    SamplesAtExit.pop_front();
}

double TaskLengths::chooseSpread() const {
  constexpr double AllowedGaps = 0.005;
  // A long task that draws a short period pays for it all its life. The more
  // tasks have been short, the less likely the next is to be long.
  constexpr double ExitsToBegin = 4;
  if (!Exits)
    return LeastSpread;
  double Length = double(Samples - SamplesAtExit.front()) /
                  double(SamplesAtExit.size() - 1);
  // With a spread of s, the places that no multiple of any period reaches add
  // up to about (1 - s * s) / 4s nominal periods.
  double Gaps = AllowedGaps * Length;
  double Needed = std::hypot(1, 2 * Gaps) - 2 * Gaps;
  return std::max(std::min(Needed, 1 - ExitsToBegin / double(Exits)),
                  LeastSpread);
}

} // namespace zbrs
