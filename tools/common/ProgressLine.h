//===- ProgressLine.h - Shows how far a long job has come -----------------===//

#ifndef ZBRS_TOOLS_COMMON_PROGRESSLINE_H
#define ZBRS_TOOLS_COMMON_PROGRESSLINE_H

#include "zbrs/Support/LLVM.h"

#include <chrono>

namespace zbrs {

/// Draws on standard error if that is a terminal, from a second after it was
/// made, and a few times a second at most.
class ProgressLine {
public:
  void show(StringRef Text);
  void erase();

private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point NextDraw = Clock::now() + std::chrono::seconds(1);
  size_t Width = 0;
};

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_PROGRESSLINE_H
