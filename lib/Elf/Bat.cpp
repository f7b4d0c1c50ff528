//===- Bat.cpp - BOLT's address translation note --------------------------===//
//
// The note holds a table of main parts and then one of split-off parts. Nearly
// every number is a LEB128 difference from the one before. Differences may be
// negative even where they are stored unsigned, so all sums wrap at 64 bits.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Elf/Bat.h"
#include "zbrs/Support/Failure.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs {
namespace {

class BatParser {
public:
  explicit BatParser(Bytes Tables) : Cursor(Tables) {}

  /// Returns whether the tables are consistent, and fill the bytes exactly.
  bool run() {
    for (uint64_t Left = Cursor.readULEB(); Left && isSound(); --Left)
      readMainPart();
    size_t MainParts = Parts.size();
    uint64_t Parent = 0;
    for (uint64_t Left = Cursor.readULEB(); Left && isSound(); --Left) {
      Address += Cursor.readULEB();
      Parent += Cursor.readULEB();
      if (Parent >= MainParts)
        return false;
      Parts.push_back({.Address = LinkAddress(Address), .Parent = Parent});
      readEntries(/*Skew=*/Cursor.readULEB());
    }
    return isSound() && Cursor.empty();
  }

  std::vector<BatPart> Parts;

private:
  bool isSound() const { return !IsMalformed && !Cursor.failed(); }

  uint32_t narrow(uint64_t Value) {
    IsMalformed |= Value > UINT32_MAX;
    return Value;
  }

  void readMainPart() {
    Address += Cursor.readULEB();
    Parts.push_back({.Address = LinkAddress(Address), .Parent = Parts.size()});
    BatPart &Part = Parts.back();
    Part.Hash = Cursor.read<uint64_t>();
    Part.BlockCount = narrow(Cursor.readULEB());
    uint64_t SecondaryEntries = Cursor.readULEB();
    readEntries(/*Skew=*/0);
    for (uint64_t Offset = 0; SecondaryEntries && isSound();
         --SecondaryEntries) {
      Offset += Cursor.readULEB();
      Part.SecondaryEntries.push_back(narrow(Offset));
    }
  }

  /// The first entries have moved only by \p Skew, so their input offsets are
  /// left out, and a bit for each says whether it is a branch.
  void readEntries(uint64_t Skew) {
    BatPart &Part = Parts.back();
    uint64_t Count = Cursor.readULEB();
    uint64_t Unmoved = narrow(Cursor.readULEB());
    Bytes BranchBits = Cursor.take((Unmoved + 7) / 8);
    uint64_t Tagged = 0; // Twice the input offset, plus one for a branch.
    uint64_t BlockIndex = 0;
    for (uint64_t Index = 0; Index < Count && isSound(); ++Index) {
      Address += Cursor.readULEB();
      uint32_t Output = narrow(Address - raw(Part.Address));
      if (Index < Unmoved)
        Tagged = (Output + Skew) * 2 + (BranchBits[Index / 8] >> Index % 8 & 1);
      else
        Tagged += uint64_t(Cursor.readSLEB());
      BatEntry Entry{Output, narrow(Tagged / 2), bool(Tagged % 2)};
      if (!Entry.IsBranch) {
        Entry.BlockHash = Cursor.read<uint64_t>();
        BlockIndex += Cursor.readULEB();
        Entry.BlockIndex = narrow(BlockIndex);
      }
      IsMalformed |= Index && Output < Part.Entries.back().Output;
      Part.Entries.push_back(Entry);
    }
  }

  ByteCursor Cursor;
  uint64_t Address = 0; ///< Runs on through every part and entry.
  bool IsMalformed = false;
};

/// Whether \p Tables has the fixed-width fields that BOLT 16 wrote.
bool hasFixedWidthLayout(Bytes Tables) {
  ByteCursor Cursor(Tables);
  for (auto Left = Cursor.read<uint32_t>(); Left && !Cursor.failed(); --Left) {
    Cursor.skip(sizeof(uint64_t));
    Cursor.skip(Cursor.read<uint32_t>(), 2 * sizeof(uint32_t));
  }
  Cursor.skip(Cursor.read<uint32_t>(), 2 * sizeof(uint64_t));
  return !Cursor.failed() && Cursor.empty();
}

} // namespace

Expected<std::vector<BatPart>> parseBatNote(Bytes Note) {
  constexpr uint32_t BatType = 1;
  constexpr StringRef Remedy = "optimise the original again with 'llvm-bolt "
                               "--enable-bat' of BOLT 19 or later, and record "
                               "the result";
  ByteCursor Cursor(Note);
  uint64_t NameSize = Cursor.read<uint32_t>();
  uint64_t TablesSize = Cursor.read<uint32_t>();
  bool IsBat = Cursor.read<uint32_t>() == BatType &&
               Cursor.readPadded(llvm::alignTo(NameSize, 4)) == "BOLT";
  Bytes Tables = Cursor.take(TablesSize);
  if (IsBat && hasFixedWidthLayout(Tables))
    return fail("the address translation note has the layout of BOLT 16",
                Remedy);
  BatParser Parser(Tables);
  if (!IsBat || !Parser.run())
    return fail("the address translation note is damaged, or has an unknown "
                "layout",
                Remedy);
  return std::move(Parser.Parts);
}

} // namespace zbrs
