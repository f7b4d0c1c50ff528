//===- Convert.cpp - From recordings to profiles for llvm-bolt ------------===//

#include "Convert.h"

#include "Threads.h"

#include "zbrs/Counts/CountsFile.h"
#include "zbrs/Elf/SeparateDebug.h"
#include "zbrs/Input/KernelSearch.h"
#include "zbrs/Rewrite/BoltOptions.h"
#include "zbrs/Support/AtomicOutput.h"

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
  Error load(LoadedBinary &Binary, llvm::ArrayRef<SampledFile> Sampled) const;
  Error read(std::vector<LoadedBinary> &Binaries);
  Error giveUp(Error Err, const ElfFile *File);
  Error addKernelFiles(std::vector<LoadedBinary> &Binaries);
  Error noteTotals();
  Error checkOutputs(std::span<const ProfileOutput> Outputs) const;
  std::vector<ProfileOutput> nameOutputs(StringRef Path, const BuildId &Id);
  Error write(llvm::ArrayRef<const FlowProfile *> Profiles, StringRef Name);
  Error convertNamed(std::vector<LoadedBinary> Binaries);
  Error convertAll();
  Error writeCounts();

  const ConvertOptions &Options;
  std::vector<Diagnostic> &Warnings;
  std::vector<InputFile> Files;
  /// Those of all the binaries and inputs, which no output may replace.
  std::vector<std::string> ReadPaths = Options.Binaries;
  /// The directories and modules, which are opened once the samples are known.
  std::vector<std::string> KernelPaths;
  ProfileInputs Inputs;
  ConvertSummary Summary;
  llvm::StringSet<> UsedNames;
  llvm::TimeRecord StageStart = llvm::TimeRecord::getCurrentTime();
};

} // namespace

Error Converter::checkOutputs(std::span<const ProfileOutput> Outputs) const {
  for (const ProfileOutput &Output : Outputs)
    for (const std::string &Path : Output.listFiles())
      if (Error Err = checkNotOverwritten(Setting::Output, Path, ReadPaths))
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

/// Of several binaries, one that fails does not stop the profiles of the
/// others. A shared profile may lack only modules, and files that did not run.
Error Converter::giveUp(Error Err, const ElfFile *File) {
  if (Options.Binaries.size() == 1 && KernelPaths.empty())
    return Err;
  if (!Options.sharesOutput())
    Summary.Failures.push_back(takeDiagnostic(std::move(Err)));
  else if (File && (File->isModule() || hasKind(Err, FailureKind::NotSampled)))
    Warnings.push_back(takeDiagnostic(
        locate("'" + File->path() + "' is left out", std::move(Err))));
  else
    return Err;
  return Error::success();
}

Error Converter::load(LoadedBinary &Binary,
                      llvm::ArrayRef<SampledFile> Sampled) const {
  const OutputFormat &Format = *Options.Outputs.front().Format;
  if (Error Err = Format.check(Binary.file(), Options.DebugDirectories))
    return Err;
  // A compiler's profile has its names from the debug file.
  return loadWithDebugFile(
      Binary, Options.Loading.Search, Sampled,
      Options.AllowStripped ||
          (Format.isForCompiler() && Options.Outputs.size() == 1));
}

/// Loads the binaries while the inputs are read, and removes those that will
/// not do. If none is left, the rest of the inputs is not waited for.
Error Converter::read(std::vector<LoadedBinary> &Binaries) {
  std::atomic<bool> IsAbandoned = false;
  InputOptions Reading = Options.Inputs;
  Reading.IdentifiesRecordings = Options.writesCounts();
  if (Options.IsPreaggregated)
    Reading.PreaggregatedFor = &Binaries.front().file();
  Reading.OnProgress = [&](const ReadProgress &Now) -> Error {
    if (IsAbandoned)
      return fail("abandoned");
    return Options.Inputs.OnProgress ? Options.Inputs.OnProgress(Now)
                                     : Error::success();
  };
  std::optional<Expected<ProfileInputs>> Read;
  tbb::task_group Reader;
  Reader.run(
      [&] { Read.emplace(readInputs(std::move(Files), Reading, Warnings)); });

  // Only the recordings say where the code of a debug file is, and the reader
  // of pre-aggregated text uses the file that loading may replace.
  std::vector<SampledFile> Sampled;
  if (llvm::any_of(Binaries, [&](const LoadedBinary &Each) {
        return isDebugFile(Each.file()) ||
               (Options.IsPreaggregated && !Each.file().findSection(".symtab"));
      })) {
    Reader.wait();
    if (*Read && (*Read)->Sum)
      Sampled = listSampledFiles(*(*Read)->Sum);
  }
  std::vector<LoadedBinary> Usable;
  for (LoadedBinary &Binary : Binaries)
    if (Error Err = load(Binary, Sampled))
      Summary.Failures.push_back(takeDiagnostic(std::move(Err)));
    else
      Usable.push_back(std::move(Binary));
  IsAbandoned =
      !Summary.Failures.empty() &&
      (Options.sharesOutput() || (Usable.empty() && KernelPaths.empty()));
  Reader.wait();
  endStage(Summary.Reading);
  Binaries = std::move(Usable);
  if (IsAbandoned) {
    llvm::consumeError(Read->takeError());
    return Summary.failures();
  }
  if (Error Err = std::move(*Read).moveInto(Inputs))
    return Err;
  return noteTotals();
}

Error Converter::noteTotals() {
  if (!Inputs.Texts.empty() && Options.Binaries.empty())
    return failUsage("'" + Inputs.Texts.front().File.name() +
                         "' is a profile, not a recording",
                     "name its binary, or add profiles up with zbrs-merge");
  if (!Inputs.Sum)
    return Inputs.Texts.empty() ? fail(Inputs.Name + ": there is no recording",
                                       "name a recording")
                                : Error::success();
  const CountSet &Sampled = *Inputs.Sum;
  Summary.Recordings = Sampled.Recordings.size();
  const Stats &Totals = Summary.Totals.emplace(Sampled.Totals);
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
    llvm::sys::path::append(Full, Name + Output.Format->Extension);
    Output.Path = Full.str();
  }
  return Outputs;
}

