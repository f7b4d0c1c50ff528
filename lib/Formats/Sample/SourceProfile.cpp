//===- SourceProfile.cpp - Counts by function and line, for a compiler ----===//

#include "SourceProfile.h"

#include "CountSamples.h"
#include "GccWriter.h"

#include "zbrs/Elf/Compiler.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/ProfileData/SampleProfWriter.h"

namespace zbrs {

namespace {

/// The sum over any number of binaries.
struct SourceProfile {
  Error add(const FlowProfile &Profile, std::vector<Diagnostic> &Warnings);
  unsigned chooseGcc(std::vector<Diagnostic> &Warnings) const;

  const OutputFormat &Format;
  std::span<const std::string> DebugDirectories;
  llvm::BumpPtrAllocator Memory{};
  llvm::UniqueStringSaver Names{Memory};
  sp::SampleProfileMap Functions{};
  SampleKeys Keys{};
  std::string FirstFile{};
  std::map<unsigned, uint64_t> RanByGcc{};
};

} // namespace

/// Static libraries often lack debug information, and do no harm by that.
static Error checkCoverage(const Binary &Program, const DebugFile &Debug,
                           const CodeCounts &Counts,
                           const llvm::BitVector &IsCovered,
                           std::vector<Diagnostic> &Warnings) {
  constexpr double MostLost = 0.99, MostLostQuietly = 0.05;
  double Total = 0, Lost = 0;
  std::map<FunctionId, double> LostByFunction;
  for (auto [Index, Each] : llvm::enumerate(Counts.Instructions)) {
    Total += double(Each.Count);
    if (Each.Count && !IsCovered[Index]) {
      Lost += double(Each.Count);
      LostByFunction[Each.Function] += double(Each.Count);
    }
  }
  StringRef Path = Program.file().path();
  if (!Total)
    return fail(FailureKind::NotSampled,
                "no sample in '" + Path + "' is of use to a compiler",
                "record a workload that runs the binary for longer");
  // The kernel spends much of its time in assembly.
  if (Lost <=
      (Program.file().isOfKernel() ? MostLost : MostLostQuietly) * Total)
    return Error::success();
  FunctionId Hottest =
      llvm::max_element(LostByFunction, llvm::less_second())->first;
  StringRef Name = Debug.symbolAt(Program.function(Hottest).Address);
  Diagnostic Gap{
      formatv("{0:P0} of what ran in '{1}' lacks the {2} that a compiler's "
              "profile needs{3}",
              Lost / Total, Path,
              Debug.keys().AreProbes ? "pseudo-probes" : "debug information",
              Name.empty() ? "" : ", as in '" + llvm::demangle(Name) + "'"),
      Debug.adviseOnFlags()};
  if (Lost > MostLost * Total)
    return fail(Gap);
  Warnings.push_back(std::move(Gap));
  return Error::success();
}

Error SourceProfile::add(const FlowProfile &Profile,
                         std::vector<Diagnostic> &Warnings) {
  const ElfFile &File = Profile.program().file();
  Expected<DebugFile> Debug = DebugFile::find(File, Format, DebugDirectories);
  if (!Debug)
    return Debug.takeError();
  if (FirstFile.empty()) {
    FirstFile = File.path();
    Keys = Debug->keys();
  } else if (Keys != Debug->keys()) {
    return fail(formatv("'{0}' and '{1}' cannot share a profile, as only one "
                        "has {2}",
                        FirstFile, File.path(),
                        Keys.AreProbes != Debug->keys().AreProbes
                            ? "pseudo-probes"
                            : "flow-sensitive discriminators"),
                "compile them with the same flags");
  }

  if (bool IsOfGcc = guessCompiler(File) == Compiler::Gcc;
      IsOfGcc != Format.isForGcc() && File.findSection(".comment"))
    Warnings.push_back(
        {formatv("{0} seems to have compiled '{1}', and does not read {2}",
                 IsOfGcc ? "GCC" : "LLVM", File.path(), Format.Name),
         formatv("use {0}={1}", Setting::ProfileFormat,
                 IsOfGcc ? "gcc-afdo" : "llvm-sample")});

  CodeCounts Counts = countCode(Profile, *Debug);
  Expected<FileSamples> Found = Keys.AreProbes
                                    ? countProbes(*Debug, Counts, Names)
                                    : countLines(*Debug, Counts, Names);
  if (!Found)
    return Found.takeError();
  if (Error Err = checkCoverage(Profile.program(), *Debug, Counts,
                                Found->IsCovered, Warnings))
    return Err;
  for (auto [Version, Count] : Found->RanByGcc)
    RanByGcc[Version] += Count;
  for (auto &[Hash, Function] : Found->Functions) {
    if (isAmbiguous(Function.getFunction().stringRef()) ||
        (!Function.getHeadSamples() && Function.getBodySamples().empty() &&
         Function.getCallsiteSamples().empty()))
      continue;
    // A body can miss the end of a stack, which a call does not.
    Function.updateCallsiteSamples();
    auto [Known, IsNew] = Functions.try_emplace(Function.getContext());
    if (IsNew)
      Known->second = std::move(Function);
    else
      Known->second.merge(Function);
  }
  if (Functions.empty())
    return fail(FailureKind::NotSampled,
                "only initialisers have run in '" + File.path() + "'",
                "record a workload that runs the binary for longer");
  return Error::success();
}

/// Returns the version of GCC that compiled most of what ran.
unsigned SourceProfile::chooseGcc(std::vector<Diagnostic> &Warnings) const {
  constexpr unsigned WithoutEvidence = 12;
  if (RanByGcc.empty())
    return WithoutEvidence;
  unsigned Chosen = llvm::max_element(RanByGcc, llvm::less_second())->first;
  for (auto [Version, Count] : RanByGcc)
    if (Count && Version != Chosen)
      Warnings.push_back(
          {formatv("the profile is for GCC {0}, but GCC {1} compiled some of "
                   "what ran",
                   Chosen, Version),
           "give it only to the first, or build all with one version"});
  return Chosen;
}

static Error writeForLlvm(const sp::SampleProfileMap &Functions,
                          SampleKeys Keys, sp::SampleProfileFormat Format,
                          raw_ostream &OS) {
  sp::FunctionSamples::ProfileIsProbeBased = Keys.AreProbes;
  sp::FunctionSamples::ProfileIsFS = Keys.AreFlowSensitive;
  // The writer goes back to fill in its header, which a pipe would not allow.
  llvm::SmallString<0> Text;
  std::unique_ptr<raw_ostream> Buffer =
      std::make_unique<llvm::raw_svector_ostream>(Text);
  auto Writer = sp::SampleProfileWriter::create(Buffer, Format);
  if (std::error_code Code =
          Writer ? (*Writer)->write(Functions) : Writer.getError())
    return fail("LLVM cannot encode the profile: " + Code.message());
  OS << Text;
  return Error::success();
}

Expected<size_t>
writeSourceProfile(const OutputFormat &Format,
                   llvm::ArrayRef<const FlowProfile *> Profiles,
                   std::span<const std::string> DebugDirectories,
                   raw_ostream &OS, std::vector<Diagnostic> &Warnings) {
  SourceProfile Sum{Format, DebugDirectories};
  for (const FlowProfile *Profile : Profiles)
    if (Error Err = Sum.add(*Profile, Warnings)) {
      // One module of assembly, or from another vendor, must not stop the rest.
      if (Sum.Functions.empty() || !Profile->program().file().isModule())
        return Err;
      Warnings.push_back(
          takeDiagnostic(locate("a module is left out", std::move(Err))));
    }
  if (Error Err =
          Format.isForGcc()
              ? writeForGcc(Sum.Functions, Sum.chooseGcc(Warnings), OS)
              : writeForLlvm(Sum.Functions, Sum.Keys,
                             Format.Kind == OutputFormat::Encoding::LlvmText
                                 ? sp::SPF_Text
                                 : sp::SPF_Ext_Binary,
                             OS))
    return Err;
  return Sum.Functions.size();
}

} // namespace zbrs
