//===- Interpreter.cpp - Runs decoded blocks ------------------------------===//

#include "zbrs/Interpret/Interpreter.h"

#include "Block.h"
#include "Engine/Memory.h"
#include "HostFloatFlags.h"

#include <Zydis/Zydis.h>

namespace zbrs::x86 {

// The model of time: what meeting each of these first costs, in instructions.
// They were fitted to bring LLVM's edge counts closest to the instrumented
// ones.
static constexpr uint64_t NewBlockTime = 12;
static constexpr uint64_t NewLineTime = 48;
static constexpr uint64_t NewPageTime = 128;

class Interpreter::Engine {
public:
  Run run(const Process &Target, CpuState &Cpu, const RunLimits &Limits);
  Memory &memory() { return Data; }

private:
  EndCause runBlocks(const RunLimits &Limits);
  Block *findBlock(const Region &Home, Block *&Hint);
  Block **predictSuccessor(Block &Current, bool HasBranched);
  std::optional<EndCause> execute(const Operation &Op);
  void forget(const Operation &Op, bool IsOperandUnknown);
  uint16_t originOf(Parts Inputs) const;
  EndCause blame(EndCause Cause, uint16_t Mnemonic);
  bool dropStaleBranches(pid_t Tid);
  uint64_t time() const {
    return Time + Data.touchedLines() * NewLineTime +
           Data.touchedPages() * NewPageTime;
  }

  RegisterFile M;
  ReadSet Reads;
  std::vector<perf::BranchEntry> Branches;
  Memory Data{Reads, Branches};
  uint64_t Time = 0;
  uint64_t RunNumber = 0;

  /// The mnemonics that made each part unknown, and memory most lately.
  std::array<uint16_t, BitsOf<Parts>> Origins{};
  uint16_t MemoryOrigin = 0;
  uint16_t Culprit = 0;

