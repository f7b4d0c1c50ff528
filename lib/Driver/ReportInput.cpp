//===- ReportInput.cpp - A recording or a profile, to be reported on ------===//

#include "ReportInput.h"

#include "RecordingChecks.h"

#include "zbrs/PerfData/EventRole.h"
#include "zbrs/Report/Comparison.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace zbrs {

Expected<ReportFile> ReportFile::open(StringRef Name) {
  namespace fs = llvm::sys::fs;
  ReportFile File;
  File.Name = File.Path = Name;
  if (Name == "-" || fs::get_file_type(Name) == fs::file_type::fifo_file) {
    int Copy = -1;
    llvm::SmallString<128> Temporary;
    std::error_code Code =
        fs::createTemporaryFile("zbrs-report", "", Copy, Temporary);
    if (!Code) {
      File.Copy = FileDescriptor(Copy);
      Code = fs::remove(Temporary); // So that no signal can leave it behind.
    }
    if (!Code)
      Code = fs::copy_file(Name == "-" ? "/dev/stdin" : Name, Copy);
    if (Code)
      return failErrno(Code.value(),
                       "cannot copy '" + Name + "' to a temporary file",
                       "save it as a file, or set TMPDIR");
    File.Path = formatv("/proc/self/fd/{0}", Copy);
  }
  // What cannot be read is left to the reader of recordings to explain.
  constexpr uint64_t Enough = LineReader::MaxLineSize;
  if (uint64_t Size = 0; !fs::file_size(File.Path, Size))
    if (auto Start = llvm::MemoryBuffer::getFileSlice(
            File.Path, std::min(Size, Enough), /*Offset=*/0))
      File.Syntax = identifyProfile((*Start)->getBuffer());
  return File;
}

Expected<AnyProfile> ReportFile::readAsProfile() const {
  Expected<LineReader> Lines = LineReader::open(Path);
  Expected<AnyProfile> Read = Lines ? readProfile(*Lines) : Lines.takeError();
  if (!Read)
    return locate(Name, Read.takeError());
  return Read;
}

Expected<FoldedRecording> ReportFile::fold(const FoldOptions &Options) const {
  Expected<FoldedRecording> Recording = foldRecording(Path, Options);
  if (!Recording)
    return locate(Name, Recording.takeError());
  return Recording;
}

Expected<std::unique_ptr<ReportSubject>>
ReportSubject::load(StringRef Path, const ConvertOptions &Options) {
  auto Loaded = std::make_unique<ReportSubject>();
  Loaded->Options = Options;
  if (Error Err = Subject::open(Path, Loaded->Options).moveInto(Loaded->Target))
    return Err;
  if (Error Err = Loaded->Target->load())
    return Err;
  Loaded->Graphs.emplace(Loaded->Target->code());
  return Loaded;
}

Expected<ReportInput> ReportSubject::read(const ReportFile &Input,
                                          bool JudgesAmount,
                                          std::vector<Diagnostic> &Warnings) {
  return Input.syntax() ? readProfile(Input, Warnings)
                        : readRecording(Input, JudgesAmount, Warnings);
}

static void noteUnfitting(ReportInput &Read) {
  if (uint64_t Count = Read.Placed.Unfitting)
    Read.Judgement.Dropped.emplace_back("counts that do not fit the code",
                                        Count);
}

Expected<ReportInput>
ReportSubject::readProfile(const ReportFile &Input,
                           std::vector<Diagnostic> &Warnings) {
  Expected<AnyProfile> Any = Input.readAsProfile();
  if (!Any)
    return Any.takeError();
  const ElfFile &File = Target->file();
  const auto *Blocks = std::get_if<BlockProfile>(&*Any);
  ReportInput Read{std::visit(
      [&](const auto &Source) { return placeProfile(Source, *Graphs); }, *Any)};
  StringRef Remedy = "name the binary that the profile was made of";
  if (Read.Placed.Unfitting > Read.Placed.Fitting)
    return fail(formatv("{0}: the profile does not fit the code of '{1}'",
                        Input.name(), File.path()),
                Remedy);
  if (!Read.Placed.Fitting)
    return fail(Input.name() + ": the profile has no counts",
                "record a workload that runs the binary for longer");
  if (Blocks && !Blocks->BuildId.empty() && !File.buildId().empty() &&
      !Target->code().isOptimised() &&
      !StringRef(Blocks->BuildId).equals_insensitive(File.buildId().toHex()))
    Warnings.push_back({formatv("{0}: the profile is of another build than "
                                "'{1}', so counts may be misplaced",
                                Input.name(), File.path()),
                        Remedy.str()});

  Read.HasMispredicts =
      llvm::any_of(Read.Placed.Branches,
                   [](const BranchRecord &Edge) { return Edge.Mispredicted; });
  Read.Judgement.Source =
      formatv("{0} profile of {1}", Blocks ? "a YAML" : "an fdata",
              Read.Placed.Samples.empty() ? "branches" : "plain samples");
  Read.Judgement.Explanation =
      "A profile keeps only sums, so it cannot show whether there was enough "
      "data, what was lost, or how much ran outside the binary. Report on the "
      "recording for that.";
  noteUnfitting(Read);
  return Read;
}

static std::string describeSource(const FoldedRecording &Recording,
                                  bool IsPlain) {
  std::vector<std::string> Sources;
  for (auto [Event, Samples] : llvm::enumerate(Recording.SamplesOfEvent)) {
    BranchData Kind = roleOf(Recording.Info, Event).Branches;
    StringRef What = IsPlain                        ? "plain samples"
                     : Kind == BranchData::Single   ? "single branches"
                     : Kind == BranchData::AllTaken ? "branch stacks"
                                                    : "";
    if (Samples && !What.empty())
      Sources.push_back(
          formatv("{0} of {1}", What, Recording.Info.eventName(Event)));
  }
  return llvm::join(Sources, ", ");
}

