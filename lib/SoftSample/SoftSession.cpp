//===- SoftSession.cpp - The soft source ----------------------------------===//
//
// Tracer threads take turns at drawing the threads that run, and then stop and
// sample one each. Another is added when they fall behind. The calling thread
// writes the output and reaps, so a slow reader holds up no tracer.
//
//===----------------------------------------------------------------------===//

#include "SoftSession.h"

#include "Launch.h"
#include "LookaheadSampler.h"
#include "RateController.h"

#include "zbrs/Support/SignalRelay.h"

#include <condition_variable>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace zbrs {

using namespace std::chrono_literals;

/// A tick is first taken to cost this, and this for each unit of its window.
constexpr Time PriorCost = 100us, PriorUnitCost = 10ns;
/// The least that a branch is charged. At 24 bytes a branch, this makes 1 MB a
/// CPU second for each percent of the budget.
constexpr Time BranchPrice = 250ns;
/// A program that has not been found running for so long is asleep.
constexpr Time SleepTime = 100ms;
/// A draw is this late only if the recorder has been kept from running.
constexpr Time LongestDelay = 10ms;
/// A timer is this late even when a CPU is free.
constexpr Time UsualDelay = 100us;

/// What a stop costs the thread itself: interrupts, two switches, and caches
/// that grow colder with the pause. This cannot be told apart from its own work
/// as it runs, so the figures come from utils/bench/overhead.py.
static Time estimateStopCost(Time Pause) {
  return 40us + std::min<Time>(Pause, 1ms) / 4;
}

/// What it costs a new task to be looked up in /proc: it contends with the
/// recorder for its own locks, and must remove those entries when it exits.
constexpr Time LookupCost = 35us;

/// A thread that is let go tends to take the CPU of its tracer, which then
/// waits for a whole time slice. From Linux 6.12, a shorter slice puts the
/// tracer first.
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
  SoftSession(Workload *Program, TaskTree Tree, const SoftOptions &Options,
              InterruptPolicy Policy, perf::Writer &Out, Monitor &Watch)
      : Program(Program), Options(Options), Policy(Policy), Watch(Watch),
        Out(Out),
        Threads(std::move(Tree), [this](pid_t Pid) { Images.erase(Pid); }),
        Rate(Options.Overhead / 100.0,
             PriorCost + int64_t(Options.Window) * PriorUnitCost) {}

  /// Begins to count the program's time and the recorder's.
  void begin();
  Expected<SoftResult> run(bool RecordsProgram);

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
  unsigned LateChecks = 0;
  Time EarlierReapedTime{};
  /// What came before a recording, such as reading the binary, is no overhead.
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
  Time Interval{};     ///< From the last draw to the next, less the pauses.
  Time MeanInterval{}; ///< What Interval was drawn about.
  Time Spacing{};      ///< What each of the ticks that are due stands for.
  Time LastPeriod{};   ///< The MeanInterval that led to those ticks.
  Time LastFound = readClock();
  Time ImposedCosts{}; ///< What the program itself has spent on being sampled.
  Time SettledCost{};
  Time OutputPrice{}; ///< Since the last draw.
  std::minstd_rand Jitter{std::random_device()()};
};

} // namespace

Time SoftSession::cost() const {
  return readClock(CLOCK_PROCESS_CPUTIME_ID) - EarlierOwnTime + ImposedCosts;
}

Time SoftSession::choosePeriod() const {
  if (Options.Frequency)
    return Time(Options.periodInNanoseconds());
  if (!Options.Training)
    return Rate.period();
  return std::min(Rate.periodWithin(Options.Training->budget()),
                  std::max(Rate.period(), Options.Training->longestPeriod()));
}