  BlockCache<Block> Blocks;
  llvm::SmallVector<Block *> Callers;
};

Block *Interpreter::Engine::findBlock(const Region &Home, Block *&Hint) {
  uint64_t Address = M.Cpu.Rip, Key = cacheKey(Home, Address);
  if (Hint && Hint->Key == Key)
    return Hint;
  return Hint = Blocks.find(Key, [&](CodeArena &Arena) {
    std::array<uint8_t, MaxBlockSize> Buffer;
    size_t Size = std::min<uint64_t>(MaxBlockSize, Home.End - Address);
    std::span Code = Data.readCode(Address, std::span(Buffer).first(Size));
    // In writable code, any instruction may change the next.
    return Code.empty() ? nullptr : decodeBlock(Code, Home.IsWritable, Arena);
  });
}

/// Where to look for the next block, before searching the cache.
Block **Interpreter::Engine::predictSuccessor(Block &Current,
                                              bool HasBranched) {
  if (Current.Exit.Mnemonic == ZYDIS_MNEMONIC_CALL)
    Callers.push_back(&Current);
  else if (Current.Exit.Mnemonic == ZYDIS_MNEMONIC_RET && !Callers.empty())
    return &Callers.pop_back_val()->Successors[0];
  return &Current.Successors[HasBranched];
}

uint16_t Interpreter::Engine::originOf(Parts Inputs) const {
  Inputs &= M.Cpu.Unknown;
  return Inputs ? Origins[std::countr_zero(Inputs)] : 0;
}

EndCause Interpreter::Engine::blame(EndCause Cause, uint16_t Mnemonic) {
  Culprit = Mnemonic;
  return Cause;
}

/// Makes the outputs of \p Op unknown.
void Interpreter::Engine::forget(const Operation &Op, bool IsOperandUnknown) {
  uint16_t Origin = IsOperandUnknown ? MemoryOrigin : originOf(Op.Reads);
  if (!Origin)
    Origin = Op.Mnemonic;
  for (Parts Left = Op.Writes; Left; Left &= Left - 1)
    Origins[std::countr_zero(Left)] = Origin;
  if (Op.Stores)
    MemoryOrigin = Origin;
  M.Cpu.Unknown |= Op.Writes;
}

inline std::optional<EndCause>
Interpreter::Engine::execute(const Operation &Op) {
  bool IsKnown = !(M.Cpu.Unknown & Op.Reads);
  uint64_t Address = 0;
  Memory::Load Loaded = Memory::Load::Known;
  if (Op.AccessSize) {
    if (Parts Inputs = Op.AddressGprs * gprPart(0); M.Cpu.Unknown & Inputs)
      return blame(EndCause::UnknownAddress, originOf(Inputs));
    Address = Op.offset(M) + M.get<uint64_t>(Op.Segment);
    if (Op.Loads)
      Loaded = Data.load(Address, Op.AccessSize, M.Operand.data());
    if (Loaded == Memory::Load::Inaccessible || Address & Op.AlignmentMask)
      return EndCause::Inaccessible;
    IsKnown &= Loaded == Memory::Load::Known;
  }

  M.Immediate = Op.Immediate;
  IsKnown = IsKnown && Op.Execute(M, Op);
  if (IsKnown) // Semantics say for themselves which flags they define.
    M.Cpu.Unknown &= ~Op.Writes | StatusFlags | DirectionFlag | FloatFlags;
  else if (Op.IsVital)
    return blame(EndCause::Unsupported, Op.Mnemonic);
  else
    forget(Op, Loaded == Memory::Load::Unknown);

  if (Op.Stores &&
      !Data.store(Address, Op.AccessSize, IsKnown ? M.Operand.data() : nullptr))
    return EndCause::Inaccessible;
  if (Op.StackChange)
    M.Cpu.Gprs[Rsp] += Op.StackChange;
  return std::nullopt;
}

EndCause Interpreter::Engine::runBlocks(const RunLimits &Limits) {
  uint64_t &Rip = M.Cpu.Rip;
  const Region *Home = nullptr;
  Block *First = nullptr, **Hint = &First;
  uint64_t EndTime = Limits.Time;
  size_t Shown = 0;
  for (bool HasBranched = false;;) {
    if (!Home || Rip - Home->Start >= Home->End - Home->Start) {
      Home = Data.findRegion(Rip);
      if (!Home || !Home->IsExecutable) {
        // A branch that faults on arrival is not worth the doubt.
        Branches.resize(Branches.size() - HasBranched);
        return EndCause::Inaccessible;
      }
    }
    if (Branches.size() >= Limits.Branches)
      return EndCause::Limit;
    if (time() >= EndTime) {
      if (!Limits.MayGoOn ||
          !Limits.MayGoOn(std::span(Branches).subspan(Shown)))
        return EndCause::Limit;
      Shown = Branches.size();
      EndTime += Limits.Time;
    }

    Block *Current = findBlock(*Home, *Hint);
    if (!Current)
      return EndCause::Inaccessible;
    uint64_t End = Rip + Current->Code.size();
    if (Home->IsWritable && (Data.isDirty(Rip) || Data.isDirty(End - 1) ||
                             Current->NumInstructions > 1)) {
      Current->Key = 0;
      return EndCause::Changed;
    }
    if (Current->LastRun != RunNumber || Current->LastAddress != Rip) {
      Current->LastRun = RunNumber;
      Current->LastAddress = Rip;
      if (!Data.trusts(*Home))
        Reads.add({Rip, Current->Code, Branches.size()});
      Time += NewBlockTime;
      // A block that is new to this run is cold in our own caches too.
      for (const Operation &Op : Current->Operations)
        __builtin_prefetch(&Op);
      for (const Block *Next : Current->Successors)
        __builtin_prefetch(Next);
    }
    Time += Current->NumInstructions;
    for (const Operation &Op : Current->Operations)
      if (std::optional<EndCause> Cause = execute(Op))
        return *Cause;

    const BlockExit &Exit = Current->Exit;
    if (Exit.Type == BlockExit::Stop)
      return blame(Exit.Cause,
                   Exit.Cause == EndCause::Unsupported ? Exit.Mnemonic : 0);
    if (M.Cpu.Unknown & Exit.Reads)
      return blame(EndCause::UnknownBranch, originOf(Exit.Reads));
    HasBranched = Exit.Type == BlockExit::ConditionalJump
                      ? M.holds(Exit.Condition)
                      : Exit.Type != BlockExit::FallThrough;
    if (HasBranched) {
      End = Exit.Type == BlockExit::IndirectJump ? M.Temporary
                                                 : Rip + Exit.Target;
      Branches.push_back(
          {RuntimeAddress(Rip + Exit.Offset), RuntimeAddress(End)});
    }
    Rip = End;
    Hint = predictSuccessor(*Current, HasBranched);
  }
}

/// Cuts the run where it first relied on bytes that are no longer there.
bool Interpreter::Engine::dropStaleBranches(pid_t Tid) {
  bool HasDropped = false;
  Reads.forEachStale(Tid, [&](const ReadSet::Item &Stale) {
    HasDropped = true;
    Branches.resize(std::min(Branches.size(), Stale.BranchesBefore));
    const Region &Home = *Data.findRegion(Stale.Address);
    Blocks.invalidate(cacheKey(Home, Stale.Address));
    if (Home.IsStable)
      Data.distrust();
  });
  return HasDropped;
}

Run Interpreter::Engine::run(const Process &Target, CpuState &Cpu,
                             const RunLimits &Limits) {
  Blocks.trim(Limits.CacheSize);
  ++RunNumber;
  Data.reset(Target, Limits.CacheSize / 4);
  Reads.clear();
  Branches.clear();
  Callers.clear();
  Origins.fill(0);
  Time = Culprit = MemoryOrigin = 0;
  M.Cpu = Cpu;
  M.Data = &Data;

  clearHostFloatFlags();
  EndCause Cause = runBlocks(Limits);
  checkHostFloatFlags(M.Cpu);
  if (dropStaleBranches(Target.Tid))
    Cause = blame(EndCause::Changed, 0);
  Cpu = M.Cpu;
  Cpu.Unknown &= ~TemporaryPart;
  return {Branches, Cause,
          Culprit ? ZydisMnemonicGetString(ZydisMnemonic(Culprit)) : "",
          time()};
}

Interpreter::Interpreter() : Core(std::make_unique<Engine>()) {}
Interpreter::~Interpreter() = default;

Run Interpreter::run(const Process &Target, CpuState &Cpu,
                     const RunLimits &Limits) {
  return Core->run(Target, Cpu, Limits);
}

std::optional<uint8_t> Interpreter::peek(uint64_t Address) {
  std::array<uint8_t, Memory::MaxAccess> Bytes;
  if (Core->memory().load(Address, 1, Bytes.data()) != Memory::Load::Known)
    return std::nullopt;
  return Bytes[0];
}

} // namespace zbrs::x86
