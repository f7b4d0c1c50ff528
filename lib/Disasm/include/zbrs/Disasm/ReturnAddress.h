//===- ReturnAddress.h - Where a function gets its own --------------------===//

#ifndef ZBRS_DISASM_RETURNADDRESS_H
#define ZBRS_DISASM_RETURNADDRESS_H

#include "zbrs/Disasm/Decoder.h"

namespace zbrs {

struct ReturnAddressUses {
  /// The indices of the instructions that load it into a register.
  std::vector<size_t> Loads;
  bool IsAdvancedInPlace = false;
};

/// Looks at the straight run from the entry, and at all that uses a frame
/// pointer. \p Code holds \p Instructions, which are a whole function.
ReturnAddressUses
findReturnAddressUses(Bytes Code, std::span<const Instruction> Instructions,
                      Architecture Arch);

} // namespace zbrs

#endif // ZBRS_DISASM_RETURNADDRESS_H
