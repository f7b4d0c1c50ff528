//===- ProfileInbox.cpp - Adds up profiles as they are written ------------===//

#include "ProfileInbox.h"

#include "zbrs/Harness/StandIn.h"

#include "llvm/Support/FileSystem.h"

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

namespace zbrs {

Error ProfileInbox::open() {
  if (std::error_code Code = llvm::sys::fs::create_directory(Directory))
    return failErrno(Code.value(), "cannot make '" + Directory + "'",
                     "set TMPDIR to a place that you can write to");
  return watchPath(Directory, IN_CLOSE_WRITE).moveInto(Watch);
}

Error ProfileInbox::take(const std::string &Path) {
  if (uint64_t Size = 0; llvm::sys::fs::file_size(Path, Size) || !Size) {
    ::unlink(Path.c_str()); // It ran none of the binary's code.
    return Error::success();
  }
  Expected<LineReader> Lines = LineReader::open(Path);
  ::unlink(Path.c_str());
  Expected<FdataReader> Reader =
      Lines ? FdataReader::open(*Lines) : Lines.takeError();
  Expected<FdataSum::ParsedFile> File =
      Reader ? Sum.read(*Reader) : Reader.takeError();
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
