//===- CountsFile.h - Counts as users store and send them -----------------===//
//
// docs/formats.md has the layout. Every later release must read every version,
// so a change needs a new version and a file of it in test/counts/Inputs.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_COUNTS_COUNTSFILE_H
#define ZBRS_COUNTS_COUNTSFILE_H

#include "zbrs/Counts/CountSet.h"
#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/Failure.h"
#include "zbrs/Support/InputKind.h"

#include "llvm/Support/MemoryBuffer.h"

namespace zbrs {

/// Returns 0 for what is no counts file, and fails for a newer version.
Expected<uint32_t> readCountsVersion(Bytes File);

/// Checks the version and the checksum of \p File, but unpacks nothing. So the
/// result has only Recordings and Origins.
Expected<CountSet> readCountsHeader(Bytes File);

Expected<CountSet> readCountsFile(Bytes File);
/// Applies one of the three functions above to the file at \p Path.
template <typename T>
Expected<T> parseCountsAt(StringRef Path, Expected<T> (*Parse)(Bytes)) {
  auto File = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!File)
    return failErrno(File.getError().value(), "cannot read '" + Path + "'",
                     "check its name and its permissions");
  Expected<T> Parsed = Parse(asBytes((*File)->getBuffer()));
  if (!Parsed)
    return locate(Path, Parsed.takeError());
  return Parsed;
}

Error writeCountsFile(const CountSet &Counts, StringRef Path,
                      Readers Allowed = Readers::Anyone);

/// Names the one recording of \p Counts. \p SampleHash tells apart runs that
/// took the same branches.
RecordingId identifyRecording(const CountSet &Counts, uint64_t SampleHash);

} // namespace zbrs

#endif // ZBRS_COUNTS_COUNTSFILE_H
