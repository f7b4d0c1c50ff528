//===- Merge.cpp - Add up profiles or counts files ------------------------===//

#include "Merge.h"

#include "Threads.h"

#include "zbrs/Counts/CountsFile.h"
#include "zbrs/Formats/Bolt/FdataProfile.h"
#include "zbrs/Formats/Bolt/YamlProfile.h"
#include "zbrs/Input/CountsSum.h"
#include "zbrs/Support/AtomicOutput.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <unistd.h>

namespace zbrs {

static std::vector<RankedFunction> countFunctions(const FdataProfile &Sum,
                                                  FunctionRanking By) {
  std::vector<RankedFunction> Functions;
  for (const std::string &Name : Sum.names())
    Functions.push_back({Name, 0});
  for (const auto &[From, To, Count, Mispredicted] : Sum.branches()) {
    bool IsWanted = By == FunctionRanking::Executions ? To.Offset == 0
                                                      : From.Name == To.Name;
    if (To.isKnown() && IsWanted)
      Functions[To.Name].Count =
          llvm::SaturatingAdd(Functions[To.Name].Count, Count);
  }
  // Some of the names are those of data.
  std::erase_if(Functions, [](const RankedFunction &F) { return !F.Count; });
  return Functions;
}

static std::vector<RankedFunction> countFunctions(const YamlProfile &Sum,
                                                  FunctionRanking By) {
  std::vector<RankedFunction> Functions;
  for (const YamlFunction &Function : Sum.Functions) {
    uint64_t Branches = 0;
    for (const YamlBlock &Block : Function.Blocks)
      for (const YamlSuccessor &Edge : Block.Successors)
        Branches = llvm::SaturatingAdd(Branches, Edge.Count);
    Functions.push_back({Function.Name, By == FunctionRanking::Executions
                                            ? Function.Executions
                                            : Branches});
  }
  return Functions;
}

static Expected<std::vector<RankedFunction>>
mergeText(std::span<const WeightedInput> Files, const MergeOptions &Options,
          std::vector<Diagnostic> &Warnings) {
  Expected<AnyProfile> Sum = sumTextFiles(Files, Options.SkipDamaged, Warnings);
  if (!Sum)
    return Sum.takeError();
  auto Write = [&](raw_ostream &OS) {
    if (const auto *Fdata = std::get_if<FdataProfile>(&*Sum))
      writeFdata(*Fdata, OS);
    else
      writeYaml(std::get<YamlProfile>(*Sum), OS);
    return Error::success();
  };
  if (Options.Output)
    if (Error Err = writeAtomically(*Options.Output, Write, Durability::Synced))
      return Err;
  std::vector<RankedFunction> Ranking;
  if (Options.Ranking != FunctionRanking::None)
    Ranking = std::visit(
        [&](const auto &Any) { return countFunctions(Any, Options.Ranking); },
        *Sum);
  std::ranges::stable_sort(Ranking, std::greater(), &RankedFunction::Count);
  return Ranking;
}

static bool isCountsFile(StringRef Path) {
  return identifyFile(Path) == InputKind::Counts;
}

/// Refuses what cannot be added to the counts file \p Counts. A file of no kind
/// at all passes, as it may be a damaged counts file.
static Error checkCountsInput(const WeightedInput &File, StringRef Counts) {
  if (InputKind Kind = identifyFile(File.Path); isTextProfile(Kind))
    return failMixedKinds(Counts, "a counts file", File.Path,
                          Kind == InputKind::Yaml ? "YAML" : "fdata");
  if (File.Weight != 1)
    return fail(File.Path + ": a counts file takes no weight, as it holds each "
                            "recording once",
                "convert it to a profile, and weigh that");
  return Error::success();
}

static Error mergeCounts(std::span<const WeightedInput> Files, StringRef First,
                         const MergeOptions &Options,
                         std::vector<Diagnostic> &Warnings) {
  if (Options.Ranking != FunctionRanking::None)
    return failUsage("--print needs functions, and a counts file names none",
                     "convert it to a profile first");
  if (Options.Output == "-" && ::isatty(STDOUT_FILENO))
    return failUsage("a counts file is binary, and the output is a terminal",
                     "name a file with -o");
  std::vector<std::string> Paths;
  for (const WeightedInput &File : Files) {
    if (Error Err = checkCountsInput(File, First))
      return Err;
    Paths.push_back(File.Path);
  }
  Expected<CountSet> Sum =
      sumCountsFiles(Paths, {Options.SkipDamaged, Options.Since}, Warnings);
  if (!Sum || !Options.Output)
    return Sum.takeError();
  return writeCountsFile(*Sum, *Options.Output);
}

/// To skip the input that the sum is to replace would lose what is left of it.
static Error checkReplacedInput(std::span<const WeightedInput> Files,
                                StringRef Output) {
  std::vector<Diagnostic> Unused;
  for (const WeightedInput &File : Files)
    if (llvm::sys::fs::equivalent(File.Path, Output))
      return isCountsFile(File.Path)
                 ? sumCountsFiles({&File.Path, 1}, {}, Unused).takeError()
                 : sumTextFiles({&File, 1}, /*SkipDamaged=*/false, Unused)
                       .takeError();
  return Error::success();
}

Expected<std::vector<RankedFunction>> merge(const MergeOptions &Options,
                                            std::vector<Diagnostic> &Warnings) {
  Expected<std::vector<WeightedInput>> Files =
      expandDirectories(Options.Inputs, Options.Output.value_or("-"));
  if (!Files)
    return Files.takeError();
  if (Files->empty())
    return fail("there are no files to merge",
                "check the directories and lists that you named");
  auto Counts =
      std::ranges::find_if(*Files, isCountsFile, &WeightedInput::Path);
  return runOnThreads(
      Options.Threads, [&]() -> Expected<std::vector<RankedFunction>> {
        if (Options.SkipDamaged && Options.Output)
          if (Error Err = checkReplacedInput(*Files, *Options.Output))
            return Err;
        if (Counts == Files->end())
          return mergeText(*Files, Options, Warnings);
        if (Error Err = mergeCounts(*Files, Counts->Path, Options, Warnings))
          return Err;
        return std::vector<RankedFunction>();
      });
}

} // namespace zbrs
