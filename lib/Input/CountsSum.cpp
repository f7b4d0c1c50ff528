//===- CountsSum.cpp - Add up counts files, each recording once -----------===//

#include "zbrs/Input/CountsSum.h"

#include "zbrs/Counts/CountsFile.h"
#include "zbrs/Counts/SharedSum.h"

#include "llvm/Support/FileSystem.h"

#include <map>
#include <tbb/parallel_for_each.h>

namespace zbrs {
namespace {

struct ListedFile {
  StringRef Path;
  std::set<RecordingId> Recordings;
  /// When the last recording ended, if that is known of them all.
  std::optional<WallTime> End;
  std::optional<Diagnostic> Fault;
  bool IsDamaged = false;
  std::optional<bool> HasIpSamples; ///< Known once the file has been added.
};

} // namespace

/// Returns those of \p Files that add something.
static Expected<std::vector<ListedFile>>
dropRepeated(std::vector<ListedFile> Files, std::vector<Diagnostic> &Warnings) {
  // A sum must come before the parts that it was made of.
  std::ranges::stable_sort(Files, std::greater(), [](const ListedFile &File) {
    return File.Recordings.size();
  });
  std::map<RecordingId, StringRef> Holders;
  std::vector<ListedFile> Kept;
  for (ListedFile &File : Files) {
    size_t Shared = 0;
    StringRef Other;
    for (const RecordingId &Id : File.Recordings)
      if (auto [Holder, IsNew] = Holders.emplace(Id, File.Path); !IsNew) {
        ++Shared;
        Other = Holder->second;
      }
    if (!Shared)
      Kept.push_back(std::move(File));
    else if (Shared == File.Recordings.size())
      Warnings.push_back(describeRepeat(File.Path, Other));
    else
      return fail(formatv("'{0}' shares {1} of its {2} recordings with other "
                          "inputs, such as '{3}'",
                          File.Path, Shared, File.Recordings.size(), Other),
                  "a sum cannot be taken apart: merge the files that these "
                  "were made from");
  }
  return Kept;
}

/// Runs in parallel. Each error stays with its file, so that the one which is
/// reported does not depend on the threads.
static void forEachFile(std::vector<ListedFile> &Files,
                        llvm::function_ref<Error(ListedFile &)> Visit) {
  tbb::parallel_for_each(Files, [&](ListedFile &File) {
    if (Error Err = Visit(File))
      File.Fault = takeDiagnostic(std::move(Err));
  });
}

static Error addFile(ListedFile &File, SharedSum<CountSet> &Sum) {
  Expected<CountSet> Counts = readCountsAt(File.Path);
  if (!Counts) {
    if (llvm::sys::fs::exists(File.Path))
      return Counts.takeError();
    // A recorder that is still running has removed its oldest file.
    llvm::consumeError(Counts.takeError());
    return Error::success();
  }
  if (Counts->Recordings != File.Recordings)
    return fail("'" + File.Path + "' changed while it was read",
                "run this again once it has been written");
  File.HasIpSamples = Counts->HasIpSamples;
  Sum.add(std::move(*Counts));
  return Error::success();
}

static Expected<CountSet> sumListed(std::vector<ListedFile> Files) {
  SharedSum<CountSet> Sum;
  forEachFile(Files, [&](ListedFile &File) { return addFile(File, Sum); });
  for (const ListedFile &File : Files)
    if (File.Fault)
      return fail(*File.Fault);
  auto Find = [&](bool HasIpSamples) {
    return std::ranges::find(Files, HasIpSamples, &ListedFile::HasIpSamples);
  };
  if (Find(true) != Files.end() && Find(false) != Files.end())
    return fail(formatv("'{0}' counts IP samples, but '{1}' counts branches",
                        Find(true)->Path, Find(false)->Path),
                "merge each kind by itself");
  return Sum.take();
}

static Error readHeader(ListedFile &File) {
  Expected<CountSet> Header =
      readCountsAt(File.Path, [&](Bytes Contents) -> Expected<CountSet> {
        // A file that is of a later release is not damaged.
        if (Error Err = readCountsVersion(Contents).takeError())
          return Err;
        Expected<CountSet> Read = readCountsHeader(Contents);
        File.IsDamaged = !Read;
        return Read;
      });
  if (!Header)
    return Header.takeError();
  if (Header->Origins.size() == Header->Recordings.size())
    for (const auto &[Id, Origin] : Header->Origins)
      File.End = std::max<std::optional<WallTime>>(File.End, Origin.End);
  File.Recordings = std::move(Header->Recordings);
  return Error::success();
}

Expected<CountSet> sumCountsFiles(std::span<const std::string> Paths,
                                  const CountsSelection &Selection,
                                  std::vector<Diagnostic> &Warnings) {
  std::vector<ListedFile> All, Files;
  for (const std::string &Path : Paths)
    All.push_back({Path});
  forEachFile(All, readHeader);
  std::optional<WallTime> LatestLeftOut;
  for (ListedFile &File : All) {
    if (File.Fault && !(File.IsDamaged && Selection.SkipDamaged))
      return fail(*File.Fault);
    if (File.Fault)
      Warnings.push_back({File.Fault->Message, "the whole file is left out"});
    else if (File.End && File.End < Selection.Since)
      LatestLeftOut = std::max(LatestLeftOut, File.End);
    else
      Files.push_back(std::move(File));
  }
  if (Files.empty() && LatestLeftOut)
    return fail(FailureKind::NotSampled,
                formatv("{0} leaves out every counts file: the newest is of "
                        "{1:%F %T} UTC",
                        Setting::Since, *LatestLeftOut),
                "give it an earlier time, or see whether the recorder runs");
  if (Files.empty())
    return fail("no counts file is left to add up", "give one that is intact");
  Expected<std::vector<ListedFile>> Kept =
      dropRepeated(std::move(Files), Warnings);
  if (!Kept)
    return Kept.takeError();
  return sumListed(std::move(*Kept));
}

Diagnostic describeRepeat(StringRef Path, StringRef Holder) {
  return {formatv("'{0}' is left out, as its samples are in {1} too", Path,
                  Holder.empty() ? "a counts file" : "'" + Holder.str() + "'"),
          "each recording is counted once"};
}

} // namespace zbrs
