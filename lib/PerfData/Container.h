//===- Container.h - Find the records in a recording ----------------------===//
//
// perf writes three containers: a file with a header and sections, a pipe that
// has only records, and a directory that holds a file and bare record streams.
// The text of 'perf script' is told from them by its first bytes.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PERFDATA_CONTAINER_H
#define ZBRS_LIB_PERFDATA_CONTAINER_H

#include "ByteSource.h"

#include "zbrs/PerfData/RecordingInfo.h"
#include "zbrs/Support/InputKind.h"

namespace zbrs {

struct RecordStream {
  enum class Ending {
    Exact,     ///< The last record must be whole.
    MayBeTorn, ///< The recorder may have been killed inside a record.
    Truncated, ///< The header promises more than there is.
  };

  std::string Name; ///< Within a directory; otherwise empty.
  FileDescriptor File;
  std::unique_ptr<ByteSource> Source;
  Ending End = Ending::Exact;
};

struct Container {
  std::vector<RecordStream> Streams;
  std::optional<LineReader> Text; ///< In place of Streams.
};

/// Opens the recording at \p Path, where "-" is standard input, and puts what
/// its header says into \p Info.
Expected<Container> openContainer(StringRef Path, RecordingInfo &Info);

} // namespace zbrs

#endif // ZBRS_LIB_PERFDATA_CONTAINER_H
