//===- SoftSession.cpp - The soft source ----------------------------------===//
//
// Tracer threads take turns at polling for running threads (a draw), then each
// stops and samples one (a tick). A tracer is added when they fall behind. The
// calling thread writes the output and reaps, so slow output blocks no tracer.
//
//===----------------------------------------------------------------------===//

#include "Launch.h"
#include "LookaheadSampler.h"
#include "RateController.h"
#include "Sources.h"

#include "zbrs/Support/SignalRelay.h"

#include <condition_variable>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace zbrs {

using namespace std::chrono_literals;

/// The initial estimate of a sample's cost: fixed, and per unit of the window.
constexpr Time PriorCost = 100us, PriorUnitCost = 10ns;
/// The minimum cost charged for a recorded branch. At 24 bytes a branch, this
/// limits the output to 1 MB per CPU second for each percent of overhead.
constexpr Time BranchPrice = 250ns;
/// A program with no running thread for this long is considered asleep.
constexpr Time SleepTime = 100ms;
/// A poll that is later than this means the recorder itself was descheduled.
constexpr Time LongestDelay = 10ms;
/// The usual latency of a timed wait, even when a CPU is free.
constexpr Time UsualDelay = 100us;

/// An open timer adds half a microsecond to each context switch of its thread.
/// With more CPU time than this between ticks, it is cheaper to open it again.
constexpr Time LongestTimerWait = 4ms;

/// Estimates the CPU time that a stop costs the sampled thread: interrupts, two
/// context switches, and caches that cool during the pause. It cannot be
/// measured at run time, so the constants come from utils/bench/overhead.py.
static Time estimateStopCost(Time Pause) {
  return 40us + std::min<Time>(Pause, 1ms) / 4;
}

/// The CPU time that a new task loses when the recorder reads it in /proc: it
/// contends for its own locks, and must remove the /proc entries at exit.
constexpr Time LookupCost = 35us;

/// Requests a short scheduler time slice for the calling tracer. A detached
/// thread tends to preempt its tracer, which then waits for a whole slice. From
/// Linux 6.12, the task with the shorter slice runs first.
static void askForShortSlices() {
  struct {
    uint32_t Size, Policy;
    uint64_t Flags;
    int32_t Nice;
    uint32_t Priority;
    uint64_t Runtime, Deadline, Period;
  } Attr{};
  if (::syscall(SYS_sched_getattr, 0, &Attr, sizeof(Attr), 0) != 0)
    return;
  Attr.Runtime = Time(100us).count();
  ::syscall(SYS_sched_setattr, 0, &Attr, 0);
}

namespace {

class SoftSession {
public:
  SoftSession(Workload *Program, std::unique_ptr<TaskSet> Tasks,
              const SoftOptions &Options, InterruptPolicy Policy,
              perf::Writer &Out, Monitor &Watch)
      : Program(Program), Options(Options), Policy(Policy), Watch(Watch),
        Out(Out),
        Threads(std::move(Tasks), [this](pid_t Pid) { Images.erase(Pid); }),
        Rate(Options.Overhead / 100.0,
             PriorCost + int64_t(Options.Window) * PriorUnitCost) {}

  /// Takes the baseline CPU times from which overhead is measured.
  void begin();
  Expected<SoftResult> run(const TraceTarget &Targets);

private:
  struct Tick {
    RunningThread Thread;
    std::shared_ptr<ProcessImage> Image;
    Time Spacing;
  };

  Time cost() const;
  Time choosePeriod() const;
  void draw(Time Now);
  std::optional<Tick> awaitTick();
  void finishTick(const Tick &Done, const TickResult &Result);
  void addTracer();
  void addTracerIfLate();
  Time chooseUpkeepInterval();
  bool reap();
  void obeyJobControl();
  bool hasProcesses();
  SoftResult summarize(bool RecordsProgram, bool HasEnded);

  Workload *Program;
  const SoftOptions &Options;
  InterruptPolicy Policy;
  Monitor &Watch;
  StackWriter Out;
  std::atomic<bool> IsOver = false;
  std::vector<std::thread> Tracers;
  std::atomic<size_t> TracerCount = 0;
  unsigned LateChecks = 0;
  Time EarlierReapedTime{};
  /// The recorder's CPU time before recording, which is not overhead.
  Time EarlierOwnTime = readClock(CLOCK_PROCESS_CPUTIME_ID);

