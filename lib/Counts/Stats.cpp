//===- Stats.cpp - What became of a recording's samples -------------------===//

#include "zbrs/Counts/Stats.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs {

void Stats::countAsUnmapped(uint64_t Count) {
  Count = std::min(Count, Counted);
  Counted -= Count;
  Unmapped += Count;
}

Stats &Stats::operator+=(const Stats &Other) {
  for (uint64_t Stats::*Count :
       {&Stats::Samples, &Stats::UnusedSamples, &Stats::Loads,
        &Stats::OtherSamples, &Stats::Entries, &Stats::Counted,
        &Stats::Unmapped, &Stats::Kernel, &Stats::Zero, &Stats::WrongPath,
        &Stats::Repeated})
    this->*Count = llvm::SaturatingAdd(this->*Count, Other.*Count);
  HasPredictions |= Other.HasPredictions;
  return *this;
}

} // namespace zbrs
