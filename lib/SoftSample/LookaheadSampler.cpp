//===- LookaheadSampler.cpp - Takes stacks by interpreting ahead ----------===//

#include "LookaheadSampler.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"

#include <cstring>
#include <sys/mman.h>

namespace zbrs {

/// A tick that fell in the kernel stops the thread where it comes back. A stack
/// from there would give the code after each call or fault the kernel's weight.
static bool comesFromKernel(const Registers &Regs) {
  constexpr uint64_t ResumeFlag = 1 << 16; // The processor sets it at a fault.
  return int64_t(Regs.orig_rax) >= 0 || Regs.eflags & ResumeFlag;
}

/// The kernel sends a thread that was stopped there to its abort handler.
static bool isInRestartableSequence(Tracee Thread, const ProcessMemory &Memory,
                                    uint64_t Pc) {
  // Offsets in struct rseq and struct rseq_cs.
  constexpr uint64_t SectionField = 8, StartField = 8, LengthField = 16;
  uint64_t Area = Thread.rseqArea();
  uint64_t Section =
      Area ? Memory.readWord(Area + SectionField).value_or(0) : 0;
  return Section && Pc - Memory.readWord(Section + StartField).value_or(0) <
                        Memory.readWord(Section + LengthField).value_or(0);
}

static void readVectors(Tracee Thread, x86::CpuState &Cpu) {
  // The standard layout of XSAVE, as far as the upper halves of the YMMs.
  struct {
    user_fpregs_struct Legacy;
    std::array<uint64_t, 8> Header;
    std::array<std::array<uint8_t, 16>, 16> Upper;
  } State{};
  size_t Size = Thread.readExtendedState(&State, sizeof(State));
  if (Size < sizeof(State))
    Cpu.Unknown |= x86::AllHighHalves;
  for (size_t I = 0; I < Cpu.Vectors.size(); ++I) {
    if (Size < sizeof(State.Legacy))
      Cpu.Unknown |= x86::lowHalf(I);
    std::memcpy(Cpu.Vectors[I].data(), &State.Legacy.xmm_space[4 * I], 16);
    std::memcpy(&Cpu.Vectors[I][16], State.Upper[I].data(), 16);
  }
  Cpu.setMxcsr(State.Legacy.mxcsr);
  if (Size >= sizeof(State.Legacy))
    Cpu.X87Control = State.Legacy.cwd;
}

x86::CpuState readCpu(Tracee Thread, const Registers &R) {
  x86::CpuState Cpu{{R.rax, R.rcx, R.rdx, R.rbx, R.rsp, R.rbp, R.rsi, R.rdi,
                     R.r8, R.r9, R.r10, R.r11, R.r12, R.r13, R.r14, R.r15},
                    R.rip,
                    R.eflags,
                    R.fs_base,
                    R.gs_base};
  readVectors(Thread, Cpu);
  Cpu.MayHaveShadowStack = Thread.mayHaveShadowStack();
  return Cpu;
}

/// To read the registers of a device can change them.
static bool mayBeDevice(StringRef Name) {
  if (Name.consume_front("/dev/"))
    return !Name.starts_with("zero") && !Name.starts_with("shm/") &&
           !Name.starts_with("hugepages/");
  return Name.starts_with("/sys/") || Name.starts_with("/proc/") ||
         Name.starts_with("anon_inode:");
}

void LookaheadSampler::readRegions(const proc::MemoryMap &Map) {
  Regions.clear();
  for (const proc::Area &Each : Map.areas()) {
    if (!(Each.Protection & PROT_READ) || mayBeDevice(Each.Name))
      continue;
    auto IsAlias = [&](const proc::Area &Other) {
      return &Other != &Each && Other.Inode == Each.Inode &&
             Other.Device == Each.Device &&
             Other.Offset < Each.Offset + (Each.End - Each.Start) &&
             Each.Offset < Other.Offset + (Other.End - Other.Start);
    };
    bool IsWritable = Each.Protection & PROT_WRITE;
    bool IsExecutable = Each.Protection & PROT_EXEC;
    if (IsWritable && Each.IsShared)
      IsWritable = llvm::none_of(Map.areas(), IsAlias);
    uint64_t Bias = 0;
    if (IsExecutable && Each.Inode)
      Bias = llvm::hash_combine(Each.Device, Each.Inode) + Each.Offset -
             Each.Start;
    Regions.push_back(
        {Each.Start, Each.End, IsWritable, IsExecutable, Bias, Each.IsShared});
  }
}

uint64_t LookaheadSampler::countCopies(const x86::Run &Outcome) {
  constexpr uint64_t MaxCopies = 1000;
  // What follows these two depends on other threads, and may be unlike the run.
  if (Outcome.Cause == x86::EndCause::Spinning ||
      Outcome.Cause == x86::EndCause::Changed ||
      Outcome.Time >= Options.Window || Outcome.Branches.empty())
    return 1;
  std::uniform_int_distribution<uint64_t> Remainder(0, Outcome.Time - 1);
  return std::min((Options.Window + Remainder(Rounding)) / Outcome.Time,
                  MaxCopies);
}

bool LookaheadSampler::begin(Tracee Thread) {
  pid_t Tid = Thread.tid();
  std::optional<Registers> Regs = Thread.registers();
  if (!Regs || !runs64BitCode(*Regs) || comesFromKernel(*Regs) ||
      isInRestartableSequence(Thread, Log.memory(Tid), Regs->rip))
    return false;
  x86::CpuState Cpu = readCpu(Thread, *Regs);
  readRegions(Log.updateMappings(Tid));

  x86::RunLimits Limits;
  if (Options.Window)
    Limits.Time = Options.Window;
  else
    Limits.Branches = Options.Depth;
  x86::Process Target{Tid, Regions, Log.hasSiblings(Tid)};
  Target.MemoryFile = Log.memory(Tid).descriptor();
  x86::Run Outcome = Engine.run(Target, Cpu, Limits);
  ++Ends[unsigned(Outcome.Cause)];
  if (!Outcome.Culprit.empty())
    ++Culprits[Outcome.Culprit];
  PendingTid = Tid;
  Pending = Outcome.Branches;
  PendingCopies = countCopies(Outcome);
  return !Pending.empty();
}

void LookaheadSampler::flush() {
  if (!PendingCopies)
    return;
  perf::Stamp Tick = Log.stampTick(PendingTid);
  for (; PendingCopies; --PendingCopies) {
    for (std::span Rest = Pending; !Rest.empty();) {
      size_t Size = std::min<size_t>(Rest.size(), Options.Depth);
      Log.addStack(PendingTid, Tick, Rest.first(Size));
      Clock.noteOutput(Size);
      Rest = Rest.subspan(Size);
    }
  }
}

static StringRef describeEnd(x86::EndCause Cause) {
  switch (Cause) {
  case x86::EndCause::Limit:
    return "complete";
  case x86::EndCause::SystemCall:
    return "system call";
  case x86::EndCause::UnknownBranch:
    return "unknown branch";
  case x86::EndCause::UnknownAddress:
    return "unknown address";
  case x86::EndCause::Unsupported:
    return "unsupported instruction";
  case x86::EndCause::Inaccessible:
    return "inaccessible memory";
  case x86::EndCause::Spinning:
    return "spinning";
  case x86::EndCause::Changed:
    return "changed memory";
  }
  llvm_unreachable("every cause has a name");
}

std::optional<LookaheadSummary> LookaheadSampler::summarize() const {
  LookaheadSummary Summary;
  for (unsigned Cause = 0; Cause < Ends.size(); ++Cause)
    if (Ends[Cause])
      Summary.Ends.emplace_back(describeEnd(x86::EndCause(Cause)), Ends[Cause]);
  for (const auto &Culprit : Culprits)
    Summary.Unmodelled.emplace_back(Culprit.first(), Culprit.second);
  for (LookaheadSummary::Tally *Counts : {&Summary.Ends, &Summary.Unmodelled})
    llvm::sort(*Counts, [](const auto &A, const auto &B) {
      return std::tie(B.second, A.first) < std::tie(A.second, B.first);
    });
  return Summary;
}

} // namespace zbrs
