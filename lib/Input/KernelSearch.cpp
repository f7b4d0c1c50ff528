//===- KernelSearch.cpp - Finds vmlinux and the modules that ran ----------===//

#include "zbrs/Input/KernelSearch.h"

#include "zbrs/Elf/SeparateDebug.h"

#include "llvm/Support/FileSystem.h"

#include <map>

namespace zbrs {

using PathsByName = std::map<std::string, std::set<std::string>>;

static Expected<PathsByName>
listKernelFiles(llvm::ArrayRef<std::string> Paths) {
  namespace fs = llvm::sys::fs;
  PathsByName Found;
  for (const std::string &Path : Paths) {
    std::error_code Code = fs::access(Path, fs::AccessMode::Exist);
    if (!fs::is_directory(Path))
      Found[nameKernelFile(Path)].insert(Path);
    else
      // /lib/modules has links to the whole source tree.
      for (fs::recursive_directory_iterator
               Entry(Path, Code, /*follow_symlinks=*/false),
           End;
           !Code && Entry != End; Entry.increment(Code))
        if (std::string Name = nameKernelFile(Entry->path()); !Name.empty())
          Found[Name].insert(Entry->path());
    if (Code)
      return failErrno(Code.value(), "cannot read '" + Path + "'",
                       "check its name and its permissions");
  }
  return Found;
}

/// A build tree has several files that are named like vmlinux, and a system may
/// have a module with its debug information and without.
static Expected<LoadedBinary> openBest(StringRef Name,
                                       const std::set<std::string> &Paths,
                                       const std::set<BuildId> &Ids) {
  auto Rank = [&](const ElfFile &File) {
    return std::tuple(Ids.contains(File.buildId()), !isDebugFile(File),
                      bool(File.findSection(".debug_info")));
  };
  std::optional<LoadedBinary> Best;
  std::optional<Diagnostic> Fault;
  for (const std::string &Path : Paths) {
    Expected<LoadedBinary> Opened = LoadedBinary::open(Path);
    Error Err = Opened.takeError();
    if (!Err && Opened->file().kernelName() != Name)
      Err = fail(formatv("'{0}' is not {1}", Path, Name),
                 "give the file its own name");
    if (Err)
      Fault = Fault.value_or(takeDiagnostic(std::move(Err)));
    else if (!Best || Rank(Best->file()) < Rank(Opened->file()))
      Best = std::move(*Opened);
  }
  if (Best)
    return std::move(*Best);
  return fail(Fault.value_or(
      Diagnostic{"no file of it is given",
                 "name the file, or a directory that holds it"}));
}

Expected<std::vector<LoadedBinary>>
findKernelFiles(llvm::ArrayRef<std::string> Paths, const CountSet &Sampled,
                llvm::ArrayRef<LoadedBinary> Known,
                std::vector<Diagnostic> &Warnings) {
  constexpr double LeastToMention = 0.005;
  Expected<PathsByName> Listed = listKernelFiles(Paths);
  if (!Listed)
    return Listed.takeError();

  struct SampledPart {
    std::set<BuildId> Ids;
    double Arrivals = 0;
  };
  std::map<StringRef, SampledPart> Parts;
  double Total = 0;
  for (const ObjectCounts &Object : Sampled.Objects)
    if (isKernelName(Object.Path) && Object.arrivals()) {
      Parts[Object.Path].Ids.insert(Object.Id);
      Parts[Object.Path].Arrivals += double(Object.arrivals());
      Total += double(Object.arrivals());
    }
  for (const LoadedBinary &Each : Known)
    Parts.erase(Each.file().kernelName());

  std::vector<LoadedBinary> Found;
  for (const auto &[Name, Part] : Parts) {
    const std::set<std::string> &Candidates = (*Listed)[Name.str()];
    if (Candidates.empty() && Part.Arrivals < LeastToMention * Total)
      continue;
    if (Expected<LoadedBinary> Best = openBest(Name, Candidates, Part.Ids))
      Found.insert(Name == VmlinuxName ? Found.begin() : Found.end(),
                   std::move(*Best));
    else
      Warnings.push_back(takeDiagnostic(locate(
          formatv("the profile lacks {0}, with {1:P1} of the kernel's counts",
                  Name == VmlinuxName ? "vmlinux" : Name,
                  Part.Arrivals / Total),
          Best.takeError())));
  }
  return Found;
}

} // namespace zbrs
