//===- StepTracer.cpp - The step source -----------------------------------===//
//
// The tracer stays attached to every thread. One loop waits for any thread and
// never for a particular one, so that no thread can block another.
//
//===----------------------------------------------------------------------===//

#include "Launch.h"
#include "ShortTransfer.h"
#include "Sources.h"
#include "Stepper.h"
#include "TraceWriter.h"

#include "zbrs/Support/SignalRelay.h"

#include <linux/auxvec.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace zbrs {

using namespace std::chrono_literals;

namespace {

struct SteppedThread {
  explicit SteppedThread(pid_t Tid) : Handle(Tid) {}
  pid_t tid() const { return Handle.tid(); }
  /// Whether an interrupt, a transfer or stepping must end before detaching.
  bool isBusy() const { return IsDue || Transfer || Steps; }

  Tracee Handle;
  /// The thread has been interrupted, and a stack is to begin at its next stop.
  bool IsDue = false;
  std::optional<Stepper> Steps;
  std::optional<ShortTransfer> Transfer;
  /// With SkipLoader, the address at which the thread's first stack begins.
  std::optional<uint64_t> EntryPoint;
  /// The thread's CPU time when its last stack ended.
  Time LastStack{};
};

class StepTracer {
public:
  StepTracer(Workload &Program, const SoftOptions &Options, perf::Writer &Out,
             Monitor &Watch)
      : Program(Program), Options(Options), Watch(Watch), Out(Out),
        Log(this->Out) {}

  /// Call with the program stopped at its first exec.
  Expected<SoftResult> run();

private:
  using Thread = SteppedThread;

  void handleStops();
  void handle(pid_t Tid, int Status);
  void handleExit(pid_t Tid, int Status);
  void handleExec(pid_t Pid);
  void handleSignal(Thread &T, int Signal);
  void handleInterrupt(Thread &T, int Signal);
  void handleSystemCall(Thread &T);
  void adopt(pid_t Tid, std::optional<pid_t> Parent);
  void tick();
  void windDown();
  bool isDone() const;

  void beginStack(Thread &T);
  void endStack(Thread &T);
  void note(Thread &T, const Progress &Move);
  void resume(Thread &T, int Signal = 0);
  void stopAgainSoon(Thread &T);
  void repairCall(Thread &T, int Signal);

  Workload &Program;
  const SoftOptions &Options;
  Monitor &Watch;
  StackWriter Out;
  TraceWriter Log;
  std::map<pid_t, Thread> Threads;
  Time NextTick{};
  /// Set when sampling ends: the deadline for resumed transfers to finish.
  std::optional<Time> GraceEnd;
  /// The recording is over, and each thread is detached at its next stop.
  bool IsLeaving = false;
};

} // namespace

static Time cpuTimeOf(pid_t Tid) {
  return proc::readSchedStat(Tid).value_or(proc::SchedStat()).Ran;
}

void StepTracer::beginStack(Thread &T) {
  if (T.Steps || GraceEnd || !Log.canFollow(T.tid()))
    return;
  Log.updateMappings(T.tid());
  T.Steps.emplace(T.Handle, Log.memory(T.tid()));
  if (std::optional<uint64_t> Entry = std::exchange(T.EntryPoint, {}))
    T.Steps->skipTo(*Entry);
}

void StepTracer::endStack(Thread &T) {
  if (!T.Steps)
    return;
  T.Steps.reset();
  Log.closeStack(T.tid());
  T.LastStack = cpuTimeOf(T.tid());
}

void StepTracer::note(Thread &T, const Progress &Move) {
  bool IsFull =
      Move.Branch && Log.addBranch(T.tid(), *Move.Branch) == Options.Depth;
  if (Move.MayHaveMapped)
    Log.updateMappings(T.tid());
  if (!IsFull && !Move.IsGap)
    return;
  if (Options.EveryBranch)
    Log.closeStack(T.tid());
  else
    endStack(T);
}

/// With EveryBranch, interrupts the thread so that no code runs unrecorded.
void StepTracer::stopAgainSoon(Thread &T) {
  T.IsDue = Options.EveryBranch && !IsLeaving;
  if (T.IsDue)
    T.Handle.interrupt();
}

