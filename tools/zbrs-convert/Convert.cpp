//===- Convert.cpp - From recordings to profiles for llvm-bolt ------------===//

#include "Convert.h"

#include "Threads.h"

#include "zbrs/Counts/CountsFile.h"
#include "zbrs/Pgo/SourceProfile.h"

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
      : Options(Options), Warnings(Warnings),
        Files(Options.InputPaths.begin(), Options.InputPaths.end()) {}

  Expected<ConvertSummary> run();

private:
  void endStage(StageTime &Stage);
  Error load(LoadedBinary &Binary) const;
  Error read(std::vector<LoadedBinary> &Binaries);
  Error giveUp(Error Err);
  Expected<BinaryProfile> profile(const LoadedBinary &Binary,
                                  const ProfileOptions &Profiling,
                                  std::vector<Diagnostic> &Remarks) const;
  Error noteTotals();
  Error checkOutputs(std::span<const ProfileOutput> Outputs) const;
  std::vector<ProfileOutput> nameOutputs(StringRef Path, const BuildId &Id);
  Error save(const FlowProfile &Profile, ProfileOutput &Output);
  Error write(const BinaryProfile &Profile, StringRef Name);
  Error convertNamed(std::vector<LoadedBinary> Binaries);
  Expected<BinaryProfile> seek(const SampledFile &File, LoadedBinary &Binary);
  Error convertAll();
  Error writeCounts();

  const ConvertOptions &Options;
  std::vector<Diagnostic> &Warnings;
  std::vector<InputFile> Files;
  InputCounts Counts;
  const CountSet &Sampled = Counts.Sum;
  ConvertSummary Summary;
  llvm::StringSet<> UsedNames;
  llvm::TimeRecord StageStart = llvm::TimeRecord::getCurrentTime();
};

} // namespace

Error ConvertOptions::checkOutput(StringRef Path) const {
  for (const std::string &Input :
       llvm::concat<const std::string>(Binaries, InputPaths))
    if (llvm::sys::fs::equivalent(Input, Path))
      return failUsage("the output would overwrite '" + Input + "'",
                       "give the profile another name");
  return Error::success();
}

Error Converter::checkOutputs(std::span<const ProfileOutput> Outputs) const {
  for (const ProfileOutput &Output : Outputs)
    if (Error Err = Options.checkOutput(Output.Path))
      return Err;
  return Error::success();
}

/// Charges \p Stage with the time since the last call.
void Converter::endStage(StageTime &Stage) {
  llvm::TimeRecord Now = llvm::TimeRecord::getCurrentTime();
  Stage.WallSeconds += Now.getWallTime() - StageStart.getWallTime();
  Stage.CpuSeconds += Now.getProcessTime() - StageStart.getProcessTime();
  StageStart = Now;
}

/// Of several binaries, one that fails does not stop the others.
Error Converter::giveUp(Error Err) {
  if (Options.Binaries.size() == 1)
    return Err;
  Summary.Failures.push_back(takeDiagnostic(std::move(Err)));
  return Error::success();
}

Error Converter::load(LoadedBinary &Binary) const {
  const CompilerFormat *Format = Options.compilerFormat();
  if (Format)
    if (Error Err = SourceProfile(*Format, Options.DebugDirectories)
                        .check(Binary.file()))
      return Err;
  // A compiler's profile has its names from the debug file.
  return Binary.load(Options.AllowStripped ||
                     (Format && Options.Outputs.size() == 1));
}

/// Loads the binaries while the inputs are read, and removes those that will
/// not do. If none is left, the rest of the inputs is not waited for.
Error Converter::read(std::vector<LoadedBinary> &Binaries) {
  std::atomic<bool> IsAbandoned = false;
  InputOptions Inputs = Options.Inputs;
  Inputs.IdentifiesRecordings = Options.writesCounts();
  if (Options.IsPreaggregated)
    Inputs.PreaggregatedFor = &Binaries.front().file();
  Inputs.OnProgress = [&](const ReadProgress &Now) -> Error {
    if (IsAbandoned)
      return fail("abandoned");
    return Options.Inputs.OnProgress ? Options.Inputs.OnProgress(Now)
                                     : Error::success();
  };
  std::optional<Expected<InputCounts>> Read;
  tbb::task_group Reading;
  Reading.run([&] { Read.emplace(readCounts(Files, Inputs, Warnings)); });

  std::vector<LoadedBinary> Usable;
  for (LoadedBinary &Binary : Binaries)
    if (Error Err = load(Binary))
      Summary.Failures.push_back(takeDiagnostic(std::move(Err)));
    else
      Usable.push_back(std::move(Binary));
  IsAbandoned = Usable.empty() && !Options.Binaries.empty();
  Reading.wait();
  endStage(Summary.Reading);
  Binaries = std::move(Usable);
  if (IsAbandoned) {
    llvm::consumeError(Read->takeError());
    return Summary.failures();
  }
  if (Error Err = std::move(*Read).moveInto(Counts))
    return Err;
  return noteTotals();
}

