//===- Resources.cpp - Memory, threads and files of a batch tool ----------===//

#include "Resources.h"

#include "zbrs/Support/ReadingScope.h"
#include "zbrs/Support/TempPath.h"

#include "llvm/Support/ErrorHandling.h"

#include <atomic>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <malloc.h>
#include <new>
#include <unistd.h>

namespace zbrs {

// All of this runs where nothing may be allocated.

static StringRef FailingTool;
static pid_t ToolPid;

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
  // A child that has yet to call exec does not own the files.
  if (::getpid() == ToolPid)
    TempPath::removeAll();
  ::_exit(1);
}

[[noreturn]] static void exitForMemory() {
  if (StringRef Input = ReadingScope::current(); !Input.empty())
    exitWith({"out of memory while reading ", Input},
             "if it is damaged, build the file again; otherwise allow the "
             "process more (see ulimit -v)");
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

[[noreturn]] static void exitForCrash(StringRef Cause) {
  if (StringRef Input = ReadingScope::current(); !Input.empty())
    exitWith({"cannot read ", Input, ": LLVM's reader crashed (", Cause, ")"},
             "it is probably damaged; build the file again, or without -g");
  exitWith({"internal failure (", Cause, ")"},
           "an input may be damaged, or have changed while it was read; if "
           "not, report this as a bug of zbrs");
}

static void onFatalSignal(int Signal, siginfo_t *Info, void *) {
  // Whoever sends such a signal from outside wants a core dump.
  if (Info->si_code <= 0 && Info->si_pid != ::getpid()) {
    std::signal(Signal, SIG_DFL);
    std::raise(Signal);
    return;
  }
  if (Signal == SIGBUS && Info->si_code == BUS_ADRERR)
    if (StringRef Name = findMappedFile(uintptr_t(Info->si_addr));
        !Name.empty())
      exitWith(
          {"'", Name, "' was cut short, or its disk failed, while it was read"},
          "run again when nothing is writing to the file");
  exitForCrash(::sigdescr_np(Signal));
}

static void handleFatalSignals() {
  // A cycle in the input can use up the thread's own stack.
  static char Stack[1 << 17];
  stack_t Alternate = {};
  if (::sigaltstack(nullptr, &Alternate) == 0 && !Alternate.ss_sp) {
    Alternate = {.ss_sp = Stack, .ss_flags = 0, .ss_size = sizeof(Stack)};
    ::sigaltstack(&Alternate, nullptr);
  }

  struct sigaction Action = {}, Earlier = {};
  Action.sa_sigaction = onFatalSignal;
  Action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  ::sigaction(SIGBUS, &Action, nullptr);
  // A sanitizer's handler says more about a crash, so it stays.
  for (int Signal : {SIGSEGV, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    if (::sigaction(Signal, nullptr, &Earlier) == 0 &&
        Earlier.sa_handler == SIG_DFL)
      ::sigaction(Signal, &Action, nullptr);
}

void keepFreedMemory() {
  ::mallopt(M_MMAP_THRESHOLD, 16 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
  ::mallopt(M_TOP_PAD, 2 << 20);
}

void exitOnLackOfResources(StringRef Tool) {
  std::signal(SIGXFSZ, SIG_IGN); // write() then returns an error.
  exitOnFatalFault(Tool);
}

void exitOnFatalFault(StringRef Tool) {
  FailingTool = Tool;
  ToolPid = ::getpid();
  handleFatalSignals();
  llvm::install_fatal_error_handler(
      [](void *, const char *Reason, bool) { exitForCrash(Reason); });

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
