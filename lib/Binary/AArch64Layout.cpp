//===- AArch64Layout.cpp - What AArch64 code holds besides functions ------===//

#include "AArch64Layout.h"

#include "zbrs/Support/ByteCursor.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs {
namespace {

/// \p Stem may be followed by a dot and anything.
bool isMappingSymbol(const Symbol &Sym, StringRef Stem) {
  return Sym.Type == Symbol::Kind::Untyped && !Sym.Size &&
         Sym.Name.starts_with(Stem) && Sym.Name.split('.').first == Stem;
}

// The encodings are from chapter C6 of the Arm Architecture Reference Manual.
bool isA64Nop(uint32_t Word) { return Word == 0xd503201f; }
bool isA64Br(uint32_t Word) { return (Word & 0xfffffc1f) == 0xd61f0000; }
bool isA64Aut1716(uint32_t Word) { return (Word & ~0x40U) == 0xd503219f; }
bool isA64Adrp(uint32_t Word) { return (Word & 0x9f000000) == 0x90000000; }
bool isA64Ldr(uint32_t Word) { return (Word & 0xffc00000) == 0xf9400000; }

LinkAddress pageOfAdrp(uint32_t Word, LinkAddress Place) {
  uint64_t Pages = (Word >> 5 & 0x7ffff) << 2 | (Word >> 29 & 3);
  return LinkAddress(llvm::alignDown(raw(Place), 0x1000)) +
         llvm::SignExtend64<33>(Pages << 12);
}

uint64_t offsetOfLdr(uint32_t Word) {
  return (Word >> 10 & 0xfff) * sizeof(uint64_t);
}

} // namespace

std::vector<ConstantIsland> takeConstantIslands(std::vector<Symbol> &Symbols) {
  std::vector<ConstantIsland> Islands;
  for (const Symbol &Sym : Symbols) {
    if (!Sym.Home || !Sym.Home->IsCode || !Sym.Home->contains(Sym.Address))
      continue;
    bool IsInIsland = !Islands.empty() && Sym.Address < Islands.back().End;
    // Linkers may leave the "$x" of a function out.
    if (IsInIsland &&
        (isMappingSymbol(Sym, "$x") || Sym.Type == Symbol::Kind::Function))
      Islands.back().End = Sym.Address;
    else if (!IsInIsland && isMappingSymbol(Sym, "$d"))
      Islands.push_back({Sym.Address, Sym.Home->end()});
  }
  std::erase_if(Islands, [](const ConstantIsland &Island) {
    return Island.Start == Island.End;
  });
  std::erase_if(Symbols, [](const Symbol &Sym) {
    return isMappingSymbol(Sym, "$x") || isMappingSymbol(Sym, "$d");
  });
  return Islands;
}

std::vector<PltStub> findAArch64PltStubs(const Section &Plt) {
  std::vector<PltStub> Stubs;
  PltStub Current{.Address = Plt.Address};
  ByteCursor Words(Plt.Contents);
  for (LinkAddress Place = Plt.Address; Words.rest().size() >= 4;
       Place = Place + 4) {
    auto Word = Words.read<uint32_t>();
    if (isA64Adrp(Word)) {
      Current.GotSlot = pageOfAdrp(Word, Place);
    } else if (isA64Ldr(Word)) {
      Current.GotSlot = Current.GotSlot + offsetOfLdr(Word);
    } else if (isA64Aut1716(Word)) {
      // BOLT loses track of a pointer that is authenticated (-z pac-plt), and
      // so has no name for the stub.
      Current.GotSlot = {};
    } else if (isA64Br(Word)) {
      Current.Size = Place + 4 - Current.Address;
      Stubs.push_back(std::exchange(Current, {.Address = Place + 4}));
    } else if (isA64Nop(Word) && Place == Current.Address) {
      Current.Address = Place + 4;
    }
  }
  return Stubs;
}

} // namespace zbrs
