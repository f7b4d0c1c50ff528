//===- CodeReferences.cpp - Who refers to which code ----------------------===//

#include "zbrs/Rewrite/CodeReferences.h"

#include "AddressTracer.h"

#include "zbrs/Disasm/Padding.h"
#include "zbrs/Disasm/ReturnAddress.h"
#include "zbrs/Elf/ElfTables.h"

namespace zbrs {
namespace {

using Form = Relocation::Kind;

std::span<const Relocation> placedIn(std::span<const Relocation> Sorted,
                                     LinkAddress Start, uint64_t Size) {
  auto From = [&](LinkAddress Place) {
    return std::ranges::lower_bound(Sorted, Place, {}, &Relocation::Place);
  };
  return {From(Start), From(Start + Size)};
}

class Scanner {
public:
  explicit Scanner(const Binary &Program);

  Expected<CodeReferences> run();

private:
  bool isCode(LinkAddress Address) const {
    return Address >= CodeStart && Address <= CodeEnd;
  }
  void noteBranchTo(LinkAddress Target) {
    if (std::optional<FunctionId> Id = Program.functionAt(Target))
      Result.Traits[*Id].IsBranchTarget = true;
  }
  Error readRelocations();
  Error readExports();
  void scan(FunctionId Id);
  void scanUndecodable(FunctionId Id);
  std::optional<std::pair<Storage, LinkAddress>>
  findAddress(FunctionId Id, const Instruction &Inst,
              std::span<const Relocation> Applied);
  bool fallsOffEnd(const Listing &Code) const;

