//===- CodeReferences.cpp - Who refers to which code ----------------------===//

#include "zbrs/Rewrite/CodeReferences.h"

#include "AddressTracer.h"
#include "JumpTables.h"
#include "SectionRoles.h"

#include "zbrs/Binary/Plt.h"
#include "zbrs/Disasm/NoTrack.h"
#include "zbrs/Disasm/Padding.h"
#include "zbrs/Disasm/ReturnAddress.h"
#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Elf/Unwind.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {
namespace {

using Form = Relocation::Kind;

void sortDistinct(auto &List) {
  std::ranges::sort(List);
  List.erase(std::ranges::unique(List).begin(), List.end());
}

/// An instruction of the function User that takes or loads a code address.
struct TakenAddress {
  FunctionId User;
  LinkAddress Place;
  Storage Holder;
  LinkAddress Address;
};

class Scanner {
public:
  explicit Scanner(const Binary &Program);

  Expected<CodeReferences> run();

private:
  bool isCode(LinkAddress Address) const {
    return Address >= CodeStart && Address <= CodeEnd;
  }
  void setTrait(LinkAddress Address, bool FunctionTraits::*Trait) {
    if (std::optional<FunctionId> Id = Program.functionAt(Address))
      Result.Traits[*Id].*Trait = true;
  }
  void noteRelocation(const Relocation &Entry, const Section &Home);
  void takeLinkedValue(Relocation &Pointer) const;
  Error readRelocations();
  void readGot();
  void keepTableOperands();
  Error readUnloadedSections();
  Error readExports();
  void readUnwindTables();
  void noteGotCall(LinkAddress Place);
  void scan(FunctionId Id);
  void scanUndecodable(FunctionId Id);
  void traceAddresses();
  std::optional<std::pair<Storage, LinkAddress>>
  findAddress(FunctionId Id, const Instruction &Inst,
              std::span<const Relocation> Applied);
  const Instruction *findLast(const Listing &Code) const;