  std::mutex Lock; ///< Guards what follows.
  std::condition_variable Wake;
  std::map<pid_t, std::shared_ptr<ProcessImage>> Images;
  RunningThreads Threads;
  RateController Rate;
  TickTally Tally;
  std::vector<RunningThread> Due;
  size_t LastDrawSize = 0;
  size_t BusyTracers = 0;
  bool IsDrawAwaited = false;
  bool IsSuspended = false;
  Time NextDraw{};
  Time Interval{};     ///< Time between thread polls, less sampling pauses.
  Time MeanInterval{}; ///< The mean of the randomised Interval.
  Time Spacing{};      ///< The CPU time that each thread in Due represents.
  Time LastPeriod{};   ///< The sampling period at the poll that filled Due.
  Time LastFound = readClock();
  Time ImposedCosts{}; ///< CPU time that sampling has cost the program itself.
  Time SettledCost{};
  Time OutputPrice{}; ///< Cost charged for output since the last thread poll.
  std::minstd_rand Jitter{std::random_device()()};
};

} // namespace

Time SoftSession::cost() const {
  return readClock(CLOCK_PROCESS_CPUTIME_ID) - EarlierOwnTime + ImposedCosts;
}

Time SoftSession::choosePeriod() const {
  if (Options.Frequency)
    return Time(Options.periodInNanoseconds());
  if (!Options.AdaptsRate)
    return Rate.period();
  return std::min(Rate.periodWithin(Options.Seen->budget()),
                  std::max(Rate.period(), Options.Seen->longestPeriod()));
}

void SoftSession::draw(Time Now) {
  Time Delay = MeanInterval > 0ns ? Now - NextDraw : 0ns;
  Time Earlier = Threads.cpuTime();
  auto [Found, Coverage, NewTasks] =
      Threads.draw(Now, MeanInterval + UsualDelay);
  ImposedCosts += NewTasks * LookupCost;
  if (!Found.empty())
    LastFound = Now;
  // Drop the threads found if both program and recorder were suspended, as by a
  // cgroup quota: a poll made on time would have found none running.
  bool WasSuspended = Delay > LongestDelay &&
                      Threads.cpuTime() - Earlier < Interval + Delay / 2;
  if (WasSuspended)
    Found.clear();
  Spacing = std::chrono::duration_cast<Time>(
      (MeanInterval + std::min(Delay, LongestDelay)) / Coverage);

  Time Total = cost();
  Time Cost = std::max(Total - std::exchange(SettledCost, Total),
                       std::exchange(OutputPrice, 0ns));
  Time Period = choosePeriod();
  if (Now - LastFound > SleepTime + 4 * Period) {
    Rate.addIdle(Cost);
    Period =
        std::max(std::min((Now - LastFound) / 16, Rate.idlePeriod()), Period);
  } else {
    Rate.add(
        Found.size(), Cost,
        Time(int64_t(double(Interval.count() * std::ssize(Found)) / Coverage)));
  }
  LastPeriod = std::exchange(MeanInterval, Period);
  Interval = Time(std::uniform_int_distribution<int64_t>(
      Period.count() / 2, Period.count() * 3 / 2)(Jitter));
  // After a suspension, resume as if halfway between two polls.
  NextDraw = readClock() + Interval - (WasSuspended ? Period / 2 : 0ns);
  LastDrawSize = Found.size();
  if (!Out.isBehind())
    Due = std::move(Found);
}

std::optional<SoftSession::Tick> SoftSession::awaitTick() {
  std::unique_lock Guard(Lock);
  while (!IsOver && Watch.timeLeft() > 0ms) {
    if (IsSuspended) {
      Wake.wait(Guard);
      continue;
    }
    if (!Due.empty()) {
      RunningThread Thread = std::move(Due.back());
      Due.pop_back();
      std::shared_ptr<ProcessImage> &Image = Images[Thread.Pid];
      if (!Image)
        Image = std::make_shared<ProcessImage>(Thread.Pid, Out, Options.Seen);
      ++BusyTracers;
      if (!Due.empty() || !IsDrawAwaited)
        Wake.notify_one();
      Time Represented = Thread.Ran.value_or(std::max(
          Spacing,
          std::chrono::duration_cast<Time>(Thread.Periods * LastPeriod)));
      return Tick{std::move(Thread), Image, Represented};
    }
    if (Time Now = readClock(); Now >= NextDraw) {
      draw(Now);
    } else if (std::exchange(IsDrawAwaited, true)) {
      Wake.wait(Guard);
    } else {
      Wake.wait_for(Guard, NextDraw - Now);
      IsDrawAwaited = false;
    }
  }
  return std::nullopt;
}

