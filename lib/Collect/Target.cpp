//===- Target.cpp - The tasks and CPUs to record --------------------------===//

#include "zbrs/Collect/Target.h"

#include "zbrs/Support/CpuList.h"
#include "zbrs/Support/Failure.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace zbrs {

Expected<std::vector<unsigned>> readOnlineCpus(StringRef Root) {
  llvm::SmallString<64> Path(Root);
  llvm::sys::path::append(Path, "sys/devices/system/cpu/online");
  if (auto File = llvm::MemoryBuffer::getFileAsStream(Path))
    if (auto Cpus = parseCpuRanges((*File)->getBuffer()))
      return *Cpus;
  return fail("cannot read the list of CPUs in '" + Path + "'",
              "mount sysfs, or give " + Setting::Sysroot +
                  " a directory that has this file");
}

} // namespace zbrs