Error Converter::noteTotals() {
  Summary.Recordings = Sampled.Recordings.size();
  const Stats &Totals = Summary.Totals = Sampled.Totals;
  if (Options.WantsKernel && Totals.Kernel && !Options.countsIps())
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
    llvm::sys::path::append(Full, Name + Output.extension());
    Output.Path = Full.str();
  }
  return Outputs;
}

Expected<BinaryProfile>
Converter::profile(const LoadedBinary &Binary, const ProfileOptions &Profiling,
                   std::vector<Diagnostic> &Remarks) const {
  Expected<BinaryProfile> Profile =
      profileBinary(Binary.graphs(), Counts, Profiling, Remarks);
  if (!Profile)
    return locate(describe(Files), Profile.takeError());
  return Profile;
}

Error Converter::save(const FlowProfile &Profile, ProfileOutput &Output) {
  if (Output.Format)
    return Output.Format->save(Profile, Output.Path);
  SourceProfile BySource(*Output.ForCompiler, Options.DebugDirectories);
  if (Error Err = BySource.add(Profile, Warnings))
    return Err;
  Output.Functions = BySource.countFunctions();
  return BySource.save(Output.Path);
}

Error Converter::write(const BinaryProfile &Profile, StringRef Name) {
  const ElfFile &File = Profile.Flow.program().file();
  endStage(Summary.Attributing);
  std::vector<ProfileOutput> Outputs = Options.Directory.empty()
                                           ? Options.Outputs
                                           : nameOutputs(Name, File.buildId());
  if (Error Err = checkOutputs(Outputs))
    return Err;
  size_t Functions = Profile.original().listFunctions().size();
  for (ProfileOutput &Output : Outputs) {
    Output.Functions = Functions;
    if (Error Err = save(Profile.Flow, Output))
      return Err;
  }
  Summary.Binaries.push_back(summarize(Profile, std::move(Outputs), Sampled,
                                       describe(Files), Warnings));
  endStage(Summary.Writing);
  return Error::success();
}

Error Converter::convertNamed(std::vector<LoadedBinary> Binaries) {
  for (LoadedBinary &Each : Binaries) {
    LoadedBinary Binary = std::move(Each); // Its graphs go with its profile.
    Expected<BinaryProfile> Profile =
        profile(Binary, Options.Profiling, Warnings);
    if (Error Err = Profile ? write(*Profile, Binary.file().path())
                            : giveUp(Profile.takeError()))
      return Err;
  }
  return Error::success();
}

/// Profiles the first candidate that will do, or says why the last would not.
Expected<BinaryProfile> Converter::seek(const SampledFile &File,
                                        LoadedBinary &Binary) {
  ProfileOptions Profiling = Options.Profiling;
  MatchOptions &Match = Profiling.Match;
  if (File.Id.empty() || Match.IgnoreBuildId)
    Match.RecordedAs = {File.RecordedPath};
  Diagnostic Problem{"it is not on this machine",
                     "say where it is with --symfs or --buildid-dir"};
  for (const std::string &Path : findCandidates(File, Options.Search)) {
    std::vector<Diagnostic> AboutOtherBuilds; // Each gets its own turn.
    BinaryProfile Profile;
    if (Error Err = LoadedBinary::open(Path).moveInto(Binary))
      Problem = takeDiagnostic(std::move(Err));
    else if (Error Err = load(Binary))
      Problem = takeDiagnostic(std::move(Err));
    else if (Match.RecordedAs.empty() && Binary.file().buildId() != File.Id)
      Problem = {"'" + Path + "' is another build",
                 "give the one that ran with --symfs or --buildid-dir"};
    else if (Error Err =
                 profile(Binary, Profiling, AboutOtherBuilds).moveInto(Profile))
      Problem = takeDiagnostic(std::move(Err));
    else
      return Profile;
  }
  return fail(Problem);
}

Error Converter::convertAll() {
  for (const SampledFile &File : listSampledFiles(Sampled)) {
    LoadedBinary Binary;
    Expected<BinaryProfile> Found = seek(File, Binary);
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
  std::vector<LoadedBinary> Binaries;
  for (const std::string &Path : Options.Binaries)
    if (Expected<LoadedBinary> Opened = LoadedBinary::open(Path))
      Binaries.push_back(std::move(*Opened));
    else if (Error Err = giveUp(Opened.takeError()))
      return Err;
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

Error ConvertSummary::failures() const {
  Error All = Error::success();
  for (const Diagnostic &Each : Failures)
    All = llvm::joinErrors(std::move(All), fail(Each));
  return All;
}

Expected<ConvertSummary> convert(const ConvertOptions &Options,
                                 std::vector<Diagnostic> &Warnings) {
  return runOnThreads(Options.Threads,
                      [&] { return Converter(Options, Warnings).run(); });
}

} // namespace zbrs