static CountSet takeObjects(FoldedRecording &Recording) {
  CountSet Sampled;
  Sampled.add(
      {.Objects = std::move(Recording.Objects), .Totals = Recording.Totals});
  return Sampled;
}

void ReportSubject::Timing::add(const FoldedRecording &Recording) {
  const auto &Events = *Recording.Info.Events;
  Stretches += Recording.Stretches;
  HasTimes &= Events.hasTimes();
  // So zbrs-record marks --every-branch. No kernel gives a clock branch stacks.
  IsTrace &= Events.size() == 1 && Events[0].type == PERF_TYPE_SOFTWARE &&
             Events[0].config == PERF_COUNT_SW_TASK_CLOCK && !Events[0].freq &&
             Events[0].sample_period == 1 &&
             (Events[0].sample_type & PERF_SAMPLE_BRANCH_STACK);
}

Expected<double>
ReportSubject::measureHalves(std::span<const ReportFile> Inputs,
                             FoldOptions Folding) {
  Profile Whole = Target->result();
  Folding.TakesHalf = true;
  CountSet Half;
  for (const ReportFile &Input : Inputs) {
    Expected<FoldedRecording> Part = Input.fold(Folding);
    if (!Part)
      return Part.takeError();
    Half.add(takeObjects(*Part));
  }
  // The whole has a profile, so a half can fail only by being too small.
  std::vector<Diagnostic> Repeated;
  if (llvm::errorToBool(Target->profile(Half, Options.Match, Repeated)))
    return 0.0;
  return overlapWithRest(Target->result(), Whole);
}

/// \p Inputs and \p Folding must have made the target's present profile.
Error ReportSubject::weigh(std::span<const ReportFile> Inputs,
                           const FoldOptions &Folding, const Timing &Times,
                           Verdict &Judgement) {
  if (Times.IsTrace) {
    Judgement.Data = Verdict::Amount::Enough;
    Judgement.Explanation =
        "This is a trace of every taken branch, so nothing is left to chance.";
    return Error::success();
  }
  if (!Times.HasTimes) {
    Judgement.Explanation =
        "The samples have no times, so they cannot be split into independent "
        "halves. Report on a perf.data that has them.";
    return Error::success();
  }
  if (Error Err =
          measureHalves(Inputs, Folding).moveInto(Judgement.HalfOverlap))
    return Err;
  judgeAmount(Judgement, Times.Stretches, Folding.Plain);
  return Error::success();
}

Expected<Verdict> ReportSubject::judge(std::span<const ReportFile> Inputs,
                                       FoldOptions Folding) {
  Folding.CountsStretches = true;
  CountSet Sampled;
  Timing Times;
  Options.Inputs.Paths.clear();
  for (const ReportFile &Input : Inputs) {
    Options.Inputs.Paths.push_back(Input.name());
    Expected<FoldedRecording> Recording = Input.fold(Folding);
    if (!Recording)
      return Recording.takeError();
    Times.add(*Recording);
    Sampled.add(takeObjects(*Recording));
  }
  std::vector<Diagnostic> Unused;
  if (Error Err = Target->profile(Sampled, Options.Match, Unused))
    return Err;
  Verdict Judgement;
  if (Error Err = weigh(Inputs, Folding, Times, Judgement))
    return Err;
  return Judgement;
}

Expected<ReportInput>
ReportSubject::readRecording(const ReportFile &Input, bool JudgesAmount,
                             std::vector<Diagnostic> &Warnings) {
  Options.Inputs.Paths = {Input.name()};
  FoldOptions Folding{.Read = {.Salvage = Options.Inputs.Salvage},
                      .CountsStretches = true};
  FoldedRecording Recording;
  if (Error Err = Input.fold(Folding).moveInto(Recording))
    return Err;
  Folding.Plain = llvm::errorToBool(checkHasBranches(Recording));
  if (Folding.Plain) {
    if (Error Err = Input.fold(Folding).moveInto(Recording))
      return Err;
    if (Error Err = checkHasSamples(Recording))
      return locate(Input.name(), std::move(Err));
  }
  for (const auto &[Message, Note] : Recording.Info.Warnings)
    Warnings.push_back({Input.name() + ": " + Message, Note});

  CountSet Sampled = takeObjects(Recording);
  if (Error Err = Target->profile(Sampled, Options.Match, Warnings))
    return Err;
  std::vector<Diagnostic> AboutOptimising;
  BinarySummary Summary = Target->summarize(Sampled, AboutOptimising);
  const Stats &Totals = Sampled.Totals;
  ReportInput Read{
      placeProfile(Target->result(), *Graphs),
      {.Source = describeSource(Recording, Folding.Plain),
       .Samples = Totals.Samples,
       .LostRecords = Recording.Info.LostRecords,
       .ShareInside = double(Summary.EntriesInside) / double(Totals.Entries)},
      Totals.HasPredictions};
  Verdict &Judgement = Read.Judgement;
  for (auto [What, Count] : listDropped(Sampled))
    Judgement.Dropped.emplace_back(What, Count);
  for (auto [What, Count] : Summary.Dropped)
    Judgement.Dropped.emplace_back(What, Count);
  noteUnfitting(Read);

  Timing Times;
  Times.add(Recording);
  if (JudgesAmount)
    if (Error Err = weigh({&Input, 1}, Folding, Times, Judgement))
      return Err;
  return Read;
}

} // namespace zbrs
