//===- Novelty.cpp - Measures how much new code sampling finds ------------===//

#include "zbrs/SoftSample/Novelty.h"

#include "llvm/Support/xxhash.h"

#include <algorithm>
#include <cmath>

namespace zbrs {

bool Novelty::concerns(const MappedFile &Other) const {
  auto IsSame = [&](const MappedFile &File) {
    return File.Id.empty() ? File.Name == Other.Name : File.Id == Other.Id;
  };
  return Files ? std::ranges::any_of(*Files, IsSame) : !Other.Id.empty();
}

Novelty::Finding Novelty::observe(std::span<const perf::BranchEntry> Branches,
                                  std::span<const MapEvent> Code) {
  constexpr uint64_t Golden = 0x9e3779b97f4a7c15;
  size_t InFile = 0;
  std::vector<uint64_t> New;
  for (const MapEvent &Map : Code) {
    const MappedFile &File = Map.File;
    uint64_t Base = raw(Map.Offset) +
                    llvm::xxh3_64bits(
                        File.Id.empty() ? File.Name : asText(File.Id.bytes()));
    for (const perf::BranchEntry &Branch : Branches) {
      // Skip branches that leave the mapping: their distance varies with ASLR.
      uint64_t From = raw(Branch.From) - raw(Map.Start),
               To = raw(Branch.To) - raw(Map.Start);
      if (From >= Map.Size || To >= Map.Size)
        continue;
      ++InFile;
      uint64_t Hash =
          ((From + Base) * Golden + (To - From)) * Golden >> (64 - HashBits);
      if (!(Seen[Hash / 64].load(std::memory_order_relaxed) >> Hash % 64 & 1))
        New.push_back(Hash);
    }
  }
  // Mark the branches only now, so every iteration of a new loop counts as new.
  for (uint64_t Hash : New)
    Seen[Hash / 64].fetch_or(uint64_t(1) << Hash % 64,
                             std::memory_order_relaxed);
  auto All = double(std::max<size_t>(Branches.size(), 1));
  return {double(InFile) / All, double(New.size()) / All};
}

void Novelty::add(Finding Found, std::chrono::nanoseconds Spacing) {
  // Samples outside the files get a small weight, so that the rate still decays
  // once the files' code has stopped running.
  constexpr double WeightElsewhere = 1.0 / 16;
  ++Ticks;
  Covered += Spacing;
  double Weight = std::max(Found.InFile, WeightElsewhere);
  for (auto &[Share, RememberedTicks] : Means)
    Share += (Found.New - Share * Weight) / RememberedTicks;
}

double Novelty::budget() const {
  // Even with nothing new, sample enough to notice and weigh program phases.
  constexpr double LeastBudget = 0.02, FullBudget = 4;
  // The share of new branches that earns the full budget rises with the sample
  // count, or a large program's rare branches would keep a long job slow.
  constexpr double FirstFullShare = 0.004, TicksToDouble = 6000, MaxRise = 8;
  double Rise = 1 + std::pow(double(Ticks) / TicksToDouble, 4);
  double Ratio = std::max(Means[0].Share, Means[1].Share) / FirstFullShare /
                 std::min(Rise, MaxRise);
  return std::max(FullBudget * Ratio * Ratio, LeastBudget);
}

} // namespace zbrs
