//===- PreaggregatedInput.cpp - From pre-aggregated text to counts --------===//

#include "PreaggregatedInput.h"

#include "zbrs/Formats/Bolt/Preaggregated.h"
#include "zbrs/Support/Saturating.h"

namespace zbrs {

static Trace traceOf(const PreaggregatedKey &Key, const ElfFile &File) {
  auto At = [&](size_t Index) {
    LinkAddress Address = Key.Addresses[Index];
    if (Index == 2 && Address == PreaggregatedKey::NoEnd)
      return FileOffset::Unknown;
    auto Offset = raw(Address) ? File.codeOffset(Address) : std::nullopt;
    return Offset.value_or(FileOffset::Outside);
  };
  using Kind = PreaggregatedKey::Kind;
  switch (Key.Type) {
  case Kind::Branch:
    return {At(0), At(1), FileOffset::Unknown};
  case Kind::Run:
    return {FileOffset::SomeBranch, At(0), At(1)};
  case Kind::RunFromOutside:
    return {FileOffset::SomeEntry, At(0), At(1)};
  case Kind::RunAfterReturn:
    return {FileOffset::SomeReturn, At(0), At(1)};
  case Kind::ReturnTrace:
    // Within the binary, the code says what is a return.
    return {isInFile(At(0)) ? At(0) : FileOffset::SomeReturn, At(1), At(2)};
  case Kind::Trace:
    return {At(0), At(1), At(2)};
  case Kind::Sample:
    return {FileOffset::Outside, At(0), FileOffset::Unknown};
  }
  llvm_unreachable("every kind of record has a trace");
}

static CountSet countRecords(const Preaggregated &Text, const ElfFile &File,
                             bool WantsIps) {
  CountSet Counts{.Objects = {{File.buildId(), File.path().str()}},
                  .Events = Text.Events,
                  .HasIpSamples = WantsIps,
                  .Split = std::nullopt};
  Stats &Totals = Counts.Totals;
  std::map<Trace, TraceCount> Traces;
  for (const auto &[Key, Count] : Text.Records) {
    bool IsSample = Key.Type == PreaggregatedKey::Kind::Sample;
    if (IsSample)
      addSaturating(Totals.Samples, Count.Taken);
    if (IsSample && !WantsIps)
      addSaturating(Totals.UnusedSamples, Count.Taken);
    if (IsSample != WantsIps || !Count.Taken)
      continue;
    Trace Placed = traceOf(Key, File);
    bool IsInside = isInFile(Placed.From) || isInFile(Placed.To);
    if (IsInside)
      Traces[Placed] += Count;
    if (!Placed.isRunOnly()) {
      addSaturating(Totals.Entries, Count.Taken);
      addSaturating(IsInside ? Totals.Counted : Totals.Unmapped, Count.Taken);
    }
    Totals.HasPredictions |= Count.Mispredicted != 0;
  }
  for (const auto &[Key, Count] : Traces)
    if (WantsIps)
      Counts.Objects.front().IpSamples.push_back({{Key.To}, Count.Taken});
    else
      Counts.Objects.front().Traces.push_back({Key, Count});
  return Counts;
}

static Error checkHasRecords(const Preaggregated &Text, bool WantsIps) {
  if (llvm::any_of(Text.Records, [&](const auto &Record) {
        return (Record.first.Type == PreaggregatedKey::Kind::Sample) ==
               WantsIps;
      }))
    return Error::success();
  if (Text.Records.empty())
    return fail("the text has no records", "check the program that wrote it");
  return WantsIps ? fail("the text has no IP samples",
                         "leave out " + Setting::IpSamples)
                  : fail("the text has only IP samples",
                         "pass " + Setting::IpSamples);
}

/// Fails if more was counted near the code of \p File than in it. Libraries lie
/// far above, while BOLT puts the code that it moves just past the file's end.
static Error checkIsOfFile(const Preaggregated &Text, const ElfFile &File) {
  constexpr uint64_t NearLimit = uint64_t(1) << 32;
  uint64_t Inside = 0, Near = 0;
  for (const auto &[Key, Count] : Text.Records) {
    Trace Placed = traceOf(Key, File);
    uint64_t First = raw(Key.Addresses[0]);
    if (isInFile(Placed.From) || isInFile(Placed.To))
      Inside = llvm::SaturatingAdd(Inside, Count.Taken);
    else if (First && First < NearLimit)
      Near = llvm::SaturatingAdd(Near, Count.Taken);
  }
  // If nothing is inside, the text is refused with a more general reason.
  if (!Inside || Near <= Inside)
    return Error::success();
  return fail("most records are at addresses where '" + File.path() +
                  "' has no code",
              "if the text is of llvm-bolt's output, convert with that file\n"
              "if those records are of other code, leave them out");
}

Expected<CountSet> readPreaggregatedInputs(std::span<const InputFile> Files,
                                           const InputOptions &Options) {
  if (!Options.Pids.empty() || Options.MaxSamples)
    return failUsage("pre-aggregated text has no processes or order of samples",
                     "leave out " + Setting::Pids + " and " +
                         Setting::MaxSamples);
  const ElfFile &File = *Options.PreaggregatedFor;
  Preaggregated Text;
  for (const InputFile &Input : Files) {
    Expected<LineReader> Lines = LineReader::open(Input.path());
    if (Error Err = Lines ? readPreaggregated(*Lines, File.buildId(), Text)
                          : Lines.takeError())
      return locate(Input.name(), std::move(Err));
  }
  bool WantsIps = Options.Use == SampleUse::Ips;
  if (Error Err = checkHasRecords(Text, WantsIps))
    return locate(describe(Files), std::move(Err));
  if (Error Err = checkIsOfFile(Text, File))
    return locate(describe(Files), std::move(Err));
  return countRecords(Text, File, WantsIps);
}

/// Whether \p Counts has nothing in the code that BOLT wrote, but some in the
/// dead copies that it left behind. These have lost their names, or been
/// renamed NAME.org.0.
static bool runsOnlyOldCode(const Binary &Code, const ObjectCounts &Counts) {
  bool RunsNew = false, RunsOld = false;
  auto Visit = [&](FileOffset Offset) {
    CodeLocation Place = Code.place(Offset);
    if (!Place.isKnown())
      return;
    const Function &Owner = Code.function(Place.Function);
    RunsNew |= Code.partOf(Place.Function) != nullptr;
    RunsOld |= Owner.Source == Function::Origin::Frame ||
               Owner.Stem.ends_with(".org.0");
  };
  for (const CountedTrace &Counted : Counts.Traces)
    Visit(Counted.Key.To);
  for (const CountedSite &Sampled : Counts.IpSamples)
    Visit(Sampled.Key.Offset);
  return RunsOld && !RunsNew;
}

Error checkPreaggregated(const ObjectCounts &Counts, const Binary &Program,
                         bool ImputesRuns) {
  if (ImputesRuns &&
      std::ranges::any_of(Counts.Traces, &Trace::isRunOnly, &CountedTrace::Key))
    return failUsage("the text gives runs apart from their branches, so it "
                     "does not show which are missing",
                     "leave out " + Setting::ImputeRuns);
  if (Program.hasMovedFunctions() && runsOnlyOldCode(Program, Counts))
    return fail("the records are of the original from which llvm-bolt made '" +
                    Program.file().path() + "'",
                "convert with the original");
  return Error::success();
}

} // namespace zbrs
