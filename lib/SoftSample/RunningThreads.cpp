//===- RunningThreads.cpp - Finds the threads that are on a CPU -----------===//

#include "RunningThreads.h"

#include <algorithm>

namespace zbrs {

using namespace std::chrono_literals;

// Limits on the processes and threads read at a time, to bound draw()'s cost.
constexpr size_t MaxPolled = 16, MaxSwept = 32, MaxVisited = 256;

void RunningThreads::watch(pid_t Pid, pid_t Tid, Thread &Each) {
  Each.LastActive = Now;
  if (!std::exchange(Each.IsWatched, true))
    Watched.emplace_back(Pid, Tid);
}

/// Starts to track thread \p Tid. Returns whether it was unknown until now.
bool RunningThreads::add(pid_t Tid, const proc::TaskStatus &Status) {
  auto [Entry, IsNew] = Processes.try_emplace(Status.Pid);
  Process &Owner = Entry->second;
  if (IsNew) {
    if (::clock_getcpuclockid(Status.Pid, &Owner.Clock) != 0) {
      remove(Entry);
      return true;
    }
    if (!HasBegun)
      Owner.Used = readClock(Owner.Clock);
  }
  auto [Known, IsNewThread] = Owner.Threads.try_emplace(Tid);
  if (IsNewThread && (!HasBegun || !Status.IsRunnable))
    Known->second.Last = proc::readSchedStat(Tid).value_or(proc::SchedStat());
  if (Status.IsRunnable)
    watch(Status.Pid, Tid, Known->second);
  return IsNewThread;
}

/// Rereads the thread's schedstat. Returns whether it ran since the last read.
bool RunningThreads::update(pid_t Tid, Thread &Each, Process &Owner) {
  constexpr double Memory = 100e6;
  proc::SchedStat Stat = proc::readSchedStat(Tid).value_or(Each.Last);
  Time Ran = std::max(Stat.Ran - Each.Last.Ran, 0ns);
  double Decay = Each.Ran + Each.Waited > Memory ? 0.5 : 1;
  Each.Ran = Each.Ran * Decay + double(Ran.count());
  Each.Waited = Each.Waited * Decay +
                double(std::max(Stat.Waited - Each.Last.Waited, 0ns).count());
  Each.Last = Stat;
  Owner.Unexplained -= Ran;
  return Ran > 0ns;
}

void RunningThreads::sweep(pid_t Pid, Process &Owner) {
  auto Next = Owner.Threads.lower_bound(Owner.SweepAt);
  for (size_t Left = MaxSwept; Left && Next != Owner.Threads.end(); --Left) {
    auto Current = Next++;
    auto &[Tid, Each] = *Current;
    if (Each.IsWatched)
      continue;
    if (update(Tid, Each, Owner))
      watch(Pid, Tid, Each);
    else if (!proc::exists(Tid))
      Owner.Threads.erase(Current);
  }
  Owner.SweepAt = Next == Owner.Threads.end() ? 0 : Next->first;
  Owner.Unexplained = 0ns;
}

auto RunningThreads::remove(ProcessMap::iterator Ended)
    -> ProcessMap::iterator {
  Tasks->forget(Ended->first);
  OnExit(Ended->first);
  return Processes.erase(Ended);
}

void RunningThreads::pollProcesses(size_t Extra) {
  // Scan idle threads once unexplained CPU time is 50 times the scan's cost.
  constexpr Time TimePerSwept = 200us, LongestUnexplained = 500ms;
  auto Next = Processes.upper_bound(PollAt);
  for (size_t Left = std::min(MaxPolled + Extra, Processes.size()); Left;
       --Left) {
    if (Next == Processes.end())
      Next = Processes.begin();
    auto &[Pid, Owner] = *Next;
    PollAt = Pid;
    std::optional<Time> Used = tryClock(Owner.Clock);
    if (!Used) {
      Next = remove(Next);
      continue;
    }
    Time Spent = std::max(*Used - std::exchange(Owner.Used, *Used), 0ns);
    CpuTime += Spent;
    Owner.Unexplained = std::max(Owner.Unexplained, 0ns) + Spent;
    if (Owner.SweepAt ||
        Owner.Unexplained >
            std::min(TimePerSwept * (std::ssize(Owner.Threads) - 1),
                     LongestUnexplained))
      sweep(Pid, Owner);
    ++Next;
  }
}

RunningThread RunningThreads::take(pid_t Pid, pid_t Tid, proc::TaskStat Stat,
                                   Thread &Each) const {
  constexpr unsigned LongLivedDraws = 16;
  // About the longest time slice; no more unsampled time than this is made up.
  constexpr Time LongestDelay = 10ms;
  // Polls are random, so a deficit of one period is noise and is not made up.
  constexpr double Slack = 1;
  // Cap the extra periods per sample, so that no look-ahead outweighs many.
  constexpr double MostLate = 3;
  constexpr Time BriefSlice = 500us;
  Time Ran = std::max(
      Each.Last.Ran - std::exchange(Each.RanAtLastDraw, Each.Last.Ran), 0ns);
  // A thread's CPU time after its last sample is never seen. On average it
  // equals the time before its first sample, so count that time twice.
  Time Missed = Each.Draws ? Ran : 2 * Ran;
  double Most = 1.0 * LongestDelay / Period;
  Each.Owed = std::clamp(Each.Owed + 1.0 * Missed / Period - 1, -Most, Most);
  double Late = std::clamp(Each.Owed - Slack, 0.0, MostLate);
  Each.Owed -= Late;
  return {Pid,
          Tid,
          std::move(Stat),
          ++Each.Draws > LongLivedDraws ? std::optional(Ran) : std::nullopt,
          1 + Late,
          Each.Last.Ran < Each.Last.Slices * BriefSlice};
}

/// Adds the thread to \p Found if it runs. Returns whether to keep polling it.
bool RunningThreads::visit(pid_t Pid, pid_t Tid,
                           std::vector<RunningThread> &Found) {
  auto Owner = Processes.find(Pid);
  if (Owner == Processes.end())
    return false;
  Thread &Each = Owner->second.Threads[Tid];
  proc::TaskStat Stat = proc::readStat(Tid);
  if (Stat.IsDead) {
    Owner->second.Threads.erase(Tid);
    // After an exec, the thread that called it has the id of its process.
    if (Tid != Pid)
      Owner->second.Threads.try_emplace(Pid);
    return false;
  }
  if (Stat.IsRunnable && !Tasks->holds(Tid)) {
    remove(Owner);
    return false;
  }
  if (Stat.IsRunnable) {
    Each.LastActive = Now;
    update(Tid, Each, Owner->second);
    if (!Each.Ran || std::bernoulli_distribution(
                         Each.Ran / (Each.Ran + Each.Waited))(Random))
      Found.push_back(take(Pid, Tid, std::move(Stat), Each));
    return true;
  }
  // A few idle threads are cheap to poll, so keep them longer to catch bursts.
  constexpr size_t Few = 4;
  if (Now - Each.LastActive < (Watched.size() > Few ? 30ms : 2s))
    return true;
  Each.LastActive = Now;
  return Each.IsWatched = update(Tid, Each, Owner->second);
}

/// Starts to track newly created threads, and returns how many there were.
unsigned RunningThreads::addNew() {
  unsigned Count = 0;
  Tasks->findNew([&](pid_t Tid, const proc::TaskStatus &Status) {
    Count += add(Tid, Status);
  });
  HasBegun = true;
  return Count;
}

RunningThreads::Draw RunningThreads::draw(Time When, Time Between) {
  Now = When;
  Period = Between;
  Draw Result{.NewTasks = addNew()};
  pollProcesses(Result.NewTasks);

  std::ranges::shuffle(Watched, Random);
  size_t Count = std::min(Watched.size(), MaxVisited);
  if (Count)
    Result.Coverage = double(Count) / double(Watched.size());
  while (Count--)
    if (!visit(Watched[Count].first, Watched[Count].second, Result.Threads)) {
      Watched[Count] = Watched.back();
      Watched.pop_back();
    }
  return Result;
}

std::vector<pid_t> RunningThreads::listAlive(size_t Limit) {
  addNew();
  std::vector<pid_t> Alive;
  for (auto Next = Processes.begin();
       Next != Processes.end() && Alive.size() < Limit;) {
    if (proc::hasEnded(Next->first))
      Next = remove(Next);
    else
      Alive.push_back(Next++->first);
  }
  return Alive;
}

} // namespace zbrs
