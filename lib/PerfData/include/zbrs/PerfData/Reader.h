//===- Reader.h - Read a recording a batch at a time ----------------------===//

#ifndef ZBRS_PERFDATA_READER_H
#define ZBRS_PERFDATA_READER_H

#include "zbrs/PerfData/Batch.h"
#include "zbrs/PerfData/RecordingInfo.h"

namespace zbrs {

/// How to get text that lacks nothing.
inline std::string scriptRemedy() {
  return "give " + Setting::Input +
         " the perf.data file itself, or the output of:\nperf script -F "
         "pid,ip,brstack --show-mmap-events --show-task-events";
}

/// The name of the one bare file of a text that names no files.
constexpr StringRef NamelessFile = "[no mappings]";

struct ReadOptions {
  /// Damage ends the stream with a warning, and is no error.
  bool Salvage = false;
  /// A recording with more mappings of code is refused.
  uint64_t MaxMappings = 1 << 24;
  /// Rough sizes in bytes, which do not change any result.
  size_t BatchSize = 8 << 20;
  size_t ChunkSize = 256 << 10;
};

class Reader {
public:
  /// Opens a perf.data file or directory, or the text of 'perf script'; "-" is
  /// standard input. Errors and warnings leave it to the caller to name \p
  /// Path.
  static Expected<std::unique_ptr<Reader>> open(StringRef Path,
                                                const ReadOptions &Options);
  virtual ~Reader() = default;

  /// Must not be called again after an error or Batch::IsLast.
  Expected<Batch> next();

  RecordingInfo Info;

protected:
  explicit Reader(const ReadOptions &Options) : Options(Options) {}

  ReadOptions Options;

private:
  virtual Expected<Batch> read() = 0;

  uint64_t Mappings = 0;
};

} // namespace zbrs

#endif // ZBRS_PERFDATA_READER_H
