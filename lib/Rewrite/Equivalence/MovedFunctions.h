//===- MovedFunctions.h - Where llvm-bolt has put what --------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_MOVEDFUNCTIONS_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_MOVEDFUNCTIONS_H

#include "zbrs/Binary/Binary.h"

#include <map>

namespace zbrs {

struct MovedFunction {
  LinkAddress Address; ///< In the output, as is the size.
  uint64_t Size;
  uint64_t OldSize;
  bool IsFolded; ///< It shares its new code with another function.
};

/// By address in the input. A secondary entry is listed too, with no size.
using MovedFunctions = std::map<LinkAddress, MovedFunction>;

/// Goes by the symbols, whose order llvm-bolt keeps, and which adjustInput()
/// has given to the functions that had none.
Expected<MovedFunctions> findMovedFunctions(const Binary &Program,
                                            const ElfFile &Output);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_MOVEDFUNCTIONS_H