/// Restarts or resumes a system call that was cut short by a stop for \p Signal
/// (0 for none). Under ptrace, even an ignored signal interrupts a call.
void StepTracer::repairCall(Thread &T, int Signal) {
  if (T.Transfer)
    std::exchange(T.Transfer, std::nullopt)->cancel();
  T.Handle.undoInterruption();
  // A signal with a handler would cut the call short without tracing, too.
  if (!IsLeaving && !(Signal && proc::readStatus(T.tid()).catches(Signal)))
    T.Transfer = ShortTransfer::find(T.Handle, Log.memory(T.tid()));
  if (T.Transfer)
    T.Transfer->begin();
}

void StepTracer::resume(Thread &T, int Signal) {
  if (T.Transfer) {
    T.Handle.resume(Tracee::Resume::ToSystemCall, Signal);
  } else if (IsLeaving && !(T.Steps && T.Steps->awaitsTrap())) {
    endStack(T);
    T.Handle.undoInterruption();
    T.Handle.detach(Signal);
    Threads.erase(T.tid());
  } else if (T.Steps) {
    T.Steps->advance();
  } else {
    T.Handle.resume(Tracee::Resume::Freely, Signal);
  }
}

void StepTracer::handleSignal(Thread &T, int Signal) {
  if (T.Steps) {
    Progress Move = T.Steps->onSignal(Signal);
    note(T, Move);
    if (!Move.IsSignal)
      return resume(T);
    endStack(T);
  }
  repairCall(T, Signal);
  T.IsDue = false;
  if (!T.Transfer)
    stopAgainSoon(T);
  resume(T, Signal);
}

/// Handles PTRACE_EVENT_STOP: our interrupt, a new task, or job control.
void StepTracer::handleInterrupt(Thread &T, int Signal) {
  if (Signal != SIGTRAP && !IsLeaving) {
    T.IsDue &= Options.EveryBranch; // Drop a sample that job control delays.
    T.Handle.listen();
    if (T.tid() == Program.pid())
      SignalRelay::followStop();
    return;
  }
  if (!T.Steps)
    repairCall(T, 0);
  if (std::exchange(T.IsDue, false) && !T.Transfer)
    beginStack(T);
  resume(T);
}

void StepTracer::handleSystemCall(Thread &T) {
  if (T.Steps) {
    Progress Move = T.Steps->onSystemCallStop();
    // Threads that are not being stepped may have mapped code during this call.
    Move.MayHaveMapped |= !Options.EveryBranch;
    note(T, Move);
  } else if (T.Transfer && T.Transfer->onSystemCallStop()) {
    // No other stop need follow: an interrupted recvmmsg leaves its error on
    // the socket, where it fails the next call at once.
    if (std::exchange(T.Transfer, std::nullopt)->wasCutShort())
      repairCall(T, 0);
    if (Options.EveryBranch && !T.Transfer)
      beginStack(T);
  }
}

/// Registers a new task once: its first stop and the fork event can race.
void StepTracer::adopt(pid_t Tid, std::optional<pid_t> Parent) {
  if (Threads.contains(Tid))
    return;
  proc::TaskStatus Status = proc::readStatus(Tid);
  if (Status.TracerPid != ::gettid())
    return; // The task has already exited or been detached.
  Log.fork(Tid, Status.Pid,
           Parent.value_or(Status.Pid == Tid ? Status.ParentPid : Status.Pid));
  Threads.try_emplace(Tid, Tid).first->second.IsDue = Options.EveryBranch;
}

void StepTracer::handleExec(pid_t Pid) {
  // Whichever thread called exec has taken over the id of the leader.
  if (pid_t Former = Tracee(Pid).eventTid(); Former != Pid)
    handleExit(Former, 0);
  if (auto Leader = Threads.extract(Pid))
    if (std::optional<Stepper> &Steps = Leader.mapped().Steps)
      Steps->forgetSignalMask();
  Thread &T = Threads.try_emplace(Pid, Pid).first->second;
  if (Options.SkipLoader)
    T.EntryPoint = proc::readAuxiliary(Pid, AT_ENTRY);
  Log.exec(Pid);
  stopAgainSoon(T);
  resume(T);
}

void StepTracer::handleExit(pid_t Tid, int Status) {
  if (Threads.erase(Tid))
    Log.exit(Tid);
  if (Tid == Program.pid()) {
    Program.noteEnd(Status);
    windDown();
  }
}