  const Binary &Program;
  const ElfFile &File = Program.file();
  Decoder Decode{File.architecture()};
  LinkAddress ImageStart{}, CodeStart{}, CodeEnd{};
  std::vector<Relocation> InCode; ///< Those that lead to code, by place.
  CodeReferences Result;
};

} // namespace

Scanner::Scanner(const Binary &Program) : Program(Program) {
  CodeStart = Program.functions().front().Address;
  for (const Section &Each : File.sections())
    if (Each.IsCode)
      CodeEnd = std::max(CodeEnd, Each.end());
  if (const Elf64::Phdr *First = File.tables().findSegment(llvm::ELF::PT_LOAD))
    ImageStart = LinkAddress(uint64_t(First->p_vaddr));
  Result.Traits.resize(Program.functions().size());
}

Error Scanner::readRelocations() {
  const Section *Home = nullptr;
  Error Err = forEachRelocation(File, [&](Relocation Entry) {
    if (Entry.Form == Form::GotLoad)
      Entry.Addend = 0; // It is that of the slot.
    LinkAddress Anchor =
        Entry.HasDefinedSymbol ? Entry.SymbolAddress : Entry.target();
    bool IsImport = !Entry.HasDefinedSymbol && !Entry.SymbolName.empty();
    if (Entry.Type == llvm::ELF::R_X86_64_GOTPC64)
      if (std::optional<FunctionId> Id = Program.functionAt(Entry.Place))
        Result.Traits[*Id].MeasuresToGot = true;
    if (Entry.Form == Form::Other || IsImport)
      return;
    if (!Home || !Home->contains(Entry.Place))
      Home = File.sectionAt(Entry.Place);
    if (!Home || (!isCode(Anchor) && !(Home->IsCode && Anchor == ImageStart)))
      return;
    if (Entry.Form == Form::Address && Entry.Addend && isCode(Anchor) &&
        !Entry.SymbolName.empty())
      Result.Sums.emplace_back(Anchor, Entry.target());
    // llvm-bolt writes these tables anew. Only a personality routine is named
    // in them by its address.
    if (Home->Name == ".eh_frame" || Home->Name == ".sframe" ||
        Home->Name.starts_with(".gcc_except_table")) {
      if (Entry.Form == Form::Address)
        Result.Exports.push_back(Entry.target());
      return;
    }
    (Home->IsCode ? InCode : Result.Pointers).push_back(Entry);
  });
  std::ranges::sort(InCode, {}, &Relocation::Place);
  // A pointer may have a relocation for the loader too, which is what counts.
  auto &Pointers = Result.Pointers;
  std::ranges::sort(Pointers, {}, [](const Relocation &Entry) {
    return std::pair(Entry.Place, Entry.Source == Relocation::Table::Static);
  });
  Pointers.erase(std::ranges::unique(Pointers, {}, &Relocation::Place).begin(),
                 Pointers.end());
  return Err;
}

Error Scanner::readExports() {
  const ElfTables &Tables = File.tables();
  auto Add = [&](uint64_t Address) {
    Result.Exports.push_back(LinkAddress(Address));
  };
  Add(Tables.Elf.getHeader().e_entry);
  for (const Section &Each : File.sections())
    if (Each.Name == ".init" || Each.Name == ".fini")
      Add(raw(Each.Address));
  Expected<SymbolTable> Table =
      SymbolTable::find(Tables, llvm::ELF::SHT_DYNSYM);
  if (!Table)
    return File.damaged(Table.takeError());
  for (const Elf64::Sym &Row : Table->Rows)
    Add(Row.st_value);
  return Error::success();
}

/// Returns the address of code that \p Inst makes, and the operand that has it.
std::optional<std::pair<Storage, LinkAddress>>
Scanner::findAddress(FunctionId Id, const Instruction &Inst,
                     std::span<const Relocation> Applied) {
  auto Operand = LinkAddress(Inst.Operand);
  if (Inst.Operand && isCode(Operand))
    return {{Storage::Displacement, Operand}};
  for (const Relocation &Entry : Applied) {
    if (Entry.Form == Form::Address || Entry.Form == Form::FromGot)
      return {{Storage::Immediate, Entry.target()}};
    // The linker may have turned the load into a constant.
    if (Entry.Form == Form::GotLoad)
      return {{Inst.Operand || File.architecture() != Architecture::X86
                   ? Storage::Loaded
                   : Storage::Immediate,
               Entry.target()}};
    if (Operand == ImageStart && Entry.SymbolAddress == ImageStart)
      return {{Storage::Displacement, Operand}};
  }
  if (Inst.Operand)
    for (const Relocation &Entry : placedIn(Result.Pointers, Operand, 1)) {
      if (Entry.Form == Form::Address)
        return {{Storage::Loaded, Entry.target()}};
      Result.DistanceTables.emplace_back(Operand, Id);
    }
  return std::nullopt;
}

/// A compiler ends a function so only after a call that never returns.
bool Scanner::fallsOffEnd(const Listing &Code) const {
  for (const Instruction &Inst : llvm::reverse(Code.Instructions))
    if (!isPadding(Code.Code.subspan(Inst.Address - raw(Code.Owner.Address),
                                     Inst.Length),
                   File.architecture()))
      return continues(Inst.Kind) && !isCall(Inst.Kind);
  return false;
}

void Scanner::scanUndecodable(FunctionId Id) {
  const Function &Owner = Program.function(Id);
  // An x86-64 distance counts from the end of its field.
  uint64_t Skew = File.architecture() == Architecture::X86 ? 4 : 0;
  for (const Relocation &Entry : placedIn(InCode, Owner.Address, Owner.Size))
    noteBranchTo(Entry.target() + (Entry.Form == Form::Distance ? Skew : 0));
}

void Scanner::scan(FunctionId Id) {
  Listing Code(Program, Id, Decode);
  if (Code.Instructions.empty())
    return scanUndecodable(Id);
  // A compiler may leave out what cannot be reached from a fragment's end.
  Result.Traits[Id].FallsOffEnd =
      Code.Owner.NextFragment == Id && fallsOffEnd(Code);
  auto Own = placedIn(InCode, Code.Owner.Address, Code.Owner.Size);
  AddressTracer Tracer(Program, Decode);
  auto [Loads, IsAdvanced] =
      findReturnAddressUses(Code.Code, Code.Instructions, File.architecture());
  Result.Traits[Id].SkipsAfterCall =
      !Code.Owner.isFragment() &&
      (IsAdvanced || llvm::any_of(Loads, [&](size_t Index) {
         return Tracer.skipsAfterCall(
             LinkAddress(Code.Instructions[Index].Address));
       }));
  for (const Instruction &Inst : Code.Instructions) {
    auto Place = LinkAddress(Inst.Address), Operand = LinkAddress(Inst.Operand);
    auto Applied = placedIn(Own, Place, Inst.Length);
    Result.Traits[Id].HasIndirectJump |=
        Inst.Kind == TransferKind::IndirectJump;
    for (const Relocation &Entry : Applied) {
      bool HasAddend = Entry.target() + (Place + Inst.Length - Entry.Place) !=
                           Entry.SymbolAddress &&
                       Entry.Addend;
      if (Entry.Form == Form::Distance && HasAddend &&
          !Entry.SymbolName.empty())
        Result.Sums.emplace_back(Entry.SymbolAddress, Operand);
      // llvm-bolt leaves a distance from the GOT as it is.
      if (Entry.Form == Form::FromGot)
        Result.Uses.push_back({Id, Entry.target(), AddressUse::Kind::Base});
    }
    if (isDirect(Inst.Kind)) {
      if (!Code.Owner.contains(Operand))
        noteBranchTo(Operand);
    } else if (auto Made = findAddress(Id, Inst, Applied)) {
      auto [Holder, Address] = *Made;
      Result.Uses.push_back({Id, Address, AddressUse::Kind::Taken});
      for (AddressUse::Kind Use : Tracer.trace(Place, Holder, Address))
        Result.Uses.push_back({Id, Address, Use});
    }
  }
}

Expected<CodeReferences> Scanner::run() {
  if (Error Err = readRelocations())
    return Err;
  if (Error Err = readExports())
    return Err;

  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (!Each.isPlt())
      scan(Id);
  auto SortDistinct = [](auto &List) {
    std::ranges::sort(List);
    List.erase(std::ranges::unique(List).begin(), List.end());
  };
  SortDistinct(Result.Uses);
  SortDistinct(Result.DistanceTables);
  SortDistinct(Result.Sums);
  return std::move(Result);
}

Expected<CodeReferences> findCodeReferences(const Binary &Program) {
  if (Program.functions().empty())
    return CodeReferences();
  return Scanner(Program).run();
}

} // namespace zbrs
