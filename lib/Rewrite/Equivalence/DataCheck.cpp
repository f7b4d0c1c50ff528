//===- DataCheck.cpp - Compares the data, and the pointers in it ----------===//

#include "Checks.h"
#include "LoaderCheck.h"

#include "Pins/SectionRoles.h"

#include "zbrs/Elf/ElfTables.h"

using namespace llvm::ELF;

namespace zbrs {

static size_t countNopBytes(CodeReader &Code, LinkAddress Start) {
  LinkAddress At = Start;
  for (Step Next; (Next = Code.read(At)).IsNop;)
    At = Next.end();
  return At - Start;
}

/// A tracer overwrites the code at a patch site, so the site must keep its nops
/// and must not start with a new jump. A SystemTap probe needs only one nop.
static void checkSite(CodeWalker &Walker, LinkAddress Old, LinkAddress New,
                      bool IsProbe) {
  if (Walker.Map.findMovedFrom(Old) == NoFunction)
    return Walker.expectAddress(Old, {Old, New});
  Walker.expectEntry(Old, Old, New);
  size_t Had = countNopBytes(Walker.OldCode, Old),
         Has = countNopBytes(Walker.NewCode, New);
  if (Has < (IsProbe ? std::min<size_t>(Had, 1) : Had) ||
      (!Had && Walker.OldCode.read(Old).Kind != Walker.NewCode.read(New).Kind))
    Walker.noteDifference(Difference::Kind::PatchSite, Old);
}

static void checkDataPointers(CodeWalker &Walker,
                              std::span<const Relocation> Dynamic) {
  llvm::DenseMap<uint64_t, LinkAddress> Relocated;
  for (const Relocation &Entry : Dynamic)
    if (Entry.Source == Relocation::Table::Dynamic)
      Relocated[raw(Entry.Place)] = Entry.target();
  const ElfFile &Input = Walker.Program.file();
  const Section *Home = nullptr;
  SectionRole Role{};
  for (const Relocation &Entry : Walker.References.Pointers) {
    if (Entry.Form != Relocation::Kind::Absolute ||
        Walker.References.isOnlyTableEntry(Walker.Program, Entry))
      continue;
    if (!Home || !Home->contains(Entry.Place))
      Role = roleOf(Input, *(Home = Input.sectionAt(Entry.Place)));
    LinkAddress New = Entry.Source == Relocation::Table::Dynamic
                          ? Relocated.lookup(raw(Entry.Place))
                          : readPointer(Walker.Output, Entry.Place, Entry.Size);
    if (Role == SectionRole::PatchSites)
      checkSite(Walker, Entry.target(), New, /*IsProbe=*/false);
    else if (!namesHotBound(Entry))
      Walker.expectAddress(Entry.Place, {Entry.target(), New});
  }
}

static Error checkProbes(CodeWalker &Walker) {
  const ElfFile &Input = Walker.Program.file();
  const Section *Old = Input.findSection(ProbeSectionName),
                *New = Walker.Output.findSection(ProbeSectionName);
  if (!Old)
    return Error::success();
  StringRef Notes = New ? asText(New->Contents) : "";
  return forEachRelocationOf(Input, *Old, [&](const Relocation &Entry) {
    if (Walker.Program.place(Entry.target()).isKnown())
      checkSite(Walker, Entry.target(),
                ByteCursor(asBytes(Notes.substr(Entry.Place - Old->Address)))
                    .read<LinkAddress>(),
                /*IsProbe=*/true);
  });
}

/// Checks the dynamic symbols, the entry point, DT_INIT and DT_FINI. No code or
/// data refers to them, so each address is passed as its own source.
static Error checkExports(CodeWalker &Walker, bool MayChangeStartUp) {
  const ElfTables &Old = Walker.Program.file().tables(),
                  &New = Walker.Output.tables();
  SymbolTable Before, After;
  if (Error Err = SymbolTable::find(Old, SHT_DYNSYM).moveInto(Before))
    return Err;
  if (Error Err = SymbolTable::find(New, SHT_DYNSYM).moveInto(After))
    return Err;
  for (auto [Was, Is] : llvm::zip(Before.Rows, After.Rows))
    if (auto Address = LinkAddress(uint64_t(Was.st_value));
        Was.getType() != STT_TLS && Was.getType() != STT_SECTION &&
        Walker.Program.place(Address).isKnown() &&
        !isHotBound(Before.nameOf(Was)))
      Walker.expectAddress(Address,
                           {Address, LinkAddress(uint64_t(Is.st_value))});
  if (MayChangeStartUp)
    return Error::success();
  auto ExpectEntry = [&](uint64_t Was, uint64_t Is) {
    Walker.expectEntry(LinkAddress(Was), LinkAddress(Was), LinkAddress(Is));
  };
  ExpectEntry(Old.Elf.getHeader().e_entry, New.Elf.getHeader().e_entry);
  for (auto [Was, Is] : llvm::zip(dynamicEntriesOf(Walker.Program.file()),
                                  dynamicEntriesOf(Walker.Output)))
    if (Was.d_tag == DT_INIT || Was.d_tag == DT_FINI)
      ExpectEntry(Was.getPtr(), Is.getPtr());
  return Error::success();
}

Error checkPointers(CodeWalker &Walker, std::span<const Relocation> Dynamic,
                    bool MayChangeStartUp) {
  checkDataPointers(Walker, Dynamic);
  if (Error Err = checkProbes(Walker))
    return Err;
  return checkExports(Walker, MayChangeStartUp);
}

/// Returns the data fields that may differ, as a map from end to start: code
/// pointers and jump tables, which CodeWalker checks, and the fields that the
/// loader overwrites.
static std::map<LinkAddress, LinkAddress>
findExemptFields(const CodeWalker &Walker,
                 std::span<const Relocation> Dynamic) {
  std::map<LinkAddress, LinkAddress> Fields;
  for (const JumpTable &Table : Walker.References.JumpTables)
    Fields[Table.Start + Table.Size] = Table.Start;
  auto Add = [&](const Relocation &Entry) {
    // A lazy PLT slot is read before the loader writes it, so must not change.
    if (Entry.Form == Relocation::Kind::Absolute &&
        Entry.Type != R_X86_64_JUMP_SLOT && Entry.Type != R_AARCH64_JUMP_SLOT &&
        !Walker.References.findTableAround(Entry.Place))
      Fields[Entry.Place + Entry.Size] = Entry.Place;
  };
  llvm::for_each(Walker.References.Pointers, Add);
  for (const Relocation &Entry : Dynamic)
    if (Entry.Source == Relocation::Table::Dynamic)
      Add(Entry);
  return Fields;
}

Error checkData(CodeWalker &Walker, std::span<const Relocation> Dynamic) {
  auto Fields = findExemptFields(Walker, Dynamic);
  const ElfFile &Input = Walker.Program.file();
  for (const Section &Old : Input.sections()) {
    // checkLoaderTables() compares the loader's tables row by row.
    if (!Old.IsLoaded || Old.IsCode || Old.Contents.empty() ||
        Walker.References.Superseded.contains(Old.Address) ||
        llvm::is_contained<uint32_t>({SHT_DYNSYM, SHT_DYNAMIC, SHT_RELA},
                                     Old.Type))
      continue;
    const Section *New = findCounterpart(Old, Walker.Output);
    if (!New || New->Contents.size() != Old.Contents.size())
      return fail("it has lost " + Old.Name);
    size_t IdAt =
        Old.Type == SHT_NOTE
            ? asText(Old.Contents).find(asText(Input.buildId().bytes()))
            : StringRef::npos;
    for (size_t At = 0; At < Old.Contents.size();) {
      At = std::ranges::mismatch(Old.Contents.subspan(At),
                                 New->Contents.subspan(At))
               .in1 -
           Old.Contents.begin();
      if (At == Old.Contents.size())
        break;
      if (At >= IdAt && At - IdAt < Input.buildId().bytes().size())
        ++At;
      else if (auto Field = Fields.upper_bound(Old.Address + At);
               Field != Fields.end() && Field->second <= Old.Address + At)
        At = Field->first - Old.Address;
      else
        return fail(formatv("it has changed the data at {0:x}, in {1}",
                            raw(Old.Address) + At, Old.Name));
    }
  }
  return Error::success();
}

} // namespace zbrs
