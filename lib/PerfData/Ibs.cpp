//===- Ibs.cpp - The branch in an AMD IBS op sample -----------------------===//
//
// The kernel copies the capability word and then the registers as they are
// (arch/x86/events/amd/ibs.c).
//
//===----------------------------------------------------------------------===//

#include "zbrs/PerfData/Ibs.h"

namespace zbrs {

std::optional<SingleBranch> parseIbsBranch(Bytes Raw) {
  constexpr uint32_t HasBranchTarget = 1 << 5;
  constexpr uint32_t HasAddressCheck = 1 << 7;
  constexpr uint64_t IsValid = 1 << 18;
  constexpr uint64_t IsTaken = uint64_t(1) << 35;
  constexpr uint64_t IsMispredicted = uint64_t(1) << 36;
  constexpr uint64_t IsBranch = uint64_t(1) << 37;
  constexpr uint64_t IsAddressInvalid = uint64_t(1) << 38;

  ByteCursor Cursor(Raw);
  auto Capabilities = Cursor.read<uint32_t>();
  auto Control = Cursor.read<uint64_t>();
  auto From = Cursor.read<RuntimeAddress>();
  auto Data = Cursor.read<uint64_t>();
  Cursor.skip(4, sizeof(uint64_t)); // These describe a memory access.
  auto To = Cursor.read<RuntimeAddress>();
  if (Cursor.failed() || !(Capabilities & HasBranchTarget) ||
      !(Control & IsValid) || !(Data & IsBranch) ||
      ((Capabilities & HasAddressCheck) && (Data & IsAddressInvalid)))
    return std::nullopt;
  return SingleBranch{From, Data & IsTaken ? std::optional(To) : std::nullopt,
                      bool(Data & IsMispredicted)};
}

} // namespace zbrs
