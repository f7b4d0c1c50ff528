//===- BoltSearch.cpp - Finds an llvm-bolt that is new enough -------------===//

#include "zbrs/Collect/Process.h"
#include "zbrs/Rewrite/BoltLog.h"
#include "zbrs/Rewrite/BoltOptions.h"
#include "zbrs/Support/OwnPath.h"
#include "zbrs/Support/TempPath.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <map>

namespace zbrs {

/// Older versions lack cdsort, and write a BAT note that zbrs cannot read.
constexpr unsigned OldestBolt = 19;

static Expected<BoltProgram> tryBolt(const std::string &Path,
                                     StringRef Scratch) {
  std::string Log = (Scratch + "/version").str();
  Expected<ProcessEnd> End =
      runProcess({.Command = {Path, "--version"}, .Stdout = Log});
  if (!End)
    return End.takeError();
  auto Major = unsigned(BoltLog(Log).findFigure("LLVM version ([0-9]+)"));
  if (Major >= OldestBolt)
    return BoltProgram{Path, Major};
  return fail(Major ? formatv("'{0}' is version {1}", Path, Major).str()
                    : "'" + Path + "' does not answer --version as LLVM does",
              formatv("give {1} the path of llvm-bolt {0} or later", OldestBolt,
                      Setting::Bolt));
}

/// Lists the llvm-bolt on PATH, and then the versioned ones, newest first.
static std::vector<std::string> listBolts() {
  std::multimap<unsigned, std::string, std::greater<>> Versioned;
  auto Scan = [&](StringRef Directory, StringRef Prefix, StringRef Suffix) {
    std::error_code Code;
    for (llvm::sys::fs::directory_iterator Entry(Directory, Code), End;
         !Code && Entry != End; Entry.increment(Code)) {
      StringRef Name = llvm::sys::path::filename(Entry->path());
      if (unsigned Major;
          Name.consume_front(Prefix) && llvm::to_integer(Name, Major, 10))
        Versioned.emplace(Major, Entry->path() + Suffix.str());
    }
  };
  for (StringRef Directory : llvm::split(StringRef(::getenv("PATH")), ':'))
    Scan(Directory, "llvm-bolt-", "");
  Scan("/usr/lib", "llvm-", "/bin/llvm-bolt");

  std::vector<std::string> Paths;
  if (auto Plain = llvm::sys::findProgramByName("llvm-bolt"))
    Paths.push_back(*Plain);
  llvm::append_range(Paths, llvm::make_second_range(Versioned));
  return Paths;
}

/// Returns the place of the llvm-bolt that may be installed along with zbrs.
static std::string locateBundledBolt() {
  llvm::SmallString<128> Path(locateOwnCommand());
  llvm::sys::path::append(Path, "../../libexec/zbrs/llvm-bolt");
  llvm::sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  return Path.str().str();
}

Expected<BoltProgram> findBolt(const std::string &Named, StringRef Scratch) {
  if (!Named.empty()) {
    Expected<BoltProgram> Found = tryBolt(Named, Scratch);
    return Found ? std::move(Found)
                 : locate(referTo(Setting::Bolt), Found.takeError());
  }
  if (std::string Bundled = locateBundledBolt(); llvm::sys::fs::exists(Bundled))
    return tryBolt(Bundled, Scratch);
  for (const std::string &Path : listBolts())
    if (auto Found = llvm::expectedToStdOptional(tryBolt(Path, Scratch)))
      return *Found;
  return fail(formatv("found no llvm-bolt of version {0} or later, on PATH or "
                      "in /usr/lib/llvm-*/bin",
                      OldestBolt),
              "install it (on Debian: apt install bolt-22), or name it with " +
                  Setting::Bolt);
}

Error checkYamlReader(std::optional<uint64_t> Named,
                      std::vector<Diagnostic> &Warnings) {
  auto Describe = [](const Twine &Reader) {
    return formatv("this zbrs writes YAML with the hashes of llvm-bolt {0}, "
                   "so {1} would find it stale",
                   LLVM_VERSION_MAJOR, Reader.str())
        .str();
  };
  std::string Remedy = "write fdata, which every version reads";
  if (Named)
    return *Named == LLVM_VERSION_MAJOR
               ? Error::success()
               : fail(Describe("version " + Twine(*Named)), Remedy);

  Expected<TempPath> Scratch = TempPath::makeDirectory("zbrs-convert");
  if (!Scratch)
    return Scratch.takeError();
  std::string Misfit;
  for (const std::string &Path : listBolts()) {
    auto Found = llvm::expectedToStdOptional(tryBolt(Path, Scratch->path()));
    if (Found && Found->Version == LLVM_VERSION_MAJOR) {
      if (!Misfit.empty())
        Warnings.push_back({Misfit, "give it to '" + Path + "'"});
      return Error::success();
    }
    if (Found && Misfit.empty())
      Misfit =
          Describe(formatv("'{0}', of version {1},", Path, Found->Version));
  }
  if (Misfit.empty())
    return Error::success();
  return fail(Misfit,
              formatv("{0}; or, if the file is for another llvm-bolt "
                      "or for zbrs, pass {1}={2}",
                      Remedy, Setting::BoltVersion, LLVM_VERSION_MAJOR));
}

} // namespace zbrs
