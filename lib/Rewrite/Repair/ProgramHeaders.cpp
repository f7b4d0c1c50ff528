//===- ProgramHeaders.cpp - Puts the program headers back in front --------===//

#include "ProgramHeaders.h"

#include "HeaderRoom.h"

#include "Equivalence/LoaderCheck.h"

#include "zbrs/Elf/ElfTables.h"

using namespace llvm::ELF;

namespace zbrs {
namespace {

/// Returns the program headers, with the PT_LOADs sorted by address as the
/// loader requires. llvm-bolt inserts its own after the first run of PT_LOADs,
/// which is out of order if patchelf has put other headers between them.
std::vector<Elf64::Phdr> readSegments(const ElfFile &File) {
  std::vector<Elf64::Phdr> Sorted;
  for (const Elf64::Phdr &Each : File.tables().Segments)
    if (findWorkingSegment(File, Each.p_type))
      Sorted.push_back(Each);
  std::ranges::stable_sort(Sorted, {}, [](const Elf64::Phdr &Each) {
    // PT_PHDR and PT_INTERP must precede every PT_LOAD.
    int Rank = Each.p_type == PT_PHDR     ? 0
               : Each.p_type == PT_INTERP ? 1
               : Each.p_type == PT_LOAD   ? 2
                                          : 3;
    return std::pair(Rank, Rank == 2 ? uint64_t(Each.p_vaddr) : 0);
  });
  return Sorted;
}

/// Assigns new addresses to sections and segments, and then writes a file whose
/// offsets follow from those addresses.
class LayoutWriter {
public:
  LayoutWriter(const ElfFile &Input, const ElfFile &Output,
               std::span<const PlacedSection> Tables)
      : Input(Input), Output(Output), Tables(Tables), Old(Output.tables()),
        Sections(Old.Headers.begin(), Old.Headers.end()) {}

  Expected<ElfImage> run(FrameTableRange Superseded);

private:
  auto loads() {
    return llvm::make_filter_range(Segments, [](const Elf64::Phdr &Each) {
      return Each.p_type == PT_LOAD;
    });
  }
  void addMissingSegments();
  Elf64::Phdr &lastLoad() { return *std::prev(loads().end()); }
  uint32_t addName(const Twine &Name);
  void placeTable(const PlacedSection &Table);
  void trimNewSegment();
  void leaveOut(FrameTableRange Range);
  void move(size_t Index, uint64_t Address);
  void makeRoom(const HeaderRoom &Room);
  uint64_t offsetOf(uint64_t Address);
  void writeLoaded(const HeaderRoom &Room);
  void writeRest(const HeaderRoom &Room);
  template <typename T> std::span<T> rowsOf(const Elf64::Shdr &Header) {
    return {reinterpret_cast<T *>(&Result[Header.sh_offset]),
            Header.sh_size / sizeof(T)};
  }
  void updateReferences();
  void put(uint64_t Offset, Bytes Data) {
    std::ranges::copy(Data, Result.begin() + Offset);
  }

