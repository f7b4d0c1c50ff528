//===- PlaceCodes.cpp - Short numbers for places in files -----------------===//

#include "PlaceCodes.h"

#include <algorithm>

namespace zbrs {

void PlaceCodes::changeSpace(const AddressSpace &NewSpace) {
  Space = NewSpace;
  for (uint16_t Slot : FilledSlots)
    Cache[Slot] = {};
  FilledSlots.clear();
}

uint32_t PlaceCodes::encodeAnew(RuntimeAddress Address, Locator &Where) {
  const Mapping &Home = Where.mappingAt(Address);
  uint64_t Length = Home.End - Home.Start;
  if (!Home.isFile() || !Home.Start || Length > Unknown / 2)
    return 0;
  auto [Known, IsNew] =
      FirstCodes.try_emplace({Home.Object, Home.Offset, Length});
  if (IsNew) {
    uint64_t First = Coded.empty() ? 1 : Coded.back().End;
    if (First + Length > Unknown) {
      HasRunOut = true;
    } else {
      Known->second = First;
      Coded.push_back({First, First + Length, Home.Offset, Home.Object});
    }
  }
  if (!Known->second)
    return 0;
  Range &Near = Cache[slotOf(Address)];
  if (!Near.Length)
    FilledSlots.push_back(slotOf(Address));
  Near = {Home.Start, uint32_t(Length), Known->second};
  return Near.First + (raw(Address) - Near.Start);
}

Mapping PlaceCodes::decode(uint32_t Code) const {
  return *std::ranges::upper_bound(Coded, Code, {}, &Mapping::End);
}

} // namespace zbrs
