//===- StandIn.cpp - Runs the workload on another binary ------------------===//

#include "StandIn.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <sys/inotify.h>
#include <unistd.h>

namespace zbrs {

constexpr StringRef NamespaceRemedy =
    "without mount namespaces, the binary's path must be a word of the "
    "command: pass it as an argument, or allow user namespaces";

/// Puts \p File wherever the command names \p Binary. Returns whether it does.
static bool substitute(ProcessSetup &Setup, StringRef Binary,
                       const std::string &File) {
  bool IsNamed = false;
  // The program keeps its own name, which it may print or act on.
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

StandIn::StandIn(const Job &Ctx, std::string Asker, StringRef Consequence)
    : Ctx(Ctx), Original(Ctx.Options.Binary), Asker(std::move(Asker)),
      Consequence(Consequence), Mounts(canMount({Ctx.Candidate, Original})) {}

Error StandIn::check() const {
  ProcessSetup Trial{Ctx.Options.Command};
  if (Mounts || substitute(Trial, Original, Original))
    return Error::success();
  return fail(formatv("{0} cannot make the workload use another '{1}'", Asker,
                      Original),
              NamespaceRemedy);
}

Expected<ProcessEnd> StandIn::run(const std::string &File, StringRef Adjective,
                                  ProcessSetup Setup) const {
  Setup.Command = Ctx.Options.Command;
  if (Mounts) {
    Setup.Mount = {File, Original};
  } else {
    // One name serves all, in case the workload prints it.
    llvm::SmallString<128> Target;
    std::string Link = Ctx.scratchFile("binary");
    ::unlink(Link.c_str());
    if (llvm::sys::fs::real_path(File, Target) ||
        ::symlink(Target.c_str(), Link.c_str()) != 0)
      return failErrno(errno, "cannot link to '" + File + "'",
                       "set TMPDIR to a place that takes symbolic links");
    substitute(Setup, Original, Link);
  }

  FileDescriptor Intended, Unintended;
  if (Error Err = watchForOpening(File).moveInto(Intended))
    return Err;
  if (!Mounts && File != Original)
    if (Error Err = watchForOpening(Original).moveInto(Unintended))
      return Err;
  ProcessEnd End;
  if (Error Err =
          Ctx.Input.supply([&] { return runProcess(Setup).moveInto(End); }))
    return Err;
  if (!End.failed() && !sawOpening(Intended))
    return fail(
        formatv("the workload did not use the {0} '{1}', so {2} {3}", Adjective,
                Original, Asker, Consequence),
        Mounts ? "it must itself start or load the file by this path: not a "
                 "copy, a hard link or a server that already runs"
               : NamespaceRemedy);
  if (sawOpening(Unintended))
    return fail(
        formatv("the original '{0}' was opened in a run that was to use "
                "the {1} one",
                Original, Adjective),
        NamespaceRemedy);
  return End;
}

} // namespace zbrs