Error Converter::write(llvm::ArrayRef<const FlowProfile *> Profiles,
                       StringRef Name) {
  const ElfFile &File = Profiles.front()->program().file();
  endStage(Summary.Attributing);
  std::vector<ProfileOutput> Outputs = Options.Directory.empty()
                                           ? Options.Outputs
                                           : nameOutputs(Name, File.buildId());
  if (Error Err = checkOutputs(Outputs))
    return Err;
  auto WriteFile = [](StringRef Path,
                      llvm::function_ref<Error(raw_ostream &)> Write) {
    return writeAtomically(Path, Write);
  };
  for (ProfileOutput &Output : Outputs)
    if (Error Err = Output.Format
                        ->write(Profiles, Options.DebugDirectories, Output.Path,
                                WriteFile, Warnings)
                        .moveInto(Output.Functions))
      return Err;
  for (const FlowProfile *Profile : Profiles.drop_back())
    Summary.Binaries.push_back(summarize(*Profile, {}, Inputs, Warnings));
  Summary.Binaries.push_back(
      summarize(*Profiles.back(), std::move(Outputs), Inputs, Warnings));
  endStage(Summary.Writing);
  return Error::success();
}

/// With no KernelPaths, this only says which modules the profile lacks.
Error Converter::addKernelFiles(std::vector<LoadedBinary> &Binaries) {
  bool NamesKernel = llvm::any_of(Binaries, [](const LoadedBinary &Each) {
    return Each.file().isOfKernel();
  });
  if (!Inputs.Sum ||
      (KernelPaths.empty() && !(NamesKernel && Options.sharesOutput())))
    return Error::success();
  auto Found = findKernelFiles(KernelPaths, *Inputs.Sum, Binaries, Warnings);
  if (!Found)
    return Found.takeError();
  for (LoadedBinary &Each : *Found) {
    ReadPaths.push_back(Each.file().path().str());
    if (Error Err = load(Each, {})) {
      if (Error Fatal = giveUp(std::move(Err), &Each.file()))
        return Fatal;
    } else {
      Binaries.push_back(std::move(Each));
    }
  }
  return Error::success();
}

