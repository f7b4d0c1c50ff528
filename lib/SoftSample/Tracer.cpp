//===- Tracer.cpp - Follows the tasks of a workload -----------------------===//
//
// One loop waits for every thread and never for a particular one, so that no
// thread can hold up another. The Schedule says whom to stop; a Sampler
// gets the branches, and the TraceWriter writes them down.
//
//===----------------------------------------------------------------------===//

#include "Launch.h"
#include "LookaheadSampler.h"
#include "RestartedWait.h"
#include "Schedule.h"
#include "ShortTransfer.h"
#include "StepSampler.h"
#include "TraceWriter.h"

#include "zbrs/Support/SignalRelay.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace zbrs {
namespace {

struct Thread {
  explicit Thread(pid_t Tid) : Handle(Tid) {}
  pid_t tid() const { return Handle.tid(); }

  Tracee Handle;
  /// It has been interrupted, and a stack is to begin where it stops.
  bool IsDue = false;
  /// At most one of these is present, while a call that we disturbed goes on.
  std::optional<ShortTransfer> Transfer;
  std::optional<RestartedWait> Wait;
};

class Tracer {
public:
  Tracer(Workload *Program, const SoftOptions &Options, perf::Writer &Out,
         Monitor &Watch)
      : Program(Program), Root(Program ? Program->pid() : 0), Options(Options),
        Out(Out), Watch(Watch), Log(Out), Clock(Options) {
    if (Options.Interprets)
      Source = std::make_unique<LookaheadSampler>(Options, Log, Clock);
    else
      Source = std::make_unique<StepSampler>(Options, Log, Clock);
  }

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
  void windDown();
  void leave();
  bool isBusy(const Thread &T) const;
  bool isDone() const;

  void beginStack(Thread &T);
  void resume(Thread &T, int Signal = 0);
  void stopAgainSoon(Thread &T);
  void repairCall(Thread &T, int Signal);

  Workload *Program;
  pid_t Root;
  const SoftOptions &Options;
  const perf::Writer &Out;
  Monitor &Watch;
  TraceWriter Log;
  Schedule Clock;
  std::unique_ptr<Sampler> Source;
  std::map<pid_t, Thread> Threads;
  bool HasRootEnded = false;
  /// Set when the ticks end: how long a transfer may still take to finish.
  std::optional<std::chrono::steady_clock::time_point> GraceEnd;
  /// The recording is over, and each thread is let go at its next stop.
  bool IsLeaving = false;
};

} // namespace

/// Whether something of ours is under way that must not be left in the thread.
bool Tracer::isBusy(const Thread &T) const {
  return T.IsDue || T.Transfer || Source->follows(T.tid());
}

void Tracer::beginStack(Thread &T) {
  if (!Source->follows(T.tid()) && !GraceEnd && Log.canFollow(T.tid()) &&
      Source->begin(T.Handle))
    Clock.noteStack();
  else
    Clock.refund(T.tid());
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
  if (T.Wait && T.Wait->expire())
    T.Wait.reset();
  else if (!T.Wait && Signal && !Options.EveryBranch)
    T.Wait = RestartedWait::begin(T.Handle, Log.memory(T.tid()));
  T.Handle.undoInterruption();
  if (!IsLeaving)
    T.Transfer = ShortTransfer::begin(T.Handle, Log.memory(T.tid()));
  // A handler would have ended the call in a program that is not traced, too.
  if ((T.Transfer || T.Wait) && Signal &&
      proc::readStatus(T.tid()).catches(Signal)) {
    T.Wait.reset();
    if (T.Transfer)
      std::exchange(T.Transfer, std::nullopt)->cancel();
  }
}

void Tracer::resume(Thread &T, int Signal) {
  pid_t Tid = T.tid();
  if (T.Transfer || T.Wait) {
    T.Handle.resume(Tracee::Resume::ToSystemCall, Signal);
  } else if (IsLeaving && !Source->awaitsTrap(Tid)) {
    Source->end(Tid);
    T.Handle.undoInterruption();
    T.Handle.detach(Signal);
    Clock.remove(Tid);
    Threads.erase(Tid);
  } else if (Source->follows(Tid)) {
    Source->advance(Tid);
  } else {
    T.Handle.resume(Tracee::Resume::Freely, Signal);
  }
}

