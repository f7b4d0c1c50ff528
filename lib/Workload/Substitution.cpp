//===- Substitution.cpp - Runs the workload on other binaries -------------===//

#include "zbrs/Workload/Substitution.h"

#include "zbrs/Support/AtomicOutput.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <filesystem>
#include <sys/inotify.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace zbrs {

constexpr StringRef WordRemedy =
    "with neither mount namespaces nor ptrace, the binary's path must be a "
    "word of the command: pass it as an argument, or allow one of the two";

/// Replaces \p Binary with \p File in the command; false if it is not there.
static bool substitute(ProcessSetup &Setup, StringRef Binary,
                       const std::string &File) {
  bool IsNamed = false;
  // Leave argv[0] unchanged, since the program may print it or act on it.
  if (auto Program = llvm::sys::findProgramByName(Setup.Command.front());
      Program && llvm::sys::fs::equivalent(*Program, Binary)) {
    Setup.Program = File;
    return true;
  }
  for (std::string &Word : llvm::drop_begin(Setup.Command))
    if (llvm::sys::fs::equivalent(Word, Binary)) {
      Word = File;
      IsNamed = true;
    }
  return IsNamed;
}

bool namesFile(const std::vector<std::string> &Command,
               const std::string &File) {
  ProcessSetup Trial{Command};
  return substitute(Trial, File, File);
}

