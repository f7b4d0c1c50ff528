//===- Advice.cpp - What would make the output faster still ---------------===//

#include "Advice.h"

#include "zbrs/Binary/Plt.h"
#include "zbrs/Elf/Compiler.h"
#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Rewrite/Rewritable.h"
#include "zbrs/Support/Failure.h"

#include "llvm/Support/FileSystem.h"

#include <map>
#include <set>

namespace zbrs {

std::vector<NextStep> adviseOnOtherFiles(const CountSet &Sampled,
                                         std::span<const NamedBuild> Known) {
  // Linking a file again is more trouble than naming it.
  constexpr double LeastToName = 0.05, LeastToLink = 0.25;
  std::vector<NextStep> Steps;
  if (Sampled.Split && Sampled.Split->HasTimes &&
      !Sampled.Split->HasEveryBranch && Sampled.Split->Moments < MinMoments)
    return Steps;
  std::set<std::string> Paths; // Each may have had several builds.
  for (const SampledFile &Other : listSampledFiles(Sampled)) {
    double Share = double(Other.Arrivals) /
                   double(std::max<uint64_t>(Sampled.Totals.Entries, 1));
    auto IsOther = [&](const NamedBuild &Each) {
      return (!Other.Id.empty() && Each.Id == Other.Id) ||
             Each.isNamedLike(Other.RecordedPath);
    };
    if (Share < LeastToName || !Paths.insert(Other.RecordedPath).second ||
        !llvm::sys::fs::is_regular_file(Other.RecordedPath) ||
        llvm::any_of(Known, IsOther))
      continue;
    auto File = llvm::expectedToStdOptional(ElfFile::open(Other.RecordedPath));
    if (!File || (*File)->isBoltOutput())
      continue;
    bool IsRewritable = !llvm::errorToBool(checkRewritable(**File));
    if (IsRewritable || Share >= LeastToLink)
      Steps.push_back(
          {Share,
           formatv("{0} had {1:P1} of the branches, {2} name it too, to "
                   "optimise it",
                   Other.RecordedPath, Share,
                   IsRewritable ? "and has relocations;"
                                : "which caps the gain; if you build it, link "
                                  "it with -Wl,--emit-relocs, and")});
  }
  return Steps;
}

namespace {

/// Each is a share of the profile's edges.
struct CallShares {
  /// Calls of PLT stubs that do more than jump, and so cannot be bypassed.
  double ThroughKeptStubs = 0;
  double ThroughPltToItself = 0;
  /// Calls of small functions, and indirect calls that have one main target.
  double Inlinable = 0;
};

} // namespace

/// Returns the function of the same library after which \p Stub is named, or
/// NoFunction.
static FunctionId findNamesake(const Binary &Program, FunctionId Stub) {
  const ElfFile &File = Program.file();
  if (File.tables().findSegment(llvm::ELF::PT_INTERP) || isStaticProgram(File))
    return NoFunction;
  // mold names a stub "f$plt".
  FunctionId Id =
      Program.findFunction(Program.function(Stub).Stem.rsplit("$plt").first);
  return Id == NoFunction || isInPlt(Program, Id) ||
                 Program.function(Id).Ordinal
             ? NoFunction
             : Id;
}

/// Returns the PLT stub that the instruction at \p Site calls, or NoFunction.
/// A recording of an optimised file has the stub's target as the \p Callee.
static FunctionId findCalledStub(const Binary &Program, const Transfer *Site,
                                 FunctionId Callee) {
  if (Site && isDirect(Site->Kind))
    Callee = Program.functionAt(Site->Target).value_or(Callee);
  return isInPlt(Program, Callee) ? Callee : NoFunction;
}

static CallShares measureCalls(const FlowProfile &Profile) {
  constexpr uint32_t MaxSmallSize = 128;
  constexpr double LeastMainShare = 0.9;
  const Binary &Program = Profile.program();
  double Total = 0;
  for (const EdgeCount &Edge : Profile.edges())
    Total += double(Edge.Count);

  std::map<CodeLocation, std::map<FunctionId, double>> CalleesBySite;
  // The stubs that were seen to lead past their namesake: to another file's
  // function of that name, or to one that an ifunc has chosen.
  std::set<FunctionId> Diverted;
  for (const auto &[From, To, Count, Mispredicted, InHalf] : Profile.Branches) {
    if (!Count || !From.isKnown() || From.Function == To.Function)
      continue;
    if (!isInPlt(Program, From.Function)) {
      if (To.isKnown() && !To.Offset)
        CalleesBySite[From][To.Function] += double(Count) / Total;
    } else if (!To.isKnown() ||
               (!isInPlt(Program, To.Function) &&
                To.Function != findNamesake(Program, From.Function))) {
      Diverted.insert(From.Function);
    }
  }

  CallShares Shares;
  for (const auto &[Site, Callees] : CalleesBySite) {
    const Transfer *Call =
        Profile.graphOf(Site.Function).transferAt(Site.Offset);
    bool IsIndirect = Call && Call->Kind == TransferKind::IndirectCall;
    double OfSite = 0;
    for (double Share : llvm::make_second_range(Callees))
      OfSite += Share;
    for (auto [Id, Share] : Callees)
      if (FunctionId Stub = findCalledStub(Program, Call, Id);
          Stub != NoFunction) {
        if (!findPlainStubSlot(Program.file(), Program.function(Stub).Address))
          Shares.ThroughKeptStubs += Share;
        if (FunctionId Own = findNamesake(Program, Stub);
            Own != NoFunction &&
            (Id == Stub ? !Diverted.contains(Stub) : Id == Own))
          Shares.ThroughPltToItself += Share;
      } else if (IsIndirect ? Share >= LeastMainShare * OfSite
                            : Program.function(Id).Size <= MaxSmallSize) {
        Shares.Inlinable += Share;
      }
  }
  return Shares;
}

std::vector<NextStep> adviseOnCalls(const FlowProfile &Profile) {
  constexpr double LeastShare = 0.02;
  const ElfFile &File = Profile.program().file();
  CallShares Calls = measureCalls(Profile);
  std::vector<NextStep> Steps;
  auto Add = [&](double Share, StringRef Which, StringRef Remedy) {
    if (Share >= LeastShare)
      Steps.push_back({Share * Profile.Quality.ShareInside.value_or(1),
                       formatv("{0:P1} of the branches in {1} are {2}; {3}",
                               Share, File.path(), Which, Remedy)});
  };
  Add(Calls.ThroughPltToItself, "calls of its own functions through the PLT",
      "unless another file is to replace those, compile it with "
      "-fno-semantic-interposition and link it with -Wl,-Bsymbolic-functions");
  if (File.architecture() == Architecture::X86 && !isStaticProgram(File))
    Add(Calls.ThroughKeptStubs,
        "calls of PLT stubs that cannot be bypassed safely",
        "link it with GNU ld or lld");
  // Only a profile for Clang has paid on top of llvm-bolt. A file with probes
  // has been built with one, or for one.
  if (guessCompiler(File) == Compiler::Clang &&
      !File.findSection(".pseudo_probe"))
    Add(Calls.Inlinable,
        "calls of small functions, or indirect calls with one main target",
        "if Clang compiled those without a profile, give it one, with " +
            Setting::ProfileFormat + "=llvm-sample or CMake's PGO");
  return Steps;
}

std::vector<std::string> chooseSteps(std::vector<NextStep> Steps) {
  constexpr size_t MaxSteps = 3;
  std::ranges::stable_sort(Steps, std::greater(), &NextStep::Share);
  std::vector<std::string> Texts;
  for (const NextStep &Each : llvm::ArrayRef(Steps).take_front(MaxSteps))
    Texts.push_back(Each.Text);
  return Texts;
}

} // namespace zbrs
