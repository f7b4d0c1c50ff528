//===- FileDescriptor.cpp - An owned file descriptor ----------------------===//

#include "zbrs/Support/FileDescriptor.h"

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

} // namespace zbrs
