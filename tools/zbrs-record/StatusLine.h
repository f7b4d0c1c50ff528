//===- StatusLine.h - Shows progress on a terminal ------------------------===//
//
// The command shares the terminal. So the status stands at the right edge, and
// the cursor stays where the command left it.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TOOLS_ZBRS_RECORD_STATUSLINE_H
#define ZBRS_TOOLS_ZBRS_RECORD_STATUSLINE_H

#include "zbrs/Collect/Monitor.h"

namespace zbrs {

class StatusLine {
public:
  /// Does nothing unless standard error is a terminal that this job has.
  void show(const RecordingStatus &Status);
  void erase();

private:
  void draw(StringRef Text) const;

  size_t Width = 0;
};

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_RECORD_STATUSLINE_H
