//===- ProfileInbox.cpp - Adds up profiles as they are written ------------===//

#include "ProfileInbox.h"

#include "zbrs/Support/TempName.h"
#include "zbrs/Workload/Substitution.h"

#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <poll.h>
#include <random>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

namespace zbrs {

static bool canOthersReach(const std::string &Directory) {
  std::error_code Code;
  std::filesystem::path Path = std::filesystem::canonical(Directory, Code);
  for (struct stat Status; Path.has_relative_path(); Path = Path.parent_path())
    if (::stat(Path.c_str(), &Status) != 0 || !(Status.st_mode & S_IXOTH))
      return false;
  return true;
}

static Expected<TempPath> makeInboxParent() {
  constexpr StringRef Prefix = "zbrs-counts";
  std::string Usual = findTempDirectory();
  // A workload run as root may switch to a user who cannot reach TMPDIR.
  if (::geteuid() == 0 && !canOthersReach(Usual) && ::access("/tmp", W_OK) == 0)
    return makeTempDirectory("/tmp", Prefix);
  return makeTempDirectory(Usual, Prefix);
}

std::string ProfileInbox::placeholder() const {
  std::string Path = prefix();
  size_t Start = Directory.rfind('/') + 1, Size = Directory.size() - Start;
  return Path.replace(Start, Size, Size, 'x');
}

Error ProfileInbox::open() {
  Expected<TempPath> Made = makeInboxParent();
  if (!Made)
    return Made.takeError();
  const std::string &Outer = Parent.emplace(std::move(*Made)).path();
  std::random_device Random;
  Directory = formatv("{0}/{1:x-8}{2:x-8}{3:x-8}{4:x-8}", Outer, Random(),
                      Random(), Random(), Random());
  if (::mkdir(Directory.c_str(), 0700) != 0 ||
      ::chmod(Directory.c_str(), 01733) != 0 ||
      ::chmod(Outer.c_str(), 0711) != 0)
    return failErrno(errno, "cannot make a directory in '" + Outer + "'",
                     "set TMPDIR to a place that you can write to");
  return watchPath(Directory, IN_CLOSE_WRITE).moveInto(Watch);
}

Error ProfileInbox::take(const std::string &Path) {
  if (Path == prefix())
    return Error::success(); // The instrumented binary, not a profile.
  // BOLT's runtime appends ".PID.fdata" to the prefix.
  StringRef Suffix = StringRef(Path).substr(prefix().size() + 1);
  if (pid_t Pid; !Suffix.consumeInteger(10, Pid))
    Writers.insert(Pid);
  if (uint64_t Size = 0; llvm::sys::fs::file_size(Path, Size) || !Size) {
    ::unlink(Path.c_str()); // The process ran none of the binary's code.
    return Error::success();
  }
  Expected<LineReader> Lines = LineReader::open(Path);
  ::unlink(Path.c_str());
  Expected<FdataSum::ParsedFile> File =
      Lines ? Sum.read(*Lines) : Lines.takeError();
  if (!File)
    return fail("a process wrote a damaged profile: " +
                    takeDiagnostic(File.takeError()).Message,
                "see that TMPDIR has room");
  Sum.add(std::move(*File), /*Weight=*/1);
  ++Received;
  return Error::success();
}

Error ProfileInbox::takeClosed() {
  std::array<uint8_t, 4096> Buffer;
  for (ssize_t Size;
       (Size = ::read(Watch.get(), Buffer.data(), Buffer.size())) > 0;)
    for (ByteCursor Events(Bytes(Buffer).first(Size));
         !Events.rest().empty();) {
      Events.skip(offsetof(inotify_event, len));
      StringRef Name = Events.readPadded(Events.read<uint32_t>());
      if (Error Err = Name.empty() ? Error::success()
                                   : take((Directory + "/" + Name).str()))
        return Err;
    }
  return Error::success();
}

Error ProfileInbox::receive(const std::atomic<bool> &IsOver) {
  for (pollfd Polled{Watch.get(), POLLIN, 0}; !IsOver; ::poll(&Polled, 1, 10))
    if (Error Err = takeClosed())
      return Err;
  std::error_code Code;
  for (llvm::sys::fs::directory_iterator Entry(Directory, Code), End;
       !Code && Entry != End; Entry.increment(Code))
    if (Error Err = take(Entry->path()))
      return Err;
  return Error::success();
}

} // namespace zbrs
