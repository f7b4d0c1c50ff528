//===- SourceMap.cpp - The line and the inline stack of instructions ------===//

#include "SourceMap.h"

#include "zbrs/Support/ReadingScope.h"

#include "llvm/DebugInfo/DWARF/DWARFCompileUnit.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <mutex>
#include <tbb/parallel_for.h>

namespace zbrs {

namespace dwarf = llvm::dwarf;
using llvm::DWARFDie;
using llvm::DWARFUnit;

namespace {

struct OpenDwarf {
  std::unique_ptr<llvm::object::ObjectFile> Object;
  std::unique_ptr<llvm::DWARFContext> Context;
};

struct SampledUnit {
  DWARFUnit *Skeleton; ///< Has the line table.
  DWARFUnit *Full;     ///< Differs for split DWARF.
  /// The subroutines that another unit describes, with their indices.
  std::vector<std::pair<uint32_t, DWARFDie>> Foreign;
  llvm::DenseMap<uint64_t, uint32_t> SubroutineByOffset;
  bool HasDeclarationLines = false;
};

class SourceMapper {
public:
  SourceMapper(const DebugFile &Debug, const CodeCounts &Counts,
               llvm::UniqueStringSaver &Names)
      : Debug(Debug), Counts(Counts), Names(Names),
        Owners(Counts.Instructions.size(), NoUnit) {}

  Expected<std::vector<SourceUnit>> run();

private:
  static constexpr uint32_t NoUnit = UINT32_MAX;
  using IndexRange = std::pair<uint32_t, uint32_t>;

  void noteDamage(Error Err);
  Error open();
  llvm::SmallVector<IndexRange, 2> instructionsOf(DWARFDie Die);
  Error addUnit(DWARFUnit &Unit);
  uint32_t addSubroutine(uint32_t Unit, DWARFDie Die);
  void addInlined(uint32_t Unit, DWARFDie Parent, uint32_t Caller,
                  Subprogram &Code, unsigned Depth = 0);
  void addSubprogram(uint32_t Unit, DWARFDie Die);
  void addLines(uint32_t Unit);
  void readUnit(uint32_t Unit);
  void finishUnit(uint32_t Unit);

  const DebugFile &Debug;
  const CodeCounts &Counts;
  llvm::UniqueStringSaver &Names;
  ReadingScope Reading{"the debug information of '" + Debug.file().path() +
                       "'"};
  OpenDwarf Dwarf;
  /// A linker moves the code that it discards to about address zero.
  uint64_t CodeStart = UINT64_MAX;
  /// By instruction, the first unit that has it.
  std::vector<uint32_t> Owners;
  std::vector<SampledUnit> Units;
  std::vector<SourceUnit> Results;

