//===- RetainedCode.cpp - Compares the code that has not moved ------------===//
//
// In code that stays in place, llvm-bolt patches the operands that refer to a
// moved function. Each address operand is checked, whether patched or not, and
// every other byte must be unchanged.
//
//===----------------------------------------------------------------------===//

#include "Checks.h"

#include "zbrs/Disasm/Padding.h"

namespace zbrs {

static void checkBytes(CodeWalker &Walker, LinkAddress Start, LinkAddress End) {
  if (Start >= End)
    return;
  StringRef Was =
      asText(Walker.OldCode.codeFrom(Start)).take_front(End - Start);
  StringRef Is = asText(Walker.NewCode.codeFrom(Start));
  if (const char *At = std::ranges::mismatch(Was, Is).in1; At != Was.end())
    Walker.noteDifference(Difference::Kind::Instruction,
                          Start + (At - Was.begin()));
}

/// Checks data or undecodable code, whose references only relocations reveal.
static void checkUndecoded(CodeWalker &Walker, LinkAddress Start,
                           LinkAddress End) {
  if (Start >= End)
    return;
  for (const Relocation &Entry :
       Walker.References.relocationsIn(Start, End - Start)) {
    if (Entry.Form == Relocation::Kind::Absolute &&
        Entry.Size == sizeof(LinkAddress)) {
      checkBytes(Walker, Start, Entry.Place);
      Start = Entry.Place + sizeof(LinkAddress);
      Walker.expectAddress(Entry.Place,
                           {readPointer(Walker.Program.file(), Entry.Place),
                            readPointer(Walker.Output, Entry.Place)});
      continue;
    }
    // On x86-64 a PC-relative value counts from the end of its field.
    bool IsSkewed = Entry.Form == Relocation::Kind::PCRelative &&
                    Walker.Output.architecture() == Architecture::X86;
    LinkAddress Target = Entry.target() + (IsSkewed ? Entry.Size : 0);
    Walker.expectAddress(Entry.Place, {Target, Target});
  }
  checkBytes(Walker, Start, End);
}

/// Checks the instructions from \p Start, and returns where decoding stopped.
static LinkAddress checkInstructions(CodeWalker &Walker, LinkAddress Start,
                                     LinkAddress End) {
  LinkAddress At = Start;
  Bytes Patched = Walker.NewCode.codeFrom(Start);
  auto Applied = Walker.References.relocationsIn(Start, End - Start);
  while (At < End) {
    Step Old = Walker.OldCode.read(At);
    // A function with no size includes its padding. An odd number of zeros
    // there would be decoded together with the next function's first byte.
    if (Old.Code.empty() ||
        (Old.end() > End &&
         isPadding(Old.Code.first(End - At), Walker.Output.architecture())))
      break;
    bool IsUnchanged =
        asText(Patched).substr(At - Start).starts_with(asText(Old.Code));
    while (!Applied.empty() && Applied.front().Place < At)
      Applied = Applied.subspan(1);
    if (IsUnchanged && !raw(Old.Operand) &&
        (Applied.empty() || Applied.front().Place >= Old.end())) {
      At = Old.end();
      continue;
    }
    Step New = IsUnchanged ? Old : Walker.NewCode.read(At);
    // llvm-bolt may relax a nop and an adr to an adrp and an add.
    if (Old.IsNop && !IsUnchanged)
      Old = Walker.OldCode.read(Old.end());
    std::optional<Match> Same =
        Old.Code.empty() ? std::nullopt : Walker.expectStep(Old, New);
    if (!Same || Same->IsInverted || At + Same->NewSize != Old.end())
      Walker.noteDifference(Difference::Kind::Instruction, At, Old.Operand);
    At = Old.end();
  }
  return At;
}

static void checkFunction(CodeWalker &Walker, const Function &Owner) {
  LinkAddress At = Owner.Address, End = Owner.Address + Owner.Size;
  for (const ConstantIsland &Data : Walker.Program.islandsIn(Owner)) {
    LinkAddress DataEnd = std::min(Data.End, End);
    checkUndecoded(Walker,
                   checkInstructions(Walker, At, std::max(At, Data.Start)),
                   DataEnd);
    At = std::max(At, DataEnd);
  }
  checkUndecoded(Walker, checkInstructions(Walker, At, End), End);
}

static void checkSection(CodeWalker &Walker, const Section &Home,
                         bool OnlyForEntries) {
  // The size of the jump that llvm-bolt may write over an old entry.
  uint32_t PatchSize =
      Walker.Output.architecture() == Architecture::X86 ? 5 : 12;
  std::span<const Function> All = Walker.Program.functions();
  LinkAddress At = Home.Address;
  for (FunctionId Id =
           std::ranges::lower_bound(All, At, {}, &Function::Address) -
           All.begin();
       Id < All.size() && Home.contains(All[Id].Address); ++Id) {
    const Function &Owner = All[Id];
    checkUndecoded(Walker, At, Owner.Address);
    At = Owner.Address + Owner.Size;
    // Skip a moved function's old copy: CodeWalker shows it to be unreachable.
    if (Walker.Map.find(Id))
      At = Owner.Address + std::min(Owner.PaddedSize, Owner.Size + PatchSize);
    else if (!OnlyForEntries ||
             Walker.References.Traits[Id].MayEnterMidFunction ||
             Walker.References.Traits[Id].HasShortJumpOut ||
             !Walker.Program.islandsIn(Owner).empty())
      checkFunction(Walker, Owner);
  }
  checkUndecoded(Walker, At, Home.end());
}

void checkRetainedCode(CodeWalker &Walker, bool OnlyForEntries) {
  for (const Section &Each : Walker.Program.file().sections())
    if (Each.IsCode)
      checkSection(Walker, Each, OnlyForEntries);
}

} // namespace zbrs
