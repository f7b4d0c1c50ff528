//===- OutputHistory.cpp - One output, in every run of two binaries -------===//

#include "OutputHistory.h"

#include "StableLines.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <bit>

namespace zbrs {

void OutputHistory::addRun(Variant Which, std::optional<Transcript> Run) {
  if (!Run) {
    Runs[Which].emplace_back();
    return;
  }
  // If the first output is long, switch to blocks, with room for longer runs.
  if (Which == Old && Runs[Old].empty() && Plan.BlockLines == 1 &&
      Run->Lines > Plan.MaxPassages / 2) {
    Plan.BlockLines = std::bit_ceil(Run->Lines / (Plan.MaxPassages / 8) + 1);
    return;
  }
  if (needsOldRun())
    for (const Passage &Block : Run->Coarse)
      Plan.KnownBlocks.insert(Block.Hash);
  for (const auto &Earlier :
       llvm::concat<std::shared_ptr<const Transcript>>(Runs[Old], Runs[New]))
    if (Earlier && Earlier->Hash == Run->Hash) {
      Runs[Which].push_back(Earlier);
      return;
    }
  Runs[Which].push_back(std::make_shared<Transcript>(std::move(*Run)));
}

size_t OutputHistory::countUnwritten(Variant Which) const {
  return llvm::count(Runs[Which], nullptr);
}

OutputHistory::RunList OutputHistory::listWritten(Variant Which) const {
  RunList List;
  for (const auto &Run : Runs[Which])
    if (Run)
      List.push_back(Run.get());
  return List;
}

/// Returns the runs of \p From with per-line hashes wherever the old runs vary.
OutputHistory::RunList OutputHistory::selectFine(const RunList &From) const {
  std::unordered_map<uint64_t, size_t> RunsWith;
  RunList OldRuns = listWritten(Old), Selected;
  for (auto [Index, Run] : llvm::enumerate(OldRuns))
    for (const Passage &Block : Run->Coarse)
      if (Plan.KnownBlocks.contains(Block.Hash) &&
          RunsWith[Block.Hash] == Index)
        ++RunsWith[Block.Hash];
  for (const Transcript *Run : From)
    if (!Run->Fine.empty() && llvm::all_of(Run->Fine, [&](const Passage &Each) {
          return Each.Shape || RunsWith[Each.Hash] == OldRuns.size();
        }))
      Selected.push_back(Run);
  return Selected;
}

static std::string describeDifference(const LineDifference &Place,
                                      const Transcript &OldRun,
                                      const Transcript &NewRun) {
  auto Quote = [](const Transcript &Run, std::optional<uint64_t> Line) {
    std::string Quoted;
    if (auto Text = Line ? Run.findExcerpt(*Line) : std::nullopt)
      (llvm::raw_string_ostream(Quoted) << '"').write_escaped(*Text) << '"';
    return Quoted;
  };
  if (!Place.OldLine && !Place.NewLine)
    return formatv("the number of lines was {0:N}, and is {1:N}\n",
                   OldRun.Lines, NewRun.Lines);
  uint64_t Number = (Place.OldLine ? *Place.OldLine : *Place.NewLine) + 1;
  std::string Was = Quote(OldRun, Place.OldLine),
              Is = Quote(NewRun, Place.NewLine);
  if (Was == Is)
    return formatv("the difference is in line {0}, or soon after\n", Number);
  if (Was.empty())
    return formatv("line {0} is new: {1}\n", Number, Is);
  if (Is.empty())
    return formatv("line {0} was {1}, and is missing or has moved\n", Number,
                   Was);
  return formatv("line {0} was {1}, and is {2}\n", Number, Was, Is);
}

static StableLines learnFrom(llvm::ArrayRef<const Transcript *> OldRuns,
                             llvm::ArrayRef<const Transcript *> NewRuns,
                             Passages Transcript::*View) {
  auto Select = [&](const Transcript *Run) { return &(Run->*View); };
  return {llvm::map_to_vector(OldRuns, Select),
          llvm::map_to_vector(NewRuns, Select)};
}

OutputVerdict OutputHistory::judge() const {
  RunList OldRuns = listWritten(Old), NewRuns = listWritten(New);
  if (OldRuns.empty())
    return {.OddRuns = NewRuns.size(),
            .Difference = "only it wrote the file\n"};
  OutputVerdict Verdict{.Varies = !llvm::all_equal(Runs[Old])};
  for (const Transcript *Run : OldRuns)
    Verdict.Lines = std::max(Verdict.Lines, Run->Lines);
  // If the old binary does not always write the file, it cannot be compared.
  if (countUnwritten(Old))
    return Verdict;
  Verdict.ComparedLines = Verdict.Lines;
  Verdict.OddRuns = countUnwritten(New);
  if (Verdict.OddRuns)
    Verdict.Difference = "it did not write the file\n";
  if (!Verdict.Varies &&
      size_t(llvm::count(NewRuns, OldRuns.front())) == NewRuns.size())
    return Verdict;

  StableLines Coarse = learnFrom(OldRuns, NewRuns, &Transcript::Coarse);
  RunList FineOld = selectFine(OldRuns), FineNew = selectFine(NewRuns);
  std::optional<StableLines> Fine;
  if (FineOld.size() > 1)
    Fine = learnFrom(FineOld, FineNew, &Transcript::Fine);
  for (const Transcript *Run : NewRuns) {
    bool IsFine = Fine && llvm::is_contained(FineNew, Run);
    const StableLines &Rule = IsFine ? *Fine : Coarse;
    Verdict.ComparedLines =
        std::min(Verdict.ComparedLines, Rule.countCompared());
    Verdict.ComparesOrder &= Rule.comparesOrder();
    if (llvm::is_contained(OldRuns, Run))
      continue;
    std::optional<LineDifference> Place =
        Rule.findDifference(IsFine ? Run->Fine : Run->Coarse);
    if ((Place || !Verdict.Varies) && !Verdict.OddRuns++)
      Verdict.Difference =
          describeDifference(Place.value_or(LineDifference()),
                             *(IsFine ? FineOld : OldRuns).front(), *Run);
  }
  return Verdict;
}

} // namespace zbrs
