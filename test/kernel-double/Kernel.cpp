//===- Kernel.cpp - The open events and their rings -----------------------===//

#include "Kernel.h"

#include "Feed.h"

#include <algorithm>
#include <cstring>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <vector>

namespace zbrs::kernel {

static long reject(Rejection Why, const char *Verb = "rejected") {
  std::fprintf(stderr, "kernel: %s by %s: %s\n", Verb, Why.Rule,
               ::strerrorname_np(Why.Code));
  return -Why.Code;
}

Kernel::Kernel(Setup Given) : World(std::move(Given)) {
  if (World.Feed.empty())
    return;
  Feed.open(World.Feed);
  if (!std::getline(Feed, Line))
    die("cannot read the feed '" + World.Feed + "'");
}

long Kernel::open(const perf_event_attr &Attr, int Pid, int Cpu, int Leader,
                  unsigned long Flags) {
  Event Opened{{}, Pid, Cpu};
  std::memcpy(&Opened.Attr, &Attr,
              std::clamp<size_t>(Attr.size, PERF_ATTR_SIZE_VER0, sizeof(Attr)));
  if (owns(Leader))
    Opened.LeaderConfig = Events.at(Leader).Attr.config;
  else if (Leader != -1)
    return reject({"G12", EBADF});
  // An event that neither counts nor tracks can only be a question of rights.
  bool IsProbe = Attr.type == PERF_TYPE_SOFTWARE &&
                 Attr.config == PERF_COUNT_SW_DUMMY && !Attr.sample_type;
  if (Verdict Failed = judgeOpen(World, Opened, Flags))
    return reject(*Failed, IsProbe ? "probe denied" : "rejected");

  // A pidfd becomes ready just when the event of a task hangs up.
  int Fd = Pid > 0 ? ::syscall(SYS_pidfd_open, Pid, 0) : -1;
  if (Fd < 0)
    Fd = ::eventfd(0, EFD_CLOEXEC);
  if (Fd < 0)
    return -errno;
  Events[Fd] = {Opened, ++LastId,
                !Attr.disabled || (Attr.enable_on_exec && Pid != -1), Fd};
  const perf_event_attr &A = Opened.Attr;
  std::fprintf(
      stderr,
      "kernel: opened type=%u config=%#llx %s=%llu branches=%#llx %s cpu=%d\n",
      A.type, A.config, A.freq ? "freq" : "period", A.sample_period,
      A.sample_type & PERF_SAMPLE_BRANCH_STACK ? A.branch_sample_type : 0,
      Pid == -1 ? "all" : "task", Cpu);
  return Fd;
}

long Kernel::openParanoid() const {
  int Fd = ::memfd_create("perf_event_paranoid", MFD_CLOEXEC);
  std::string Text = std::to_string(World.Paranoid) + "\n";
  return Fd < 0 || ::pwrite(Fd, Text.data(), Text.size(), 0) < 0 ? -errno : Fd;
}

long Kernel::map(int Fd, size_t Size, int Flags) {
  OpenEvent &Mapped = Events.at(Fd);
  size_t Page = ::getpagesize();
  uint64_t PagesInUse = 0;
  for (const auto &[OtherFd, Other] : Events)
    PagesInUse += Other.Ring ? Other.Ring->data_size / Page + 1 : 0;
  if (Verdict Failed = judgeMap(World, Mapped, Flags, Size / Page, PagesInUse))
    return reject(*Failed, Failed->Code == EPERM ? "ring denied" : "rejected");
  void *Start = ::mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Start == MAP_FAILED)
    return -errno;
  Mapped.Ring = static_cast<perf_event_mmap_page *>(Start);
  Mapped.Ring->data_offset = Page;
  Mapped.Ring->data_size = Size - Page;
  return reinterpret_cast<long>(Start);
}

void Kernel::unmap(void *Start) {
  for (auto &[Fd, Mapped] : Events) {
    if (!Mapped.Ring || Mapped.Ring != Start)
      continue;
    if (Mapped.Ring->data_head > Mapped.Ring->data_size)
      std::fprintf(stderr, "kernel: a ring wrapped around\n");
    Mapped.Ring = nullptr;
  }
}

