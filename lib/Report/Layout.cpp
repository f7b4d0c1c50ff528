//===- Layout.cpp - Where the execution lies in a file --------------------===//

#include "Layout.h"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <bit>
#include <cmath>
#include <map>
#include <numeric>

namespace zbrs {

std::vector<ReportedRange> listRanges(const FlowProfile &Profile,
                                      const BlockCounts &Counts) {
  std::vector<ReportedRange> Ranges;
  for (FunctionId Id = 0; Id < Counts.size(); ++Id)
    for (auto [Index, Count] : llvm::enumerate(Counts[Id])) {
      if (!Count)
        continue;
      const Cfg &Graph = Profile.graphOf(Id);
      const BasicBlock &Block = Graph.Blocks[Index];
      CodeLocation Origin{Id, Block.Offset};
      Ranges.push_back(
          {Origin, Profile.program().addressOf(Origin),
           Graph.endOf(Index) - Block.Offset,
           double(Count) * (Profile.hasIpSamples() ? 1 : Block.Instructions)});
    }
  return Ranges;
}

/// Shares the weight of \p Range out among the cells that it touches, which
/// start at \p Base, and calls \p Visit(index, weight) for each.
static void shareOut(const ReportedRange &Range, LinkAddress Base,
                     uint64_t CellSize, auto Visit) {
  uint64_t Start = Range.Start - Base;
  for (uint64_t At = Start, End = Start + Range.Size; At < End;) {
    uint64_t Size = std::min(End - At, CellSize - At % CellSize);
    Visit(At / CellSize, Range.Weight * double(Size) / Range.Size);
    At += Size;
  }
}

template <uint64_t CellSize>
static std::array<uint64_t, 2>
countCells(std::span<const ReportedRange> Ranges) {
  std::vector<double> Cells;
  uint64_t Last = UINT64_MAX;
  for (const ReportedRange &Range : Ranges)
    shareOut(Range, LinkAddress(), CellSize,
             [&](uint64_t Index, double Weight) {
               if (std::exchange(Last, Index) != Index)
                 Cells.push_back(0);
               Cells.back() += Weight;
             });
  boost::sort::pdqsort(Cells.begin(), Cells.end(), std::greater<double>());
  std::partial_sum(Cells.begin(), Cells.end(), Cells.begin());
  std::array<uint64_t, 2> Needed{};
  for (auto [Count, Percent] : llvm::zip(Needed, Footprint::Percents))
    if (!Cells.empty())
      Count = std::ranges::lower_bound(Cells, Cells.back() / 100 * Percent) -
              Cells.begin() + 1;
  return Needed;
}

Footprint measureFootprint(std::span<const ReportedRange> Ranges) {
  return {countCells<Footprint::LineSize>(Ranges),
          countCells<Footprint::PageSize>(Ranges)};
}

Footprint measurePacked(std::vector<ReportedRange> Ranges) {
  boost::sort::pdqsort_branchless(
      Ranges.begin(), Ranges.end(),
      [](const ReportedRange &A, const ReportedRange &B) {
        return A.Weight / A.Size > B.Weight / B.Size;
      });
  auto Next = LinkAddress();
  for (ReportedRange &Range : Ranges)
    Range.Start = std::exchange(Next, Next + Range.Size);
  return measureFootprint(Ranges);
}

std::vector<SectionHeat> measureHeat(std::span<const ReportedRange> Ranges,
                                     const ElfFile &File, const Binary &Names,
                                     uint64_t CellSize) {
  std::vector<std::pair<const Section *, std::span<const ReportedRange>>> Parts;
  uint64_t Size = 0;
  while (!Ranges.empty()) {
    const Section *Home = File.sectionAt(Ranges.front().Start);
    std::span Own(Ranges.begin(),
                  Home ? std::ranges::lower_bound(Ranges, Home->end(), {},
                                                  &ReportedRange::Start)
                       : Ranges.begin() + 1);
    Ranges = Ranges.subspan(Own.size());
    if (Home) {
      Parts.emplace_back(Home, Own);
      Size += Home->Size;
    }
  }
  constexpr uint64_t MaxCells = 4096;
  if (!CellSize)
    CellSize = std::bit_ceil(
        std::max(Footprint::LineSize, llvm::divideCeil(Size, MaxCells)));

  std::vector<SectionHeat> Sections;
  for (auto [Home, Own] : Parts) {
    std::vector<std::map<FunctionId, double>> Cells(
        llvm::divideCeil(Home->Size, CellSize));
    for (const ReportedRange &Range : Own)
      shareOut(Range, Home->Address, CellSize,
               [&](uint64_t Index, double Weight) {
                 if (Index < Cells.size())
                   Cells[Index][Range.Origin.Function] += Weight;
               });
    SectionHeat &Heat = Sections.emplace_back(
        SectionHeat{Home->Name.str(), Home->Address, Home->Size, CellSize});
    for (const std::map<FunctionId, double> &ByFunction : Cells) {
      SectionHeat::Cell &Cell = Heat.Cells.emplace_back();
      if (ByFunction.empty())
        continue;
      auto Weights = llvm::make_second_range(ByFunction);
      double Sum = std::accumulate(Weights.begin(), Weights.end(), 0.0);
      FunctionId Hottest =
          llvm::max_element(ByFunction, llvm::less_second())->first;
      Cell = {uint64_t(std::clamp(std::round(Sum), 1.0, 0x1p63)),
              FunctionName(Names.function(Hottest).name()).Short};
    }
  }
  return Sections;
}

} // namespace zbrs
