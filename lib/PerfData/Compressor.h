//===- Compressor.h - Packs records as perf record -z does ----------------===//
//
// perf continues one zstd frame through a whole recording. Here a frame ends
// within a megabyte, so that a reader can inflate several at once. Each
// record ends at a flush, so those that reached the disk can be read without
// the rest.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PERFDATA_COMPRESSOR_H
#define ZBRS_LIB_PERFDATA_COMPRESSOR_H

#include "zbrs/Support/LLVM.h"

#include <memory>
#include <string>
#include <zstd.h>

namespace zbrs::perf {

class Compressor {
public:
  Compressor();

  /// Appends \p Records to \p Out, inside compressed records.
  void compress(StringRef Records, std::string &Out);

  /// The body of Feature::Compressed.
  static std::string describe();

private:
  void addFrame(StringRef Records, std::string &Out);

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> Context;
};

} // namespace zbrs::perf

#endif // ZBRS_LIB_PERFDATA_COMPRESSOR_H
