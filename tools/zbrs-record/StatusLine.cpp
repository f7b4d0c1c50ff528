//===- StatusLine.cpp - Shows progress on a terminal ----------------------===//

#include "StatusLine.h"

#include "Console.h"

#include <cstdlib>
#include <unistd.h>

namespace zbrs {

void StatusLine::draw(StringRef Text) const {
  if (::tcgetpgrp(STDERR_FILENO) != ::getpgrp() ||
      StringRef(std::getenv("TERM")) == "dumb")
    return;
  // Save the cursor, go to the right edge and back by the width, and restore.
  llvm::errs() << formatv("\0337\033[999C\033[{0}D{1}{2}\0338", Width,
                          std::string(Width - Text.size(), ' '), Text)
                      .str();
}

void StatusLine::show(const RecordingStatus &Status) {
  std::string Text =
      formatv("[{0} s, {1}, {2}, {3:N} lost]", Status.Elapsed.count() / 1000,
              countOf(Status.Samples, "sample"), countOf(Status.Size, "byte"),
              Status.Lost);
  Width = std::max(Width, Text.size());
  draw(Text);
}

void StatusLine::erase() {
  if (Width)
    draw("");
  Width = 0;
}

} // namespace zbrs