long Kernel::control(int Fd, unsigned long Request, unsigned long Argument) {
  OpenEvent &Target = Events.at(Fd);
  switch (Request) {
  case PERF_EVENT_IOC_ENABLE:
  case PERF_EVENT_IOC_DISABLE:
    Target.IsEnabled = Request == PERF_EVENT_IOC_ENABLE;
    return 0;
  case PERF_EVENT_IOC_ID:
    *reinterpret_cast<uint64_t *>(Argument) = Target.Id;
    return 0;
  case PERF_EVENT_IOC_PERIOD: {
    // kernel/events/core.c: _perf_event_period; amd/ibs.c: check_period.
    uint64_t Period = *reinterpret_cast<uint64_t *>(Argument);
    if (!Target.Attr.sample_period || !Period ||
        (Target.Owner == Pmu::IbsOp && Period % 16))
      return reject({"P1", EINVAL});
    Target.Attr.sample_period = Period;
    return 0;
  }
  case PERF_EVENT_IOC_SET_OUTPUT: {
    // kernel/events/core.c: perf_event_set_output.
    auto Other = Events.find(int(Argument));
    if (Other == Events.end() || !Other->second.Ring || Target.Ring ||
        Other->second.Cpu != Target.Cpu ||
        Other->second.Attr.clockid != Target.Attr.clockid)
      return reject({"O1", EINVAL});
    Target.Output = Other->first;
    return 0;
  }
  default:
    return -ENOTTY;
  }
}

long Kernel::read(int Fd, std::span<char> Buffer) const {
  const OpenEvent &Source = Events.at(Fd);
  uint64_t Format = Source.Attr.read_format;
  if (Format & PERF_FORMAT_GROUP)
    die("reading a group is not modelled");
  constexpr uint64_t Percent = 10'000'000; // Of a second, in nanoseconds.
  bool NeedsCounter = Source.Owner != Pmu::Software;
  // An event that only counts gives a figure by which a test can know it.
  std::vector<uint64_t> Values{Source.Attr.sample_period ? 0
                                                         : 1000 * Source.Id};
  if (Format & PERF_FORMAT_TOTAL_TIME_ENABLED)
    Values.push_back(100 * Percent);
  // The event of a task on one CPU is enabled wherever the task runs, but runs
  // only there (kernel/events/core.c: event_filter_match).
  uint64_t Share = Source.Pid != -1 && Source.Cpu != -1 ? Machine::Cpus : 1;
  if (Format & PERF_FORMAT_TOTAL_TIME_RUNNING)
    Values.push_back((NeedsCounter ? World.RunningPercent : 100) * Percent /
                     Share);
  if (Format & PERF_FORMAT_ID)
    Values.push_back(Source.Id);
  if (Format & PERF_FORMAT_LOST)
    Values.push_back(0);
  size_t Size = Values.size() * sizeof(uint64_t);
  if (Buffer.size() < Size)
    return -ENOSPC;
  std::memcpy(Buffer.data(), Values.data(), Size);
  return Size;
}

perf_event_mmap_page *Kernel::ringOf(const OpenEvent &Source) const {
  auto Output = Events.find(Source.Output);
  return Output == Events.end() ? nullptr : Output->second.Ring;
}

bool Kernel::hasRecords(int Fd) const {
  const perf_event_mmap_page *Ring = ringOf(Events.at(Fd));
  return Ring && Ring->data_head != Ring->data_tail;
}

/// The workload moves to another CPU after each line.
const Kernel::OpenEvent *Kernel::chooseSource() const {
  std::vector<const OpenEvent *> Able;
  for (const auto &[Fd, Source] : Events)
    if (Source.IsEnabled && ringOf(Source) &&
        (isStack(Line)
             ? Source.Owner != Pmu::Software && Source.Attr.sample_period
             : Source.Attr.mmap))
      Able.push_back(&Source);
  return Able.empty() ? nullptr : Able[LinesWritten % Able.size()];
}

std::string Kernel::recordsOf(const OpenEvent &Source) const {
  uint32_t Pid = Source.Pid > 0 ? Source.Pid : Workload;
  std::string Records = encode(World, Source, {Source.Id, Pid}, Line);
  // An event of a whole CPU sees other processes too; process 1 stands for
  // them.
  if (Source.Pid == -1 && isStack(Line))
    Records += encode(World, Source, {Source.Id, 1}, Line);
  return Records;
}

bool Kernel::pump() {
  size_t Before = LinesWritten;
  while (const OpenEvent *Source = Line.empty() ? nullptr : chooseSource()) {
    perf_event_mmap_page &Ring = *ringOf(*Source);
    std::string Records = recordsOf(*Source);
    if (Ring.data_head - Ring.data_tail + Records.size() >= Ring.data_size)
      break;
    char *Data = reinterpret_cast<char *>(&Ring) + Ring.data_offset;
    for (char Byte : Records)
      Data[Ring.data_head++ % Ring.data_size] = Byte;
    ++LinesWritten;
    if (!std::getline(Feed, Line))
      Line.clear();
  }
  return LinesWritten != Before;
}

} // namespace zbrs::kernel
