//===- Summary.cpp - What the user is told of a rewrite -------------------===//

#include "Summary.h"

#include "zbrs/Elf/Bat.h"
#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Report/SourcePlaces.h"
#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

/// GNU strip keeps the segments where they are, and after them each section
/// that is not a table of symbols or relocations, or named as debug
/// information.
static uint64_t estimateStrippedSize(const ElfFile &File) {
  using namespace llvm::ELF;
  uint64_t Size = 0;
  for (const auto &Segment : File.tables().Segments)
    if (Segment.p_type == PT_LOAD)
      Size = std::max<uint64_t>(Size, Segment.p_offset + Segment.p_filesz);
  for (const Section &Each : File.sections()) {
    if (!Each.IsLoaded &&
        (llvm::is_contained<uint32_t>({SHT_SYMTAB, SHT_STRTAB, SHT_RELA},
                                      Each.Type) ||
         Each.Name.starts_with(".debug") || Each.Name == ".gdb_index" ||
         (File.isBoltOutput() &&
          llvm::is_contained(ProfilingSections, Each.Name))))
      continue;
    Size += sizeof(Elf64_Shdr) + Each.Name.size() + 1 +
            (Each.IsLoaded ? 0 : Each.Contents.size());
  }
  return Size;
}

Coverage measureCoverage(const Binary &Input, const ElfFile &Output,
                         const Rewritten &Result) {
  Coverage Moves{.BoltFlags = Result.BoltFlags,
                 .ProvenFunctions = Result.ProvenFunctions,
                 .ProvenInstructions = Result.ProvenInstructions,
                 .UnprovenFunctions = Result.Unproven.size(),
                 .SizeBefore = Input.file().image().getBufferSize(),
                 .SizeAfter = Output.image().getBufferSize(),
                 .StrippedBefore = estimateStrippedSize(Input.file()),
                 .StrippedAfter = estimateStrippedSize(Output)};
  std::vector<FunctionId> Unmoved, OnlyMoved;
  for (const auto &[Id, Each] : Result.Outcomes) {
    if (Each.Fate == Outcome::Kind::Retained) {
      Unmoved.push_back(Id);
      continue;
    }
    ++Moves.MovedFunctions;
    Moves.MovedShare += Each.Share;
    if (Each.Fate == Outcome::Kind::LaidOut) {
      ++Moves.LaidOutFunctions;
      Moves.LaidOutShare += Each.Share;
    } else if (!Each.Reason.empty()) {
      OnlyMoved.push_back(Id);
    }
  }

  auto ShareOf = [&](FunctionId Id) {
    return Result.Outcomes.contains(Id) ? Result.Outcomes.at(Id).Share : 0;
  };
  auto List = [&](std::vector<FunctionId> Ids, auto ReasonOf) {
    constexpr size_t MaxListed = 50;
    std::ranges::stable_sort(Ids, std::greater(), ShareOf);
    std::vector<ListedFunction> Hottest;
    for (FunctionId Id : llvm::ArrayRef(Ids).take_front(MaxListed))
      Hottest.push_back(
          {FunctionName(Input.function(Id).name()), ShareOf(Id), ReasonOf(Id)});
    return Hottest;
  };
  auto Explain = [&](FunctionId Id) {
    const std::string &Reason = Result.Outcomes.at(Id).Reason;
    return Reason.empty() ? "llvm-bolt passed over it; " + Setting::BoltLog +
                                " may say why"
                          : Reason;
  };
  Moves.Unmoved = List(Unmoved, Explain);
  Moves.OnlyMoved = List(OnlyMoved, Explain);
  Moves.Unproven = List(Result.Unproven, [&](FunctionId) {
    return "llvm-bolt may change code, with " + Setting::BoltArg + "=--" +
           Result.CodeChange.str();
  });
  return Moves;
}

/// Returns how training was asked for, in the words of a command line.
static std::string describeWorkload(const OptimizeOptions &Options) {
  if (!Options.Profiles.empty())
    return "";
  const std::vector<pid_t> &Pids = Options.Train.Pids;
  std::string Text = Pids.empty()
                         ? shellQuoteAll(Options.Workload.Command)
                         : formatv("process {0:$[, ]}",
                                   llvm::make_range(Pids.begin(), Pids.end()))
                               .str();
  if (Options.Workload.isServer())
    Text += ", under the load " + shellQuote(Options.Workload.Load);
  return Text;
}

Expected<BinaryReport> reportRewrite(const FlowProfile &Profile,
                                     LoadedBinary &Output,
                                     const Coverage &Moves,
                                     const OptimizeOptions &Options,
                                     const JobHooks &Hooks) {
  bool HasNote = Output.file().findSection(BatSectionName);
  if (!HasNote)
    Hooks.OnWarning({"the page lacks the new layout, as the output has no "
                     "address translation note",
                     "leave out " + Setting::BoltArg + "=--enable-bat=0"});
  else if (Error Err = Output.load())
    return Err;
  BinaryReport Report;
  Report.InputPath = llvm::join(Options.Profiles, ", ");
  Report.Rewritten = {.OutputPath = Output.file().path().str(),
                      .Workload = describeWorkload(Options),
                      .Moves = Moves};
  if (Error Err = addProfile(Profile, Options.PageDepth, Report,
                             HasNote ? &Output.program() : nullptr))
    return Err;
  if (Error Err = addSourcePlaces(Report, Options.DebugDirectories,
                                  Options.ReportsSourceText))
    Hooks.OnWarning(
        takeDiagnostic(locate("the page lacks source lines", std::move(Err))));
  return Report;
}

} // namespace zbrs