void Tracer::handleSignal(Thread &T, int Signal) {
  if (Source->claimSignal(T.tid(), Signal))
    return resume(T);
  repairCall(T, Signal);
  T.IsDue = false;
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
  if (!Source->follows(T.tid()))
    repairCall(T, 0);
  bool WasDue = std::exchange(T.IsDue, false);
  if (WasDue && T.Transfer)
    Clock.spare(T.tid());
  else if (WasDue)
    beginStack(T);
  resume(T);
  Source->flush();
}

void Tracer::handleSystemCall(Thread &T) {
  if (Source->follows(T.tid())) {
    Source->onSystemCallStop(T.tid());
  } else if (T.Wait && T.Wait->onSystemCallStop()) {
    T.Wait.reset();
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
  Source->onExec(Pid);
  Threads.erase(Pid);
  Thread &T = Threads.try_emplace(Pid, Pid).first->second;
  Log.exec(Pid);
  Clock.add(Pid);
  stopAgainSoon(T);
  resume(T);
}

void Tracer::handleExit(pid_t Tid, int Status) {
  Source->onExit(Tid);
  if (Threads.erase(Tid))
    Log.exit(Tid);
  Clock.remove(Tid);
  if (Tid == Root && !std::exchange(HasRootEnded, true)) {
    Program->noteEnd(Status);
    windDown();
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
           !isBusy(Found->second) && !Found->second.Wait && Log.canFollow(Tid);
  });
  if (!Due)
    return;
  Thread &T = Threads.at(Due);
  T.IsDue = true;
  T.Handle.interrupt();
}

/// Leaves once no transfer would be cut short by that, or one has taken long.
void Tracer::windDown() {
  auto Now = std::chrono::steady_clock::now();
  if (!GraceEnd)
    GraceEnd = Now + std::chrono::seconds(2);
  if (Now >= *GraceEnd ||
      llvm::none_of(llvm::make_second_range(Threads), [&](const Thread &T) {
        return T.Transfer || (T.IsDue && !Options.EveryBranch);
      }))
    leave();
}

/// The kernel lets the other threads go when ours exits, without waking them.
void Tracer::leave() {
  if (std::exchange(IsLeaving, true))
    return;
  for (auto &[Tid, T] : Threads)
    if (isBusy(T))
      T.Handle.interrupt();
}

bool Tracer::isDone() const {
  return Threads.empty() ||
         (IsLeaving &&
          llvm::none_of(llvm::make_second_range(Threads),
                        [&](const Thread &T) { return isBusy(T); }));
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
    if (GraceEnd || WriteFailure || (!Program && pendingInterrupt()) ||
        !Watch.mayGoOn(Out, /*Lost=*/0))
      windDown();
    else
      tick();
  }
  if (WriteFailure)
    return fail(WriteFailure->Message, WriteFailure->Note);
  SoftResult Result = Log.takeResult();
  Result.Lookaheads = Source->summarize();
  if (Result.Lookaheads)
    Result.Lookaheads->Overhead = Clock.overhead();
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

Expected<SoftResult> traceWorkload(const TraceTarget &Targets,
                                   const SoftOptions &Options,
                                   perf::Writer &Out, Monitor &Watch,
                                   llvm::function_ref<void()> OnStart) {
  auto Trace = [&]() -> Expected<SoftResult> {
    Expected<std::vector<perf::TaskId>> Attached =
        seizeTarget(Targets, Options);
    if (!Attached)
      return Attached.takeError();
    OnStart();
    return Tracer(Targets.Program, Options, Out, Watch).run(*Attached);
  };
  std::optional<Expected<SoftResult>> Result;
  runOnOwnThread([&] { Result.emplace(Trace()); });
  return std::move(*Result);
}

} // namespace zbrs
