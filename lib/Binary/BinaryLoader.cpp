//===- BinaryLoader.cpp - Finding functions as BOLT does ------------------===//
//
// Functions come from three sources, in falling order of trust: symbols, PLT
// slots, and unwind entries that have no symbol.
//
//===----------------------------------------------------------------------===//

#include "AArch64Layout.h"
#include "KernelTables.h"

#include "zbrs/Binary/Binary.h"
#include "zbrs/Disasm/Decoder.h"
#include "zbrs/Elf/SeparateDebug.h"
#include "zbrs/Elf/Unwind.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

namespace zbrs {
namespace {

Error checkSuitable(const ElfFile &File, bool AllowStripped) {
  if (File.isBoltOutput() && File.findSection(".symtab") &&
      !File.findSection(BatSectionName))
    return fail(
        "'" + File.path() +
            "' was optimised by BOLT, and has no address translation note",
        "optimise the original again with 'llvm-bolt --enable-bat', and "
        "record the result; or record the original");
  // Without symbols BOLT names functions by address, which optimising changes.
  if (!File.findSection(".symtab") && (!AllowStripped || File.isBoltOutput()))
    return fail("'" + File.path() + "' is stripped",
                "give the file as it was before stripping, or say where its "
                "debug file is with " +
                    Setting::DebugDirectory +
                    (File.isBoltOutput()
                         ? ""
                         : "\nif llvm-bolt will get the stripped file, pass " +
                               Setting::AllowStripped + " to both"));
  if (isDebugFile(File))
    return fail("'" + File.path() +
                    "' holds debug information but no code, and the file that "
                    "has the code was not found",
                "give the program or library itself, with this file beside it "
                "or under " +
                    Setting::DebugDirectory);
  return Error::success();
}

uint32_t clampSize(uint64_t Size) {
  return std::min<uint64_t>(Size, UINT32_MAX);
}

/// Returns "f" for "f.cold" and "f.cold.1", and "" for other names.
StringRef parentName(StringRef Name) {
  if (llvm::isDigit(Name.back()))
    Name = Name.rtrim("0123456789").drop_back();
  return Name.consume_back(".cold") ? Name : "";
}

/// Returns the address of the GOT slot that \p Stub jumps through.
std::optional<LinkAddress> findGotSlot(const Decoder &Decode, Bytes Stub,
                                       LinkAddress Address) {
  while (auto Inst = Decode.decode(Stub, raw(Address))) {
    if (Inst->Kind == TransferKind::IndirectJump)
      return LinkAddress(Inst->Operand);
    Stub = Stub.subspan(Inst->Length);
    Address = Address + Inst->Length;
  }
  return std::nullopt;
}

std::vector<PltStub> findX86PltStubs(const Section &Plt) {
  constexpr StringRef Endbr64 = "\xf3\x0f\x1e\xfa";
  bool IsWide =
      Plt.Name.ends_with("plt") || asText(Plt.Contents).starts_with(Endbr64);
  uint32_t Size = IsWide ? 16 : 8;
  Decoder Decode(Architecture::X86);
  std::vector<PltStub> Stubs;
  for (size_t At = 0; At + Size <= Plt.Contents.size(); At += Size)
    if (auto Got = findGotSlot(Decode, Plt.Contents.subspan(At, Size),
                               Plt.Address + At))
      Stubs.push_back({Plt.Address + At, Size, *Got});
  return Stubs;
}

} // namespace

class Binary::Loader {
public:
  explicit Loader(Binary &Result)
      : Result(Result), File(Result.File), Functions(Result.Functions),
        Unwinding(FrameTable::readEhFrame(File)) {}

