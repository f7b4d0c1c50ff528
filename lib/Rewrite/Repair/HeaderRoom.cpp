//===- HeaderRoom.cpp - Room for more program headers ---------------------===//

#include "HeaderRoom.h"

#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Elf/Relocations.h"
#include "zbrs/Support/Failure.h"

#include <set>

using namespace llvm::ELF;

namespace zbrs {

/// Returns the addresses of the notes and .interp that cannot move, because a
/// relocation refers to them or applies to them.
static Expected<std::set<LinkAddress>>
findImmovableSections(const ElfFile &Input) {
  llvm::SmallVector<const Section *> Candidates;
  for (const Section &Each : Input.sections())
    if (Each.IsLoaded && (Each.Type == SHT_NOTE || Each.Name == ".interp"))
      Candidates.push_back(&Each);
  std::set<LinkAddress> Immovable;
  Error Err = forEachRelocation(Input, [&](const Relocation &Entry) {
    for (const Section *Each : Candidates)
      if (Each->contains(Entry.Place) ||
          (Each->contains(Entry.SymbolAddress) &&
           Entry.Form != Relocation::Kind::Other))
        Immovable.insert(Each->Address);
  });
  if (Err)
    return Err;
  return Immovable;
}

static bool isFoundByLoader(const Section &Each) {
  return Each.Name == ".interp" ||
         llvm::is_contained<uint32_t>(
             {SHT_HASH, SHT_GNU_HASH, SHT_DYNSYM, SHT_STRTAB, SHT_GNU_versym,
              SHT_GNU_verneed, SHT_GNU_verdef, SHT_RELA, SHT_RELR},
             Each.Type);
}

static void placeNote(HeaderRoom &Room, size_t Index, const Section &Note) {
  Room.Notes[Index] = llvm::alignTo(Room.End, Note.Alignment);
  Room.End = Room.Notes[Index] + Note.Size;
}

Expected<HeaderRoom> planHeaderRoom(const ElfFile &Input, const ElfFile &File,
                                    size_t Count) {
  const ElfTables &Tables = File.tables();
  const Elf64::Phdr *First = Tables.findSegment(PT_LOAD);
  if (!First || First->p_offset)
    return fail("'" + Input.path() + "' does not load its ELF header",
                "link it with the linker's own script");
  std::set<LinkAddress> Immovable;
  if (Error Err = findImmovableSections(Input).moveInto(Immovable))
    return Err;
  std::map<LinkAddress, size_t> ByAddress;
  for (auto [Index, Each] : llvm::enumerate(File.sections()))
    if (Each.IsLoaded && Each.Size)
      ByAddress.emplace(Each.Address, Index);
  uint64_t Size = sizeof(Elf64::Ehdr) + Count * sizeof(Elf64::Phdr);

  HeaderRoom Room{.End = First->p_vaddr + Size};
  const Section *Obstacle = nullptr;
  for (auto [Address, Index] : ByAddress) {
    const Section &Each = File.sections()[Index];
    if (raw(Address) >= Room.End)
      return Room;
    bool IsNote = Each.Type == SHT_NOTE;
    if (Immovable.contains(Address) || !Tables.findSegment(PT_DYNAMIC) ||
        !(IsNote || isFoundByLoader(Each))) {
      Obstacle = &Each;
      break;
    }
    if (IsNote)
      placeNote(Room, Index, Each);
    else
      Room.Evicted.push_back(Index);
  }

  // The default of Linux's vm.mmap_min_addr.
  constexpr uint64_t LowestAddress = 0x10000;
  // To keep offset zero, the first segment grows by a whole alignment unit.
  uint64_t Growth = std::max<uint64_t>(First->p_align, MinPageSize);
  if (!File.hasFixedAddress() || First->p_vaddr < Growth + LowestAddress)
    return fail(formatv("'{0}' has no room for more program headers: the "
                        "section '{1}', which follows them, cannot move",
                        Input.path(), Obstacle ? Obstacle->Name : ""),
                "link with -no-pie, or place that section after .dynsym");
  Room = {.Growth = Growth, .End = First->p_vaddr - Growth + Size};
  if (Immovable.empty())
    for (auto [Address, Index] : ByAddress) {
      if (File.sections()[Index].Type != SHT_NOTE)
        break;
      placeNote(Room, Index, File.sections()[Index]);
    }
  if (Room.End > First->p_vaddr)
    Room.Notes.clear();
  return Room;
}

} // namespace zbrs
