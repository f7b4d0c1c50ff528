//===- BinarySearch.cpp - Find the sampled files on this machine ----------===//

#include "zbrs/Input/BinarySearch.h"

#include "zbrs/Elf/SeparateDebug.h"
#include "zbrs/Input/InputFile.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <map>

namespace zbrs {

NamedBuild::NamedBuild(const ElfFile &File)
    : Path(File.path()), Id(File.buildId()),
      Soname(File.isOfKernel() ? File.kernelName() : File.soname()) {}

/// "libz.so.1.3" and "libz-1.3.so" give "libz.so", and "app-v2.bolt" and
/// "app.debug" give "app".
static std::string withoutVersion(StringRef Path) {
  static const llvm::Regex Version(R"([-._]v?[0-9]+([-._]|$))");
  StringRef File = llvm::sys::path::filename(Path);
  File.consume_back(".debug");
  File.consume_back(".bolt");
  std::string Name = File.str();
  while (Version.match(Name))
    Name = Version.sub(R"(\1)", Name);
  return Name;
}

bool NamedBuild::isNamedLike(StringRef OtherPath) const {
  // A digit in the name of a module is no version.
  if (isKernelName(Soname))
    return OtherPath == Soname || nameKernelFile(OtherPath) == Soname;
  llvm::SmallString<256> RealPath;
  if (llvm::sys::fs::real_path(Path, RealPath))
    RealPath = Path;
  return !OtherPath.empty() &&
         llvm::is_contained({withoutVersion(Path), withoutVersion(RealPath),
                             withoutVersion(Soname)},
                            withoutVersion(OtherPath));
}

Expected<std::vector<NamedBuild>>
listBuilds(llvm::ArrayRef<std::string> Paths) {
  Expected<std::vector<InputFile>> Files =
      listInputs(Paths, EmptyDirectory::Allowed);
  if (!Files)
    return Files.takeError();
  std::vector<NamedBuild> Builds;
  for (const InputFile &Each : *Files)
    if (auto File = ElfFile::open(Each.path()))
      Builds.emplace_back(**File).IsListed = Each.IsListed;
    else if (Each.IsListed)
      llvm::consumeError(File.takeError());
    else
      return locate(referTo(Setting::OldBinary), File.takeError());
  return Builds;
}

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

/// The likeliest to have symbols come first.
static std::vector<std::string> listCandidates(const SampledFile &File,
                                               const SearchOptions &Options) {
  std::vector<std::string> Paths, Directories = Options.BuildIdDirectories;
  for (const NamedBuild &Old :
       llvm::concat<const NamedBuild>(Options.OldBinaries, Options.Others))
    if (!File.Id.empty() && Old.Id == File.Id)
      Paths.push_back(Old.Path);
  if (llvm::SmallString<64> Home; Directories.empty()) {
    if (llvm::sys::path::home_directory(Home))
      Directories.push_back((Home + "/.debug").str());
    Directories.emplace_back("/usr/lib/debug");
  }
  for (const std::string &Directory : Directories)
    llvm::append_range(Paths, listBuildIdPaths(File.Id, Directory));
  std::string Root = StringRef(Options.Root).rtrim('/').str();
  Paths.push_back(Root + File.RecordedPath);
  if (!Root.empty())
    Paths.push_back(
        (Root + "/" + llvm::sys::path::filename(File.RecordedPath)).str());
  return Paths;
}

static bool hasSymbols(const ElfFile &File) {
  return File.findSection(".symtab");
}

static Error joinDebugFile(LoadedBinary &Binary, const SearchOptions &Options,
                           llvm::ArrayRef<SampledFile> Sampled,
                           bool AllowStripped) {
  const ElfFile &File = Binary.file();
  bool LacksCode = isDebugFile(File);
  if (!LacksCode &&
      (hasSymbols(File) || (AllowStripped && !File.isBoltOutput())))
    return Error::success();
  const auto *Ran =
      std::ranges::find(Sampled, File.buildId(), &SampledFile::Id);
  std::vector<std::string> Paths = listCandidates(
      Ran == Sampled.end() ? SampledFile{File.buildId()} : *Ran, Options);
  llvm::append_range(Paths, listDebugPaths(File, Options.BuildIdDirectories));
  if (StringRef Stem = File.path(); Stem.consume_back(".debug"))
    Paths.push_back(Stem.str());
  std::unique_ptr<ElfFile> Other =
      openSameBuild(File, Paths, [&](const ElfFile &Each) {
        return LacksCode ? !isDebugFile(Each) : hasSymbols(Each);
      });
  if (!Other)
    return Error::success();
  auto Joined = LacksCode ? unstrip(*Other, File, File.path())
                          : unstrip(File, *Other, File.path());
  if (!Joined)
    return Joined.takeError();
  Binary = LoadedBinary(std::move(*Joined));
  return Error::success();
}

Error loadWithDebugFile(LoadedBinary &Binary, const SearchOptions &Options,
                        llvm::ArrayRef<SampledFile> Sampled,
                        bool AllowStripped) {
  Error Err = joinDebugFile(Binary, Options, Sampled, AllowStripped);
  return Err ? std::move(Err) : Binary.load(AllowStripped);
}

Expected<LoadedBinary>
findSampledFile(const SampledFile &File, const SearchOptions &Options,
                llvm::function_ref<Error(LoadedBinary &)> Load) {
  Diagnostic Problem{"it is not on this machine", "", FailureKind::OtherBuild};
  for (const std::string &Path : listCandidates(File, Options)) {
    if (!llvm::sys::fs::is_regular_file(Path))
      continue;
    Expected<LoadedBinary> Found = LoadedBinary::open(Path);
    if (Found && !File.Id.empty() && Found->file().buildId() != File.Id) {
      // What was wrong with a file of the right id says more.
      if (Problem.Kind == FailureKind::OtherBuild)
        Problem.Message = "'" + Path + "' is another build";
    } else if (Error Err = Found ? Load(*Found) : Found.takeError()) {
      Problem = takeDiagnostic(std::move(Err));
    } else {
      return Found;
    }
  }
  return fail(Problem);
}

} // namespace zbrs
