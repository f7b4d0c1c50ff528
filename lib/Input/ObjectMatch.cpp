//===- ObjectMatch.cpp - Find the binary among the sampled files ----------===//

#include "zbrs/Input/ObjectMatch.h"

#include "zbrs/Elf/Bat.h"
#include "zbrs/Flow/Attribute.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <map>

namespace zbrs {

using llvm::sys::path::filename;

static std::string describeId(const BuildId &Id) {
  return Id.empty() ? "" : " (build id " + Id.toHex() + ")";
}

/// One line for each of the most sampled files.
static std::string listShares(const CountSet &Recording) {
  std::map<std::string, uint64_t> ByPath;
  uint64_t Total = Recording.Totals.Counted + Recording.Totals.Unmapped;
  uint64_t InNoFile = Total;
  for (const ObjectCounts &Object : Recording.Objects) {
    ByPath[Object.Path + describeId(Object.Id)] += Object.arrivals();
    InNoFile -= Object.arrivals();
  }
  if (InNoFile)
    ByPath["no file (generated code, or mappings that were not recorded)"] =
        InNoFile;
  std::vector<std::pair<StringRef, uint64_t>> Shares(ByPath.begin(),
                                                     ByPath.end());
  llvm::stable_sort(Shares, [](auto A, auto B) { return A.second > B.second; });

  constexpr size_t MaxLines = 10;
  std::string Text;
  for (auto [Path, Count] : llvm::ArrayRef(Shares).take_front(MaxLines))
    Text += formatv("{0,7:P1} in {1}\n", double(Count) / Total, Path);
  if (Shares.size() > MaxLines)
    Text += formatv("and {0} more\n", Shares.size() - MaxLines);
  return Text;
}

namespace {

class Matcher {
public:
  Matcher(const CountSet &Recording, GraphSet &Graphs,
          const MatchOptions &Options)
      : Recording(Recording), Graphs(Graphs), Options(Options) {
    if (llvm::sys::fs::real_path(File.path(), RealPath))
      RealPath = File.path();
  }

  Expected<ObjectList> match(const llvm::BitVector &IsTaken) const {
    ObjectList Certain, Doubtful, OtherBuilds;
    for (const ObjectCounts &Object : Recording.Objects) {
      bool IsNamed = hasName(Object);
      if (IsTaken[&Object - Recording.Objects.data()] ||
          (!Options.RecordedAs.empty() && !IsNamed))
        continue;
      bool HasSameId = !Object.Id.empty() && Object.Id == File.buildId();
      bool IsIdKnown = Object.hasCertainId();
      if (HasSameId && IsIdKnown)
        Certain.push_back(&Object);
      else if (IsNamed && IsIdKnown && !Options.IgnoreBuildId)
        OtherBuilds.push_back(&Object);
      else if (IsNamed || HasSameId)
        Doubtful.push_back(&Object);
    }

    ObjectList Fitting = Doubtful;
    // Where a build id has named the binary, a file that only has its name is
    // another.
    if (!Certain.empty())
      llvm::erase_if(Fitting, [&](const ObjectCounts *Object) {
        return Object->Id != File.buildId() && !hasPath(Certain, Object->Path);
      });
    llvm::erase_if(Fitting, [&](const ObjectCounts *Object) {
      auto Trial = llvm::expectedToStdOptional(attribute(Graphs, *Object));
      return !Trial || !Trial->Stats.fitsCode();
    });
    if (!Certain.empty()) {
      llvm::append_range(Certain, Fitting);
      return Certain;
    }
    if (!Fitting.empty())
      return chooseByPath(std::move(Fitting));
    if (Graphs.program().isOptimised())
      for (const ObjectCounts &Object : Recording.Objects)
        if (Object.hasCertainId() && File.buildId().isTwinOf(Object.Id))
          return fail(formatv("the recording is of '{0}', the original from "
                              "which llvm-bolt made '{1}'",
                              Object.Path, File.path()),
                      "convert with the original");
    if (!Doubtful.empty())
      return failUnfit(*Doubtful.front());
    if (!OtherBuilds.empty())
      return fail(describeOtherBuild(OtherBuilds.front()->Path,
                                     OtherBuilds.front()->Id, File));
    return failUnsampled();
  }

private:
  static bool hasPath(const ObjectList &List, StringRef Path) {
    return llvm::any_of(
        List, [&](const ObjectCounts *Object) { return Object->Path == Path; });
  }

