//===- FileDescriptor.cpp - An owned file descriptor ----------------------===//

#include "zbrs/Support/FileDescriptor.h"

#include "llvm/Support/FileSystem.h"

#include "llvm/Support/Errno.h"

#include <unistd.h>

namespace zbrs {

FileDescriptor::~FileDescriptor() {
  if (Number >= 0)
    ::close(Number);
}

std::error_code writeAll(int Descriptor, Bytes Data) {
  while (!Data.empty()) {
    ssize_t Written = llvm::sys::RetryAfterSignal(-1, ::write, Descriptor,
                                                  Data.data(), Data.size());
    if (Written < 0)
      return {errno, std::generic_category()};
    Data = Data.subspan(Written);
  }
  return {};
}

std::error_code openUnlinked(FileDescriptor &File) {
  int Descriptor;
  llvm::SmallString<128> Path;
  if (std::error_code Code =
          llvm::sys::fs::createTemporaryFile("zbrs", "spill", Descriptor, Path))
    return Code;
  File = FileDescriptor(Descriptor);
  return llvm::sys::fs::remove(Path);
}

} // namespace zbrs
