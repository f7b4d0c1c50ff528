//===- BinarySearch.h - Find the sampled files on this machine ------------===//

#ifndef ZBRS_INPUT_BINARYSEARCH_H
#define ZBRS_INPUT_BINARYSEARCH_H

#include "zbrs/Binary/GraphSet.h"
#include "zbrs/Counts/CountSet.h"

namespace zbrs {

/// What tells which builds are of one program.
struct NamedBuild {
  NamedBuild() = default;
  explicit NamedBuild(const ElfFile &File);

  /// Whether \p OtherPath has this file's name or soname, but for a version
  /// number and ".bolt".
  bool isNamedLike(StringRef OtherPath) const;

  std::string Path;
  BuildId Id;
  std::string Soname;    ///< Or else ElfFile::kernelName().
  bool IsListed = false; ///< See InputFile.
};

/// Reads the headers of the binaries at \p Paths, and of those under any that
/// are directories.
Expected<std::vector<NamedBuild>> listBuilds(llvm::ArrayRef<std::string> Paths);

/// Where to look for the sampled files.
struct SearchOptions {
  /// Those that the user has named, and which come first.
  std::vector<NamedBuild> OldBinaries;
  /// Files of any program, which are taken only by their build ids.
  std::vector<NamedBuild> Others;
  /// Each has a .build-id directory, or is one. With none, those of perf and
  /// GDB are searched.
  std::vector<std::string> BuildIdDirectories;
  /// Stands for the root directory of the machine that recorded.
  std::string Root = "/";
};

struct SampledFile {
  BuildId Id;
  std::string RecordedPath;
  uint64_t Arrivals = 0;
};

/// Lists each file once, the most sampled first.
std::vector<SampledFile> listSampledFiles(const CountSet &Sampled);

/// Loads \p Binary. A stripped file first gets the symbols of its debug file,
/// unless \p AllowStripped lets it do without. A debug file gets its code,
/// which is also sought where \p Sampled says that it ran.
Error loadWithDebugFile(LoadedBinary &Binary, const SearchOptions &Options,
                        llvm::ArrayRef<SampledFile> Sampled = {},
                        bool AllowStripped = false);

/// Returns the first file here that is \p File and that \p Load takes, or says
/// why the last would not do. Without an id, any file of its name is tried.
Expected<LoadedBinary>
findSampledFile(const SampledFile &File, const SearchOptions &Options,
                llvm::function_ref<Error(LoadedBinary &)> Load);

} // namespace zbrs

#endif // ZBRS_INPUT_BINARYSEARCH_H
