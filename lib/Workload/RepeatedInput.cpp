//===- RepeatedInput.cpp - The same standard input for every run ----------===//

#include "zbrs/Workload/RepeatedInput.h"

#include "zbrs/Support/SignalRelay.h"

#include <array>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <thread>
#include <unistd.h>

namespace zbrs {

RepeatedInput::RepeatedInput(bool IsRepeated)
    : IsRepeated(IsRepeated), Start(::lseek(STDIN_FILENO, 0, SEEK_CUR)),
      Source(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)) {}

/// Waits for \p Event on \p Descriptor. Returns false once \p Stop is readable.
static bool awaitReady(int Descriptor, short Event, int Stop) {
  std::array<pollfd, 2> Watched{{{Descriptor, Event, 0}, {Stop, POLLIN, 0}}};
  while (::poll(Watched.data(), Watched.size(), -1) < 0 && errno == EINTR)
    continue;
  return !Watched[1].revents;
}

std::error_code RepeatedInput::feed(FileDescriptor Pipe, int Stop) {
  std::vector<uint8_t> Buffer(1 << 16);
  for (off_t Sent = 0; awaitReady(Pipe.get(), POLLOUT, Stop);) {
    ssize_t Size = ::pread(Seen.get(), Buffer.data(), Buffer.size(), Sent);
    if (Size < 0)
      return llvm::errnoAsErrorCode();
    if (Size > 0) {
      Sent += std::max<ssize_t>(::write(Pipe.get(), Buffer.data(), Size), 0);
      continue;
    }
    if (IsDrained || !awaitReady(Source.get(), POLLIN, Stop))
      break;
    Size = ::read(Source.get(), Buffer.data(), Buffer.size());
    if (Size <= 0)
      IsDrained = Size == 0 || errno != EAGAIN;
    else if (auto Code = writeAll(Seen.get(), Bytes(Buffer).first(Size)))
      return Code;
  }
  return {};
}

Error RepeatedInput::relay(llvm::function_ref<Error()> Run) {
  auto Failed = [](std::error_code Code) {
    return failErrno(Code.value(), "cannot keep standard input for another run",
                     "redirect it from a file, or set TMPDIR to a larger disk");
  };
  if (std::error_code Code = Seen ? std::error_code() : openUnlinked(Seen))
    return Failed(Code);
  FileDescriptor Stop(::eventfd(0, EFD_CLOEXEC));
  int Ends[2];
  if (!Stop || ::pipe2(Ends, O_CLOEXEC) != 0)
    return Failed(llvm::errnoAsErrorCode());
  FileDescriptor Reader(Ends[0]), Writer(Ends[1]);
  ::fcntl(Writer.get(), F_SETFL, O_NONBLOCK);
  ::dup2(Reader.get(), STDIN_FILENO);

  std::error_code Code;
  std::thread Feeder = withSignalsBlocked([&] {
    return std::thread([&] { Code = feed(std::move(Writer), Stop.get()); });
  });

  Error Err = Run();
  ::eventfd_write(Stop.get(), 1);
  Feeder.join();
  ::dup2(Source.get(), STDIN_FILENO);
  return Code ? llvm::joinErrors(Failed(Code), std::move(Err)) : std::move(Err);
}

Error RepeatedInput::supply(llvm::function_ref<Error()> Run) {
  if (!IsRepeated || !Source)
    return Run();
  if (Start < 0)
    return relay(Run);
  ::lseek(STDIN_FILENO, Start, SEEK_SET);
  return Run();
}

} // namespace zbrs
