//===- Advice.cpp - What would make the output faster still ---------------===//

#include "Advice.h"

#include "zbrs/Binary/Plt.h"
#include "zbrs/Elf/Compiler.h"
#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Rewrite/Rewritable.h"

#include "llvm/Support/FileSystem.h"

#include <map>

namespace zbrs {

std::vector<NextStep> adviseOnOtherFiles(const CountSet &Sampled,
                                         std::span<const NamedBuild> Known) {
  // Linking a file again is more trouble than naming it.
  constexpr double LeastToName = 0.05, LeastToLink = 0.25;
  std::vector<NextStep> Steps;
  for (const SampledFile &Other : listSampledFiles(Sampled)) {
    double Share = double(Other.Arrivals) /
                   double(std::max<uint64_t>(Sampled.Totals.Entries, 1));
    auto IsOther = [&](const NamedBuild &Each) {
      return (!Other.Id.empty() && Each.Id == Other.Id) ||
             Each.isNamedLike(Other.RecordedPath);
    };
    if (Share < LeastToName ||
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

/// Whether \p Stub is named after a function that the same library exports.
static bool leadsToItself(const Binary &Program, FunctionId Stub) {
  const ElfFile &File = Program.file();
  if (File.tables().findSegment(llvm::ELF::PT_INTERP) || isStaticProgram(File))
    return false;
  // mold names a stub "f$plt".
  FunctionId Id =
      Program.findFunction(Program.function(Stub).Stem.rsplit("$plt").first);
  return Id != NoFunction && !isInPlt(Program, Id) &&
         !Program.function(Id).Ordinal;
}

static CallShares measureCalls(const FlowProfile &Profile) {
  constexpr uint32_t MaxSmallSize = 128;
  constexpr double LeastMainShare = 0.9;
  const Binary &Program = Profile.program();
  double Total = 0;
  for (const EdgeCount &Edge : Profile.edges())
    Total += double(Edge.Count);

  std::map<CodeLocation, std::map<FunctionId, double>> CalleesBySite;
  for (const auto &[From, To, Count, Mispredicted, InHalf] : Profile.Branches)
    if (Count && From.isKnown() && To.isKnown() && !To.Offset &&
        From.Function != To.Function && !isInPlt(Program, From.Function))
      CalleesBySite[From][To.Function] += double(Count) / Total;

  CallShares Shares;
  for (const auto &[Site, Callees] : CalleesBySite) {
    const Transfer *Call =
        Profile.graphOf(Site.Function).transferAt(Site.Offset);
    bool IsIndirect = Call && Call->Kind == TransferKind::IndirectCall;
    double OfSite = 0;
    for (double Share : llvm::make_second_range(Callees))
      OfSite += Share;
    for (auto [Id, Share] : Callees)
      if (isInPlt(Program, Id)) {
        if (!findPlainStubSlot(Program.file(), Program.function(Id).Address))
          Shares.ThroughKeptStubs += Share;
        if (leadsToItself(Program, Id))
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
        "if Clang had no profile, give it one, as zbrs_optimize(... PGO) does");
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
