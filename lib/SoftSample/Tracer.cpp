//===- Tracer.cpp - Follows the tasks of a workload -----------------------===//
//
// One loop waits for every thread and never for a particular one, so that no
// thread can hold up another. The Schedule says whom to stop; the Forecaster
// or a Stepper gets the branches, and the Journal writes them down.
//
//===----------------------------------------------------------------------===//

#include "Forecaster.h"
#include "Journal.h"
#include "Launch.h"
#include "Schedule.h"
#include "ShortTransfer.h"
#include "Stepper.h"

#include "zbrs/Record/SignalRelay.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace zbrs {
namespace {

struct Thread {
  explicit Thread(pid_t Tid) : Handle(Tid) {}
  pid_t tid() const { return Handle.tid(); }
  /// Whether something of ours is under way in it.
  bool isBusy() const { return IsDue || Steps || Transfer; }

  Tracee Handle;
  /// It has been interrupted, and a stack is to begin where it stops.
  bool IsDue = false;
  /// Present while a stack is being taken.
  std::optional<Stepper> Steps;
  /// Present, in place of Steps, while a call that we cut short is finished.
  std::optional<ShortTransfer> Transfer;
  /// The first stack is to begin only here.
  std::optional<uint64_t> EntryPoint;
};

class Tracer {
public:
  Tracer(Workload *Program, const SoftOptions &Options, perf::Writer &Out,
         Monitor &Watch)
      : Program(Program), Root(Program ? Program->pid() : 0), Options(Options),
        Out(Out), Watch(Watch), Log(Out), Ahead(Options, Log), Clock(Options) {}

  /// Follows \p Attached, or else the program, which has just been launched.
  Expected<SoftResult> run(llvm::ArrayRef<perf::TaskId> Attached);

private:
  void handleStops();
  void handle(pid_t Tid, int Status);
  void handleExit(pid_t Tid, int Status);
  void handleExec(pid_t Pid);
  void handleSignal(Thread &T, int Signal);
  void handleInterrupt(Thread &T, int Signal);
  void handleSystemCall(Thread &T);
  void adopt(pid_t Tid, std::optional<pid_t> Parent);
  void tick();
  void leave();
  bool isDone() const;

  void beginStack(Thread &T);
  void endStack(Thread &T);
  void note(Thread &T, const Progress &Made);
  void resume(Thread &T, int Signal = 0);
  void stopAgainSoon(Thread &T);
  void repairCall(Thread &T, int Signal);

  Workload *Program;
  pid_t Root;
  const SoftOptions &Options;
  const perf::Writer &Out;
  Monitor &Watch;
  Journal Log;
  Forecaster Ahead;
  Schedule Clock;
  std::map<pid_t, Thread> Threads;
  bool HasRootEnded = false;
  /// The recording is over, and each thread is let go at its next stop.
  bool IsLeaving = false;
};

} // namespace

void Tracer::beginStack(Thread &T) {
  if (T.Steps || IsLeaving || !Log.canFollow(T.tid()))
    return;
  if (Options.Interprets)
    return Ahead.foresee(T.Handle);
  Clock.suspend(T.tid());
  Log.updateMappings(T.tid());
  T.Steps.emplace(T.Handle, Log.memory(T.tid()));
  if (T.EntryPoint)
    T.Steps->skipTo(*std::exchange(T.EntryPoint, std::nullopt));
}

void Tracer::endStack(Thread &T) {
  if (!T.Steps)
    return;
  Log.closeStack(T.tid());
  T.Steps.reset();
  Clock.resume(T.tid());
}

void Tracer::note(Thread &T, const Progress &Made) {
  bool IsFull =
      Made.Branch && Log.addBranch(T.tid(), *Made.Branch) == Options.Depth;
  if (Made.MayHaveMapped)
    Log.updateMappings(T.tid());
  if (!IsFull && !Made.IsGap)
    return;
  if (Options.EveryBranch)
    Log.closeStack(T.tid());
  else
    endStack(T);
}

/// When every branch is wanted, stops the thread before it runs any code.
void Tracer::stopAgainSoon(Thread &T) {
  T.IsDue = Options.EveryBranch && !IsLeaving;
  if (T.IsDue)
    T.Handle.interrupt();
}

