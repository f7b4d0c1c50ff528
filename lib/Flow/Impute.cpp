//===- Impute.cpp - Ends for the runs that a stack cuts off ---------------===//

#include "Impute.h"

#include <algorithm>

namespace zbrs {

static bool hasKnownEnd(const Trace &Key) {
  return isInFile(Key.RunEnd) && Key.RunEnd >= Key.To;
}

/// \p Group holds all traces of one branch.
static void imputeGroup(std::span<CountedTrace> Group) {
  auto Endless = std::ranges::find(
      Group, FileOffset::Unknown,
      [](const CountedTrace &Counted) { return Counted.Key.RunEnd; });
  if (Endless == Group.end() || !isInFile(Endless->Key.To))
    return;
  TraceCount Known;
  for (const auto &[Key, Count] : Group)
    if (hasKnownEnd(Key))
      Known += Count;
  if (!Known.Taken) {
    Endless->Key.RunEnd = FileOffset::Alone;
    return;
  }

  // Each takes its share of what is left, so no count is lost to rounding.
  TraceCount &Left = Endless->Count;
  for (auto &[Key, Count] : Group) {
    if (!hasKnownEnd(Key) || !Known.Taken)
      continue;
    uint64_t Weight = std::min(Count.Taken, Known.Taken);
    auto Take = [&](uint64_t &Rest) {
      auto Share = uint64_t((__uint128_t(Rest) * Weight + Known.Taken / 2) /
                            Known.Taken);
      Rest -= Share;
      return Share;
    };
    TraceCount Share{Take(Left.Taken), Take(Left.Mispredicted),
                     Take(Left.InHalf)};
    Known.Taken -= Weight;
    Count += Share;
  }
}

std::vector<CountedTrace> imputeRuns(std::span<const CountedTrace> Traces) {
  std::vector<CountedTrace> Result(Traces.begin(), Traces.end());
  for (auto Begin = Result.begin(); Begin != Result.end();) {
    auto End = std::find_if(Begin, Result.end(), [&](const CountedTrace &Next) {
      return Next.Key.From != Begin->Key.From || Next.Key.To != Begin->Key.To;
    });
    imputeGroup({Begin, End});
    Begin = End;
  }
  std::erase_if(Result, [](const CountedTrace &T) { return !T.Count.Taken; });
  return Result;
}

} // namespace zbrs
