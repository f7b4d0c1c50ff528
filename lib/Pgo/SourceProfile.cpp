//===- SourceProfile.cpp - Counts by function and line, for a compiler ----===//

#include "zbrs/Pgo/SourceProfile.h"

#include "GccWriter.h"
#include "LineSamples.h"
#include "ProbeSamples.h"

#include "zbrs/Elf/Compiler.h"
#include "zbrs/Support/AtomicOutput.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/ProfileData/SampleProfWriter.h"

namespace zbrs {

struct SourceProfile::Contents {
  llvm::BumpPtrAllocator Memory;
  llvm::UniqueStringSaver Names{Memory};
  sp::SampleProfileMap Functions;
  SampleKeys Keys;
  std::string FirstFile;
};

SourceProfile::SourceProfile(const CompilerFormat &Format,
                             std::vector<std::string> DebugDirectories)
    : Format(Format), DebugDirectories(std::move(DebugDirectories)),
      Sum(std::make_unique<Contents>()) {}

SourceProfile::~SourceProfile() = default;

size_t SourceProfile::countFunctions() const { return Sum->Functions.size(); }

Error SourceProfile::check(const ElfFile &File) const {
  return DebugFile::find(File, Format, DebugDirectories).takeError();
}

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
  if (Lost <= MostLostQuietly * Total)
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
  if (Sum->FirstFile.empty()) {
    Sum->FirstFile = File.path();
    Sum->Keys = Debug->keys();
  } else if (Sum->Keys != Debug->keys()) {
    return fail(formatv("'{0}' and '{1}' cannot share a profile, as only one "
                        "has {2}",
                        Sum->FirstFile, File.path(),
                        Sum->Keys.AreProbes != Debug->keys().AreProbes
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
  Expected<FileSamples> Found = Sum->Keys.AreProbes
                                    ? countProbes(*Debug, Counts, Sum->Names)
                                    : countLines(*Debug, Counts, Sum->Names);
  if (!Found)
    return Found.takeError();
  if (Error Err = checkCoverage(Profile.program(), *Debug, Counts,
                                Found->IsCovered, Warnings))
    return Err;
  for (auto &[Hash, Function] : Found->Functions) {
    if (isAmbiguous(Function.getFunction().stringRef()) ||
        (!Function.getHeadSamples() && Function.getBodySamples().empty() &&
         Function.getCallsiteSamples().empty()))
      continue;
    // A body can miss the end of a stack, which a call does not.
    Function.updateCallsiteSamples();
    auto [Known, IsNew] = Sum->Functions.try_emplace(Function.getContext());
    if (IsNew)
      Known->second = std::move(Function);
    else
      Known->second.merge(Function);
  }
  if (Sum->Functions.empty())
    return fail(FailureKind::NotSampled,
                "only initialisers have run in '" + File.path() + "'",
                "record a workload that runs the binary for longer");
  return Error::success();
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

Error SourceProfile::write(raw_ostream &OS) const {
  if (!Format.isForGcc())
    return writeForLlvm(Sum->Functions, Sum->Keys,
                        Format.Kind == CompilerFormat::Encoding::LlvmText
                            ? sp::SPF_Text
                            : sp::SPF_Ext_Binary,
                        OS);
  writeForGcc(Sum->Functions, OS);
  return Error::success();
}

Error SourceProfile::save(StringRef Path) const {
  return writeAtomically(Path, [&](raw_ostream &OS) { return write(OS); });
}

} // namespace zbrs
