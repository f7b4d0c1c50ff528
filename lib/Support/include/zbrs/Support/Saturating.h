//===- Saturating.h - Counts that stop at their limit ---------------------===//

#ifndef ZBRS_SUPPORT_SATURATING_H
#define ZBRS_SUPPORT_SATURATING_H

#include "llvm/Support/MathExtras.h"

namespace zbrs {

inline void addSaturating(uint64_t &Sum, uint64_t Count) {
  Sum = llvm::SaturatingAdd(Sum, Count);
}

} // namespace zbrs

#endif // ZBRS_SUPPORT_SATURATING_H