void SoftSession::draw(Time Now) {
  Time Delay = MeanInterval > 0ns ? Now - NextDraw : 0ns;
  Time Earlier = Threads.cpuTime();
  auto [Found, Coverage, NewTasks] =
      Threads.draw(Now, MeanInterval + UsualDelay);
  ImposedCosts += NewTasks * LookupCost;
  if (!Found.empty())
    LastFound = Now;
  // A draw that fell due while the recorder and the program both stood still,
  // as under a cgroup's quota, would have found nothing.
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
  // The program goes on at a random point between two draws.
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
        Image =
            std::make_shared<ProcessImage>(Thread.Pid, Out, Options.Training);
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
  // A thread uses no CPU time while it stands still.
  NextDraw += Result.Pause.value_or(0ns) / std::max<size_t>(LastDrawSize, 1);
  if (Options.Training)
    Options.Training->add(Result.Found, Done.Spacing);
  else
    OutputPrice += int64_t(Result.Branches + HeaderInBranches * Result.Stacks) *
                   BranchPrice;
}

void SoftSession::addTracer() {
  sigset_t All, Own;
  sigfillset(&All);
  ::pthread_sigmask(SIG_SETMASK, &All, &Own);
  Tracers.emplace_back([this] {
    if (Options.Training)
      askForShortSlices();
    LookaheadSampler Sampler(Options, Out);
    UserModeTimers Timers(Options.MayOpenEvents);
    for (bool HasMore = true; HasMore;)
      std::thread([&] {
        ThreadStopper Stopper(Timers, Policy, IsOver);
        while (!Stopper.mustExit()) {
          std::optional<Tick> Next = awaitTick();
          if (HasMore = Next.has_value(); !Next)
            return;
          finishTick(*Next, Sampler.tick(Next->Thread, Next->Spacing,
                                         *Next->Image, Stopper));
        }
      }).join();
  });
  ::pthread_sigmask(SIG_SETMASK, &Own, nullptr);
}

void SoftSession::addTracerIfLate() {
  constexpr unsigned Patience = 3;
  std::unique_lock Guard(Lock);
  bool IsLate = BusyTracers == Tracers.size() && readClock() > NextDraw;
  Guard.unlock();
  LateChecks = IsLate ? LateChecks + 1 : 0;
  if (LateChecks >= Patience &&
      Tracers.size() <= std::thread::hardware_concurrency()) {
    LateChecks = 0;
    addTracer();
  }
}

/// Merely to wake up costs about as much as a draw, so it must be as rare.
Time SoftSession::chooseUpkeepInterval() {
  std::lock_guard Guard(Lock);
  return std::clamp<Time>(2 * MeanInterval, 20ms, 1s);
}

/// Returns whether the program has ended. The stops of a tick show here too,
/// and must be left alone.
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

/// To stop in the middle of a tick would stop the sampled thread too.
void SoftSession::obeyJobControl() {
  if (!SignalRelay::isStopPending())
    return;
  std::unique_lock Guard(Lock);
  IsSuspended = true;
  while (BusyTracers)
    Wake.wait_for(Guard, 1ms);
  Wake.wait_for(Guard, 1ms); // For a tracer that lets go by its exit.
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
  // Only the kernel's sum has the processes that came and went unseen.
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

Expected<SoftResult> SoftSession::run(bool RecordsProgram) {
  // Where the kernel has no pidfd, the end is noticed at the next upkeep.
  FileDescriptor End(Program ? int(::syscall(SYS_pidfd_open, Program->pid(), 0))
                             : -1);
  if (!RecordsProgram)
    SignalRelay::deferStops();
  Watch.start();
  addTracer();
  bool HasEnded = false;
  Error Err = Error::success();
  while (!Err && !HasEnded && Out.mayGoOn(Watch) &&
         (RecordsProgram || hasProcesses())) {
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
  if (llvm::all_of(Roots, [](pid_t Pid) {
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
  bool RecordsProgram = Targets.Pids.empty();
  SoftSession Session(Targets.Program, TaskTree(*Roots, RecordsProgram),
                      Options, *Policy, Out, Watch);
  Session.begin();
  if (Workload *Program = Targets.Program) {
    Program->release();
    if (Error Err = Program->checkLaunch())
      return Err;
  }
  OnStart();
  return Session.run(RecordsProgram);
}

} // namespace zbrs
