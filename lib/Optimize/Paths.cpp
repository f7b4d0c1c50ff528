//===- Paths.cpp - Checks that the outputs can be written -----------------===//

#include "Paths.h"

#include "zbrs/Support/AtomicOutput.h"

#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <unistd.h>

namespace zbrs {

namespace fs = llvm::sys::fs;

/// Checks that \p Path is writable and not in \p Taken, then adds it there.
static Error claim(Setting Flag, const std::string &Path,
                   std::vector<std::string> &Taken, bool MakesDirectory) {
  if (Path.empty())
    return Error::success();
  if (Error Err = checkNotOverwritten(Flag, Path, Taken))
    return Err;
  if (Path == "-" || (fs::exists(Path) && !fs::is_regular_file(Path)))
    return failUsage("'" + Path + "' is not a regular file",
                     formatv("give {0} the name of a file", Flag));
  auto Directory = std::filesystem::path(Path).parent_path() / ".";
  if (std::error_code Code;
      MakesDirectory && !create_directories(Directory, Code) && Code)
    return failErrno(Code.value(),
                     "cannot make the directory of '" + Path + "'",
                     formatv("give {0} a place that you can write to", Flag));
  Taken.push_back(Path);
  if (::access(Directory.c_str(), W_OK) != 0)
    return failErrno(errno, "cannot write '" + Path + "'",
                     "name a file in a directory that you can write to");
  return Error::success();
}

Error preparePaths(const OptimizeOptions &Options,
                   std::vector<std::string> Inputs) {
  std::vector<std::string> Taken;
  for (const BinaryPaths &Paths : Options.Binaries) {
    for (const std::string &Earlier : Taken)
      if (isSameFile(Earlier, Paths.Input))
        return failUsage(
            formatv("'{0}' and '{1}' are one file", Earlier, Paths.Input),
            "name each binary once");
    Taken.push_back(Paths.Input);
  }
  llvm::append_range(Taken, Inputs);
  llvm::append_range(Taken, Options.Skipped);
  llvm::copy_if(Options.Workload.Command, std::back_inserter(Taken),
                [](const std::string &Word) { return fs::exists(Word); });
  Setting Output =
      Options.HasOutputDirectory ? Setting::OutputDirectory : Setting::Output;
  std::vector<std::string> Replaced;
  for (const BinaryPaths &Paths : Options.Binaries)
    if (Error Err = claim(Output, Options.Rewrites ? Paths.Output : "",
                          Options.IsInPlace ? Replaced : Taken,
                          Options.HasOutputDirectory))
      return Err;
  if (Error Err = claim(Setting::JsonResult, Options.JsonPath, Taken,
                        /*MakesDirectory=*/false))
    return Err;
  if (Error Err = discardOutput(Options.JsonPath))
    return Err;
  for (const BinaryPaths &Paths : Options.Binaries)
    for (const auto &[Flag, Path] :
         {std::pair(Setting::SavedProfile, Paths.SavedProfile),
          std::pair(Setting::Page, Paths.Page)})
      if (Error Err =
              claim(Flag, Path, Taken,
                    Options.HasOutputDirectory || Options.Binaries.size() > 1))
        return Err;
  if (!Options.CompilerProfile.empty())
    for (const std::string &Path :
         Options.SavedFormat->listFiles(Options.CompilerProfile))
      if (Error Err = claim(Setting::SavedProfile, Path, Taken,
                            Options.HasOutputDirectory))
        return Err;
  return Error::success();
}

Error linkSoname(const ElfFile &Library, const std::string &Output,
                 StagedFiles &Outputs) {
  StringRef Soname = Library.soname();
  std::filesystem::path Target(Output),
      Link = Target.parent_path() / Soname.str();
  if (Soname.empty() || Soname.contains('/') || Link == Target)
    return Error::success();
  std::error_code Code;
  if (exists(Link, Code) && !is_symlink(Link, Code))
    return Error::success();
  TempPath Staged(makeTemporaryName(Link.string()));
  create_symlink(Target.filename(), Staged.path(), Code);
  if (Code)
    return failErrno(Code.value(),
                     "cannot make the link '" + Link.string() + "'",
                     "give " + Setting::OutputDirectory +
                         " a place that takes symbolic links");
  Outputs.add(std::move(Staged), Link);
  return Error::success();
}

} // namespace zbrs
