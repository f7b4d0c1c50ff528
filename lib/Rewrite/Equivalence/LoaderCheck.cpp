//===- LoaderCheck.cpp - Compares what the loader reads -------------------===//

#include "LoaderCheck.h"

#include "zbrs/Elf/Relocations.h"
#include "zbrs/Support/Failure.h"

using namespace llvm::ELF;

namespace zbrs {

const Section *findCounterpart(const Section &Old, const ElfFile &Output) {
  const Section *SameName = nullptr;
  for (const Section &New : Output.sections()) {
    StringRef Name = New.Name;
    Name.consume_front(OldSectionPrefix);
    if (Name != Old.Name || !New.IsLoaded)
      continue;
    if (New.Address == Old.Address)
      return &New;
    SameName = &New;
  }
  return SameName;
}

std::span<const Elf64::Dyn> dynamicEntriesOf(const ElfFile &File) {
  const Section *Table = File.findSection(".dynamic");
  return Table ? entriesOf<Elf64::Dyn>(*Table) : std::span<const Elf64::Dyn>();
}

bool pointsToLoaderTable(const Elf64::Dyn &Entry) {
  return llvm::is_contained<int64_t>({DT_HASH, DT_GNU_HASH, DT_SYMTAB,
                                      DT_STRTAB, DT_VERSYM, DT_VERNEED,
                                      DT_VERDEF, DT_RELA, DT_RELR, DT_JMPREL},
                                     Entry.d_tag);
}

/// Returns the segment that loads \p Size bytes at \p Address from \p Offset,
/// or fills them with zeros if there is no offset.
static const Elf64::Phdr *findLoad(const ElfFile &File, uint64_t Address,
                                   uint64_t Size,
                                   std::optional<uint64_t> Offset) {
  for (const Elf64::Phdr &Load : File.tables().Segments) {
    uint64_t Skew = Address - Load.p_vaddr,
             Room = Offset ? Load.p_filesz : Load.p_memsz;
    if (Load.p_type == PT_LOAD && Skew <= Room && Size <= Room - Skew &&
        (!Offset || *Offset == Load.p_offset + Skew))
      return &Load;
  }
  return nullptr;
}

static const Elf64::Phdr *findLoad(const ElfFile &File, const Section &Each) {
  return findLoad(File, raw(Each.Address), Each.Size,
                  Each.Contents.empty()
                      ? std::nullopt
                      : std::optional<uint64_t>(Each.Contents.data() -
                                                File.tables().Elf.base()));
}

/// Checks that the segments can be loaded, and that the first one maps the
/// program headers. Kernels before 5.18 compute AT_PHDR as the first segment's
/// address plus e_phoff, whatever PT_PHDR says.
static Error checkHeadersAreLoaded(const ElfFile &Output) {
  const ElfTables &Tables = Output.tables();
  const Elf64::Phdr *First = Tables.findSegment(PT_LOAD),
                    *Own = Tables.findSegment(PT_PHDR);
  uint64_t Offset = Tables.Elf.getHeader().e_phoff;
  if (!First || First->p_offset ||
      First->p_filesz < Offset + Tables.Segments.size() * sizeof(*First) ||
      (Own && Own->p_vaddr != First->p_vaddr + Offset))
    return fail("it does not load its program headers");
  uint64_t End = 0;
  for (const Elf64::Phdr &Each : Tables.Segments) {
    bool IsRight = true;
    if (Each.p_type == PT_LOAD)
      IsRight =
          std::exchange(End, Each.p_vaddr + Each.p_memsz) <= Each.p_vaddr &&
          !((Each.p_vaddr - Each.p_offset) %
            std::max<uint64_t>(Each.p_align, 1));
    else if (Each.p_filesz && Each.p_type != PT_GNU_RELRO)
      IsRight = findLoad(Output, Each.p_vaddr, Each.p_filesz,
                         uint64_t(Each.p_offset));
    if (!IsRight)
      return fail(formatv("its segment at {0:x} cannot be loaded",
                          uint64_t(Each.p_vaddr)));
  }
  return Error::success();
}

static Error checkSectionsAreLoaded(const ElfFile &Input, const ElfFile &Output,
                                    FrameTableRange MayDrop) {
  for (const Section &New : Output.sections())
    if (const Elf64::Phdr *Load = findLoad(Output, New);
        New.IsLoaded && !New.Contents.empty() &&
        (!Load || (New.IsCode && !(Load->p_flags & PF_X))))
      return fail("it does not load " + New.Name);
  for (const Section &Old : Input.sections()) {
    const Elf64::Phdr *Before = findLoad(Input, Old);
    if (!Old.IsLoaded || !Old.Size || !Before || MayDrop.contains(Old.Address))
      continue;
    const Section *New = findCounterpart(Old, Output);
    const Elf64::Phdr *After = New ? findLoad(Output, *New) : nullptr;
    // Tables that only the loader reads may move aside for the program headers.
    bool MayMove =
        Old.Name == ".interp" || !(Old.IsWritable || Old.Type == SHT_PROGBITS);
    if (!After ||
        (New->Address == Old.Address ? After->p_flags != Before->p_flags
                                     : !MayMove && Old.Type != SHT_NOTE))
      return fail("it does not load " + Old.Name + " as before");
  }
  return Error::success();
}

static Bytes contentsOf(const ElfFile &File, const Elf64::Phdr &Segment) {
  return asBytes(
      File.image().getBuffer().substr(Segment.p_offset, Segment.p_filesz));
}

const Elf64::Phdr *findWorkingSegment(const ElfFile &File, uint32_t Type) {
  const Elf64::Phdr *Segment = File.tables().findSegment(Type);
  const Section *Note = File.findSection(".note.gnu.property");
  return Segment && Type == PT_GNU_PROPERTY && Note &&
                 Segment->p_vaddr != raw(Note->Address)
             ? nullptr
             : Segment;
}

static Error checkSegments(const ElfFile &Input, const ElfFile &Output) {
  struct Rule {
    uint32_t Type;
    StringRef Name;
    bool MayMove;
  };
  for (auto [Type, Name, MayMove] :
       {Rule{PT_GNU_RELRO, "RELRO", false},
        Rule{PT_GNU_STACK, "the permissions of the stack", false},
        Rule{PT_TLS, "thread-local storage", false},
        Rule{PT_DYNAMIC, "the dynamic section", false},
        Rule{PT_GNU_PROPERTY, "the GNU properties", true},
        Rule{PT_INTERP, "the loader", true}}) {
    const Elf64::Phdr *Old = findWorkingSegment(Input, Type),
                      *New = Output.tables().findSegment(Type);
    if (!Old && !New)
      continue;
    if (!Old || !New || Old->p_flags != New->p_flags ||
        Old->p_memsz != New->p_memsz ||
        (MayMove ? !std::ranges::equal(contentsOf(Input, *Old),
                                       contentsOf(Output, *New))
                 : Old->p_vaddr != New->p_vaddr))
      return fail("it has changed " + Name);
  }
  return Error::success();
}

static size_t countWritableCode(const ElfFile &File) {
  return llvm::count_if(File.tables().Segments, [](const Elf64::Phdr &Each) {
    return Each.p_type == PT_LOAD && (Each.p_flags & PF_W) &&
           (Each.p_flags & PF_X);
  });
}

/// Whether an address is unchanged or points to code. Addresses of code may
/// change, and CodeWalker checks them.
static bool isSameOrCode(const ElfFile &Input, uint64_t Old, uint64_t New) {
  if (Old == New)
    return true;
  const Section *Home = Input.sectionAt(LinkAddress(Old));
  return Home && Home->IsCode;
}

static Error checkDynamicEntries(const ElfFile &Input, const ElfFile &Output,
                                 bool MayBindNow) {
  for (auto [Old, New] :
       llvm::zip(dynamicEntriesOf(Input), dynamicEntriesOf(Output))) {
    uint64_t Wanted = Old.getVal();
    if (const Section *Table = Input.sectionAt(LinkAddress(Wanted));
        Table && pointsToLoaderTable(Old))
      if (const Section *Moved = findCounterpart(*Table, Output))
        Wanted += Moved->Address - Table->Address;
    if (MayBindNow && (Old.d_tag == DT_FLAGS || Old.d_tag == DT_FLAGS_1))
      Wanted |=
          New.getVal() & (Old.d_tag == DT_FLAGS ? +DF_BIND_NOW : +DF_1_NOW);
    bool IsCode = Old.d_tag == DT_INIT || Old.d_tag == DT_FINI;
    if (Old.d_tag != New.d_tag || (!IsCode && New.getVal() != Wanted))
      return fail("it has changed the dynamic entry " +
                  Input.tables().Elf.getDynamicTagAsString(Old.d_tag));
  }
  return Error::success();
}

static Error checkDynamicSymbols(const ElfFile &Input, const ElfFile &Output) {
  SymbolTable Before, After;
  if (Error Err =
          SymbolTable::find(Input.tables(), SHT_DYNSYM).moveInto(Before))
    return Err;
  if (Error Err =
          SymbolTable::find(Output.tables(), SHT_DYNSYM).moveInto(After))
    return Err;
  if (Before.Rows.size() != After.Rows.size())
    return fail("it has another number of dynamic symbols");
  for (auto [Old, New] : llvm::zip(Before.Rows, After.Rows)) {
    StringRef Name = Before.nameOf(Old);
    bool IsSame = Old.getType() == STT_TLS
                      ? Old.st_value == New.st_value
                      : isSameOrCode(Input, Old.st_value, New.st_value) ||
                            Old.getType() == STT_SECTION;
    if (Name != After.nameOf(New) || Old.st_info != New.st_info ||
        Old.st_other != New.st_other ||
        !((IsSame && Old.isDefined() == New.isDefined()) || isHotBound(Name)))
      return fail("it has changed the dynamic symbol '" + Name + "'");
  }
  return Error::success();
}

/// The relocations must keep their order, as a lazy PLT slot finds its
/// relocation by index.
static Error checkRelocations(const ElfFile &Input, const ElfFile &Output) {
  std::vector<Relocation> Before, After;
  if (Error Err = readDynamicRelocations(Input).moveInto(Before))
    return Err;
  if (Error Err = readDynamicRelocations(Output).moveInto(After))
    return Err;
  if (Before.size() != After.size())
    return fail("it has another number of dynamic relocations");
  for (auto [Old, New] : llvm::zip(Before, After))
    if (Old.Type != New.Type || Old.Place != New.Place ||
        Old.SymbolName != New.SymbolName ||
        !(Old.SymbolName.empty() && Old.Form == Relocation::Kind::Absolute
              ? isSameOrCode(Input, raw(Old.target()), raw(New.target()))
              : Old.Addend == New.Addend))
      return fail(formatv(
          "it binds the slot at {0:x}{1} to something else", raw(Old.Place),
          Old.SymbolName.empty() ? ""
                                 : (", for '" + Old.SymbolName + "',").str()));
  return Error::success();
}

Error checkLoaderTables(const ElfFile &Input, const ElfFile &Output,
                        LoaderAllowances Allowed) {
  if (!Allowed.MayWriteCode &&
      countWritableCode(Output) > countWritableCode(Input))
    return fail("it has code that is writable");
  if (Error Err = checkHeadersAreLoaded(Output))
    return Err;
  if (Error Err = checkSegments(Input, Output))
    return Err;
  if (Error Err = checkSectionsAreLoaded(Input, Output, Allowed.MayDrop))
    return Err;
  for (auto *Check : {checkDynamicSymbols, checkRelocations})
    if (Error Err = Check(Input, Output))
      return Err;
  return checkDynamicEntries(Input, Output, Allowed.MayBindNow);
}

} // namespace zbrs