Expected<FileDescriptor> watchPath(const std::string &Path, uint32_t Events) {
  FileDescriptor Watch(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  if (!Watch || ::inotify_add_watch(Watch.get(), Path.c_str(), Events) < 0)
    return failErrno(errno, "cannot watch whether '" + Path + "' is used",
                     "raise the limits in /proc/sys/fs/inotify");
  return Watch;
}

static Expected<FileDescriptor> watchForOpening(const std::string &Path) {
  return watchPath(Path, IN_OPEN | IN_ONESHOT);
}

static bool sawOpening(const FileDescriptor &Watch) {
  inotify_event Event;
  return Watch && ::read(Watch.get(), &Event, sizeof(Event)) > 0;
}

Error Substitution::check(const Harness &Runs, const std::string &Place,
                          StringRef Requester) {
  if (namesFile(Runs.Options.Command, Place))
    return Error::success();
  std::error_code Mounting = tryMount({Place, Place});
  std::error_code Tracing = Mounting ? tryRedirection() : std::error_code();
  if (!Tracing)
    return Error::success();
  return fail(formatv("{0} cannot make the workload use another '{1}': the "
                      "system refuses a mount namespace ({2}) and ptrace ({3})",
                      Requester, Place, Mounting.message(), Tracing.message()),
              WordRemedy);
}

/// Makes the copy to run. Each binary thus has an inode that only the
/// workload opens, is on the same storage, and has the original's mtime, so
/// that a build tool does not rebuild it.
Error Substitution::copy(Overlay &Each) {
  namespace fs = std::filesystem;
  std::string Neighbour = Runs->scratchFile("binary");
  if (struct statvfs Disk;
      ::statvfs(Runs->scratchFile("").c_str(), &Disk) == 0 &&
      (Disk.f_flag & ST_NOEXEC))
    Neighbour = Each.File;
  const std::string &Copy =
      Copies.emplace_back(makeTemporaryName(Neighbour)).path();
  std::error_code Code;
  if (fs::copy_file(Each.File, Copy, Code))
    fs::last_write_time(Copy, fs::last_write_time(Each.Place, Code), Code);
  // The workload may run the copy as another user. That is safe to allow, since
  // other users can reach into the scratch directory only through the mount.
  constexpr fs::perms Others = fs::perms::group_read | fs::perms::group_exec |
                               fs::perms::others_read | fs::perms::others_exec;
  if (!Code && Neighbour != Each.File)
    fs::permissions(Copy, fs::status(Each.Place, Code).permissions() & Others,
                    fs::perm_options::add, Code);
  if (Code)
    return failErrno(
        Code.value(), "cannot copy '" + Each.File + "'",
        "set TMPDIR to a place that has room, and allows programs");
  Each.File = Copy;
  return Error::success();
}

Expected<Substitution> Substitution::create(Harness &Runs,
                                            std::vector<Overlay> Files,
                                            SubstitutionWords Words,
                                            bool NeedsAll) {
  Substitution Result(Runs, std::move(Files), std::move(Words), NeedsAll);
  if (llvm::any_of(Result.Files,
                   [](const Overlay &Each) { return bool(tryMount(Each)); }))
    Result.Chosen = tryRedirection() ? Method::ReplaceWords : Method::Redirect;
  if (Result.Chosen != Method::ReplaceWords)
    for (Overlay &Each : Result.Files)
      if (Error Err = Result.copy(Each))
        return Err;
  return Result;
}

/// Returns a symlink to \p Target that has the original's file name, and the
/// same path for the old and the new binary.
Expected<std::string> Substitution::link(StringRef Role, const Overlay &Each,
                                         const std::string &Target) const {
  namespace fs = std::filesystem;
  std::error_code Code;
  fs::path Link =
      fs::absolute(Runs->scratchFile(Role + Twine(&Each - Files.data())),
                   Code) /
      fs::path(Each.Place).filename();
  fs::create_directory(Link.parent_path(), Code);
  fs::remove(Link, Code);
  if (fs::path Real = fs::canonical(Target, Code); !Code)
    fs::create_symlink(Real, Link, Code);
  if (Code)
    return failErrno(Code.value(), "cannot link to '" + Target + "'",
                     "set TMPDIR to a place that takes symbolic links");
  return Link.string();
}

Error Substitution::apply(const Overlay &Each, ProcessSetup &Setup) const {
  if (Chosen == Method::Mount) {
    Setup.Mounts.push_back(Each);
    return Error::success();
  }
  std::string ToFile, ToPlace;
  if (Error Err = link("binary", Each, Each.File).moveInto(ToFile))
    return Err;
  if (Chosen == Method::ReplaceWords) {
    substitute(Setup, Each.Place, ToFile);
    return Error::success();
  }
  if (Error Err = link("original", Each, Each.Place).moveInto(ToPlace))
    return Err;
  auto Add = [&](Redirection::Call In, const std::string &From,
                 const std::string &To) {
    if (llvm::sys::fs::UniqueID Id{}; !llvm::sys::fs::getUniqueID(From, Id))
      Setup.Redirections.push_back({In, Id.getDevice(), Id.getFile(), To});
  };
  Add(Redirection::Call::Open, Each.Place,
      std::filesystem::absolute(Each.File));
  Add(Redirection::Call::Exec, Each.Place, ToFile);
  // $ORIGIN, and a program's idea of where it is, come from /proc/self/exe.
  Add(Redirection::Call::ReadLink, Each.File, ToPlace);
  return Error::success();
}

Error Substitution::failUnused(const Overlay &Each) const {
  return fail(
      formatv("the workload did not use the {0} '{1}', so {2} {3}",
              Words.Adjective, Each.Place, Words.Requester, Words.Consequence),
      (Copies.empty()
           ? WordRemedy
           : "it must itself start or load the file by this path: not a "
             "copy, a hard link or a server that already runs") +
          "\n" + adviseToPrepare());
}

Expected<RunEnd> Substitution::run(ProcessSetup Setup) const {
  if (Error Err = Runs->prepare())
    return Err;
  Setup.Command = Runs->Options.Command;
  std::vector<FileDescriptor> Intended(Files.size()), Unintended(Files.size());
  for (auto [Each, Wanted, Unwanted] : llvm::zip(Files, Intended, Unintended)) {
    if (Error Err = apply(Each, Setup))
      return Err;
    if (Error Err = watchForOpening(Each.File).moveInto(Wanted))
      return Err;
    // The original must stay unopened, unless a server's client may use it.
    if (Copies.empty() && Each.File != Each.Place && !Runs->Options.isServer())
      if (Error Err = watchForOpening(Each.Place).moveInto(Unwanted))
        return Err;
  }
  Expected<RunEnd> End = Runs->run(Setup);
  if (!End)
    return End;

  size_t Unused = 0;
  for (auto [Each, Wanted, Unwanted] : llvm::zip(Files, Intended, Unintended)) {
    if (!End->Fault && !sawOpening(Wanted) &&
        (NeedsAll || ++Unused == Files.size()))
      return failUnused(Each);
    if (sawOpening(Unwanted))
      return fail(
          formatv("the original '{0}' was opened in a run that was to use "
                  "the {1} one",
                  Each.Place, Words.Adjective),
          WordRemedy);
  }
  return End;
}

Error Substitution::checkIsHarmless(const RunFault &Fault) const {
  if (Copies.empty())
    return Error::success();
  if (Error Err = Runs->prepare())
    return Err;
  Expected<RunEnd> Plain = Runs->run({Runs->Options.Command});
  if (!Plain || Plain->Fault)
    return Plain.takeError();
  if (Chosen == Method::Redirect)
    return fail(
        formatv("{0} traces the workload to replace '{1}', and then the {2} "
                "{3}, even with a copy of the {4} binary",
                Words.Requester, Files.front().Place, Fault.Party, Fault.What,
                Words.Adjective),
        Fault.LastWords +
            "a traced process cannot use ptrace itself, and set-id programs do "
            "not work\nrun the binary itself, or allow mount namespaces");
  return fail(
      formatv("{0} mounts a file over '{1}', and then the {2} {3}, even if "
              "that is a copy of the {4} binary",
              Words.Requester, Files.front().Place, Fault.Party, Fault.What,
              Words.Adjective),
      Fault.LastWords +
          "a file that is mounted cannot be replaced or linked to, and set-id "
          "programs may not work\nrun the binary itself, not through a tool "
          "such as 'cargo run' or sudo");
}

} // namespace zbrs
