//===- MovedFunctions.h - Where llvm-bolt has put what --------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_MOVEDFUNCTIONS_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_MOVEDFUNCTIONS_H

#include "zbrs/Binary/Binary.h"

#include <map>

namespace zbrs {

struct MovedFunction {
  LinkAddress Address; ///< Address and Size are those in the output.
  uint64_t Size;
  uint64_t OldSize;
  bool IsFolded; ///< The new code is shared with another function.
};

/// Keyed by address in the input. Secondary entries are listed with size zero.
using MovedFunctions = std::map<LinkAddress, MovedFunction>;

/// Pairs the code symbols of input and output by name and order, which
/// llvm-bolt keeps. adjustInput() has added symbols for the functions that had
/// none.
Expected<MovedFunctions> findMovedFunctions(const Binary &Program,
                                            const ElfFile &Output);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_MOVEDFUNCTIONS_H
