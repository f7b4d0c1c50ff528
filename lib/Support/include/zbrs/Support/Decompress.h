//===- Decompress.h - Reads a file that xz, zstd or gzip has packed -------===//

#ifndef ZBRS_SUPPORT_DECOMPRESS_H
#define ZBRS_SUPPORT_DECOMPRESS_H

#include "zbrs/Support/LLVM.h"

#include "llvm/Support/MemoryBuffer.h"

namespace zbrs {

/// Whether the extension of \p Path is that of one of those tools.
bool isCompressedPath(StringRef Path);

/// Runs the tool. The result is named \p Path.
Expected<std::unique_ptr<llvm::MemoryBuffer>> readCompressed(StringRef Path);

} // namespace zbrs

#endif // ZBRS_SUPPORT_DECOMPRESS_H
