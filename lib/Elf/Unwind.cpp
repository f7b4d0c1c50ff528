//===- Unwind.cpp - The entries of .eh_frame and .debug_frame -------------===//

#include "zbrs/Elf/Unwind.h"

#include "UnwindCursor.h"

namespace zbrs {

/// \p Fields starts after the CIE's id.
static Cie readCie(UnwindCursor Fields, LinkAddress Place, Bytes Whole) {
  Cie Result{Place, Whole};
  auto Version = Fields.read<uint8_t>();
  Result.Augmentation = asText(Fields.rest()).split('\0').first;
  Fields.skip(Result.Augmentation.size() + 1);
  if (Version >= 4)
    Fields.skip(2); // The sizes of an address and of a segment selector.
  Result.CodeFactor = Fields.readULEB();
  Result.DataFactor = Fields.readSLEB();
  Result.ReturnColumn =
      Version == 1 ? Fields.read<uint8_t>() : Fields.readULEB();
  if (Result.hasAugmentationData()) {
    UnwindCursor Data = Fields.takeCursor(Fields.readULEB());
    for (char Letter : Result.Augmentation) {
      if (Letter == 'R') {
        Result.StartEncoding = Data.read<uint8_t>();
      } else if (Letter == 'L') {
        Result.LsdaEncoding = Data.read<uint8_t>();
      } else if (Letter == 'P') {
        Result.PersonalityEncoding = Data.read<uint8_t>();
        Result.PersonalityOffset = Data.address() - Place;
        Result.Personality = Data.readPointer(Result.PersonalityEncoding);
      }
    }
  }
  Result.Instructions = Fields.rest();
  return Result;
}

/// \p Fields starts after the reference to \p Common.
static Fde readFde(UnwindCursor &Fields, LinkAddress Place, const Cie &Common) {
  Fde Result{.Start = Fields.readPointer(Common.StartEncoding),
             .Size = Fields.readNumber(Common.StartEncoding),
             .Place = Place,
             .Common = &Common};
  if (Common.hasAugmentationData())
    Result.Lsda =
        Fields.takeCursor(Fields.readULEB()).readPointer(Common.LsdaEncoding);
  Result.Instructions = Fields.rest();
  return Result;
}

FrameTable::FrameTable(Bytes Contents, LinkAddress Address, bool IsDebugFrame) {
  for (UnwindCursor All(Contents, Address); !All.empty();) {
    LinkAddress Place = All.address();
    UnwindCursor Fields = All.takeCursor(All.read<uint32_t>());
    Bytes Whole = Contents.subspan(Place - Address, All.address() - Place);
    auto Id = Fields.read<uint32_t>();
    if (Fields.failed())
      continue;
    if (Id == (IsDebugFrame ? UINT32_MAX : 0)) {
      Cies[Place] = readCie(Fields, Place, Whole);
      continue;
    }
    // .debug_frame gives the CIE's offset, and .eh_frame the distance back.
    auto Common = Cies.find(
        LinkAddress(IsDebugFrame ? Id : raw(Place) + sizeof(uint32_t) - Id));
    if (Common == Cies.end())
      continue;
    Fde Entry = readFde(Fields, Place, Common->second);
    // Linkers leave the entries of discarded code at address zero.
    if (!Fields.failed() && Entry.Size && raw(Entry.Start))
      Entries.push_back(Entry);
  }
  std::ranges::stable_sort(Entries, {}, &Fde::Start);
}

FrameTable FrameTable::readEhFrame(const ElfFile &File) {
  const Section *Frames = File.findSection(".eh_frame");
  return {Frames ? Frames->Contents : Bytes(),
          Frames ? Frames->Address : LinkAddress(), /*IsDebugFrame=*/false};
}

FrameTable FrameTable::readDebugFrame(Bytes Contents) {
  return {Contents, LinkAddress(), /*IsDebugFrame=*/true};
}

} // namespace zbrs