  const ElfFile &Input;
  const ElfFile &Output;
  std::span<const PlacedSection> Tables;
  const ElfTables &Old;
  /// Where the contents of each of Segments are in Output.
  std::vector<Elf64::Phdr> OldSegments = readSegments(Output);
  std::vector<Elf64::Phdr> Segments = OldSegments;
  std::vector<Elf64::Shdr> Sections;
  std::vector<size_t> Moved;   ///< The indices of the sections that were moved.
  std::vector<size_t> Emptied; ///< The same for those that were left out.
  /// llvm-bolt's unwind sections, which Tables supersede.
  std::vector<const Section *> Replaced;
  std::string AddedNames;
  ByteBuffer Result;
};

} // namespace

template <typename T> static Bytes bytesOf(std::span<const T> Rows) {
  return {reinterpret_cast<const uint8_t *>(Rows.data()), Rows.size_bytes()};
}

static void setExtent(Elf64::Phdr &Segment, uint64_t Start, uint64_t End) {
  Segment.p_memsz = Segment.p_memsz - Segment.p_filesz + (End - Start);
  Segment.p_filesz = End - Start;
  Segment.p_vaddr = Start;
  Segment.p_paddr = Start;
}

static uint64_t endInFile(const Elf64::Phdr &Segment) {
  return Segment.p_vaddr + Segment.p_filesz;
}

void LayoutWriter::addMissingSegments() {
  const Section *Index = Output.findSection(".eh_frame_hdr");
  if (Index && !Old.findSegment(PT_GNU_EH_FRAME)) {
    Elf64::Phdr &Added = Segments.emplace_back();
    Added.p_type = PT_GNU_EH_FRAME;
    Added.p_flags = PF_R;
    Added.p_align = 4;
    setExtent(Added, raw(Index->Address), raw(Index->end()));
  }
  // llvm-bolt's --use-gnu-stack reuses PT_GNU_STACK for the new segment.
  if (const Elf64::Phdr *Stack = Input.tables().findSegment(PT_GNU_STACK);
      Stack && !Old.findSegment(PT_GNU_STACK))
    Segments.push_back(*Stack);
}

uint32_t LayoutWriter::addName(const Twine &Name) {
  uint32_t Offset =
      Sections[Old.Elf.getHeader().e_shstrndx].sh_size + AddedNames.size();
  AddedNames += Name.str() + '\0';
  return Offset;
}

void LayoutWriter::placeTable(const PlacedSection &Table) {
  uint64_t Start = raw(Table.Address), End = Start + Table.Contents.size();
  const Section *Before = Output.findSection(Table.Name);
  bool IsOfInput = Before && Input.sectionAt(Before->Address);
  if (!Before || (IsOfInput && Start == End))
    return;
  size_t Index = Before - Output.sections().data();
  for (Elf64::Phdr &Segment : Segments)
    if (Segment.p_type != PT_LOAD && Segment.p_filesz &&
        Segment.p_vaddr == raw(Before->Address) &&
        Segment.p_filesz <= Before->Size)
      setExtent(Segment, Start, End);
  // Keep the input's section under another name, as unmoved code may use it.
  if (IsOfInput) {
    Sections.push_back(Sections[Index]);
    Sections[Index].sh_name = addName(OldSectionPrefix + Table.Name);
    Index = Sections.size() - 1;
  } else {
    Replaced.push_back(Before);
  }
  Sections[Index].sh_addr = Start;
  Sections[Index].sh_size = End - Start;
  if (Elf64::Phdr &Last = lastLoad(); End > endInFile(Last)) {
    Last.p_filesz = Last.p_memsz;
    setExtent(Last, Last.p_vaddr, End);
  }
}

/// Drops the start of llvm-bolt's new segment, which holds only its program
/// header table and up to a huge page of padding.
void LayoutWriter::trimNewSegment() {
  for (Elf64::Phdr &Load : loads()) {
    if (!Load.p_offset || Load.p_offset != Old.Elf.getHeader().e_phoff)
      continue;
    uint64_t Start = endInFile(Load);
    for (const Section &Each : Output.sections())
      if (Each.IsLoaded && raw(Each.Address) >= Load.p_vaddr)
        Start = std::min(Start, raw(Each.Address));
    Load.p_offset += Start - Load.p_vaddr;
    setExtent(Load, Start, endInFile(Load));
  }
}

/// Ends a segment before \p Range, and starts another after it if need be. The
/// sections stay, empty, so that the indices in .dynsym remain right.
void LayoutWriter::leaveOut(FrameTableRange Range) {
  uint64_t Start = raw(Range.Start), End = Start + Range.Size;
  auto Load = llvm::find_if(Segments, [&](const Elf64::Phdr &Each) {
    return Each.p_type == PT_LOAD && Each.p_vaddr < Start &&
           End <= endInFile(Each) && Each.p_filesz == Each.p_memsz;
  });
  if (Load == Segments.end() ||
      Range.Size < std::max<uint64_t>(Load->p_align, MinPageSize))
    return;
  uint64_t Next = endInFile(*Load);
  for (const Elf64::Shdr &Each : Sections)
    if ((Each.sh_flags & SHF_ALLOC) && Each.sh_addr >= End)
      Next = std::min<uint64_t>(Next, Each.sh_addr);
  bool Splits = Next < endInFile(*Load);
  if (Splits &&
      llvm::errorToBool(
          planHeaderRoom(Input, Output, Segments.size() + 1).takeError()))
    return;

  size_t Index = Load - Segments.begin();
  for (std::vector<Elf64::Phdr> *List : {&Segments, &OldSegments}) {
    Elf64::Phdr Rest = (*List)[Index];
    setExtent((*List)[Index], Rest.p_vaddr, Start);
    Rest.p_offset += Next - Rest.p_vaddr;
    setExtent(Rest, Next, endInFile(Rest));
    if (Splits)
      List->insert(List->begin() + ptrdiff_t(Index + 1), Rest);
  }
  for (auto [Number, Each] : llvm::enumerate(Sections))
    if ((Each.sh_flags & SHF_ALLOC) &&
        Range.contains(LinkAddress(uint64_t(Each.sh_addr)))) {
      Each.sh_addr = Start;
      Each.sh_size = 0;
      Each.sh_addralign = 1;
      Emptied.push_back(Number);
    }
}

void LayoutWriter::move(size_t Index, uint64_t Address) {
  for (auto [Segment, Before] : llvm::zip(Segments, OldSegments))
    if (Before.p_type != PT_LOAD && Before.p_filesz &&
        Before.p_vaddr == Old.Headers[Index].sh_addr)
      setExtent(Segment, Address, Address + Segment.p_filesz);
  Sections[Index].sh_addr = Address;
  Moved.push_back(Index);
}

void LayoutWriter::makeRoom(const HeaderRoom &Room) {
  Elf64::Phdr &First = *loads().begin();
  uint64_t OldStart = First.p_vaddr;
  setExtent(First, OldStart - Room.Growth,
            std::max(endInFile(First), Room.End));
  for (auto [Index, Address] : Room.Notes)
    move(Index, Address);

  Elf64::Phdr &Last = lastLoad();
  for (size_t Index : Room.Evicted) {
    const Section &Each = Output.sections()[Index];
    Last.p_filesz = Last.p_memsz;
    move(Index, llvm::alignTo(endInFile(Last), Each.Alignment));
    setExtent(Last, Last.p_vaddr,
              Sections[Index].sh_addr + Sections[Index].sh_size);
  }
  for (Elf64::Phdr &Segment : Segments)
    if (uint64_t Start = First.p_vaddr + sizeof(Elf64::Ehdr);
        Segment.p_type == PT_PHDR)
      setExtent(Segment, Start, Start + Segments.size() * sizeof(Segment));
  if (!Room.Growth)
    return;

  // strip keeps only bytes in sections, so add a section for the old header.
  uint64_t End = endInFile(First);
  for (const Elf64::Shdr &Each : Sections)
    if ((Each.sh_flags & SHF_ALLOC) && Each.sh_addr >= OldStart)
      End = std::min<uint64_t>(End, Each.sh_addr);
  Elf64::Shdr Added{};
  Added.sh_name = addName(OldHeadersSectionName);
  Added.sh_type = SHT_PROGBITS;
  Added.sh_flags = SHF_ALLOC;
  Added.sh_addr = OldStart;
  Added.sh_size = End - OldStart;
  Added.sh_addralign = 8;
  Sections.push_back(Added);
}

uint64_t LayoutWriter::offsetOf(uint64_t Address) {
  uint64_t Offset = 0;
  for (const Elf64::Phdr &Load : loads())
    if (Load.p_vaddr <= Address)
      Offset =
          Load.p_offset + std::min(Address, endInFile(Load)) - Load.p_vaddr;
  return Offset;
}

void LayoutWriter::writeLoaded(const HeaderRoom &Room) {
  Bytes Source = asBytes(Output.image().getBuffer());
  for (auto [Load, Before] : llvm::zip(Segments, OldSegments)) {
    if (Load.p_type != PT_LOAD)
      continue;
    Load.p_offset =
        llvm::alignTo(Result.size(), std::max<uint64_t>(Load.p_align, 1),
                      uint64_t(Load.p_vaddr));
    Result.resize(Load.p_offset + Load.p_filesz);
    uint64_t Start = std::max<uint64_t>(Load.p_vaddr, Before.p_vaddr);
    put(Load.p_offset + (Start - Load.p_vaddr),
        Source.subspan(Before.p_offset + (Start - Before.p_vaddr),
                       endInFile(Before) - Start));
  }
  // mold may start .tbss, and RELRO with it, just below a PT_LOAD. With an
  // offset there, objcopy would take RELRO for the parent of that load, and
  // move both.
  auto IsLoaded = [&](uint64_t Address) {
    return llvm::any_of(loads(), [&](const Elf64::Phdr &Load) {
      return Address - Load.p_vaddr <= Load.p_memsz;
    });
  };
  for (Elf64::Phdr &Segment : Segments)
    if (Segment.p_type != PT_LOAD)
      Segment.p_offset = Segment.p_memsz && IsLoaded(Segment.p_vaddr)
                             ? offsetOf(Segment.p_vaddr)
                             : 0;
  for (Elf64::Shdr &Each : Sections)
    if (Each.sh_flags & SHF_ALLOC)
      Each.sh_offset = offsetOf(Each.sh_addr);

  for (const Section *Each : Replaced)
    std::fill_n(&Result[offsetOf(raw(Each->Address))], Each->Size, 0);
  for (const PlacedSection &Table : Tables)
    put(offsetOf(raw(Table.Address)), asBytes(Table.Contents));
  if (!Room.Growth)
    for (size_t Index : Moved)
      std::fill_n(&Result[offsetOf(Old.Headers[Index].sh_addr)],
                  Sections[Index].sh_size, 0);
  for (size_t Index : Moved)
    put(Sections[Index].sh_offset, Output.sections()[Index].Contents);
}

void LayoutWriter::writeRest(const HeaderRoom &Room) {
  Elf64::Ehdr Header = Old.Elf.getHeader();
  auto Append = [&](Bytes Data) {
    Result.resize(llvm::alignTo(Result.size(), 8));
    Result += asText(Data);
    return Result.size() - Data.size();
  };
  for (auto [Index, Each] : llvm::enumerate(Output.sections())) {
    if (!Index || Each.IsLoaded)
      continue;
    Sections[Index].sh_offset = Append(Each.Contents);
    if (Index == Header.e_shstrndx) {
      Result += AddedNames;
      Sections[Index].sh_size += AddedNames.size();
    }
  }
  // In a static program, llvm-bolt leaves a stale index of .symtab in sh_link.
  if (!Old.findSection(SHT_DYNSYM))
    for (Elf64::Shdr &Each : Sections)
      if (Each.sh_type == SHT_RELA && (Each.sh_flags & SHF_ALLOC))
        Each.sh_link = 0;
  Header.e_shoff = Append(bytesOf<Elf64::Shdr>(Sections));
  Header.e_shnum = Sections.size();
  Header.e_phoff = sizeof(Header);
  Header.e_phnum = Segments.size();
  put(0, bytesOf<Elf64::Ehdr>({&Header, 1}));
  // __ehdr_start still points to the old ELF header, so its e_phoff must also
  // lead to the new program headers.
  Header.e_phoff = sizeof(Header) - Room.Growth;
  put(Room.Growth, bytesOf<Elf64::Ehdr>({&Header, 1}));
  put(sizeof(Header), bytesOf<Elf64::Phdr>(Segments));
}

void LayoutWriter::updateReferences() {
  auto Translate = [&](uint64_t Address) {
    for (size_t Index : Moved)
      if (Output.sections()[Index].contains(LinkAddress(Address)))
        return Address - Old.Headers[Index].sh_addr + Sections[Index].sh_addr;
    return Address;
  };
  for (const Elf64::Shdr &Each : Sections) {
    if (Each.sh_type == SHT_DYNAMIC)
      for (Elf64::Dyn &Row : rowsOf<Elf64::Dyn>(Each))
        if (pointsToLoaderTable(Row))
          Row.d_un.d_ptr = Translate(Row.d_un.d_ptr);
    if (Each.sh_type != SHT_SYMTAB)
      continue;
    for (Elf64::Sym &Row : rowsOf<Elf64::Sym>(Each))
      if (llvm::is_contained(Moved, Row.st_shndx)) {
        Row.st_value = Translate(Row.st_value);
      } else if (llvm::is_contained(Emptied, Row.st_shndx)) {
        Row.st_value = Sections[Row.st_shndx].sh_addr;
        Row.st_size = 0;
      }
  }
}

Expected<ElfImage> LayoutWriter::run(FrameTableRange Superseded) {
  addMissingSegments();
  trimNewSegment();
  for (const PlacedSection &Table : Tables)
    placeTable(Table);
  leaveOut(Superseded);
  Expected<HeaderRoom> Room = planHeaderRoom(Input, Output, Segments.size());
  if (!Room)
    return Room.takeError();
  makeRoom(*Room);
  writeLoaded(*Room);
  writeRest(*Room);
  updateReferences();
  return ElfImage::adopt(std::move(Result), Output.path());
}

Expected<ElfImage> restoreProgramHeaders(const ElfFile &Input,
                                         const ElfFile &Output,
                                         std::span<const PlacedSection> Tables,
                                         FrameTableRange Superseded) {
  return LayoutWriter(Input, Output, Tables).run(Superseded);
}

} // namespace zbrs
