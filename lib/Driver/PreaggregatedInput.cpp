//===- PreaggregatedInput.cpp - From pre-aggregated text to counts --------===//

#include "PreaggregatedInput.h"

#include "zbrs/Preaggregated/Preaggregated.h"

#include "llvm/ADT/StringExtras.h"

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
                             bool IsPlain) {
  CountSet Counts{.Objects = {{File.buildId(), File.path().str()}},
                  .Events = Text.Events};
  Stats &Totals = Counts.Totals;
  auto Add = [](uint64_t &Sum, uint64_t Count) {
    Sum = llvm::SaturatingAdd(Sum, Count);
  };
  std::map<Trace, TraceCount> Traces;
  for (const auto &[Key, Count] : Text.Records) {
    bool IsSample = Key.Type == PreaggregatedKey::Kind::Sample;
    if (IsSample)
      Add(Totals.Samples, Count.Taken);
    if (IsSample && !IsPlain)
      Add(Totals.UnusedSamples, Count.Taken);
    if (IsSample != IsPlain || !Count.Taken)
      continue;
    Trace Placed = traceOf(Key, File);
    bool IsInside = isInFile(Placed.From) || isInFile(Placed.To);
    if (IsInside)
      Traces[Placed] += Count;
    if (!Placed.isRunOnly()) {
      Add(Totals.Entries, Count.Taken);
      Add(IsInside ? Totals.Counted : Totals.Unmapped, Count.Taken);
    }
    Totals.HasPredictions |= Count.Mispredicted != 0;
  }
  for (const auto &[Key, Count] : Traces)
    if (IsPlain)
      Counts.Objects.front().PlainSamples.push_back({{Key.To}, Count.Taken});
    else
      Counts.Objects.front().Traces.push_back({Key, Count});
  return Counts;
}

static Error checkHasRecords(const Preaggregated &Text, bool IsPlain) {
  if (llvm::any_of(Text.Records, [&](const auto &Record) {
        return (Record.first.Type == PreaggregatedKey::Kind::Sample) == IsPlain;
      }))
    return Error::success();
  if (Text.Records.empty())
    return fail("the text has no records", "check the program that wrote it");
  return IsPlain ? fail("the text has no plain samples", "leave out -ba")
                 : fail("the text has only plain samples", "pass -ba");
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

Expected<CountSet> readPreaggregatedInputs(const ConvertOptions &Options,
                                           const ElfFile &File) {
  const InputOptions &Inputs = Options.Inputs;
  if (!Inputs.Pids.empty() || Inputs.MaxSamples)
    return failUsage("pre-aggregated text has no processes or order of samples",
                     "leave out --pid and --max-samples");
  Preaggregated Text;
  for (const std::string &Path : Inputs.Paths) {
    Expected<LineReader> Lines = LineReader::open(Path);
    if (!Lines)
      return locate(Path, Lines.takeError());
    if (Error Err = readPreaggregated(*Lines, File.buildId(), Text))
      return locate(Path, std::move(Err));
  }
  if (Error Err = checkHasRecords(Text, Inputs.Plain))
    return locate(llvm::join(Inputs.Paths, ", "), std::move(Err));
  if (Error Err = checkIsOfFile(Text, File))
    return locate(llvm::join(Inputs.Paths, ", "), std::move(Err));

  CountSet Counts = countRecords(Text, File, Inputs.Plain);
  if (Options.ImputeRuns &&
      llvm::any_of(Counts.Objects.front().Traces,
                   [](const CountedTrace &T) { return T.Key.isRunOnly(); }))
    return failUsage("the text gives runs apart from their branches, so it "
                     "does not show which are missing",
                     "leave out --impute-trace-fall-through");
  return Counts;
}

} // namespace zbrs
