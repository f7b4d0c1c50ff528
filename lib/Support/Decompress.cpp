//===- Decompress.cpp - Reads a file that xz, zstd or gzip has packed -----===//

#include "zbrs/Support/Decompress.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/FileDescriptor.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <unistd.h>

namespace zbrs {

static StringRef compressorOf(StringRef Path) {
  return llvm::StringSwitch<StringRef>(llvm::sys::path::extension(Path))
      .Case(".xz", "xz")
      .Case(".zst", "zstd")
      .Case(".gz", "gzip")
      .Default("");
}

bool isCompressedPath(StringRef Path) { return !compressorOf(Path).empty(); }

Expected<std::unique_ptr<llvm::MemoryBuffer>> readCompressed(StringRef Path) {
  StringRef Tool = compressorOf(Path);
  if (::access(Path.str().c_str(), R_OK) != 0)
    return failErrno(errno, "cannot read '" + Path + "'",
                     "check its name and its permissions");
  llvm::ErrorOr<std::string> Program = llvm::sys::findProgramByName(Tool);
  if (!Program)
    return fail(formatv("it takes {0} to read '{1}', and that is not on PATH",
                        Tool, Path),
                "install it, or name the file as it was before compression");
  FileDescriptor Plain;
  if (std::error_code Code = openUnlinked(Plain))
    return failErrno(Code.value(), "cannot make a temporary file",
                     "set TMPDIR");
  std::string Output = Plain.path();
  if (llvm::sys::ExecuteAndWait(*Program, {Tool, "-d"}, std::nullopt,
                                {Path, StringRef(Output), StringRef()}))
    return fail(formatv("{0} cannot decompress '{1}'", Tool, Path),
                "copy the file again, or make room in TMPDIR");
  auto Contents =
      llvm::MemoryBuffer::getOpenFile(Plain.get(), Path, /*FileSize=*/-1);
  if (!Contents)
    return failErrno(Contents.getError().value(), "cannot read '" + Path + "'");
  return std::move(*Contents);
}

} // namespace zbrs
