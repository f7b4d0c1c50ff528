//===- SFrame.cpp - The unwind table of .sframe ---------------------------===//

#include "zbrs/Elf/SFrame.h"

namespace zbrs {

/// \p AddressKind is the logarithm of the size of the row's address.
static SFrameRow readSFrameRow(ByteCursor &Fields, LinkAddress Start,
                               unsigned AddressKind) {
  uint32_t Offset = AddressKind == 0   ? Fields.read<uint8_t>()
                    : AddressKind == 1 ? Fields.read<uint16_t>()
                                       : Fields.read<uint32_t>();
  auto Info = ByteCursor(Fields.rest()).read<uint8_t>();
  unsigned Count = Info >> 1 & 15, Size = 1 << (Info >> 5 & 3);
  return {Start + Offset, asText(Fields.take(1 + Count * Size))};
}

std::optional<SFrameTable> SFrameTable::read(const ElfFile &File) {
  constexpr uint16_t Magic = 0xdee2;
  const Section *Home = File.findSection(".sframe");
  if (!Home)
    return std::nullopt;
  ByteCursor Entries(Home->Contents);
  SFrameTable Table{Entries.read<SFrameHeader>()};
  const SFrameHeader &Header = Table.Header;
  if (Header.Magic != Magic || (Header.Version != 1 && Header.Version != 2) ||
      Header.AuxiliarySize)
    return std::nullopt;
  ByteCursor AllRows = Entries;
  AllRows.skip(Header.RowsOffset);
  Entries.skip(Header.FunctionsOffset);
  uint64_t RowsLeft = std::min<uint64_t>(Header.RowCount, Home->Size);

  for (uint32_t Index = 0; Index < Header.FunctionCount; ++Index) {
    LinkAddress Base = Home->Address;
    if (Header.Flags & SFrameHeader::HasPcRelativeStarts)
      Base = Base + (Home->Size - Entries.rest().size());
    ByteCursor Fields(Entries.take(Header.sizeOfFunction())), Rows = AllRows;
    SFrameFunction Function{Base + Fields.read<int32_t>(),
                            Fields.read<uint32_t>()};
    Rows.skip(Fields.read<uint32_t>());
    auto Count = Fields.read<uint32_t>();
    auto Info = Fields.read<uint8_t>();
    Function.Flags = Info & 0xf0;
    Function.RepeatSize = Fields.read<uint8_t>();
    if (Count > RowsLeft)
      return std::nullopt;
    for (RowsLeft -= Count; Count; --Count)
      Function.Rows.push_back(readSFrameRow(Rows, Function.Start, Info & 15));
    if (Entries.failed() || Rows.failed())
      return std::nullopt;
    Table.Functions.push_back(std::move(Function));
  }
  std::ranges::stable_sort(Table.Functions, {}, &SFrameFunction::Start);
  return Table;
}

} // namespace zbrs
