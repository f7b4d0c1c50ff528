//===- Unwind.cpp - Function ranges and landing pads ----------------------===//

#include "zbrs/Elf/Unwind.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <map>

using namespace llvm::dwarf;

namespace zbrs {
namespace {

/// A cursor that knows its address, as PC-relative pointers require.
class UnwindCursor : public ByteCursor {
public:
  UnwindCursor(Bytes Data, LinkAddress Start)
      : ByteCursor(Data), End(Start + Data.size()) {}

  LinkAddress address() const { return LinkAddress(raw(End) - rest().size()); }

  UnwindCursor takeCursor(uint64_t Size) {
    LinkAddress Start = address();
    return {take(Size), Start};
  }

  uint64_t readNumber(uint8_t Encoding) {
    switch (Encoding & 0x0f) {
    case DW_EH_PE_uleb128:
      return readULEB();
    case DW_EH_PE_sleb128:
      return readSLEB();
    case DW_EH_PE_udata2:
      return read<uint16_t>();
    case DW_EH_PE_sdata2:
      return read<int16_t>();
    case DW_EH_PE_udata4:
      return read<uint32_t>();
    case DW_EH_PE_sdata4:
      return read<int32_t>();
    default:
      return read<uint64_t>();
    }
  }

  LinkAddress readPointer(uint8_t Encoding) {
    if (Encoding == DW_EH_PE_omit)
      return {};
    LinkAddress Place = address();
    uint64_t Value = readNumber(Encoding);
    bool IsRelative = Value && (Encoding & 0x70) == DW_EH_PE_pcrel;
    return IsRelative ? Place + Value : LinkAddress(Value);
  }

private:
  LinkAddress End;
};

/// What a CIE says about the FDEs that refer to it.
struct FrameEncoding {
  uint8_t Start = DW_EH_PE_absptr;
  uint8_t Lsda = DW_EH_PE_omit;
};

FrameEncoding readCie(UnwindCursor Cie) {
  auto Version = Cie.read<uint8_t>();
  StringRef Augmentation = asText(Cie.rest()).split('\0').first;
  Cie.skip(Augmentation.size() + 1);
  FrameEncoding Encoding;
  if (!Augmentation.consume_front("z"))
    return Encoding;
  Cie.readULEB();                                      // Code alignment.
  Cie.readSLEB();                                      // Data alignment.
  Version == 1 ? Cie.read<uint8_t>() : Cie.readULEB(); // Return address column.
  Cie.readULEB();                                      // Augmentation size.
  for (char Letter : Augmentation) {
    if (Letter == 'R')
      Encoding.Start = Cie.read<uint8_t>();
    else if (Letter == 'L')
      Encoding.Lsda = Cie.read<uint8_t>();
    else if (Letter == 'P')
      Cie.readPointer(Cie.read<uint8_t>());
  }
  return Encoding;
}

FrameRange readFde(UnwindCursor &Fde, FrameEncoding Encoding) {
  FrameRange Range{Fde.readPointer(Encoding.Start),
                   Fde.readNumber(Encoding.Start)};
  if (Encoding.Lsda != DW_EH_PE_omit && Fde.readULEB())
    Range.Lsda = Fde.readPointer(Encoding.Lsda);
  return Range;
}

} // namespace

std::vector<FrameRange> readFrameRanges(const ElfFile &File) {
  std::vector<FrameRange> Ranges;
  const Section *Frames = File.findSection(".eh_frame");
  if (!Frames)
    return Ranges;
  std::map<uint64_t, FrameEncoding> Cies;
  for (UnwindCursor All(Frames->Contents, Frames->Address); !All.empty();) {
    uint64_t Start = raw(All.address());
    UnwindCursor Entry = All.takeCursor(All.read<uint32_t>());
    auto DistanceToCie = Entry.read<uint32_t>();
    if (DistanceToCie == 0) {
      Cies[Start] = readCie(Entry);
    } else if (auto Cie = Cies.find(Start + sizeof(uint32_t) - DistanceToCie);
               Cie != Cies.end()) {
      FrameRange Range = readFde(Entry, Cie->second);
      if (!Entry.failed() && Range.Size)
        Ranges.push_back(Range);
    }
  }
  std::ranges::stable_sort(Ranges, {}, &FrameRange::Start);
  return Ranges;
}

std::vector<LinkAddress> readLandingPads(const ElfFile &File, LinkAddress Lsda,
                                         LinkAddress Start) {
  UnwindCursor Header(File.bytesFrom(Lsda), Lsda);
  if (auto Encoding = Header.read<uint8_t>(); Encoding != DW_EH_PE_omit)
    Start = Header.readPointer(Encoding);
  if (Header.read<uint8_t>() != DW_EH_PE_omit)
    Header.readULEB(); // The distance to the type table.
  auto Encoding = Header.read<uint8_t>();

  std::vector<LinkAddress> Pads;
  for (UnwindCursor Sites = Header.takeCursor(Header.readULEB());
       !Sites.empty();) {
    Sites.readNumber(Encoding); // The start of the calls covered.
    Sites.readNumber(Encoding); // Their length.
    if (uint64_t Pad = Sites.readNumber(Encoding))
      Pads.push_back(Start + Pad);
    Sites.readULEB(); // The action.
  }
  return Pads;
}

} // namespace zbrs
