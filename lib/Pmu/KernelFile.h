//===- KernelFile.h - The small text files of sysfs and procfs ------------===//

#ifndef ZBRS_LIB_PMU_KERNELFILE_H
#define ZBRS_LIB_PMU_KERNELFILE_H

#include "zbrs/Support/LLVM.h"

#include "llvm/Support/MemoryBuffer.h"

namespace zbrs {

/// Returns the text without the space around it. A file that is missing reads
/// as empty: that is how the kernel says that it lacks a feature.
inline std::string readKernelFile(const Twine &Path) {
  auto Buffer = llvm::MemoryBuffer::getFileAsStream(Path);
  return Buffer ? (*Buffer)->getBuffer().trim().str() : "";
}

/// Returns the value of the first line "Key : value" of \p Text, or "".
inline StringRef findField(StringRef Text, StringRef Key) {
  while (!Text.empty()) {
    auto [Line, Rest] = Text.split('\n');
    auto [Name, Value] = Line.split(':');
    if (Name.trim() == Key)
      return Value.trim();
    Text = Rest;
  }
  return "";
}

} // namespace zbrs

#endif // ZBRS_LIB_PMU_KERNELFILE_H