void SoftSession::finishTick(const Tick &Done, const TickResult &Result) {
  constexpr uint64_t HeaderInBranches = 2;
  std::lock_guard Guard(Lock);
  --BusyTracers;
  Tally.add(Result);
  if (Result.Pause)
    ImposedCosts += estimateStopCost(*Result.Pause);
  // While a server's thread is stopped, its client and those that need its
  // locks wait too. That costs throughput, although it takes no CPU time.
  if (Options.AwaitsSleepers && Done.Thread.SleepsOften)
    ImposedCosts += Result.Pause.value_or(0ns);
  // The period is in CPU time, so postpone the next poll by the thread's pause.
  NextDraw += Result.Pause.value_or(0ns) / std::max<size_t>(LastDrawSize, 1);
  if (Options.AdaptsRate)
    Options.Seen->add(Result.Found, Done.Spacing);
  // Weighted samples are folded at once, and so never reach a disk.
  if (!Options.WeightUnit)
    OutputPrice += int64_t(Result.Branches + HeaderInBranches * Result.Stacks) *
                   BranchPrice;
}

void SoftSession::addTracer() {
  auto Trace = [this] {
    if (Options.WeightUnit)
      askForShortSlices();
    LookaheadSampler Sampler(Options, Out, TracerCount);
    UserModeTimers Timers(Options.MayOpenEvents);
    for (bool HasMore = true; HasMore;)
      std::thread([&] {
        ThreadStopper Stopper(Timers, Policy, Options.AwaitsSleepers, IsOver);
        while (!Stopper.mustExit()) {
          std::optional<Tick> Next = awaitTick();
          if (HasMore = Next.has_value(); !Next)
            return;
          TickResult Result =
              Sampler.tick(Next->Thread, Next->Spacing, *Next->Image, Stopper);
          if (Next->Spacing > LongestTimerWait)
            Timers.close(Next->Thread.Tid);
          finishTick(*Next, Result);
        }
      }).join();
  };
  ++TracerCount;
  Tracers.push_back(withSignalsBlocked([&] { return std::thread(Trace); }));
}

void SoftSession::addTracerIfLate() {
  constexpr unsigned Patience = 3;
  constexpr size_t LeastCacheSize = 8 << 20;
  std::unique_lock Guard(Lock);
  bool IsLate = BusyTracers == Tracers.size() && readClock() > NextDraw;
  Guard.unlock();
  LateChecks = IsLate ? LateChecks + 1 : 0;
  if (LateChecks >= Patience &&
      Tracers.size() <= std::thread::hardware_concurrency() &&
      Tracers.size() < Options.CacheSize.value_or(SIZE_MAX) / LeastCacheSize) {
    LateChecks = 0;
    addTracer();
  }
}

/// How long the main loop sleeps. Waking costs as much CPU time as polling for
/// running threads, so it must not happen more often.
Time SoftSession::chooseUpkeepInterval() {
  std::lock_guard Guard(Lock);
  return std::clamp<Time>(2 * MeanInterval, 20ms, 1s);
}

/// Reaps exited children, and returns whether the program has ended. waitid()
/// also reports the tracer threads' ptrace stops, which must not be consumed.
bool SoftSession::reap() {
  while (true) {
    siginfo_t Info{};
    ::waitid(P_ALL, 0, &Info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT);
    if (!Info.si_pid || Info.si_code == CLD_TRAPPED)
      return false;
    if (Info.si_pid != Program->pid())
      ::waitpid(Info.si_pid, nullptr, WNOHANG | WUNTRACED);
    else if (Program->hasEnded())
      return true;
  }
}

/// Obeys a pending job-control stop, but only between samples: suspending the
/// recorder during a sample would leave the sampled thread stopped too.
void SoftSession::obeyJobControl() {
  if (!SignalRelay::isStopPending())
    return;
  std::unique_lock Guard(Lock);
  IsSuspended = true;
  while (BusyTracers)
    Wake.wait_for(Guard, 1ms);
  Wake.wait_for(Guard, 1ms); // Let an exiting tracer detach its tracee.
  SignalRelay::followStop();
  IsSuspended = false;
  Wake.notify_all();
}

bool SoftSession::hasProcesses() {
  std::lock_guard Guard(Lock);
  return !Threads.listAlive(1).empty();
}

