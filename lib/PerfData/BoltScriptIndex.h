//===- BoltScriptIndex.h - The parts of perf2bolt's perfscript format -----===//
//
// BOLT after 22 can save the outputs of its 'perf script' runs in one file. The
// first line has the size of each, in hexadecimal:
//
//   PERFTEXT;BUILDIDS=3c;MMAP=1f0;MAIN=9e41;TASK=a2;MEM=0;
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PERFDATA_BOLTSCRIPTINDEX_H
#define ZBRS_LIB_PERFDATA_BOLTSCRIPTINDEX_H

#include "zbrs/Support/Failure.h"

#include <deque>

namespace zbrs {

class BoltScriptIndex {
public:
  enum class Part { BuildIds, Mappings, Samples, Tasks, Loads };

  static Expected<BoltScriptIndex> parse(StringRef Header);

  /// Returns the part that \p Line, the next one, is in.
  Expected<Part> take(StringRef Line);
  /// Fails if the text has ended too early.
  Error finish();

private:
  void dropFinished();

  /// With the number of bytes that are yet to come.
  std::deque<std::pair<Part, uint64_t>> Parts;
};

} // namespace zbrs

#endif // ZBRS_LIB_PERFDATA_BOLTSCRIPTINDEX_H
