//===- CountsSum.cpp - Add up counts files, each recording once -----------===//

#include "zbrs/Input/CountsSum.h"

#include "zbrs/Counts/CountsFile.h"

#include "llvm/Support/MemoryBuffer.h"

#include <map>
#include <tbb/parallel_invoke.h>

namespace zbrs {
namespace {

struct ListedFile {
  StringRef Path;
  std::set<RecordingId> Recordings;
};

} // namespace

template <typename T>
static Expected<T> parseFile(StringRef Path, Expected<T> (*Parse)(Bytes)) {
  auto File = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!File)
    return failErrno(File.getError().value(), "cannot read '" + Path + "'",
                     "check its name and its permissions");
  Expected<T> Parsed = Parse(asBytes((*File)->getBuffer()));
  if (!Parsed)
    return locate(Path, Parsed.takeError());
  return Parsed;
}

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

/// Sums by halves, so that a small file never costs a pass over a large sum.
static Expected<CountSet> sumListed(std::span<const ListedFile> Files) {
  if (Files.size() == 1) {
    Expected<CountSet> Counts = parseFile(Files.front().Path, readCountsFile);
    if (Counts && Counts->Recordings != Files.front().Recordings)
      return fail("'" + Files.front().Path + "' changed while it was read",
                  "run this again once it has been written");
    return Counts;
  }
  size_t Half = Files.size() / 2;
  std::optional<Expected<CountSet>> Low, High;
  tbb::parallel_invoke([&] { Low.emplace(sumListed(Files.first(Half))); },
                       [&] { High.emplace(sumListed(Files.subspan(Half))); });
  if (Error Err = llvm::joinErrors(Low->takeError(), High->takeError()))
    return Err;
  if ((*Low)->HasIpSamples != (*High)->HasIpSamples) {
    bool IsFirstPlain = (*Low)->HasIpSamples;
    return fail(formatv("'{0}' counts IP samples, but '{1}' counts branches",
                        Files[IsFirstPlain ? 0 : Half].Path,
                        Files[IsFirstPlain ? Half : 0].Path),
                "merge each kind by itself");
  }
  (*Low)->add(std::move(**High));
  return std::move(*Low);
}

Expected<CountSet> sumCountsFiles(std::span<const std::string> Paths,
                                  bool SkipDamaged,
                                  std::vector<Diagnostic> &Warnings) {
  std::vector<ListedFile> Files;
  for (const std::string &Path : Paths) {
    // A file that is missing, or is of a later release, is not damaged.
    if (Error Err = parseFile(Path, readCountsVersion).takeError())
      return Err;
    Expected<std::set<RecordingId>> Listed = parseFile(Path, listRecordings);
    if (Listed)
      Files.push_back({Path, std::move(*Listed)});
    else if (SkipDamaged)
      Warnings.push_back({takeDiagnostic(Listed.takeError()).Message,
                          "the whole file is left out"});
    else
      return Listed.takeError();
  }
  if (Files.empty())
    return fail("no counts file is left to add up", "give one that is intact");
  Expected<std::vector<ListedFile>> Kept =
      dropRepeated(std::move(Files), Warnings);
  if (!Kept)
    return Kept.takeError();
  return sumListed(*Kept);
}

Diagnostic describeRepeat(StringRef Path, StringRef Holder) {
  return {formatv("'{0}' is left out, as its samples are in {1} too", Path,
                  Holder.empty() ? "a counts file" : "'" + Holder.str() + "'"),
          "each recording is counted once"};
}

} // namespace zbrs
