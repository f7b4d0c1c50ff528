//===- BinarySearch.cpp - Find the sampled files on this machine ----------===//

#include "zbrs/Input/BinarySearch.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <map>

namespace zbrs {

std::vector<SampledFile> listSampledFiles(const CountSet &Sampled) {
  std::map<std::pair<BuildId, StringRef>, SampledFile> ByIdentity;
  for (const ObjectCounts &Object : Sampled.Objects) {
    // Names such as [vdso] are of no file.
    if (!Object.Path.starts_with('/'))
      continue;
    StringRef Path = Object.Id.empty() ? StringRef(Object.Path) : "";
    ByIdentity
        .try_emplace({Object.Id, Path}, SampledFile{Object.Id, Object.Path})
        .first->second.Arrivals += Object.arrivals();
  }
  std::vector<SampledFile> Files;
  for (auto &[Identity, File] : ByIdentity)
    if (File.Arrivals)
      Files.push_back(std::move(File));
  std::ranges::stable_sort(Files, std::greater(), &SampledFile::Arrivals);
  return Files;
}

std::vector<std::string> findCandidates(const SampledFile &File,
                                        const SearchOptions &Options) {
  std::vector<std::string> Paths;
  auto Try = [&](StringRef Directory, const Twine &Rest) {
    llvm::SmallString<128> Path(Directory);
    llvm::sys::path::append(Path, Rest);
    if (llvm::sys::fs::is_regular_file(Path))
      Paths.emplace_back(Path);
  };
  if (std::string Hex = File.Id.toHex(); !File.Id.empty())
    for (const std::string &Directory : Options.BuildIdDirectories)
      for (StringRef Index : {".build-id/", ""})
        // The layouts of GDB, and of perf's cache.
        for (StringRef Suffix : {".debug", "", "/debug", "/elf"})
          Try(Directory,
              Index + Hex.substr(0, 2) + "/" + Hex.substr(2) + Suffix);
  Try(Options.Root, File.RecordedPath);
  if (Options.Root != "/")
    Try(Options.Root, llvm::sys::path::filename(File.RecordedPath));
  return Paths;
}

} // namespace zbrs