Error Converter::convertNamed(std::vector<LoadedBinary> Binaries) {
  if (Error Err = addKernelFiles(Binaries))
    return Err;
  LoadOptions Loading = Options.Loading;
  if (Binaries.size() > 1)
    for (const LoadedBinary &Each : Binaries)
      Loading.Peers.emplace_back(Each.file());
  std::vector<FlowProfile> Shared;
  for (LoadedBinary &Each : Binaries) {
    Expected<FlowProfile> Profile =
        loadProfile(Each, Inputs, Loading, Warnings);
    if (Profile && Options.sharesOutput()) {
      Shared.push_back(std::move(*Profile));
      continue;
    }
    if (Error Err = Profile ? write(&*Profile, Each.file().path())
                            : giveUp(Profile.takeError(), &Each.file()))
      return Err;
    Each = LoadedBinary(); // Its graphs go with its profile.
  }
  if (!Shared.empty())
    if (Error Err = write(llvm::to_vector_of<const FlowProfile *>(
                              llvm::make_pointer_range(Shared)),
                          ""))
      return Err;
  if (Summary.Binaries.empty() && Summary.Failures.empty())
    return fail(Inputs.Name + ": none of the named files has a profile",
                "a directory stands for vmlinux and the modules in it, which "
                "are recorded with " +
                    Setting::Kernel);
  Inputs.warnOfUnused(Warnings);
  return Error::success();
}

Error Converter::convertAll() {
  for (const SampledFile &File : listSampledFiles(*Inputs.Sum)) {
    LoadOptions Loading = Options.Loading;
    // Each build gets its own turn.
    Loading.Others = LoadOptions::OtherBuilds::Ignored;
    if (File.Id.empty() || Loading.Match.IgnoreBuildId)
      Loading.Match.RecordedAs = {File.RecordedPath};
    SampledFile Sought{Loading.Match.IgnoreBuildId ? BuildId() : File.Id,
                       File.RecordedPath};
    FlowProfile Profile;
    Expected<LoadedBinary> Found =
        findSampledFile(Sought, Loading.Search, [&](LoadedBinary &Binary) {
          Error Err = load(Binary, File);
          return Err ? std::move(Err)
                     : loadProfile(Binary, Inputs, Loading, Warnings)
                           .moveInto(Profile);
        });
    if (!Found) {
      Diagnostic Cause = takeDiagnostic(locate(
          "no profile of '" + File.RecordedPath + "'", Found.takeError()));
      Warnings.push_back(
          {Cause.Message,
           Cause.Note.empty()
               ? "say where the file that ran is with --symfs or --buildid-dir"
               : Cause.Note});
    } else if (Error Err = write(&Profile, File.RecordedPath)) {
      return Err;
    }
  }
  if (Summary.Binaries.empty())
    return fail("none of the sampled files could be given a profile",
                "name the binaries, or say where they are with --symfs");
  return Error::success();
}

Error Converter::writeCounts() {
  if (Error Err = writeCountsFile(*Inputs.Sum, Options.Outputs.front().Path))
    return Err;
  endStage(Summary.Writing);
  return Error::success();
}

Expected<ConvertSummary> Converter::run() {
  if (Error Err = listInputs(Options.InputPaths).moveInto(Files))
    return Err;
  llvm::append_range(ReadPaths,
                     llvm::map_range(Files, std::mem_fn(&InputFile::name)));
  if (Error Err = checkOutputs(Options.Outputs))
    return Err;
  if (llvm::is_contained(
          llvm::map_range(Options.Outputs, std::mem_fn(&ProfileOutput::Format)),
          findOutputFormat("yaml")))
    if (Error Err = checkYamlReader(Options.BoltVersion, Warnings))
      return Err;
  // The binaries come first, so that a wrong one is refused at once.
  std::vector<LoadedBinary> Binaries;
  for (const std::string &Path : Options.Binaries)
    if (llvm::sys::fs::is_directory(Path) ||
        (Options.Binaries.size() > 1 &&
         !moduleOf(nameKernelFile(Path)).empty()))
      KernelPaths.push_back(Path);
    else if (Expected<LoadedBinary> Opened = LoadedBinary::open(Path))
      Binaries.push_back(std::move(*Opened));
    else if (Error Err = giveUp(Opened.takeError(), nullptr))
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
                  : Options.Binaries.empty()
                      ? convertAll()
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
