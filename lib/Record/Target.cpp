//===- Target.cpp - Whom and where to record ------------------------------===//

#include "zbrs/Record/Target.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <set>

namespace zbrs {

std::optional<std::vector<unsigned>> parseCpuRanges(StringRef List) {
  std::set<unsigned> Cpus;
  for (StringRef Range : llvm::split(List.trim(), ',')) {
    uint16_t First = 0;
    if (Range.consumeInteger(10, First))
      return std::nullopt;
    uint16_t Last = First;
    if (!Range.empty() && (!Range.consume_front("-") ||
                           Range.getAsInteger(10, Last) || Last < First))
      return std::nullopt;
    for (unsigned Cpu = First; Cpu <= Last; ++Cpu)
      Cpus.insert(Cpu);
  }
  return std::vector(Cpus.begin(), Cpus.end());
}

Expected<std::vector<unsigned>> readOnlineCpus(StringRef Root) {
  llvm::SmallString<64> Path(Root);
  llvm::sys::path::append(Path, "sys/devices/system/cpu/online");
  if (auto File = llvm::MemoryBuffer::getFileAsStream(Path))
    if (auto Cpus = parseCpuRanges((*File)->getBuffer()))
      return *Cpus;
  return fail("cannot read the list of CPUs in '" + Path + "'",
              "mount sysfs, or give --sysroot a directory that has this file");
}

} // namespace zbrs