SoftResult SoftSession::summarize(bool RecordsProgram, bool HasEnded) {
  constexpr Time ShortestMeasured = 100ms;
  LookaheadSummary Summary = Tally.summarize();
  Threads.pollProcesses();
  // Only the kernel's total for reaped children includes those polling missed.
  Time Reaped = RecordsProgram ? readReapedTime() - EarlierReapedTime : 0ns;
  Time Own = std::max(Threads.cpuTime(), Reaped) - ImposedCosts;
  if (Own >= ShortestMeasured)
    Summary.Overhead = double(cost().count()) / double(Own.count());
  std::vector<pid_t> Survivors;
  if (RecordsProgram && HasEnded)
    Survivors = Threads.listAlive(SIZE_MAX);
  Images.clear();
  SoftResult Result = Out.takeResult();
  Result.Lookaheads = std::move(Summary);
  if (!Survivors.empty())
    Result.Warnings.push_back(describeSurvivors(Survivors));
  return Result;
}

void SoftSession::begin() {
  Threads.listAlive(0);
  SettledCost = cost();
  EarlierReapedTime = readReapedTime();
}

Expected<SoftResult> SoftSession::run(const TraceTarget &Targets) {
  bool RecordsProgram = Targets.recordsProgram();
  // Without pidfd support, the loop notices the exit at its next timeout.
  FileDescriptor End(Program ? int(::syscall(SYS_pidfd_open, Program->pid(), 0))
                             : -1);
  if (!RecordsProgram)
    SignalRelay::deferStops();
  Watch.start();
  addTracer();
  bool HasEnded = false;
  Error Err = Error::success();
  while (!Err && !HasEnded && Out.mayGoOn(Watch) &&
         (Targets.Tasks.Pids.empty() || hasProcesses())) {
    pollfd Polled{End.get(), POLLIN, 0};
    ::poll(
        &Polled, 1,
        int(std::min(chooseUpkeepInterval() / 1ms, Watch.timeLeft().count())));
    if (!RecordsProgram)
      obeyJobControl();
    HasEnded = Program ? reap() : pendingInterrupt();
    addTracerIfLate();
    if (!HasEnded)
      Err = Out.checkpoint();
  }
  {
    std::lock_guard Guard(Lock);
    IsOver = true;
  }
  Wake.notify_all();
  for (std::thread &Tracer : Tracers)
    Tracer.join();
  if (Err)
    return Err;
  return summarize(RecordsProgram, HasEnded);
}

static Expected<InterruptPolicy> choosePolicy(std::span<const pid_t> Roots,
                                              const SoftOptions &Options) {
  if (!Roots.empty() && llvm::all_of(Roots, [](pid_t Pid) {
        return proc::readStat(Pid).ParentPid == ::getpid();
      }))
    return InterruptPolicy::CompleteTransfers;
  if (Options.AllowsShortTransfers)
    return InterruptPolicy::LeaveTransfersShort;
  if (UserModeTimers(Options.MayOpenEvents).areAllowed())
    return InterruptPolicy::Never;
  return fail(
      "without perf events, attaching can cut a blocking write short, "
      "and some programs then lose data",
      "allow them: 'sysctl kernel.perf_event_paranoid=2', or in a "
      "container --cap-add=PERFMON\nor have zbrs start the program; or, "
      "if it repeats short reads and writes, pass " +
          Setting::AllowShortTransfers);
}

Expected<SoftResult> sampleAhead(const TraceTarget &Targets,
                                 const SoftOptions &Options, perf::Writer &Out,
                                 Monitor &Watch,
                                 llvm::function_ref<void()> OnStart) {
  Expected<std::vector<pid_t>> Roots = checkTraceable(Targets);
  if (!Roots)
    return Roots.takeError();
  Expected<InterruptPolicy> Policy = choosePolicy(*Roots, Options);
  if (!Policy)
    return Policy.takeError();
  const Target &Tasks = Targets.Tasks;
  SoftSession Session(Targets.Program,
                      Tasks.Group ? followCgroup(*Tasks.Group)
                      : Tasks.isPerCpu()
                          ? followMachine()
                          : followTree(*Roots, Targets.recordsProgram()),
                      Options, *Policy, Out, Watch);
  Session.begin();
  if (Workload *Program = Targets.Program) {
    Program->release();
    if (Error Err = Program->checkLaunch())
      return Err;
  }
  OnStart();
  return Session.run(Targets);
}

} // namespace zbrs
