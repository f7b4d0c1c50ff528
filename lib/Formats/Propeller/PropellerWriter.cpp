//===- PropellerWriter.cpp - Propeller's profiles, for Clang and lld ------===//

#include "PropellerWriter.h"

#include "../Sample/SourceMap.h"
#include "CodeLayout.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

#include <deque>

namespace zbrs {
namespace {

struct NamedLayout : propeller::FunctionLayout {
  const DebugFile *Debug;
  std::vector<StringRef> Names{};
  /// The source file, which is given only to tell namesakes apart. Without it
  /// the profile also fits a build in another directory.
  std::string Module{};
};

class PropellerProfile {
public:
  Error add(const FlowProfile &Profile, DebugFile Debug,
            std::vector<Diagnostic> &Warnings);
  Error separateNamesakes(std::vector<Diagnostic> &Warnings);
  void writeClusters(raw_ostream &OS) const;
  void writeOrder(raw_ostream &OS) const;

  size_t size() const { return Layouts.size(); }

private:
  struct NameUse {
    unsigned Functions = 0;
    bool IsLocal = false;
  };

  bool hasNamesake(const NamedLayout &Layout) const;
  Error nameModules(const DebugFile &Debug);

  std::deque<DebugFile> Files;
  std::vector<NamedLayout> Layouts;
  llvm::StringMap<NameUse> Uses;
};

} // namespace

/// Neither file has a way to quote.
static bool isWord(StringRef Text) {
  return !Text.empty() && !Text.starts_with("#") &&
         llvm::none_of(Text, llvm::isSpace);
}

Error PropellerProfile::add(const FlowProfile &Profile, DebugFile Found,
                            std::vector<Diagnostic> &Warnings) {
  constexpr double LeastMapped = 0.5;
  const DebugFile &Debug = Files.emplace_back(std::move(Found));
  StringRef Path = Debug.program().path();
  Expected<propeller::AddressMap> Map =
      propeller::AddressMap::read(Debug.file());
  if (!Map)
    return Map.takeError();
  for (const propeller::MappedFunction &Function : Map->functions())
    for (const Symbol &Each : Debug.symbolsAt(Function.Entry)) {
      ++Uses[Each.Name].Functions;
      Uses[Each.Name].IsLocal |= Each.IsLocal;
    }

  double Mapped = 0;
  for (auto [Id, Weight] : llvm::enumerate(Profile.weighFunctions()))
    Mapped += Weight && Map->blockAt(Profile.program().function(Id).Address)
                  ? double(Weight)
                  : 0;
  if (double Share = Mapped / double(Profile.weight()); Share < LeastMapped)
    Warnings.push_back(
        {formatv("the address map of '{0}' has only {1:P0} of what ran there",
                 Path, Share),
         Debug.adviseOnFlags()});
  if (!Profile.canGuideBlocks())
    Warnings.push_back(
        {formatv(
             "the profile of '{0}' has {1}, so only its functions are ordered",
             Path, Profile.hasIpSamples() ? "no branches" : "too little data"),
         "for the order of blocks, record more branches"});

  for (propeller::FunctionLayout &Layout : propeller::layOut(*Map, Profile)) {
    NamedLayout Named{std::move(Layout), &Debug};
    for (const Symbol &Each : Debug.symbolsAt(Named.Entry))
      if (isWord(Each.Name))
        Named.Names.push_back(Each.Name);
    if (!Named.Names.empty())
      Layouts.push_back(std::move(Named));
  }
  return Error::success();
}

/// A global function of several binaries is taken for one, as an inline one is.
bool PropellerProfile::hasNamesake(const NamedLayout &Layout) const {
  return llvm::any_of(Layout.Names, [&](StringRef Name) {
    NameUse Use = Uses.lookup(Name);
    return Use.IsLocal && Use.Functions > 1;
  });
}

Error PropellerProfile::nameModules(const DebugFile &Debug) {
  std::vector<NamedLayout *> Unclear;
  std::vector<LinkAddress> Entries;
  for (NamedLayout &Layout : Layouts)
    if (Layout.Debug == &Debug && hasNamesake(Layout)) {
      Unclear.push_back(&Layout);
      Entries.push_back(Layout.Entry);
    }
  if (Unclear.empty())
    return Error::success();
  Expected<std::vector<std::string>> Units = nameUnits(Debug, Entries);
  if (!Units)
    return Units.takeError();
  for (auto [Layout, Unit] : llvm::zip(Unclear, *Units))
    if (isWord(Unit))
      Layout->Module = llvm::sys::path::remove_leading_dotslash(Unit);
  return Error::success();
}

/// Clang stops if two entries fit one function, so the hotter of those stays.
Error PropellerProfile::separateNamesakes(std::vector<Diagnostic> &Warnings) {
  for (const DebugFile &Debug : Files)
    if (Error Err = nameModules(Debug))
      return Err;
  std::vector<NamedLayout *> ByWeight;
  llvm::append_range(ByWeight, llvm::make_pointer_range(Layouts));
  std::ranges::stable_sort(ByWeight, std::greater(), &NamedLayout::Weight);
  llvm::StringMap<llvm::StringSet<>> ModulesByName;
  std::vector<StringRef> Unclear;
  for (NamedLayout *Layout : ByWeight) {
    bool IsClear = !Layout->Module.empty() || !hasNamesake(*Layout);
    if (!IsClear && !Layout->Cluster.empty())
      Unclear.push_back(Layout->Names.front());
    if (!IsClear || llvm::any_of(Layout->Names, [&](StringRef Name) {
          const llvm::StringSet<> &Taken = ModulesByName[Name];
          return Layout->Module.empty()
                     ? !Taken.empty()
                     : Taken.contains(Layout->Module) || Taken.contains("");
        }))
      Layout->Cluster.clear();
    else
      for (StringRef Name : Layout->Names)
        ModulesByName[Name].insert(Layout->Module);
  }
  if (!Unclear.empty())
    Warnings.push_back(
        {formatv("functions that keep their blocks' order, as nothing tells "
                 "them from a namesake: {0:N}, such as '{1}'",
                 Unclear.size(), Unclear.front()),
         "compile both builds with -funique-internal-linkage-names; or with "
         "-gline-tables-only, from paths without spaces"});
  return Error::success();
}

void PropellerProfile::writeClusters(raw_ostream &OS) const {
  OS << "v1\n";
  for (const NamedLayout &Layout : Layouts) {
    if (Layout.Cluster.empty())
      continue;
    if (!Layout.Module.empty())
      OS << "m " << Layout.Module << '\n';
    OS << "f " << llvm::join(Layout.Names, " ") << "\nc";
    for (uint32_t Id : Layout.Cluster)
      OS << ' ' << Id;
    OS << '\n';
  }
}

void PropellerProfile::writeOrder(raw_ostream &OS) const {
  llvm::StringSet<> Listed;
  auto List = [&](StringRef Suffix, auto Applies) {
    for (const NamedLayout &Layout : Layouts)
      if (std::string Name = (Layout.Names.front() + Suffix).str();
          Applies(Layout) && Listed.insert(Name).second)
        OS << Name << '\n';
  };
  auto IsSplit = [](const NamedLayout &Layout) {
    return Layout.HasColdPart && !Layout.Cluster.empty();
  };
  List("", [](const NamedLayout &) { return true; });
  // Where only some landing pads are cold, Clang gives them all a section.
  List(".eh", [&](const NamedLayout &Layout) {
    return IsSplit(Layout) && Layout.HasHotLandingPad;
  });
  List(".cold", IsSplit);
}

Expected<size_t> writeForPropeller(
    const OutputFormat &Format, llvm::ArrayRef<const FlowProfile *> Profiles,
    std::span<const std::string> DebugDirectories, StringRef Prefix,
    OutputFormat::FileWriter WriteFile, std::vector<Diagnostic> &Warnings) {
  PropellerProfile Sum;
  for (const FlowProfile *Profile : Profiles) {
    Expected<DebugFile> Debug =
        DebugFile::find(Profile->program().file(), Format, DebugDirectories);
    if (Error Err = Debug ? Sum.add(*Profile, std::move(*Debug), Warnings)
                          : Debug.takeError())
      return Err;
  }
  if (!Sum.size())
    return fail(FailureKind::NotSampled,
                "no function that has an address map has run",
                "compile the hot code with one, or record a workload that runs "
                "the binary for longer");
  if (Error Err = Sum.separateNamesakes(Warnings))
    return Err;
  std::vector<std::string> Paths = Format.listFiles(Prefix);
  for (const auto &[Path, Write] :
       {std::pair(Paths[0], &PropellerProfile::writeClusters),
        std::pair(Paths[1], &PropellerProfile::writeOrder)})
    if (Error Err = WriteFile(Path, [&, Write = Write](raw_ostream &OS) {
          (Sum.*Write)(OS);
          return Error::success();
        }))
      return Err;
  return Sum.size();
}

} // namespace zbrs