/// Hides from the program that a stop, for \p Signal or for none, disturbed its
/// system call. Even an ignored signal wakes a thread that is traced.
void Tracer::repairCall(Thread &T, int Signal) {
  if (T.Transfer)
    std::exchange(T.Transfer, std::nullopt)->cancel();
  T.Handle.undoInterruption();
  if (!IsLeaving)
    T.Transfer = ShortTransfer::begin(T.Handle);
  if (T.Transfer && Signal && proc::readStatus(T.tid()).catches(Signal))
    std::exchange(T.Transfer, std::nullopt)->cancel();
}

void Tracer::resume(Thread &T, int Signal) {
  if (T.Transfer) {
    T.Handle.resume(Tracee::Resume::ToSystemCall, Signal);
  } else if (IsLeaving && !(T.Steps && T.Steps->awaitsTrap())) {
    // A trap that came after the thread was let go would kill it.
    endStack(T);
    T.Handle.undoInterruption();
    T.Handle.detach(Signal);
    Clock.remove(T.tid());
    Threads.erase(T.tid());
  } else if (T.Steps) {
    T.Steps->advance();
  } else {
    T.Handle.resume(Tracee::Resume::Freely, Signal);
  }
}

void Tracer::handleSignal(Thread &T, int Signal) {
  if (T.Steps) {
    Progress Made = T.Steps->onSignal(Signal);
    note(T, Made);
    if (!Made.IsSignal)
      return resume(T);
    endStack(T);
  }
  repairCall(T, Signal);
  if (!T.Transfer)
    stopAgainSoon(T);
  resume(T, Signal);
}

/// Our own interrupt, a new task's first stop, or job control.
void Tracer::handleInterrupt(Thread &T, int Signal) {
  if (Signal != SIGTRAP && !IsLeaving) {
    T.IsDue &= Options.EveryBranch; // A stack would not begin at its tick.
    T.Handle.listen();
    if (T.tid() == Root)
      SignalRelay::followStop();
    return;
  }
  if (!T.Steps)
    repairCall(T, 0);
  if (std::exchange(T.IsDue, false) && !T.Transfer)
    beginStack(T);
  resume(T);
  Ahead.write();
}

void Tracer::handleSystemCall(Thread &T) {
  if (T.Steps) {
    Progress Made = T.Steps->onSystemCallStop();
    // While it slept, threads that run freely may have mapped code too.
    Made.MayHaveMapped |= !Options.EveryBranch;
    note(T, Made);
  } else if (T.Transfer && T.Transfer->onSystemCallStop()) {
    T.Transfer.reset();
    if (Options.EveryBranch)
      beginStack(T);
  }
}

/// A new task's first stop and its parent's event come in either order.
void Tracer::adopt(pid_t Tid, std::optional<pid_t> Parent) {
  if (Threads.contains(Tid))
    return;
  proc::TaskStatus Status = proc::readStatus(Tid);
  if (Status.TracerPid != ::gettid())
    return; // It has come and gone already.
  Log.fork(Tid, Status.Pid,
           Parent.value_or(Status.Pid == Tid ? Status.ParentPid : Status.Pid));
  Threads.try_emplace(Tid, Tid).first->second.IsDue = Options.EveryBranch;
  Clock.add(Tid);
}

void Tracer::handleExec(pid_t Pid) {
  // Whichever thread called exec has taken over the id of the leader.
  if (pid_t Former = Tracee(Pid).eventTid(); Former != Pid)
    handleExit(Former, 0);
  if (auto Old = Threads.extract(Pid); Old && Old.mapped().Steps)
    Old.mapped().Steps->forgetSignalMask();
  Thread &T = Threads.try_emplace(Pid, Pid).first->second;
  Log.exec(Pid);
  Clock.add(Pid);
  if (Options.SkipLoader)
    T.EntryPoint = proc::readEntryPoint(Pid);
  stopAgainSoon(T);
  resume(T);
}

void Tracer::handleExit(pid_t Tid, int Status) {
  if (Threads.erase(Tid))
    Log.exit(Tid);
  Clock.remove(Tid);
  if (Tid == Root && !std::exchange(HasRootEnded, true)) {
    Program->noteEnd(Status);
    leave();
  }
}

