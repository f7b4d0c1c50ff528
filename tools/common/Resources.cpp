//===- Resources.cpp - Memory, threads and files of a batch tool ----------===//

#include "Resources.h"

#include "llvm/Support/ErrorHandling.h"

#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <malloc.h>
#include <new>
#include <unistd.h>

namespace zbrs {

// All of this runs where nothing may be allocated.

static StringRef FailingTool;

[[noreturn]] static void exitWith(std::initializer_list<StringRef> Message,
                                  StringRef Note) {
  // Several threads can get here at once.
  for (static std::atomic_flag IsTaken; IsTaken.test_and_set();)
    ::pause();
  auto Print = [](std::initializer_list<StringRef> Parts) {
    for (StringRef Part : Parts)
      if (::write(STDERR_FILENO, Part.data(), Part.size()) < 0)
        return;
  };
  Print({FailingTool, ": error: "});
  Print(Message);
  Print({"\n", FailingTool, ": note: ", Note, "\n"});
  ::_exit(1);
}

[[noreturn]] static void exitForMemory() {
  exitWith({"out of memory"}, "allow the process more (see ulimit -v), or use "
                              "fewer cores, as with taskset");
}

/// Returns the name of the file that is mapped at \p Address, or nothing.
static StringRef findMappedFile(uintptr_t Address) {
  static char Buffer[1 << 20];
  size_t Size = 0;
  int File = ::open("/proc/self/maps", O_RDONLY);
  for (ssize_t More;
       (More = ::read(File, Buffer + Size, sizeof(Buffer) - Size)) > 0;)
    Size += More;
  for (StringRef Line, Rest(Buffer, Size); !Rest.empty();) {
    std::tie(Line, Rest) = Rest.split('\n');
    uintptr_t Start = 0, End = 0;
    if (!Line.consumeInteger(16, Start) && Line.consume_front("-") &&
        !Line.consumeInteger(16, End) && Start <= Address && Address < End)
      return Line.substr(Line.find('/'));
  }
  return "";
}

static void onBusError(int Signal, siginfo_t *Info, void *) {
  if (Info->si_code == BUS_ADRERR)
    if (StringRef Name = findMappedFile(uintptr_t(Info->si_addr));
        !Name.empty())
      exitWith(
          {"'", Name, "' was cut short, or its disk failed, while it was read"},
          "run again when nothing is writing to the file");
  std::signal(Signal, SIG_DFL);
  std::raise(Signal);
}

void keepFreedMemory() {
  ::mallopt(M_MMAP_THRESHOLD, 16 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
  ::mallopt(M_TOP_PAD, 2 << 20);
}

void exitOnLackOfResources(StringRef Tool) {
  FailingTool = Tool;
  std::signal(SIGXFSZ, SIG_IGN); // write() then returns an error.

  struct sigaction Action = {};
  Action.sa_sigaction = onBusError;
  Action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &Action, nullptr);

  std::set_new_handler(exitForMemory);
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitForMemory(); });
  // TBB throws these, on any of its threads.
  static std::terminate_handler Earlier = std::set_terminate([] {
    try {
      if (std::exception_ptr Thrown = std::current_exception())
        std::rethrow_exception(Thrown);
    } catch (const std::bad_alloc &) {
      exitForMemory();
    } catch (const std::exception &Problem) {
      if (StringRef(Problem.what()).starts_with("pthread_create"))
        exitWith({"cannot start a thread"},
                 "allow the process more (see ulimit -u and -v), or use fewer "
                 "cores, as with taskset");
    }
    Earlier();
  });
}

} // namespace zbrs
