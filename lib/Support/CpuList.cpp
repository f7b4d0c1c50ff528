//===- CpuList.cpp - Sets of CPUs as Linux spells them --------------------===//

#include "zbrs/Support/CpuList.h"

#include "llvm/ADT/StringExtras.h"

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

} // namespace zbrs