void Tracer::handle(pid_t Tid, int Status) {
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

  constexpr int SystemCallStop = SIGTRAP | 0x80;
  int Signal = WSTOPSIG(Status);
  if (Event == PTRACE_EVENT_STOP)
    return handleInterrupt(T, Signal);
  if (Event) {
    adopt(T.Handle.eventTid(), Tid);
    T.IsDue = false; // Any stop uses up a pending interrupt.
  } else if (Signal == SystemCallStop) {
    handleSystemCall(T);
  } else {
    return handleSignal(T, Signal);
  }
  resume(T);
}

void Tracer::handleStops() {
  // waitpid() favours some threads, so gather all stops before resuming any.
  // Otherwise one that spins could starve the one that it waits for.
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

void Tracer::tick() {
  pid_t Due = Clock.nextDue([&](pid_t Tid) {
    auto Found = Threads.find(Tid);
    return !Options.EveryBranch && Found != Threads.end() &&
           !Found->second.isBusy() && Log.canFollow(Tid);
  });
  if (!Due)
    return;
  Thread &T = Threads.at(Due);
  T.IsDue = true;
  T.Handle.interrupt();
}

/// The kernel lets the other threads go when ours exits, without waking them.
void Tracer::leave() {
  if (std::exchange(IsLeaving, true))
    return;
  for (auto &[Tid, T] : Threads)
    if (T.isBusy())
      T.Handle.interrupt();
}

bool Tracer::isDone() const {
  return Threads.empty() ||
         (IsLeaving && llvm::none_of(llvm::make_second_range(Threads),
                                     std::mem_fn(&Thread::isBusy)));
}

Expected<SoftResult> Tracer::run(llvm::ArrayRef<perf::TaskId> Attached) {
  std::optional<Diagnostic> WriteFailure;
  Watch.start();
  for (perf::TaskId Id : Attached) {
    auto Tid = pid_t(Id.Tid);
    Log.attach(Tid, pid_t(Id.Pid));
    Threads.try_emplace(Tid, Tid);
    Clock.add(Tid);
  }
  if (Attached.empty())
    handleExec(Root);
  while (!isDone()) {
    handleStops();
    if (Error Err = WriteFailure ? Error::success() : Log.checkpoint())
      WriteFailure = takeDiagnostic(std::move(Err));
    if (WriteFailure || (!Program && SignalRelay::wasAskedToEnd()) ||
        !Watch.mayGoOn(Out, /*Lost=*/0))
      leave();
    if (!IsLeaving)
      tick();
  }
  if (WriteFailure)
    return fail(WriteFailure->Message, WriteFailure->Note);
  SoftResult Result = Log.takeResult();
  if (Options.Interprets)
    Result.Forecasts.emplace(Ahead.summarize()).Overhead = Clock.overhead();
  return Result;
}

/// Runs \p Job on a thread that takes the signals of this one.
static void runOnOwnThread(llvm::function_ref<void()> Job) {
  sigset_t All, Own;
  sigfillset(&All);
  ::pthread_sigmask(SIG_SETMASK, &All, &Own);
  std::thread([&] {
    ::pthread_sigmask(SIG_SETMASK, &Own, nullptr);
    Job();
  }).join();
  ::pthread_sigmask(SIG_SETMASK, &Own, nullptr);
}

Expected<SoftResult> traceWorkload(const TraceTarget &Whom,
                                   const SoftOptions &Options,
                                   perf::Writer &Out, Monitor &Watch,
                                   llvm::function_ref<void()> OnStart) {
  auto Trace = [&]() -> Expected<SoftResult> {
    Expected<std::vector<perf::TaskId>> Attached = seizeTarget(Whom, Options);
    if (!Attached)
      return Attached.takeError();
    OnStart();
    return Tracer(Whom.Program, Options, Out, Watch).run(*Attached);
  };
  std::optional<Expected<SoftResult>> Result;
  runOnOwnThread([&] { Result.emplace(Trace()); });
  return std::move(*Result);
}

} // namespace zbrs
