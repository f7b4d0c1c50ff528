//===- Reader.h - Read a recording a window at a time ---------------------===//

#ifndef ZBRS_PERFDATA_READER_H
#define ZBRS_PERFDATA_READER_H

#include "zbrs/PerfData/RecordingInfo.h"
#include "zbrs/PerfData/Window.h"

namespace zbrs {

struct ReadOptions {
  /// Damage ends the stream with a warning, and is no error.
  bool Salvage = false;
  /// Rough sizes in bytes, which do not change any result.
  size_t WindowSize = 8 << 20;
  size_t ChunkSize = 256 << 10;
};

class Reader {
public:
  /// Opens a perf.data file or directory; "-" is standard input. Errors and
  /// warnings leave it to the caller to name \p Path.
  static Expected<std::unique_ptr<Reader>> open(StringRef Path,
                                                const ReadOptions &Options);
  virtual ~Reader() = default;

  /// Must not be called again after an error or Window::IsLast.
  virtual Expected<Window> next() = 0;

  RecordingInfo Info;
};

} // namespace zbrs

#endif // ZBRS_PERFDATA_READER_H
