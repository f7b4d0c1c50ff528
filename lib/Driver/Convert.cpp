//===- Convert.cpp - From recordings to profiles for llvm-bolt ------------===//

#include "zbrs/Driver/Convert.h"

#include "BinarySearch.h"
#include "PreaggregatedInput.h"
#include "Subject.h"
#include "Threads.h"

#include "zbrs/Counts/CountsFile.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Timer.h"

#include <tbb/task_group.h>

namespace zbrs {
namespace {

class Converter {
public:
  Converter(const ConvertOptions &Options, std::vector<Diagnostic> &Warnings)
      : Options(Options), Warnings(Warnings) {}

  Expected<ConvertSummary> run();

private:
  void endStage(StageTime &Stage);
  Error read(std::span<Subject> Binaries);
  Error noteTotals();
  Error checkOutputs(std::span<const ProfileOutput> Outputs) const;
  std::vector<ProfileOutput> nameOutputs(StringRef Path, const BuildId &Id);
  Error write(const Subject &Binary, StringRef Name);
  Error convertNamed(std::vector<Subject> Binaries);
  Expected<Subject> seek(const SampledFile &File);
  Error convertAll();
  Error writeCounts();

  const ConvertOptions &Options;
  std::vector<Diagnostic> &Warnings;
  CountSet Sampled;
  ConvertSummary Summary;
  llvm::StringSet<> UsedNames;
  llvm::TimeRecord StageStart = llvm::TimeRecord::getCurrentTime();
};

} // namespace

static StringRef extensionOf(ProfileFormat Format) {
  switch (Format) {
  case ProfileFormat::Fdata:
    return ".fdata";
  case ProfileFormat::Yaml:
    return ".yaml";
  case ProfileFormat::Preaggregated:
    return ".preagg";
  case ProfileFormat::Counts:
    return ".zbrs";
  }
  llvm_unreachable("every format has an extension");
}

Error Converter::checkOutputs(std::span<const ProfileOutput> Outputs) const {
  for (const ProfileOutput &Output : Outputs)
    for (const std::string &Input : llvm::concat<const std::string>(
             Options.Binaries, Options.Inputs.Paths))
      if (llvm::sys::fs::equivalent(Input, Output.Path))
        return failUsage("the output would overwrite '" + Input + "'",
                         "give the profile another name");
  return Error::success();
}

/// Charges \p Stage with the time since the last call.
void Converter::endStage(StageTime &Stage) {
  llvm::TimeRecord Now = llvm::TimeRecord::getCurrentTime();
  Stage.WallSeconds += Now.getWallTime() - StageStart.getWallTime();
  Stage.CpuSeconds += Now.getProcessTime() - StageStart.getProcessTime();
  StageStart = Now;
}

/// Loads the binaries while the inputs are read. One that will not do is
/// refused without waiting for the rest of them.
Error Converter::read(std::span<Subject> Binaries) {
  std::atomic<bool> IsAbandoned = false;
  InputOptions Inputs = Options.Inputs;
  Inputs.CountsEachOnce = Options.writesCounts();
  Inputs.OnProgress = [&](const ReadProgress &Now) -> Error {
    if (IsAbandoned)
      return fail("abandoned");
    return Options.Inputs.OnProgress ? Options.Inputs.OnProgress(Now)
                                     : Error::success();
  };
  std::optional<Expected<CountSet>> Read;
  tbb::task_group Reading;
  Reading.run([&] {
    Read.emplace(Options.IsPreaggregated
                     ? readPreaggregatedInputs(Options, Binaries.front().file())
                     : readInputs(Inputs, Warnings));
  });
  Error Unusable = Error::success();
  for (Subject &Binary : Binaries)
    if (!Unusable)
      Unusable = Binary.load();
  IsAbandoned = bool(Unusable);
  Reading.wait();
  endStage(Summary.Reading);
  if (Unusable) {
    llvm::consumeError(Read->takeError());
    return Unusable;
  }
  if (Error Err = std::move(*Read).moveInto(Sampled))
    return Err;
  return noteTotals();
}

Error Converter::noteTotals() {
  Summary.Recordings = Sampled.Recordings.size();
  const Stats &Totals = Summary.Totals = Sampled.Totals;
  if (Options.WantsKernel && Totals.Kernel && !Options.Inputs.Plain)
    return failUsage("--ignore-interrupt-lbr=0 is not supported",
                     "leave it out: llvm-bolt discards the profile of a "
                     "function that has a record of an interrupt");
  if (Options.WantsAllLoads && Totals.Loads)
    return failUsage("--filter-mem-profile=0 is not supported",
                     "leave it out: only loads of data symbols are kept");
  Summary.Dropped = listDropped(Sampled);
  return Error::success();
}

/// Of binaries with one base name, all but the first get a suffix.
std::vector<ProfileOutput> Converter::nameOutputs(StringRef Path,
                                                  const BuildId &Id) {
  std::string Base = llvm::sys::path::filename(Path).str(), Name = Base;
  if (UsedNames.contains(Name) && !Id.empty())
    Name += "-" + Id.toHex().substr(0, 8);
  for (unsigned Number = 2; !UsedNames.insert(Name).second; ++Number)
    Name = formatv("{0}-{1}", Base, Number);

  std::vector<ProfileOutput> Outputs = Options.Outputs;
  for (ProfileOutput &Output : Outputs) {
    llvm::SmallString<128> Full(Options.Directory);
    llvm::sys::path::append(Full, Name + extensionOf(Output.Format));
    Output.Path = Full.str();
  }
  return Outputs;
}

Error Converter::write(const Subject &Binary, StringRef Name) {
  endStage(Summary.Attributing);
  std::vector<ProfileOutput> Outputs =
      Options.Directory.empty() ? Options.Outputs
                                : nameOutputs(Name, Binary.file().buildId());
  if (Error Err = checkOutputs(Outputs))
    return Err;
  for (const ProfileOutput &Output : Outputs)
    if (Error Err = Binary.write(Output))
      return Err;
  Summary.Binaries.push_back(Binary.summarize(Sampled, Warnings));
  Summary.Binaries.back().Outputs = std::move(Outputs);
  endStage(Summary.Writing);
  return Error::success();
}

Error Converter::convertNamed(std::vector<Subject> Binaries) {
  for (Subject &Each : Binaries) {
    Subject Binary = std::move(Each); // Only one profile is held at a time.
    if (Error Err = Binary.profile(Sampled, Options.Match, Warnings)) {
      if (Binaries.size() == 1)
        return Err;
      Summary.Failures.push_back(takeDiagnostic(std::move(Err)));
    } else if (Error Err = write(Binary, Binary.file().path())) {
      return Err;
    }
  }
  return Error::success();
}

/// Profiles the first candidate that will do, or says why the last would not.
Expected<Subject> Converter::seek(const SampledFile &File) {
  MatchOptions Match = Options.Match;
  if (File.Id.empty() || Match.IgnoreBuildId)
    Match.RecordedAs = {File.RecordedPath};
  Diagnostic Problem{"it is not on this machine",
                     "say where it is with --symfs or --buildid-dir"};
  for (const std::string &Path : findCandidates(File, Options.Search)) {
    Expected<Subject> Binary = Subject::open(Path, Options);
    std::vector<Diagnostic> AboutOtherBuilds; // Each gets its own turn.
    if (Error Err = Binary ? Binary->load() : Binary.takeError())
      Problem = takeDiagnostic(std::move(Err));
    else if (Match.RecordedAs.empty() && Binary->file().buildId() != File.Id)
      Problem = {"'" + Path + "' is another build",
                 "give the one that ran with --symfs or --buildid-dir"};
    else if (Error Err = Binary->profile(Sampled, Match, AboutOtherBuilds))
      Problem = takeDiagnostic(std::move(Err));
    else
      return Binary;
  }
  return fail(Problem.Message, Problem.Note);
}

Error Converter::convertAll() {
  for (const SampledFile &File : listSampledFiles(Sampled)) {
    Expected<Subject> Found = seek(File);
    std::string Place = "no profile of '" + File.RecordedPath + "'";
    if (!Found)
      Warnings.push_back(takeDiagnostic(locate(Place, Found.takeError())));
    else if (Error Err = write(*Found, File.RecordedPath))
      return Err;
  }
  if (Summary.Binaries.empty())
    return fail("none of the sampled files could be given a profile",
                "name the binaries, or say where they are with --symfs");
  return Error::success();
}

Error Converter::writeCounts() {
  if (Error Err = writeCountsFile(Sampled, Options.Outputs.front().Path))
    return Err;
  endStage(Summary.Writing);
  return Error::success();
}

Expected<ConvertSummary> Converter::run() {
  // The binaries come first, so that a wrong one is refused at once.
  if (Error Err = checkOutputs(Options.Outputs))
    return Err;
  std::vector<Subject> Binaries;
  for (const std::string &Path : Options.Binaries) {
    Expected<Subject> Opened = Subject::open(Path, Options);
    if (!Opened)
      return Opened.takeError();
    Binaries.push_back(std::move(*Opened));
  }
  if (!Options.Directory.empty())
    if (std::error_code Code =
            llvm::sys::fs::create_directories(Options.Directory))
      return failErrno(Code.value(),
                       "cannot create '" + Options.Directory + "'",
                       "give --output-dir a place that you may write to");
  if (Error Err = read(Binaries))
    return Err;
  if (Error Err = Options.writesCounts() ? writeCounts()
                  : Binaries.empty()     ? convertAll()
                                         : convertNamed(std::move(Binaries)))
    return Err;
  return std::move(Summary);
}

Expected<ConvertSummary> convert(const ConvertOptions &Options,
                                 std::vector<Diagnostic> &Warnings) {
  return runOnThreads(Options.Threads,
                      [&] { return Converter(Options, Warnings).run(); });
}

} // namespace zbrs