  bool hasName(const ObjectCounts &Object) const {
    if (!Options.RecordedAs.empty())
      return llvm::is_contained(Options.RecordedAs, Object.Path);
    if (File.isOfKernel())
      return Object.Path == File.kernelName();
    StringRef Name = filename(Object.Path);
    return Name == filename(File.path()) || Name == filename(RealPath);
  }

  Expected<ObjectList> chooseByPath(ObjectList Fitting) const {
    if (!Options.RecordedAs.empty())
      return Fitting;
    StringRef Chosen =
        hasPath(Fitting, RealPath) ? RealPath.str() : Fitting.front()->Path;
    auto IsOther = [&](const ObjectCounts *Object) {
      return Object->Path != Chosen && Object->Id.empty();
    };
    if (auto Other = llvm::find_if(Fitting, IsOther);
        Other != Fitting.end() && Chosen != RealPath)
      return fail(formatv("both '{0}' and '{1}' could be '{2}', and there is "
                          "no build id to tell",
                          Chosen, (*Other)->Path, File.path()),
                  "name each path that ran this binary with " +
                      Setting::RecordedAs);
    llvm::erase_if(Fitting, IsOther);
    return Fitting;
  }

  Error failUnfit(const ObjectCounts &Object) const {
    return fail(FailureKind::OtherBuild,
                formatv("the branches recorded in '{0}' do not fit the code of "
                        "'{1}'",
                        Object.Path, File.path()),
                adviseOnOtherBuild());
  }

  Error failUnsampled() const {
    if (!Options.RecordedAs.empty())
      return fail("no sampled file has a path that " + Setting::RecordedAs +
                      " gives",
                  listShares(Recording) + "spell the path as it is listed");
    return fail(
        FailureKind::NotSampled,
        formatv("no samples are in '{0}'{1}", File.path(),
                describeId(File.buildId())),
        listShares(Recording) +
            (File.isOfKernel()
                 ? "record a load that runs it, with " + Setting::Kernel
                 : "convert for one of these, or record a workload that runs "
                   "the binary for longer\nif it ran under another name and "
                   "has no build id, give that path to " +
                       Setting::RecordedAs));
  }

  const CountSet &Recording;
  GraphSet &Graphs;
  const ElfFile &File = Graphs.program().file();
  const MatchOptions &Options;
  llvm::SmallString<256> RealPath;
};

} // namespace

Expected<ObjectList> matchObjects(const CountSet &Recording,
                                  const llvm::BitVector &IsTaken,
                                  GraphSet &Graphs,
                                  const MatchOptions &Options) {
  return Matcher(Recording, Graphs, Options).match(IsTaken);
}

Diagnostic describeOtherBuild(StringRef Path, const BuildId &Id,
                              const ElfFile &Wanted) {
  if (Wanted.buildId().isTwinOf(Id) && !Wanted.findSection(BatSectionName))
    return {formatv("the recording is of '{0}' (build id {1}), which llvm-bolt "
                    "made from '{2}'",
                    Path, Id.toHex(), Wanted.path()),
            "name that file, as it was before stripping, with " +
                Setting::OldBinary,
            FailureKind::OtherBuild};
  return {formatv("'{0}' was recorded with build id {1}, but '{2}' has {3}",
                  Path, Id.toHex(), Wanted.path(),
                  Wanted.buildId().empty() ? "none" : Wanted.buildId().toHex()),
          adviseOnOtherBuild() + "\nif only the id differs, pass " +
              Setting::IgnoreBuildId,
          FailureKind::OtherBuild};
}

std::string adviseOnOtherBuild() {
  return "if it is of an earlier build, name the binary that ran, or its "
         "directory, with " +
         Setting::OldBinary + "; or record this build";
}

} // namespace zbrs