void StepTracer::handle(pid_t Tid, int Status) {
  if (!WIFSTOPPED(Status))
    return handleExit(Tid, Status);
  int Event = Status >> 16;
  if (Event == PTRACE_EVENT_EXEC)
    return handleExec(Tid);
  adopt(Tid, std::nullopt);
  auto Found = Threads.find(Tid);
  if (Found == Threads.end())
    return;
  Thread &T = Found->second;

  int Signal = WSTOPSIG(Status);
  if (Event == PTRACE_EVENT_STOP)
    return handleInterrupt(T, Signal);
  if (Event) {
    adopt(T.Handle.eventTid(), Tid);
    T.IsDue = false; // Any ptrace stop consumes a pending interrupt.
  } else if (Signal == Tracee::SystemCallStop) {
    handleSystemCall(T);
  } else {
    return handleSignal(T, Signal);
  }
  resume(T);
}

void StepTracer::handleStops() {
  // waitpid() favours some threads, so gather all stops before resuming any.
  // Otherwise a spinning thread could starve the thread that it waits for.
  llvm::SmallVector<std::pair<pid_t, int>> Stops;
  do {
    int Status;
    pid_t Tid = ::waitpid(-1, &Status, __WALL | (Stops.empty() ? 0 : WNOHANG));
    if (Tid < 0 && errno == ECHILD && Stops.empty())
      Threads.clear();
    if (Tid <= 0)
      break;
    Stops.emplace_back(Tid, Status);
  } while (Stops.size() < Threads.size());
  for (auto [Tid, Status] : Stops)
    handle(Tid, Status);
}

/// Interrupts each running thread that has used a sampling period of CPU time
/// since its last stack.
void StepTracer::tick() {
  Time Now = readClock(), Period(Options.periodInNanoseconds());
  if (Options.EveryBranch || Now < NextTick)
    return;
  NextTick = Now + Period / 2;
  for (auto &[Tid, T] : Threads)
    if (!T.isBusy() && Log.canFollow(Tid) &&
        cpuTimeOf(Tid) - T.LastStack >= Period &&
        proc::readStat(Tid).IsRunnable) {
      T.LastStack += Period;
      T.IsDue = true;
      T.Handle.interrupt();
    }
}

/// Starts detaching once no transfer would be cut short, or after a grace time.
/// Only busy threads need a stop; the tracer's exit detaches the others.
void StepTracer::windDown() {
  if (!GraceEnd)
    GraceEnd = readClock() + 2s;
  bool MustWait = readClock() < *GraceEnd &&
                  llvm::any_of(
                      llvm::make_second_range(Threads),
                      [&](const Thread &T) {
                        return T.Transfer || (T.IsDue && !Options.EveryBranch);
                      });
  if (MustWait || std::exchange(IsLeaving, true))
    return;
  for (auto &[Tid, T] : Threads)
    if (T.isBusy())
      T.Handle.interrupt();
}

bool StepTracer::isDone() const {
  return Threads.empty() ||
         (IsLeaving && llvm::none_of(llvm::make_second_range(Threads),
                                     std::mem_fn(&Thread::isBusy)));
}

Expected<SoftResult> StepTracer::run() {
  std::optional<Diagnostic> WriteFailure;
  Alarm Ticks;
  Ticks.repeat(std::min<Time>(
      Options.EveryBranch ? 1s : Time(Options.periodInNanoseconds()), 50ms));
  Watch.start();
  handleExec(Program.pid());
  while (!isDone()) {
    handleStops();
    if (Error Err = WriteFailure ? Error::success() : Out.checkpoint())
      WriteFailure = takeDiagnostic(std::move(Err));
    if (GraceEnd || WriteFailure || !Out.mayGoOn(Watch))
      windDown();
    else
      tick();
  }
  if (WriteFailure)
    return fail(*WriteFailure);
  return Out.takeResult();
}

Expected<SoftResult> traceSteps(Workload &Program, const SoftOptions &Options,
                                perf::Writer &Out, Monitor &Watch,
                                llvm::function_ref<void()> OnStart) {
  // Trace from a new thread, whose exit detaches all tracees. It handles
  // signals in place of this thread.
  std::optional<Expected<SoftResult>> Result;
  sigset_t All, Own;
  sigfillset(&All);
  ::pthread_sigmask(SIG_SETMASK, &All, &Own);
  std::thread([&] {
    ::pthread_sigmask(SIG_SETMASK, &Own, nullptr);
    if (Error Err = launchTraced(Program)) {
      Result.emplace(std::move(Err));
      return;
    }
    OnStart();
    Result.emplace(StepTracer(Program, Options, Out, Watch).run());
  }).join();
  ::pthread_sigmask(SIG_SETMASK, &Own, nullptr);
  return std::move(*Result);
}

} // namespace zbrs
