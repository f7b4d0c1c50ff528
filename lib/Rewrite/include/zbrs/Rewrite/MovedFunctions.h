//===- MovedFunctions.h - Where llvm-bolt has put what --------------------===//

#ifndef ZBRS_REWRITE_MOVEDFUNCTIONS_H
#define ZBRS_REWRITE_MOVEDFUNCTIONS_H

#include "zbrs/Elf/ElfFile.h"

#include <map>

namespace zbrs {

struct MovedFunction {
  StringRef Name;
  LinkAddress Address; ///< In the output, as is the size.
  uint64_t Size;
  uint64_t OldSize;
  bool IsFolded; ///< It shares its new code with another function.
};

/// By address in the input. A secondary entry is listed too, with no size.
using MovedFunctions = std::map<LinkAddress, MovedFunction>;

/// Goes by the symbols, whose order llvm-bolt keeps. The names are the input's.
Expected<MovedFunctions> findMovedFunctions(const ElfFile &Input,
                                            const ElfFile &Output);

} // namespace zbrs

#endif // ZBRS_REWRITE_MOVEDFUNCTIONS_H
