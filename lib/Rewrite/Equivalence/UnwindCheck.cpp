//===- UnwindCheck.cpp - Compares unwind rules and exception tables -------===//

#include "Checks.h"

#include "zbrs/Elf/ElfTables.h"

#include <set>

using namespace llvm::dwarf;

namespace zbrs {

/// Whether the CIEs have the same personality, return column and augmentation.
static bool haveSameKind(const Fde &Old, const Fde &New) {
  auto Describe = [](const Cie &Common) {
    // z, P, L and R only announce fields. Other letters change the unwinding:
    // they mark signal frames, or choose a signing key or memory tagging.
    std::string Letters = Common.Augmentation.str();
    std::erase_if(Letters,
                  [](char Each) { return StringRef("zPLR").contains(Each); });
    return std::tuple(Letters, Common.ReturnColumn, Common.Personality,
                      Common.PersonalityEncoding & DW_EH_PE_indirect);
  };
  return Describe(*Old.Common) == Describe(*New.Common);
}

static bool haveSameKind(const SFrameFunction &Old, const SFrameFunction &New) {
  return Old.Flags == New.Flags && Old.RepeatSize == New.RepeatSize;
}

static bool haveSameRows(const Fde &Old, const Fde &New) {
  auto Describe = [](const Fde &Frame) {
    const Cie &Common = *Frame.Common;
    return std::tuple(Frame.Lsda, asText(Frame.Instructions), Common.CodeFactor,
                      Common.DataFactor, asText(Common.Instructions));
  };
  return Describe(Old) == Describe(New);
}

static bool haveSameRows(const SFrameFunction &Old, const SFrameFunction &New) {
  return Old.Rows == New.Rows;
}

template <typename Entry>
static Error checkRules(CodeWalker &Walker, std::span<const Entry> Before,
                        std::span<const Entry> After, StringRef Name) {
  for (const Entry &Frame : Before)
    if (const Entry *Old = findCovering(Before, Frame.Start),
        *New = findCovering(After, Frame.Start);
        Old && !(New && New->Start == Old->Start && New->Size == Old->Size &&
                 haveSameKind(*Old, *New) && haveSameRows(*Old, *New)))
      return fail(formatv("it has changed the entry for {0:x} in {1}",
                          raw(Frame.Start), Name));

  RowLookup<Entry> InInput(Before), InOutput(After);
  for (const CodeRange &Range : Walker.Map.ranges()) {
    if (Walker.Map.find(Range.Function)->IsIncomplete)
      continue;
    bool IsFiller = Range.Origin == CodeRange::Kind::Filler;
    forEachPiece(Range, InInput, [&](auto Start, auto End, const auto &Old) {
      forEachPiece(Start, End, InOutput, [&](auto, auto, const auto &New) {
        if ((Old.Frame || New.Frame) &&
            !(Old.Row && New.Row && *Old.Row == *New.Row &&
              (IsFiller || haveSameKind(*Old.Frame, *New.Frame))))
          Walker.noteDifference(Difference::Kind::UnwindRule, Range.Old);
      });
    });
  }
  return Error::success();
}

/// Checks that .eh_frame_hdr lists every FDE, as the unwinder does not search
/// .eh_frame for an FDE that the index lacks.
static Error checkIndex(const ElfFile &Output, const FrameTable &Frames) {
  const Elf64::Phdr *Segment =
      Output.tables().findSegment(llvm::ELF::PT_GNU_EH_FRAME);
  if (Frames.entries().empty())
    return Error::success();
  auto Base = LinkAddress(Segment ? uint64_t(Segment->p_vaddr) : 0);
  ByteCursor Fields(Output.bytesFrom(Base));
  bool IsRight = Segment && asText(Fields.take(4)) == FrameIndexHeader &&
                 Base + 4 + Fields.read<int32_t>() ==
                     Output.findSection(".eh_frame")->Address &&
                 Fields.read<uint32_t>() == Frames.entries().size() &&
                 llvm::all_of(Frames.entries(), [&](const Fde &Frame) {
                   return Base + Fields.read<int32_t>() == Frame.Start &&
                          Base + Fields.read<int32_t>() == Frame.Place;
                 });
  return IsRight ? Error::success()
                 : fail("its .eh_frame_hdr does not index its .eh_frame");
}

/// Returns the personality routines that are known to read a PC-relative
/// LPStart, and the slots that point to them. Compilers emit an LPStart only
/// for C++ with basic block sections, so other routines ignore or misread it.
static std::set<LinkAddress> findLPStartReaders(const Binary &Program) {
  std::set<LinkAddress> Readers;
  auto Add = [&](StringRef Name, LinkAddress Address) {
    Name.consume_front("DW.ref.");
    if (Name == "__gxx_personality_v0" || Name == "rust_eh_personality")
      Readers.insert(Address);
  };
  for (const Function &Each : Program.functions())
    Add(Each.Stem, Each.Address);
  llvm::cantFail(Program.file().forEachSymbol(
      [&](const Symbol &Sym) { Add(Sym.Name, Sym.Address); }));
  return Readers;
}

/// ExceptionTable holds only the actions and types that its call sites use, so
/// \p New may have a prefix of those of \p Old.
static bool hasSameActions(const ExceptionTable &Old,
                           const ExceptionTable &New) {
  return Old.TypeEncoding == New.TypeEncoding &&
         Old.CallSiteEncoding == New.CallSiteEncoding &&
         asText(Old.Actions).starts_with(asText(New.Actions)) &&
         asText(Old.Specifications).starts_with(asText(New.Specifications)) &&
         std::ranges::mismatch(Old.Types, New.Types).in2 == New.Types.end();
}

/// Checks that each instruction keeps its landing pad and action. With
/// -fnon-call-exceptions any load can throw, so only nops and jumps are exempt.
static void checkCallSites(CodeWalker &Walker) {
  std::set<LinkAddress> LPStartReaders = findLPStartReaders(Walker.Program);
  using Lookup = CallSiteLookup::Result;
  std::pair<const ExceptionTable *, const ExceptionTable *> Compared;
  std::set<std::tuple<LinkAddress, LinkAddress, FunctionId>> Pads;
  auto Compare = [&](const CodeRange &Range, const Lookup &Old,
                     const Lookup &New) -> std::optional<Difference::Kind> {
    if (!Old.Frame && !New.Frame)
      return std::nullopt;
    if (!Old.Table || !New.Table || !Old.Site != !New.Site ||
        (Old.Site && Old.Site->Action != New.Site->Action) ||
        !raw(Old.landingPad()) != !raw(New.landingPad()))
      return Difference::Kind::CallSite;
    if (raw(Old.landingPad()))
      Pads.emplace(Old.landingPad(), New.landingPad(), Range.Function);
    if (std::pair Tables(Old.Table, New.Table);
        std::exchange(Compared, Tables) != Tables &&
        !hasSameActions(*Old.Table, *New.Table))
      return Difference::Kind::CallSite;
    if (uint8_t Base = New.Table->BaseEncoding;
        Base != DW_EH_PE_omit && Base != Old.Table->BaseEncoding &&
        !(Base == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
          LPStartReaders.contains(Old.Frame->Common->Personality)))
      return Difference::Kind::LandingPadBase;
    return std::nullopt;
  };
  for (const CodeRange &Range : Walker.Map.ranges())
    if (Range.Origin != CodeRange::Kind::Filler &&
        !Walker.Map.find(Range.Function)->IsIncomplete)
      forEachPiece(Range, Walker.OldSites, [&](auto Start, auto End, auto Old) {
        forEachPiece(Start, End, Walker.NewSites, [&](auto, auto, auto New) {
          if (auto What = Compare(Range, Old, New))
            Walker.noteDifference(*What, Range.Old + (Start - Range.Start));
        });
      });

  // CodeWalker has followed only the landing pads of calls. Following the other
  // pads may add code to the map, and then that code must be checked too.
  size_t Before = Walker.Map.ranges().size();
  for (auto [Old, New, Id] : Pads)
    if (LinkAddress Source = Walker.Program.function(Id).Address;
        !Walker.Map.translate(Old))
      Walker.noteDifference(Difference::Kind::CallSite, Source);
    else
      Walker.expectEntry(Source, Old, New);
  Walker.finish();
  if (Walker.Map.ranges().size() != Before)
    checkCallSites(Walker);
}

Error checkUnwinding(CodeWalker &Walker) {
  const ElfFile &Input = Walker.Program.file(), &Output = Walker.Output;
  checkCallSites(Walker);
  const FrameTable &Frames = Walker.NewSites.frames();
  if (Error Err = checkRules(Walker, Walker.OldSites.frames().entries(),
                             Frames.entries(), ".eh_frame"))
    return Err;
  if (Error Err = checkIndex(Output, Frames))
    return Err;

  if (std::optional<SFrameTable> Before = SFrameTable::read(Input)) {
    std::optional<SFrameTable> After = SFrameTable::read(Output);
    if (!After)
      return fail("it has lost .sframe");
    if (Error Err = checkRules<SFrameFunction>(Walker, Before->Functions,
                                               After->Functions, ".sframe"))
      return Err;
  }

  // An output without debug information has no .debug_frame either.
  if (!Output.findSection(".debug_frame"))
    return Error::success();
  std::string Before, After;
  if (Error Err = readDebugFrameSection(Input).moveInto(Before))
    return Err;
  if (Error Err = readDebugFrameSection(Output).moveInto(After))
    return Err;
  return checkRules(
      Walker, FrameTable::readDebugFrame(asBytes(Before)).entries(),
      FrameTable::readDebugFrame(asBytes(After)).entries(), ".debug_frame");
}

} // namespace zbrs
