//===- InflatingSource.h - Bytes from compressed records ------------------===//
//
// All compressed records of a file form one zstd stream. Where that has short
// frames, as zbrs-record writes them, several are inflated at once, in the
// caller's TBB arena.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PERFDATA_INFLATINGSOURCE_H
#define ZBRS_LIB_PERFDATA_INFLATINGSOURCE_H

#include "ByteSource.h"

#include <deque>
#include <tbb/enumerable_thread_specific.h>
#include <zstd.h>

namespace zbrs {

class InflatingSource final : public BufferedSource {
public:
  InflatingSource();

  /// Takes the compressed record that \p Records starts with, once refill() has
  /// returned false. Returns false if the record is malformed.
  bool feed(Bytes Records, uint64_t RecordOffset);
  Expected<bool> refill() override;

private:
  struct Context : std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> {
    Context() : unique_ptr(ZSTD_createDCtx(), ZSTD_freeDCtx) {}
  };

  void inflateAhead(Bytes Records);

  Context Stream;
  std::vector<uint8_t> Input;
  size_t InputUsed = 0;
  bool MayHaveOutput = false;
  bool IsInFrame = false;

  tbb::enumerable_thread_specific<Context> Contexts;
  /// For each of the next records, its bytes that already lie in room().
  std::deque<size_t> Ahead;
  size_t Due = 0; ///< The same for the record that was fed last.
};

} // namespace zbrs

#endif // ZBRS_LIB_PERFDATA_INFLATINGSOURCE_H
