//===- AddressTracer.cpp - Follows an address of code to its uses ---------===//

#include "AddressTracer.h"

namespace zbrs {

using Operation = DataFlow::Operation;

constexpr unsigned MaxCallDepth = 3;
/// Bounds the work for each traced address. The search is breadth first, so the
/// facts that are cut off lie far from the instruction that took the address.
constexpr size_t MaxFacts = 2000;

/// Whether the libc function \p Name reads the memory that its first arguments
/// point to. Its code cannot be traced, being in another file or behind an
/// ifunc.
static bool readsItsArguments(StringRef Name) {
  if (Name.consume_front("__"))
    Name.consume_back("_chk");
  return llvm::is_contained({"bcmp", "bcopy", "fwrite", "madvise", "memchr",
                             "memcmp", "memcpy", "memmem", "memmove", "mempcpy",
                             "mprotect", "pwrite", "write"},
                            Name);
}

/// Whether \p Effect combines \p Holder with something that is not constant.
static bool hasOtherVariable(const DataFlow &Effect, Storage Holder) {
  // Effect.Inputs lists a memory operand twice: as Loaded, and as a variable.
  bool IsInMemory = Holder >= Storage::Loaded;
  return llvm::any_of(Effect.Inputs, [&](Storage Input) {
    return Input != Holder && (Input < Storage::Immediate ||
                               (Input == Storage::Loaded && !IsInMemory));
  });
}

std::optional<AddressTracer::Position>
AddressTracer::locate(LinkAddress Place) {
  std::optional<FunctionId> Id = Program.functionAt(Place);
  if (!Id)
    return std::nullopt;
  const Listing &Code =
      Listings.try_emplace(*Id, Program, *Id, Decode, /*InFull=*/true)
          .first->second;
  std::optional<size_t> Index = Code.indexAt(Place);
  return Index ? std::optional(Position{&Code, *Index}) : std::nullopt;
}

DataFlow AddressTracer::dataFlowAt(const Listing &Code, size_t Index) const {
  return Decode.dataFlowOf(Code.FullForms[Index], Code.Instructions[Index]);
}

bool AddressTracer::isOrderTestedAfter(Position At) const {
  constexpr size_t Reach = 6;
  const auto &Instructions = At.Code->Instructions;
  size_t End = std::min(Instructions.size(), At.Index + Reach);
  for (size_t Index = At.Index + 1; Index < End; ++Index) {
    DataFlow Effect = dataFlowAt(*At.Code, Index);
    if (Effect.TestsOrder)
      return true;
    if (Instructions[Index].Kind != TransferKind::Next ||
        (Effect.Kind != Operation::Copy && Effect.Kind != Operation::Other))
      break;
  }
  return false;
}

void AddressTracer::followCall(const Fact &Known, LinkAddress Callee) {
  std::optional<FunctionId> Id = Program.functionAt(Callee);
  CallRole Role = Decode.callRoleOf(Known.Holder);
  if (!Id || Role < CallRole::LeadingArgument)
    return;
  if (Role == CallRole::LeadingArgument &&
      readsItsArguments(Program.function(*Id).Stem))
    Found.insert(AddressUse::Kind::Read);
  else if (Known.CallDepth < MaxCallDepth)
    Pending.push_back(
        {Callee, Known.Holder, uint8_t(Known.CallDepth + 1), Known.HasOffset});
}

/// Propagates \p Known, which holds after \p Inst, to its successors.
void AddressTracer::advance(Fact Known, const Instruction &Inst) {
  auto Target = LinkAddress(Inst.Operand);
  if (isDirect(Inst.Kind)) {
    if (isCall(Inst.Kind) ||
        Program.functionAt(Target) != Program.functionAt(Known.Place))
      followCall(Known, Target);
    else
      Pending.emplace_back(Known).Place = Target;
  }
  if (!continues(Inst.Kind) ||
      (isCall(Inst.Kind) &&
       Decode.callRoleOf(Known.Holder) != CallRole::Preserved))
    return;
  // What follows a noreturn call is unrelated code, such as a landing pad,
  // which has other values in its registers.
  if (std::optional<FunctionId> Callee = Program.functionAt(Target);
      Inst.Kind == TransferKind::Call && Callee && Traits[*Callee].NeverReturns)
    return;
  // A noreturn call that is not known as one may end its function.
  LinkAddress Next = Known.Place + Inst.Length;
  if (Program.functionAt(Next) == Program.functionAt(Known.Place))
    Pending.emplace_back(Known).Place = Next;
}

/// Classifies the instruction \p At, which has the traced address as an input.
void AddressTracer::noteUse(Fact Known, Position At, const DataFlow &Effect) {
  const auto &All = At.Code->Instructions;
  const Instruction &Inst = All[At.Index];
  // A comparison with a constant tests for null or a sentinel, not for a range.
  bool MeetsConstant = Known.Holder != Storage::Immediate &&
                       llvm::is_contained(Effect.Inputs, Storage::Immediate);
  if (!MeetsConstant &&
      (Effect.Kind == Operation::Subtract ||
       (Effect.Kind == Operation::Compare && isOrderTestedAfter(At))))
    Found.insert(AddressUse::Kind::Bound);
  Known.HasOffset |= IsReturnAddress
                         ? Effect.AddsConstant
                         : Effect.Kind == Operation::Add &&
                               hasOtherVariable(Effect, Known.Holder);
  bool GoesThere = Inst.Kind != TransferKind::Next ||
                   (IsReturnAddress && Effect.Kind == Operation::Other &&
                    At.Index + 1 < All.size() &&
                    All[At.Index + 1].Kind == TransferKind::Return);
  // A callee that adds to the address but does not branch there is most likely
  // hashing a pointer, which is harmless.
  if (Known.HasOffset && (GoesThere || !(Known.CallDepth || IsReturnAddress)))
    Found.insert(AddressUse::Kind::Base);
  if (Effect.Kind == Operation::Copy || Effect.Kind == Operation::Add) {
    Known.Holder = Effect.Result;
    advance(Known, Inst);
  }
}

/// Applies one instruction to \p Known. Returns false if the address has its
/// low bit tested, as a pointer to a member function does: the loads through
/// such a pointer run only for virtual functions, and so read no code.
bool AddressTracer::step(const Fact &Known, Position At) {
  DataFlow Effect = dataFlowAt(*At.Code, At.Index);
  if (llvm::is_contained(Effect.Address, Known.Holder))
    Found.insert(AddressUse::Kind::Read);
  if (llvm::is_contained(Effect.Inputs, Known.Holder)) {
    if (Effect.Kind == Operation::TestLowBit)
      return false;
    noteUse(Known, At, Effect);
  }
  bool IsOperand =
      Known.Holder >= Storage::Immediate && Known.Holder <= Storage::Loaded;
  if (!IsOperand && !Effect.overwrites(Known.Holder))
    advance(Known, At.Code->Instructions[At.Index]);
  return true;
}

AddressTracer::Kinds AddressTracer::trace(LinkAddress Start, Storage Operand,
                                          LinkAddress Value) {
  if (std::optional<Position> At = locate(Start);
      At && Operand == Storage::Immediate) {
    DataFlow Effect = dataFlowAt(*At->Code, At->Index);
    if (uint64_t(Effect.Displacement) == raw(Value) ||
        !llvm::is_contained(Effect.Inputs, Operand))
      Operand = Storage::Displacement;
  }
  IsReturnAddress = false;
  return explore({Start, Operand});
}

bool AddressTracer::skipsAfterCall(LinkAddress Load) {
  std::optional<Position> At = locate(Load);
  if (!At)
    return false;
  IsReturnAddress = true;
  Kinds Uses = explore({Load + At->Code->Instructions[At->Index].Length,
                        dataFlowAt(*At->Code, At->Index).Result});
  return Uses.contains(AddressUse::Kind::Read) ||
         Uses.contains(AddressUse::Kind::Base);
}

AddressTracer::Kinds AddressTracer::explore(Fact First) {
  Found.clear();
  Pending = {First};
  std::set<Fact> Seen;
  for (size_t Next = 0; Next < Pending.size() && Seen.size() < MaxFacts;
       ++Next) {
    Fact Known = Pending[Next];
    if (!Seen.insert(Known).second)
      continue;
    if (std::optional<Position> At = locate(Known.Place);
        At && !step(Known, *At))
      return {};
  }
  return Found;
}

} // namespace zbrs
