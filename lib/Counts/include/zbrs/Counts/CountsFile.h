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
#include "zbrs/Support/InputKind.h"

namespace zbrs {

/// Returns 0 for what is no counts file, and fails for a newer version.
Expected<uint32_t> readCountsVersion(Bytes File);

/// Checks the version and the checksum of \p File, but unpacks nothing. So the
/// result has only Recordings and Origins.
Expected<CountSet> readCountsHeader(Bytes File);

Expected<CountSet> readCountsFile(Bytes File);
/// Gives the contents of the file at \p Path to \p Parse, and names the file in
/// any error.
Expected<CountSet> readCountsAt(
    StringRef Path,
    llvm::function_ref<Expected<CountSet>(Bytes)> Parse = readCountsFile);

Error writeCountsFile(const CountSet &Counts, StringRef Path,
                      Readers Allowed = Readers::Anyone);

/// Names the one recording of \p Counts. \p SampleHash tells apart runs that
/// took the same branches.
RecordingId identifyRecording(const CountSet &Counts, uint64_t SampleHash);

} // namespace zbrs

#endif // ZBRS_COUNTS_COUNTSFILE_H
