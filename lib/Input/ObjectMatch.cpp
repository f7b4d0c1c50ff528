//===- ObjectMatch.cpp - Find the binary among the sampled files ----------===//

#include "zbrs/Input/ObjectMatch.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <map>

namespace zbrs {

using llvm::sys::path::filename;
using Objects = std::vector<const ObjectCounts *>;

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
  Matcher(const CountSet &Recording, const BinaryIdentity &Binary,
          const MatchOptions &Options)
      : Recording(Recording), Binary(Binary), Options(Options) {
    if (llvm::sys::fs::real_path(Binary.Path, RealPath))
      RealPath = Binary.Path;
  }

  Expected<Objects> match(std::vector<Diagnostic> &Warnings) const {
    Objects Certain, Doubtful, OtherBuilds;
    for (const ObjectCounts &Object : Recording.Objects) {
      bool IsNamed = hasName(Object);
      if (!Options.RecordedAs.empty() && !IsNamed)
        continue;
      bool HasSameId = !Object.Id.empty() && Object.Id == Binary.Id;
      bool IsIdKnown = Object.hasCertainId();
      if (HasSameId && IsIdKnown)
        Certain.push_back(&Object);
      else if (IsNamed && IsIdKnown && !Options.IgnoreBuildId)
        OtherBuilds.push_back(&Object);
      else if (IsNamed || HasSameId)
        Doubtful.push_back(&Object);
    }

    Objects Fitting = Doubtful;
    // Where a build id has named the binary, a mere namesake is not it.
    if (!Certain.empty())
      llvm::erase_if(Fitting, [&](const ObjectCounts *Object) {
        return Object->Id != Binary.Id && !hasPath(Certain, Object->Path);
      });
    llvm::erase_if(Fitting, [&](const ObjectCounts *Object) {
      return !Binary.Fits(*Object);
    });
    if (!Certain.empty()) {
      llvm::append_range(Certain, Fitting);
      warnOfOtherBuilds(Certain, Warnings);
      return Certain;
    }
    if (!Fitting.empty())
      return chooseAmongNamesakes(std::move(Fitting));
    if (const ObjectCounts *Twin = findTwin())
      return failTwin(*Twin);
    if (!Doubtful.empty())
      return failUnfit(*Doubtful.front());
    if (!OtherBuilds.empty())
      return failOtherBuild(*OtherBuilds.front());
    return failUnsampled();
  }

private:
  static bool hasPath(const Objects &List, StringRef Path) {
    return llvm::any_of(
        List, [&](const ObjectCounts *Object) { return Object->Path == Path; });
  }

  void warnOfOtherBuilds(const Objects &Matched,
                         std::vector<Diagnostic> &Warnings) const {
    for (const ObjectCounts &Other : Recording.Objects)
      if (Other.hasCertainId() && hasPath(Matched, Other.Path) &&
          !llvm::is_contained(Matched, &Other))
        Warnings.push_back(
            {formatv("'{0}' also ran with build id {1}, which is left out",
                     Other.Path, Other.Id.toHex()),
             "each build needs a profile of its own"});
  }

  bool hasName(const ObjectCounts &Object) const {
    if (!Options.RecordedAs.empty())
      return llvm::is_contained(Options.RecordedAs, Object.Path);
    StringRef Name = filename(Object.Path);
    return Name == filename(Binary.Path) || Name == filename(RealPath);
  }

  Expected<Objects> chooseAmongNamesakes(Objects Fitting) const {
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
                          Chosen, (*Other)->Path, Binary.Path),
                  "name each path that ran this binary with " +
                      Setting::RecordedAs);
    llvm::erase_if(Fitting, IsOther);
    return Fitting;
  }

  const ObjectCounts *findTwin() const {
    auto Twin =
        llvm::find_if(Recording.Objects, [&](const ObjectCounts &Object) {
          return Object.hasCertainId() && Binary.Id.isTwinOf(Object.Id);
        });
    return Twin == Recording.Objects.end() ? nullptr : &*Twin;
  }

  Error failTwin(const ObjectCounts &Twin) const {
    if (Binary.IsOptimised)
      return fail(formatv("the recording is of '{0}', the original from which "
                          "llvm-bolt made '{1}'",
                          Twin.Path, Binary.Path),
                  "convert with the original");
    return fail(
        FailureKind::OtherBuild,
        formatv("the recording is of '{0}', which llvm-bolt made from '{1}'",
                Twin.Path, Binary.Path),
        "convert with llvm-bolt's output, which needs --enable-bat; "
        "the profile is then for the original");
  }

  Error failUnfit(const ObjectCounts &Object) const {
    return fail(FailureKind::OtherBuild,
                formatv("the branches recorded in '{0}' do not fit the code of "
                        "'{1}'",
                        Object.Path, Binary.Path),
                "convert with the very build that was recorded, or record this "
                "one");
  }

  Error failOtherBuild(const ObjectCounts &Object) const {
    return fail(FailureKind::OtherBuild,
                formatv("'{0}' was recorded with build id {1}, but '{2}' has "
                        "{3}",
                        Object.Path, Object.Id.toHex(), Binary.Path,
                        Binary.Id.empty() ? "none" : Binary.Id.toHex()),
                "convert with the very build that was recorded, or record this "
                "one\nif only the id differs, pass " +
                    Setting::IgnoreBuildId);
  }

  Error failUnsampled() const {
    if (!Options.RecordedAs.empty())
      return fail("no sampled file has a path that " + Setting::RecordedAs +
                      " gives",
                  listShares(Recording) + "spell the path as it is listed");
    return fail(FailureKind::NotSampled,
                formatv("no samples are in '{0}'{1}", Binary.Path,
                        describeId(Binary.Id)),
                listShares(Recording) +
                    "convert for one of these, or record a workload that runs "
                    "the binary for longer\nif it ran under another name and "
                    "has no build id, give that path to " +
                    Setting::RecordedAs);
  }

  const CountSet &Recording;
  const BinaryIdentity &Binary;
  const MatchOptions &Options;
  llvm::SmallString<256> RealPath;
};

} // namespace

Expected<SharedCounts> matchObjects(const CountSet &Recording,
                                    const BinaryIdentity &Binary,
                                    const MatchOptions &Options,
                                    std::vector<Diagnostic> &Warnings) {
  Expected<Objects> Matched =
      Matcher(Recording, Binary, Options).match(Warnings);
  if (!Matched)
    return Matched.takeError();
  if (Matched->size() == 1)
    return SharedCounts(SharedCounts(), Matched->front());
  auto Sum = std::make_shared<ObjectCounts>();
  for (const ObjectCounts *Object : *Matched)
    Sum->add(*Object);
  return Sum;
}

} // namespace zbrs
