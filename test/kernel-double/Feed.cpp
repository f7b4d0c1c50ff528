//===- Feed.cpp - What the simulated hardware sees ------------------------===//

#include "Feed.h"

#include <ctime>
#include <sstream>
#include <sys/mman.h>
#include <vector>

namespace zbrs::kernel {
namespace {

struct Branch {
  uint64_t From;
  uint64_t To;
};

bool isKernel(uint64_t Address) { return Address >> 63; }

template <typename... Ts> std::string pack(Ts... Values) {
  std::string Out;
  (Out.append(reinterpret_cast<const char *>(&Values), sizeof(Values)), ...);
  return Out;
}

std::string padded(std::string Text) {
  Text.resize(Text.size() / 8 * 8 + 8);
  return Text;
}

std::string record(uint32_t Type, uint16_t Misc, const std::string &Body) {
  return pack(Type, Misc, uint16_t(Body.size() + 8)) + Body;
}

class Encoder {
public:
  Encoder(const Setup &World, const Event &Source, Origin From)
      : World(World), Source(Source), Attr(Source.Attr), Who(From) {}

  std::string exec(std::istream &Words) const {
    std::string Name;
    Words >> Name;
    if (!Attr.comm)
      return "";
    return record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
                  task() + padded(Name) + trailer());
  }

  std::string map(std::istream &Words) const {
    uint64_t Start, Size, Offset;
    std::string Hex, Path, Id;
    std::getline(Words >> Start >> Size >> Offset >> Hex >> std::ws, Path);
    if (!Attr.mmap)
      return "";
    std::string Place = task() + pack(Start, Size, Offset);
    if (!Attr.mmap2)
      return record(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER,
                    Place + padded(Path) + trailer());
    for (size_t I = 0; Attr.build_id && I + 1 < Hex.size(); I += 2)
      Id += char(std::stoi(Hex.substr(I, 2), nullptr, 16));
    uint16_t Misc = Id.empty() ? 0 : PERF_RECORD_MISC_MMAP_BUILD_ID;
    Id = pack(uint32_t(Id.size())) + Id;
    Id.resize(24);
    return record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | Misc,
                  Place + Id + pack(PROT_READ | PROT_EXEC, MAP_PRIVATE) +
                      padded(Path) + trailer());
  }

  std::string stack(std::istream &Words) const {
    uint64_t Ip;
    Words >> Ip;
    std::vector<Branch> Branches;
    for (Branch Next; Words >> Next.From >> Next.To;)
      Branches.push_back(Next);
    if (Source.Owner != Pmu::IbsOp)
      return sample(Ip, 0, pack(uint32_t(4), uint32_t(0)), entries(Branches));

    // IBS tags single operations, most of which are no branches.
    constexpr uint64_t RetiredTakenBranch = 1ULL << 37 | 1ULL << 35;
    std::string Out;
    for (Branch Taken : Branches)
      Out += operation(Taken.From, RetiredTakenBranch, Taken.To) +
             operation(Taken.To, 0, 0);
    return Out;
  }

private:
  bool has(uint64_t Field) const { return Attr.sample_type & Field; }
  std::string field(uint64_t Field, uint64_t Value) const {
    return has(Field) ? pack(Value) : "";
  }
  std::string task() const { return pack(Who.Pid, Who.Pid); }

  std::string taskAndTime() const {
    timespec Now;
    ::clock_gettime(Attr.use_clockid ? Attr.clockid : CLOCK_MONOTONIC, &Now);
    return (has(PERF_SAMPLE_TID) ? task() : "") +
           field(PERF_SAMPLE_TIME, Now.tv_sec * 1000000000ULL + Now.tv_nsec);
  }

  std::string idsAndCpu() const {
    return field(PERF_SAMPLE_ID, Who.Id) +
           field(PERF_SAMPLE_STREAM_ID, Who.Id) +
           field(PERF_SAMPLE_CPU, std::max(Source.Cpu, 0));
  }

  std::string trailer() const {
    if (!Attr.sample_id_all)
      return "";
    return taskAndTime() + idsAndCpu() + field(PERF_SAMPLE_IDENTIFIER, Who.Id);
  }

  bool passesFilter(Branch Taken) const {
    uint64_t Mask = Attr.branch_sample_type;
    bool WantsKernel =
        Mask & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV);
    if (isKernel(Taken.From) && !WantsKernel && !World.KeepsKernelSources)
      return false;
    return isKernel(Taken.To) ? WantsKernel : Mask & PERF_SAMPLE_BRANCH_USER;
  }

  std::string entries(const std::vector<Branch> &Branches) const {
    if (!has(PERF_SAMPLE_BRANCH_STACK))
      return "";
    if (Branches.size() > World.Host.Depth)
      die("the feed's stacks are deeper than this machine's");
    constexpr uint64_t Predicted = 2;
    uint64_t Flags = World.Host.Stacks == StackUnit::Brs ? 0 : Predicted;
    std::string Out;
    for (Branch Taken : Branches)
      if (passesFilter(Taken))
        Out += pack(Taken.From, Taken.To, Flags);
    bool HasIndex = Attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
    return pack(uint64_t(Out.size() / sizeof(perf_branch_entry))) +
           (HasIndex ? pack(uint64_t(0)) : "") + Out;
  }

  std::string operation(uint64_t Rip, uint64_t Data, uint64_t Target) const {
    if (Attr.exclude_kernel && (isKernel(Rip) || isKernel(Target)))
      return "";
    constexpr uint32_t Capabilities = 0x3ff; // Up to, but without, OpData4.
    constexpr uint64_t EnabledAndValid = 3 << 17, Unused = 0;
    return sample(Rip, PERF_RECORD_MISC_EXACT_IP,
                  pack(uint32_t(68), Capabilities, EnabledAndValid, Rip, Data,
                       Unused, Unused, Unused, Unused, Target),
                  pack(uint64_t(0)));
  }

  std::string sample(uint64_t Ip, uint16_t Misc, const std::string &Raw,
                     const std::string &Stack) const {
    if (has(PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
            PERF_SAMPLE_STACK_USER) ||
        (Attr.sample_type & ~PERF_SAMPLE_WEIGHT_STRUCT) >> 17)
      die("the event samples a field that is not modelled");
    Misc |= isKernel(Ip) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    return record(PERF_RECORD_SAMPLE, Misc,
                  field(PERF_SAMPLE_IDENTIFIER, Who.Id) +
                      field(PERF_SAMPLE_IP, Ip) + taskAndTime() +
                      field(PERF_SAMPLE_ADDR, 0) + idsAndCpu() +
                      field(PERF_SAMPLE_PERIOD, Attr.sample_period) +
                      (has(PERF_SAMPLE_RAW) ? Raw : "") +
                      (has(PERF_SAMPLE_BRANCH_STACK) ? Stack : "") +
                      field(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, 0) +
                      field(PERF_SAMPLE_DATA_SRC, PERF_MEM_OP_NA));
  }

  const Setup &World;
  const Event &Source;
  const perf_event_attr &Attr;
  Origin Who;
};

} // namespace

bool isStack(const std::string &Line) { return Line.starts_with("stack "); }

std::string encode(const Setup &World, const Event &Source, Origin From,
                   const std::string &Line) {
  std::istringstream Words(Line);
  std::string Kind;
  Words >> Kind >> std::hex;
  Encoder Records(World, Source, From);
  if (Kind == "exec")
    return Records.exec(Words);
  if (Kind == "map")
    return Records.map(Words);
  if (Kind == "stack")
    return Records.stack(Words);
  die("cannot read the feed's line '" + Line + "'");
}

} // namespace zbrs::kernel
