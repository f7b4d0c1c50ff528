//===- ProgressLine.cpp - Shows how far a long job has come ---------------===//

#include "ProgressLine.h"

#include <unistd.h>

namespace zbrs {

void ProgressLine::show(StringRef Text) {
  if (Clock::now() < NextDraw || ::tcgetpgrp(STDERR_FILENO) != ::getpgrp())
    return;
  NextDraw = Clock::now() + std::chrono::milliseconds(200);
  // A line that wraps could not be drawn over.
  constexpr size_t MaxWidth = 78;
  std::string Line = Text.take_front(MaxWidth).str();
  Width = std::max(Width, Line.size());
  Line.resize(Width, ' ');
  llvm::errs() << "\r" + Line;
}

void ProgressLine::erase() {
  if (Width)
    llvm::errs() << "\r" + std::string(std::exchange(Width, 0), ' ') + "\r";
}

} // namespace zbrs
