//===- FileDescriptor.h - An owned file descriptor ------------------------===//

#ifndef ZBRS_SUPPORT_FILEDESCRIPTOR_H
#define ZBRS_SUPPORT_FILEDESCRIPTOR_H

#include "zbrs/Support/ByteCursor.h"

#include <string>
#include <system_error>
#include <utility>

namespace zbrs {

class FileDescriptor {
public:
  FileDescriptor() = default;
  explicit FileDescriptor(int Number) : Number(Number) {}
  FileDescriptor(FileDescriptor &&Other) noexcept
      : Number(std::exchange(Other.Number, -1)) {}
  FileDescriptor &operator=(FileDescriptor Other) noexcept {
    std::swap(Number, Other.Number);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return Number; }
  /// A name by which this process can open the file again.
  std::string path() const { return "/proc/self/fd/" + std::to_string(Number); }
  explicit operator bool() const { return Number >= 0; }

private:
  int Number = -1;
};

/// Writes all of \p Data, across short writes and interruptions.
std::error_code writeAll(int Descriptor, Bytes Data);

/// Makes a file in TMPDIR that has no name, and so goes when it is closed.
std::error_code openUnlinked(FileDescriptor &File);

} // namespace zbrs

#endif // ZBRS_SUPPORT_FILEDESCRIPTOR_H
