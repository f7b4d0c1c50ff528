//===- OutsideReferences.h - Ways into the middle of a function -----------===//
//
// BOLT decodes the whole program, and starts a block wherever any of it refers
// to the middle of a function, as glibc's mempcpy jumps into memmove
// (BinaryContext::processInterproceduralReferences). zbrs decodes only what was
// sampled. It scans the rest for bytes that look like such a reference, and
// decodes a function only to check one that would matter.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_BINARY_OUTSIDEREFERENCES_H
#define ZBRS_LIB_BINARY_OUTSIDEREFERENCES_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Disasm/Decoder.h"
#include "zbrs/Elf/References.h"

#include "llvm/ADT/BitVector.h"

#include <mutex>

namespace zbrs {

class OutsideReferences {
public:
  struct Claim {
    static constexpr FunctionId Relocation = UINT32_MAX;

    LinkAddress Target;
    FunctionId Source; ///< The function that seems to refer to Target.
  };

  /// Finds the claims on the members of \p Groups. \p Absolute comes from
  /// readAbsoluteOperands().
  OutsideReferences(const Binary &Program,
                    std::span<const std::vector<FunctionId>> Groups,
                    llvm::BitVector IsSampled,
                    std::span<const Reference> Absolute);

  std::span<const Claim> claimsOn(const Function &Owner) const;
  /// Any thread may call this.
  bool confirm(const Claim &Doubtful, const Decoder &Decode) const;

private:
  struct Decoded {
    std::once_flag Once;
    std::vector<uint64_t> Operands; ///< Sorted.
  };

  bool endsScan(const Instruction &Inst) const;

  const Binary &Program;
  llvm::BitVector IsSampled;            ///< By function.
  std::vector<Claim> Claims;            ///< Sorted by target.
  mutable std::vector<Decoded> Sources; ///< By FunctionId.
};

} // namespace zbrs

#endif // ZBRS_LIB_BINARY_OUTSIDEREFERENCES_H
