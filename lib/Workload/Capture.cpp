//===- Capture.cpp - Reads what a process prints, as it comes -------------===//

#include "Capture.h"

#include "zbrs/Support/SignalRelay.h"

#include <array>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace zbrs {

Expected<std::unique_ptr<Capture>> Capture::start(Sink Consume) {
  std::unique_ptr<Capture> Result(new Capture(std::move(Consume)));
  std::array<int, 2> Ends{};
  Result->Stop = FileDescriptor(::eventfd(0, EFD_CLOEXEC));
  if (!Result->Stop || ::pipe2(Ends.data(), O_CLOEXEC) != 0)
    return failErrno(errno, "cannot make a pipe", "raise 'ulimit -n'");
  Result->Reader = FileDescriptor(Ends[0]);
  Result->Writer = FileDescriptor(Ends[1]);
  ::fcntl(Ends[0], F_SETFL, O_NONBLOCK);
  // Enlarge the pipe, since blocking on a full one would distort the timings.
  ::fcntl(Ends[0], F_SETPIPE_SZ, 1 << 20);
  Result->Thread = withSignalsBlocked(
      [&] { return std::thread(&Capture::read, Result.get()); });
  return Result;
}

Capture::~Capture() {
  if (!Thread.joinable())
    return;
  ::eventfd_write(Stop.get(), 1);
  Thread.join();
}

void Capture::read() {
  constexpr size_t TailSize = 2000;
  std::vector<char> Buffer(1 << 16);
  std::array<pollfd, 2> Watched{
      {{Reader.get(), POLLIN, 0}, {Stop.get(), POLLIN, 0}}};
  while (!Watched[1].revents) {
    ::poll(Watched.data(), Watched.size(), -1);
    ssize_t Size = ::read(Reader.get(), Buffer.data(), Buffer.size());
    if (Size < 0)
      continue;
    std::scoped_lock Guard(Lock);
    if (Size == 0) {
      IsAtEnd = true;
      Changed.notify_one();
      return;
    }
    if (IsFinished)
      continue;
    StringRef Text(Buffer.data(), Size);
    if (Consume)
      Consume(Text);
    Tail += Text.take_back(TailSize);
    Tail.erase(0, Tail.size() - std::min(Tail.size(), TailSize));
  }
}

bool Capture::finish(std::chrono::steady_clock::time_point Deadline) {
  Writer = {};
  std::unique_lock Guard(Lock);
  Changed.wait_until(Guard, Deadline, [&] { return IsAtEnd; });
  IsFinished = true;
  return IsAtEnd;
}

} // namespace zbrs