  std::mutex Lock; ///< For Names and Damage.
  std::string Damage;
};

} // namespace

static Expected<OpenDwarf>
openDwarf(const DebugFile &Debug, const std::function<void(Error)> &OnDamage) {
  OpenDwarf Opened;
  if (Error Err =
          llvm::object::ObjectFile::createELFObjectFile(Debug.file().image())
              .moveInto(Opened.Object))
    return Debug.file().damaged(std::move(Err));
  std::string Package = (Debug.program().path() + ".dwp").str();
  // The linker has applied the relocations that --emit-relocs keeps.
  Opened.Context = llvm::DWARFContext::create(
      *Opened.Object, llvm::DWARFContext::ProcessDebugRelocations::Ignore,
      nullptr, llvm::sys::fs::exists(Package) ? Package : "", OnDamage,
      OnDamage);
  return Opened;
}

void SourceMapper::noteDamage(Error Err) {
  std::string Cause = llvm::toString(std::move(Err));
  std::scoped_lock Guard(Lock);
  if (Damage.empty())
    Damage = std::move(Cause);
}

Error SourceMapper::open() {
  const ElfFile &File = Debug.file();
  for (const Section &Each : File.sections())
    if (Each.IsCode && Each.IsLoaded)
      CodeStart = std::min(CodeStart, raw(Each.Address));
  return openDwarf(Debug, [this](Error Err) { noteDamage(std::move(Err)); })
      .moveInto(Dwarf);
}

llvm::SmallVector<SourceMapper::IndexRange, 2>
SourceMapper::instructionsOf(DWARFDie Die) {
  llvm::SmallVector<IndexRange, 2> Found;
  auto Ranges = Die.getAddressRanges();
  if (!Ranges) {
    noteDamage(Ranges.takeError());
    return Found;
  }
  for (const llvm::DWARFAddressRange &Range : *Ranges)
    if (Range.LowPC >= CodeStart)
      if (IndexRange Within{Counts.indexFrom(LinkAddress(Range.LowPC)),
                            Counts.indexFrom(LinkAddress(Range.HighPC))};
          Within.first < Within.second)
        Found.push_back(Within);
  return Found;
}

/// Parses what the unit shares with others, which threads could not.
Error SourceMapper::addUnit(DWARFUnit &Unit) {
  DWARFDie Root = Unit.getUnitDIE();
  bool IsSampled = false;
  if (Root)
    for (auto [Begin, End] : instructionsOf(Root))
      for (uint32_t &Owner : std::span(Owners).subspan(Begin, End - Begin))
        if (Owner == NoUnit) {
          Owner = Units.size();
          IsSampled = true;
        }
  if (!IsSampled)
    return Error::success();

  StringRef Split = dwarf::toStringRef(
      Root.find({dwarf::DW_AT_dwo_name, dwarf::DW_AT_GNU_dwo_name}));
  llvm::SmallString<128> Beside =
      llvm::sys::path::parent_path(Debug.program().path());
  llvm::sys::path::append(Beside, llvm::sys::path::filename(Split));
  DWARFUnit *Full =
      Unit.getNonSkeletonUnitDIE(/*ExtractUnitDIEOnly=*/true, Beside)
          .getDwarfUnit();
  if (!Split.empty() && Full == &Unit)
    return fail(formatv("'{0}', which holds debug information of '{1}', is "
                        "missing or of another build",
                        Split, Debug.program().path()),
                formatv("put it where the compiler wrote it or beside the "
                        "binary, or pack them all into '{0}.dwp'",
                        Debug.program().path()));
  Units.emplace_back().Skeleton = &Unit;
  Units.back().Full = Full;
  return Error::success();
}

static Subroutine describeSubroutine(DWARFDie Die) {
  return {Die.getSubroutineName(llvm::DINameKind::LinkageName),
          uint32_t(Die.getDeclLine())};
}

/// Whether all that describes \p Die lies in its own unit.
static bool isLocal(DWARFDie Die) {
  constexpr int MostLinks = 8; // Compilers write three at most.
  for (int Links = 0; Links < MostLinks && Die; ++Links) {
    auto Link =
        Die.find({dwarf::DW_AT_abstract_origin, dwarf::DW_AT_specification});
    if (!Link)
      return true;
    if (!Link->getAsRelativeReference())
      return false;
    Die = Die.getAttributeValueAsReferencedDie(*Link);
  }
  return false;
}

uint32_t SourceMapper::addSubroutine(uint32_t Unit, DWARFDie Die) {
  std::vector<Subroutine> &All = Results[Unit].Subroutines;
  // Inlined copies say nothing of their own, so they can share an entry.
  if (auto Origin = Die.find(dwarf::DW_AT_abstract_origin);
      Origin && !Die.isSubprogramDIE()) {
    uint64_t Key = Origin->getRawUValue() * 2 +
                   (Origin->getForm() == dwarf::DW_FORM_ref_addr);
    auto [Known, IsNew] =
        Units[Unit].SubroutineByOffset.try_emplace(Key, All.size());
    if (!IsNew)
      return Known->second;
  }
  Subroutine Found;
  if (isLocal(Die))
    Found = describeSubroutine(Die);
  else
    Units[Unit].Foreign.emplace_back(All.size(), Die);
  All.push_back(Found);
  return All.size() - 1;
}

void SourceMapper::addInlined(uint32_t Unit, DWARFDie Parent, uint32_t Caller,
                              Subprogram &Code, unsigned Depth) {
  // A damaged abbreviation can nest each DIE in the one before, which would
  // overflow the stack of a worker thread, where no handler can then run.
  constexpr unsigned MaxDepth = 2000;
  if (Depth > MaxDepth)
    return noteDamage(fail(formatv("the DIE at {0:x} is nested over {1} deep",
                                   Parent.getOffset(), MaxDepth)));
  for (DWARFDie Child : Parent.children()) {
    if (Child.getTag() != dwarf::DW_TAG_inlined_subroutine) {
      if (Child.hasChildren() && !Child.isSubprogramDIE())
        addInlined(Unit, Child, Caller, Code, Depth + 1);
      continue;
    }
    uint32_t Id = Code.Scopes.size(), File, Column;
    SourceLine Site;
    Child.getCallerFrame(File, Site.Line, Column, Site.Discriminator);
    Code.Scopes.push_back({addSubroutine(Unit, Child), Caller, Site});
    for (auto [Begin, End] : instructionsOf(Child))
      for (auto Each = std::ranges::lower_bound(Code.Instructions, Begin, {},
                                                &PlacedInstruction::Index);
           Each != Code.Instructions.end() && Each->Index < End; ++Each)
        Each->Scope = Id;
    addInlined(Unit, Child, Id, Code, Depth + 1);
  }
}

void SourceMapper::addSubprogram(uint32_t Unit, DWARFDie Die) {
  Subprogram Code;
  auto Ranges = instructionsOf(Die);
  std::ranges::sort(Ranges);
  for (auto [Begin, End] : Ranges)
    for (uint32_t Index = Begin; Index < End; ++Index)
      if (Owners[Index] == Unit)
        Code.Instructions.push_back({Index});
  if (Code.Instructions.empty())
    return;
  Code.Scopes.push_back({addSubroutine(Unit, Die)});
  addInlined(Unit, Die, 0, Code);
  Results[Unit].Subprograms.push_back(std::move(Code));
}

void SourceMapper::addLines(uint32_t Unit) {
  DWARFUnit &Skeleton = *Units[Unit].Skeleton;
  std::optional<uint64_t> Offset = dwarf::toSectionOffset(
      Skeleton.getUnitDIE().find(dwarf::DW_AT_stmt_list));
  if (!Offset)
    return Results[Unit].Subprograms.clear();
  llvm::DWARFDataExtractor Data(
      Dwarf.Context->getDWARFObj(), Skeleton.getLineSection(),
      /*IsLittleEndian=*/true, Skeleton.getAddressByteSize());
  llvm::DWARFDebugLine::LineTable Table;
  if (Error Err = Table.parse(Data, &*Offset, *Dwarf.Context, &Skeleton,
                              Dwarf.Context->getWarningHandler()))
    return noteDamage(std::move(Err));
  std::erase_if(Table.Sequences,
                [&](const auto &Each) { return Each.LowPC < CodeStart; });
  for (Subprogram &Code : Results[Unit].Subprograms)
    for (PlacedInstruction &Each : Code.Instructions)
      if (uint32_t Row = Table.lookupAddress(
              {raw(Counts.Instructions[Each.Index].Address)});
          Row != Table.UnknownRowIndex)
        Each.At = {Table.Rows[Row].Line, Table.Rows[Row].Discriminator};
}

/// GCC calls itself, for example, "GNU C17 12.2.0 -O2".
static unsigned readGccVersion(DWARFDie Root) {
  StringRef Producer = dwarf::toStringRef(Root.find(dwarf::DW_AT_producer));
  unsigned Major = 0;
  if (Producer.consume_front("GNU ") && !Producer.starts_with("AS "))
    Producer.split(' ').second.consumeInteger(10, Major);
  return Major;
}

void SourceMapper::readUnit(uint32_t Unit) {
  SampledUnit &Input = Units[Unit];
  SourceUnit &Result = Results[Unit];
  for (const llvm::DWARFDebugInfoEntry &Entry : Input.Full->dies())
    if (DWARFDie Die(Input.Full, &Entry); Die.isSubprogramDIE()) {
      // Even bare line tables give the line of a callee's declaration.
      Input.HasDeclarationLines =
          Input.HasDeclarationLines || (Die.find(dwarf::DW_AT_decl_line) &&
                                        !Die.find(dwarf::DW_AT_declaration));
      addSubprogram(Unit, Die);
    }
  Result.GccVersion = readGccVersion(Input.Full->getUnitDIE());
  addLines(Unit);
  Input.SubroutineByOffset.shrink_and_clear();

  std::scoped_lock Guard(Lock);
  for (Subroutine &Each : Result.Subroutines)
    Each.Name = Names.save(Each.Name);
  if (Input.Foreign.empty())
    Input.Skeleton->clear();
}

/// Following a link parses the unit that it leads to, so this is serial.
void SourceMapper::finishUnit(uint32_t Unit) {
  SampledUnit &Input = Units[Unit];
  for (auto [Index, Die] : Input.Foreign) {
    auto [Name, Line] = describeSubroutine(Die);
    Results[Unit].Subroutines[Index] = {Names.save(Name), Line};
  }
  if (!Input.HasDeclarationLines &&
      std::ranges::none_of(Results[Unit].Subroutines,
                           &Subroutine::DeclarationLine))
    Results[Unit] = {};
}

Expected<std::vector<SourceUnit>> SourceMapper::run() {
  if (Error Err = open())
    return Err;
  for (const std::unique_ptr<DWARFUnit> &Unit : Dwarf.Context->compile_units())
    if (Error Err = addUnit(*Unit))
      return Err;
  Results.resize(Units.size());
  tbb::parallel_for(size_t(0), Units.size(),
                    [&](size_t Unit) { readUnit(Unit); });
  for (uint32_t Unit = 0; Unit < Units.size(); ++Unit)
    finishUnit(Unit);
  if (!Damage.empty())
    return fail(formatv("the debug information of '{0}' is damaged: {1}",
                        Debug.file().path(), Damage),
                "link it again; llvm-dwarfdump can tell more");
  return std::move(Results);
}

Expected<std::vector<SourceUnit>> mapToSource(const DebugFile &Debug,
                                              const CodeCounts &Counts,
                                              llvm::UniqueStringSaver &Names) {
  return SourceMapper(Debug, Counts, Names).run();
}

Expected<std::vector<std::string>>
nameUnits(const DebugFile &Debug, std::span<const LinkAddress> Addresses) {
  ReadingScope Reading("the debug information of '" + Debug.file().path() +
                       "'");
  Expected<OpenDwarf> Dwarf = openDwarf(Debug, llvm::consumeError);
  if (!Dwarf)
    return Dwarf.takeError();
  std::vector<std::string> Names;
  for (LinkAddress Address : Addresses) {
    DWARFUnit *Unit =
        Dwarf->Context->getCompileUnitForCodeAddress(raw(Address));
    Names.emplace_back(
        Unit ? dwarf::toStringRef(
                   Unit->getNonSkeletonUnitDIE().find(dwarf::DW_AT_name))
             : "");
  }
  return Names;
}

} // namespace zbrs