  const Binary &Program;
  const ElfFile &File = Program.file();
  const Section *Got = File.findSection(".got");
  Decoder Decode{File.architecture()};
  LinkAddress ImageStart{}, CodeStart{}, CodeEnd{};
  CodeReferences Result;
  std::vector<Relocation> &InCode = Result.InCode;
  /// The absolute addresses of data in code, some of which are jump tables.
  std::vector<Relocation> DataOperands;
  std::map<const Section *, SectionRole> Roles;
  std::vector<TakenAddress> Taken; ///< Sorted by user.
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

/// Records \p Entry, a reference to code from the data section \p Home.
void Scanner::noteRelocation(const Relocation &Entry, const Section &Home) {
  auto [Known, IsNew] = Roles.try_emplace(&Home);
  if (IsNew)
    Known->second = roleOf(File, Home);
  if (Known->second == SectionRole::Unknown)
    Result.InUnknownSections.push_back(Entry.target());
  if (Home.IsLoaded && Known->second != SectionRole::Unwinding &&
      Entry.Form != Form::Other)
    Result.Pointers.push_back(Entry);
}

/// Makes \p Pointer target the value that the linker wrote. For an ifunc the
/// two differ: the relocation names the resolver, and the data holds the PLT
/// slot.
void Scanner::takeLinkedValue(Relocation &Pointer) const {
  if (Pointer.Form != Form::Absolute ||
      Pointer.Source != Relocation::Table::Static)
    return;
  if (LinkAddress Value = readPointer(File, Pointer.Place, Pointer.Size);
      Value != Pointer.target()) {
    Pointer.SymbolAddress = Value;
    Pointer.Addend = 0;
  }
}

static FrameTableRange findFrameTables(const ElfFile &File) {
  const Section *Frames = File.findSection(".eh_frame");
  const Section *First = File.findSection(".eh_frame_hdr"), *Second = Frames;
  if (!First || !Frames || Frames->IsWritable)
    return {};
  if (Second->Address < First->Address)
    std::swap(First, Second);
  if (Second->Address - First->end() >= Second->Alignment)
    First = Second = Frames;
  return {First->Address, Second->end() - First->Address};
}

Error Scanner::readRelocations() {
  const Section *Home = nullptr;
  FrameTableRange &Frames = Result.Superseded = findFrameTables(File);
  Error Err = forEachRelocation(File, [&](Relocation Entry) {
    if (Frames.contains(Entry.Place)
            ? Entry.Source != Relocation::Table::Static
            : Frames.contains(Entry.HasDefinedSymbol ? Entry.SymbolAddress
                                                     : Entry.target()))
      Frames = {};
    if (Entry.Form == Form::GotLoad)
      Entry.Addend = 0; // The addend applies to the slot, not the symbol.
    LinkAddress Anchor =
        Entry.HasDefinedSymbol ? Entry.SymbolAddress : Entry.target();
    bool IsImport = !Entry.HasDefinedSymbol && !Entry.SymbolName.empty();
    if (Entry.Type == llvm::ELF::R_X86_64_GOTPC64)
      setTrait(Entry.Place, &FunctionTraits::UsesLargeCodeModel);
    if (Entry.Source != Relocation::Table::Static && isCode(Entry.Place))
      setTrait(Entry.Place, &FunctionTraits::IsRelocatedByLoader);
    if (IsImport || !Entry.Type ||
        (Entry.Form == Form::Other && !Entry.HasDefinedSymbol))
      return;
    if (!Home || !Home->contains(Entry.Place))
      Home = File.sectionAt(Entry.Place);
    if (!Home)
      return;
    if (Entry.Form == Form::Absolute && Entry.Addend && isCode(Anchor) &&
        !Entry.SymbolName.empty())
      Result.SymbolsWithAddend.emplace_back(Anchor, Entry.target());
    if (!Home->IsCode) {
      if (isCode(Anchor))
        noteRelocation(Entry, *Home);
    } else if (isCode(Anchor) || Anchor == ImageStart || namesHotBound(Entry)) {
      InCode.push_back(Entry);
    } else if (Entry.Form == Form::Absolute) {
      DataOperands.push_back(Entry);
    }
  });
  readGot();
  // Of a static and a dynamic relocation at one place, keep the dynamic.
  auto &Pointers = Result.Pointers;
  std::ranges::stable_sort(Pointers, {}, [](const Relocation &Entry) {
    return std::pair(Entry.Place, Entry.Source == Relocation::Table::Static);
  });
  Pointers.erase(std::ranges::unique(Pointers, {}, &Relocation::Place).begin(),
                 Pointers.end());
  for (Relocation &Entry : Pointers)
    takeLinkedValue(Entry);
  std::ranges::sort(InCode, {}, &Relocation::Place);
  return Err;
}

/// Finds the function pointers in a non-PIE's GOT, which have no relocations.
void Scanner::readGot() {
  if (!Got || !File.hasFixedAddress())
    return;
  for (auto [Index, Slot] : llvm::enumerate(entriesOf<Elf64::Addr>(*Got)))
    if (CodeLocation Target = Program.place(LinkAddress(uint64_t(Slot)));
        Target.isKnown() && !Target.Offset)
      Result.Pointers.push_back({.Form = Form::Absolute,
                                 .Place = Got->Address + Index * sizeof(Slot),
                                 .Addend = int64_t(Slot),
                                 .Size = sizeof(Slot)});
}

/// Finds the jump tables, and adds their absolute addresses to InCode.
void Scanner::keepTableOperands() {
  for (const Relocation &Entry : DataOperands)
    if (!placedIn(Result.Pointers, Entry.target(), 1).empty())
      if (std::optional<FunctionId> Id = Program.functionAt(Entry.Place))
        Result.TableUses.emplace_back(Entry.target(), *Id);
  sortDistinct(Result.TableUses);
  Result.JumpTables = findJumpTables(Program, Result);
  size_t Before = InCode.size();
  for (const Relocation &Entry : DataOperands)
    if (Result.findTable(Entry.target()))
      InCode.push_back(Entry);
  std::ranges::sort(std::span(InCode).subspan(Before), {}, &Relocation::Place);
  std::ranges::inplace_merge(InCode, InCode.begin() + Before, {},
                             &Relocation::Place);
}

Error Scanner::readUnloadedSections() {
  for (const Section &Home : File.sections())
    if (!Home.IsLoaded && !Home.Contents.empty() &&
        roleOf(File, Home) == SectionRole::Unknown)
      if (Error Err =
              forEachRelocationOf(File, Home, [&](const Relocation &Entry) {
                if (isCode(Entry.SymbolAddress))
                  noteRelocation(Entry, Home);
              }))
        return Err;
  return Error::success();
}

Error Scanner::readExports() {
  const ElfTables &Tables = File.tables();
  Result.Exports.push_back(
      LinkAddress(uint64_t(Tables.Elf.getHeader().e_entry)));
  for (const Section &Each : File.sections())
    if (Each.Name == ".init" || Each.Name == ".fini")
      Result.Exports.push_back(Each.Address);
  Expected<SymbolTable> Table =
      SymbolTable::find(Tables, llvm::ELF::SHT_DYNSYM);
  if (!Table)
    return File.damaged(Table.takeError());
  for (const Elf64::Sym &Row : Table->Rows)
    Result.Exports.push_back(LinkAddress(uint64_t(Row.st_value)));
  if (llvm::any_of(Result.Exports, [&](LinkAddress Address) {
        return Result.Superseded.contains(Address);
      }))
    Result.Superseded = {};
  return Error::success();
}

void Scanner::readUnwindTables() {
  FrameTable Frames = FrameTable::readEhFrame(File);
  for (const Fde &Frame : Frames.entries()) {
    if (isCode(Frame.Common->Personality))
      Result.Personalities.push_back(Frame.Common->Personality);
    bool HasLandingPadBase =
        raw(Frame.Lsda) &&
        ByteCursor(File.bytesFrom(Frame.Lsda)).read<uint8_t>() !=
            llvm::dwarf::DW_EH_PE_omit;
    if (CodeLocation Start = Program.place(Frame.Start); Start.isKnown())
      Result.Traits[Start.Function].HasSplitUnwinding |=
          Start.Offset || HasLandingPadBase;
  }
  sortDistinct(Result.Personalities);
}

/// If \p Inst takes or loads a code address, returns the operand that holds the
/// address, and the address. Also records possible jump tables in TableUses.
std::optional<std::pair<Storage, LinkAddress>>
Scanner::findAddress(FunctionId Id, const Instruction &Inst,
                     std::span<const Relocation> Applied) {
  auto Operand = LinkAddress(Inst.Operand);
  if (Inst.Operand && isCode(Operand))
    return {{Storage::Displacement, Operand}};
  for (const Relocation &Entry : Applied) {
    if (namesHotBound(Entry) && !isCode(Entry.SymbolAddress))
      continue;
    if (Entry.Form == Form::Absolute || Entry.Form == Form::GotRelative)
      return {{Storage::Immediate, Entry.target()}};
    // The linker may have relaxed the GOT load to an immediate.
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
      Result.TableUses.emplace_back(Operand, Id);
      if (Entry.Form == Form::Absolute)
        return {{Storage::Loaded, Entry.target()}};
    }
  return std::nullopt;
}

const Instruction *Scanner::findLast(const Listing &Code) const {
  for (const Instruction &Inst : llvm::reverse(Code.Instructions))
    if (!isPadding(Code.Code.subspan(Inst.Address - raw(Code.Owner.Address),
                                     Inst.Length),
                   File.architecture()))
      return &Inst;
  return nullptr;
}

void Scanner::scanUndecodable(FunctionId Id) {
  const Function &Owner = Program.function(Id);
  // On x86-64 a PC-relative value counts from the end of its field.
  uint64_t Skew = File.architecture() == Architecture::X86 ? 4 : 0;
  for (const Relocation &Entry : placedIn(InCode, Owner.Address, Owner.Size))
    setTrait(Entry.target() + (Entry.Form == Form::PCRelative ? Skew : 0),
             &FunctionTraits::IsBranchTarget);
}

/// Records the indirect call at \p Place, if it is a GotCall.
void Scanner::noteGotCall(LinkAddress Place) {
  std::optional<LinkAddress> Slot = findBranchSlot(File, Place);
  if (!Slot || !Got || !Got->contains(*Slot))
    return;
  // The loader chooses the target of any other type of relocation.
  for (const Relocation &Entry : placedIn(Result.Pointers, *Slot, 1))
    if (CodeLocation Callee = Program.place(Entry.target());
        (Entry.Source == Relocation::Table::Static ||
         Entry.Type == llvm::ELF::R_X86_64_RELATIVE) &&
        Callee.isKnown() && !Callee.Offset &&
        !isInPlt(Program, Callee.Function))
      Result.GotCalls.push_back({Place, Entry.target()});
}

void Scanner::scan(FunctionId Id) {
  Listing Code(Program, Id, Decode);
  FunctionTraits &Traits = Result.Traits[Id];
  Traits.MayEnterMidFunction =
      Code.Instructions.empty() || Code.Owner.NextFragment != Id;
  if (Code.Instructions.empty())
    return scanUndecodable(Id);
  auto NoteTarget = [&](LinkAddress Target) {
    Traits.MayEnterMidFunction |=
        !Code.Owner.contains(Target) && Program.place(Target).Offset;
  };
  // Split functions are exempt: a fragment may seem to fall through only
  // because the compiler has dropped unreachable code at its end.
  if (const Instruction *Last = findLast(Code);
      Last && Code.Owner.NextFragment == Id) {
    Traits.FallsOffEnd = continues(Last->Kind) && !isCall(Last->Kind);
    if (Last->Kind == TransferKind::Call)
      Traits.LastCallee = LinkAddress(Last->Operand);
  }
  auto Own = placedIn(InCode, Code.Owner.Address, Code.Owner.Size);
  AddressTracer Tracer(Program, Result.Traits, Decode);
  auto [Loads, IsAdvanced] =
      findReturnAddressUses(Code.Code, Code.Instructions, File.architecture());
  Traits.SkipsAfterCall = !Code.Owner.isFragment() &&
                          (IsAdvanced || llvm::any_of(Loads, [&](size_t Index) {
                             return Tracer.skipsAfterCall(
                                 LinkAddress(Code.Instructions[Index].Address));
                           }));
  for (const Instruction &Inst : Code.Instructions) {
    auto Place = LinkAddress(Inst.Address), Operand = LinkAddress(Inst.Operand);
    std::span<const Relocation> Applied;
    if (!Own.empty() && Own.front().Place < Place + Inst.Length) {
      auto Next = std::ranges::lower_bound(Own, Place + Inst.Length, {},
                                           &Relocation::Place);
      // Relocations before the instruction lie in a constant island.
      Applied = placedIn({Own.begin(), Next}, Place, Inst.Length);
      Own = {Next, Own.end()};
    }
    Traits.HasIndirectJump |= Inst.Kind == TransferKind::IndirectJump;
    Traits.HasExit |= Inst.Kind == TransferKind::Return ||
                      Inst.Kind == TransferKind::IndirectJump ||
                      (isDirect(Inst.Kind) && !isCall(Inst.Kind) &&
                       !Code.Owner.contains(Operand));
    if (File.architecture() == Architecture::X86 &&
        Inst.Kind != TransferKind::Next &&
        isPrefixedRegisterBranch(Code.Code.subspan(Place - Code.Owner.Address),
                                 NoTrackPrefix))
      Result.NoTrackBranches.push_back(Place);
    if (Inst.Kind == TransferKind::IndirectCall)
      noteGotCall(Place);
    for (const Relocation &Entry : Applied) {
      bool HasAddend = Entry.target() + (Place + Inst.Length - Entry.Place) !=
                           Entry.SymbolAddress &&
                       Entry.Addend;
      if (Entry.Form == Form::PCRelative && HasAddend &&
          !Entry.SymbolName.empty())
        Result.SymbolsWithAddend.emplace_back(Entry.SymbolAddress, Operand);
      // llvm-bolt does not update GOT-relative offsets, so pin the target.
      if (Entry.Form == Form::GotRelative)
        Result.Uses.push_back({Id, Entry.target(), AddressUse::Kind::Base});
    }
    if (isDirect(Inst.Kind)) {
      if (!Code.Owner.contains(Operand)) {
        setTrait(Operand, &FunctionTraits::IsBranchTarget);
        // A jump of under 5 bytes has no room for a 32-bit offset.
        Traits.HasShortJumpOut |= !isCall(Inst.Kind) && Inst.Length < 5;
      }
      NoteTarget(Operand);
    } else if (auto Made = findAddress(Id, Inst, Applied)) {
      auto [Holder, Address] = *Made;
      NoteTarget(Address);
      Taken.push_back({Id, Place, Holder, Address});
    }
  }
  Traits.NeverReturns = !Traits.HasExit && !Traits.FallsOffEnd;
}

/// Runs after all functions are scanned, as a trace ends at a call that never
/// returns.
void Scanner::traceAddresses() {
  std::optional<AddressTracer> Tracer;
  FunctionId Current = NoFunction;
  for (auto [User, Place, Holder, Address] : Taken) {
    // A tracer keeps all that it decodes, so each user gets a new one.
    if (std::exchange(Current, User) != User)
      Tracer.emplace(Program, Result.Traits, Decode);
    Result.Uses.push_back({User, Address, AddressUse::Kind::Taken});
    for (AddressUse::Kind Use : Tracer->trace(Place, Holder, Address))
      Result.Uses.push_back({User, Address, Use});
  }
}

/// Whether \p Name is a function of the C or C++ runtime that never returns.
static bool isNoReturnImport(StringRef Name) {
  // These are the likes of std::__throw_length_error.
  if (Name.starts_with("_Z") && Name.contains("__throw_"))
    return true;
  return llvm::is_contained(
      llvm::split("abort exit _exit _Exit quick_exit pthread_exit thrd_exit "
                  "err errx verr verrx longjmp _longjmp siglongjmp "
                  "__longjmp_chk __assert_fail __chk_fail __stack_chk_fail "
                  "__libc_start_main _Unwind_Resume __cxa_throw __cxa_rethrow "
                  "__cxa_bad_cast __cxa_bad_typeid __cxa_call_terminate "
                  "__cxa_call_unexpected __cxa_throw_bad_array_new_length "
                  "_ZSt9terminatev _ZSt21__glibcxx_assert_failPKciS0_S0_",
                  ' '),
      Name);
}

Expected<CodeReferences> Scanner::run() {
  if (Error Err = readRelocations())
    return Err;
  if (Error Err = readUnloadedSections())
    return Err;
  if (Error Err = readExports())
    return Err;
  readUnwindTables();

  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (Each.isPlt())
      Result.Traits[Id].NeverReturns = isNoReturnImport(Each.Stem);
    else
      scan(Id);
  traceAddresses();
  keepTableOperands();
  sortDistinct(Result.Uses);
  sortDistinct(Result.SymbolsWithAddend);
  return std::move(Result);
}

Expected<CodeReferences> findCodeReferences(const Binary &Program) {
  if (Program.functions().empty())
    return CodeReferences();
  return Scanner(Program).run();
}

llvm::BitVector findAddressTaken(const Binary &Program,
                                 const CodeReferences &References) {
  llvm::BitVector Found(Program.functions().size());
  auto Note = [&](LinkAddress Address) {
    if (std::optional<FunctionId> Id = Program.functionAt(Address))
      Found.set(*Id);
  };
  for (const AddressUse &Each : References.Uses)
    Note(Each.Address);
  for (const Relocation &Entry : References.Pointers)
    if (Entry.Form == Form::Absolute)
      Note(Entry.target());
  llvm::for_each(References.Exports, Note);
  llvm::for_each(References.Personalities, Note);
  return Found;
}

llvm::BitVector findReferenced(const Binary &Program,
                               const CodeReferences &References) {
  llvm::BitVector Found = findAddressTaken(Program, References);
  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (Each.isPlt() || Each.NextFragment != Id ||
        References.Traits[Id].IsBranchTarget)
      Found.set(Id);
  return Found;
}

} // namespace zbrs