  Error run() {
    if (Error Err = readSymbols())
      return Err;
    addSymbolFunctions();
    if (Error Err = readRelocations())
      return Err;
    for (StringRef Name : {".plt", ".plt.got", ".plt.sec", ".iplt"})
      if (const Section *Plt = File.findSection(Name); Plt && Plt->IsCode)
        addPltSlots(*Plt);
    sortFunctions();
    addFrameFunctions();
    sortFunctions();
    settleBounds();
    indexStarts();
    linkFragments();
    if (File.isOfKernel()) {
      llvm::append_range(Result.Labels, readFaultFixups(File));
      if (Error Err = readStaticBranches(File).moveInto(Result.StaticBranches))
        return Err;
    }
    keepInnerLabels();
    return Error::success();
  }

private:
  Error readSymbols();
  void addSymbolFunctions();
  void addCodeSymbol(const Symbol &Sym, uint32_t Ordinal);
  Error readRelocations();
  void addPltSlots(const Section &Plt);
  void addFrameFunctions();
  void sortFunctions();
  void settleBounds();
  void indexStarts();
  void linkFragments();
  void keepInnerLabels();

  Binary &Result;
  const ElfFile &File;
  std::vector<Function> &Functions;
  FrameTable Unwinding;
  std::span<const Fde> Frames = Unwinding.entries();
  size_t NextFrame = 0; ///< Keeps up with addCodeSymbol().
  std::vector<Symbol> Symbols;
  std::map<LinkAddress, DataRelocation> GotSlots;
  std::vector<Function> Pending; ///< Joins Functions in sortFunctions().
};

Error Binary::Loader::readSymbols() {
  if (Error Err = File.forEachSymbol([&](const Symbol &Sym) {
        if (raw(Sym.Address) && (Sym.IsLocal || (Sym.Home && Sym.Home->IsCode)))
          Symbols.push_back(Sym);
      }))
    return Err;
  // The first symbol at an address names the function.
  std::ranges::stable_sort(Symbols, {}, [](const Symbol &Sym) {
    return std::tuple(Sym.Address, Sym.Type != Symbol::Kind::Function,
                      !Sym.Size && namesFragment(Sym.Name));
  });
  if (File.architecture() == Architecture::AArch64)
    Result.Islands = takeConstantIslands(Symbols);
  return Error::success();
}

void Binary::Loader::addSymbolFunctions() {
  Functions.reserve(Symbols.size());
  // Data takes part in the numbering of locals too.
  llvm::DenseMap<StringRef, uint32_t> Locals(
      llvm::count_if(Symbols, [](const Symbol &Sym) { return Sym.IsLocal; }));
  for (const Symbol &Sym : Symbols) {
    uint32_t Ordinal = Sym.IsLocal ? ++Locals[Sym.Name] : 0;
    if (Sym.Home && Sym.Home->IsCode && Sym.Home->contains(Sym.Address))
      addCodeSymbol(Sym, Ordinal);
  }
}

void Binary::Loader::addCodeSymbol(const Symbol &Sym, uint32_t Ordinal) {
  if (!Functions.empty()) {
    Function &Last = Functions.back();
    if (Last.Address == Sym.Address) {
      Last.Size = std::max(Last.Size, clampSize(Sym.Size));
      return;
    }
    bool IsLabel =
        Sym.IsLocal && Sym.Type == Symbol::Kind::Untyped && !Sym.Size;
    if (Last.contains(Sym.Address) ||
        (IsLabel && !Last.Size && Sym.Home->contains(Last.Address))) {
      Result.Labels.push_back({Sym.Address, /*IsEntry=*/true});
      return;
    }
  }
  Function New{.Stem = Sym.Name,
               .Address = Sym.Address,
               .Size = clampSize(Sym.Size),
               .Ordinal = Ordinal};
  while (NextFrame < Frames.size() && Frames[NextFrame].Start < Sym.Address)
    ++NextFrame;
  if (NextFrame < Frames.size() && Frames[NextFrame].Start == Sym.Address) {
    New.Size = std::max(New.Size, clampSize(Frames[NextFrame].Size));
    New.Lsda = Frames[NextFrame].Lsda;
  }
  Functions.push_back(New);
}

Error Binary::Loader::readRelocations() {
  Result.KeepsRelocations = File.findSection(".rela.text");
  auto IsCode = [&](LinkAddress Address) {
    return !Functions.empty() && Address >= Functions.front().Address &&
           Address <= Functions.back().Address + Functions.back().Size;
  };
  std::vector<InnerLabel> Dynamic, Fixed;
  Error Err = File.forEachDataRelocation([&](const DataRelocation &Entry) {
    using enum DataRelocation::Kind;
    if (Entry.Type == Import || Entry.Type == Resolved) {
      GotSlots.emplace(Entry.Place, Entry);
      return;
    }
    bool PointsToCode = Entry.Type == Absolute && IsCode(Entry.Target);
    if (PointsToCode)
      (Entry.IsDynamic ? Dynamic : Fixed)
          .push_back({Entry.Target, Entry.IsDynamic});
    if (!Entry.IsDynamic && (PointsToCode || Entry.Type == PCRelative))
      Result.RelocatedData.push_back(Entry.Place);
  });
  std::ranges::sort(Result.RelocatedData);
  // On x86-64 BOLT disregards what the linker says of a pointer that the loader
  // adjusts. BOLT 22 heeds the loader's relocation instead, unless it is
  // packed.
  if (File.architecture() != Architecture::X86 ||
      (Dynamic.empty() && !File.findSection(".relr.dyn")))
    llvm::append_range(Result.Labels, Fixed);
  if constexpr (LLVM_VERSION_MAJOR > 19)
    llvm::append_range(Result.Labels, Dynamic);
  return Err;
}

void Binary::Loader::addPltSlots(const Section &Plt) {
  std::vector<PltStub> Stubs;
  // BOLT does not read .rela.plt in a static program, and so finds no slots.
  if (Plt.Name != ".plt" || File.findSection(".dynamic"))
    Stubs = File.architecture() == Architecture::AArch64
                ? findAArch64PltStubs(Plt)
                : findX86PltStubs(Plt);
  for (const PltStub &Stub : Stubs) {
    Function New{.Address = Stub.Address,
                 .Size = Stub.Size,
                 .Source = Function::Origin::PltSlot};
    auto Slot = GotSlots.find(Stub.GotSlot);
    if (Slot == GotSlots.end())
      continue;
    New.Stem = Slot->second.Name;
    if (Slot->second.Type == DataRelocation::Kind::Resolved) {
      auto Resolver = std::ranges::lower_bound(Functions, Slot->second.Target,
                                               {}, &Function::Address);
      if (Resolver == Functions.end())
        continue;
      New.Stem = Resolver->Stem;
      New.Ordinal = Resolver->Ordinal;
    }
    Pending.push_back(New);
  }
  if (Plt.Size)
    Pending.push_back({.Stem = Plt.Name,
                       .Address = Plt.Address,
                       .Source = Function::Origin::PltHeader});
}

void Binary::Loader::addFrameFunctions() {
  auto Next = Functions.begin();
  for (const Fde &Frame : Frames) {
    while (Next != Functions.end() && Next->Address <= Frame.Start)
      ++Next;
    if (Next != Functions.begin() &&
        (Next[-1].Address == Frame.Start || Next[-1].contains(Frame.Start)))
      continue;
    if (const Section *Home = File.sectionAt(Frame.Start); Home && Home->IsCode)
      Pending.push_back({.Address = Frame.Start,
                         .Lsda = Frame.Lsda,
                         .Size = clampSize(Frame.Size),
                         .Source = Function::Origin::Frame});
  }
}

/// Of several functions at one address, the first found stays.
void Binary::Loader::sortFunctions() {
  std::ranges::stable_sort(Pending, {}, &Function::Address);
  auto Added =
      Functions.insert(Functions.end(), Pending.begin(), Pending.end());
  std::ranges::inplace_merge(Functions, Added, {}, &Function::Address);
  Functions.erase(
      std::ranges::unique(Functions, {}, &Function::Address).begin(),
      Functions.end());
  Pending.clear();
}

void Binary::Loader::settleBounds() {
  const Section *Home = nullptr;
  for (FunctionId Id = 0; Id < Functions.size(); ++Id) {
    Function &Current = Functions[Id];
    if (!Home || !Home->contains(Current.Address))
      Home = File.sectionAt(Current.Address);
    LinkAddress End = Home->end();
    if (Id + 1 < Functions.size())
      End = std::min(End, Functions[Id + 1].Address);
    Current.PaddedSize = clampSize(End - Current.Address);
    if (!Current.Size || Current.Size > Current.PaddedSize)
      Current.Size = Current.PaddedSize;
    Current.NextFragment = Id;
    Result.Starts.push_back(Current.Address);
  }
}

void Binary::Loader::indexStarts() {
  const std::vector<LinkAddress> &Starts = Result.Starts;
  if (Starts.empty())
    return;
  uint64_t Span = Starts.back() - Starts.front();
  Result.SliceBits = std::bit_width(Span / Starts.size());
  std::vector<FunctionId> &Before = Result.StartsBeforeSlice;
  Before.resize((Span >> Result.SliceBits) + 2);
  for (LinkAddress Start : Starts)
    ++Before[((Start - Starts.front()) >> Result.SliceBits) + 1];
  std::partial_sum(Before.begin(), Before.end(), Before.begin());
}

void Binary::Loader::linkFragments() {
  auto IsFunction = [](const Symbol &Sym) {
    return Sym.Type == Symbol::Kind::Function;
  };
  llvm::DenseMap<StringRef, llvm::SmallVector<const Symbol *, 1>> ParentsByName;
  std::vector<const Symbol *> Fragments;
  for (const Symbol &Sym : llvm::make_filter_range(Symbols, IsFunction))
    if (StringRef Parent = parentName(Sym.Name); !Parent.empty()) {
      ParentsByName.try_emplace(Parent);
      Fragments.push_back(&Sym);
    }
  for (const Symbol &Sym : llvm::make_filter_range(Symbols, IsFunction))
    if (auto Found = ParentsByName.find(Sym.Name); Found != ParentsByName.end())
      Found->second.push_back(&Sym);

  for (const Symbol *Fragment : Fragments) {
    const auto &Candidates = ParentsByName[parentName(Fragment->Name)];
    if (Candidates.empty() ||
        (!Fragment->Size &&
         Result.isEmptyFragment(Fragment->Name, Fragment->Address)))
      continue;
    // Prefer a static function of the same file, then a global one, then the
    // last local, which is where linkers put the globals that they hide.
    const Symbol *Parent = std::ranges::max(Candidates, {}, [&](auto *Sym) {
      return std::tuple(Sym->IsLocal && Sym->Unit == Fragment->Unit,
                        !Sym->IsLocal, Sym->Unit);
    });
    auto Hot = Result.functionAt(Parent->Address);
    auto Cold = Result.functionAt(Fragment->Address);
    // Exchanging successors joins two rings, but would cut a single one.
    if (Hot && Cold && !llvm::is_contained(Result.fragmentsOf(*Cold), *Hot))
      std::swap(Functions[*Hot].NextFragment, Functions[*Cold].NextFragment);
  }
}

void Binary::Loader::keepInnerLabels() {
  std::erase_if(Result.Labels, [&](const InnerLabel &Label) {
    return std::ranges::binary_search(Result.Starts, Label.Address);
  });
  std::ranges::sort(Result.Labels, {}, &InnerLabel::Address);
}

#define DEBUG_TYPE "binary"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it is constexpr.
ALWAYS_ENABLED_STATISTIC(NumBinaries, "binaries loaded");
#undef DEBUG_TYPE

Expected<std::unique_ptr<Binary>> Binary::load(const ElfFile &File,
                                               bool AllowStripped) {
  if (Error Err = checkSuitable(File, AllowStripped))
    return Err;
  ++NumBinaries;
  std::unique_ptr<Binary> Result(new Binary(File));
  if (Error Err = Loader(*Result).run())
    return Err;
  if (const Section *Note = File.findSection(BatSectionName))
    if (Error Err = Result->readTranslation(*Note))
      return Err;
  return Result;
}

} // namespace zbrs
