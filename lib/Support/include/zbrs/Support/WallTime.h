//===- WallTime.h - A date and a time of day ------------------------------===//

#ifndef ZBRS_SUPPORT_WALLTIME_H
#define ZBRS_SUPPORT_WALLTIME_H

#include "llvm/Support/Chrono.h"

namespace zbrs {

/// formatv() takes strftime's formats for this, as in "{0:%F %T}".
using WallTime = llvm::sys::UtcTime<std::chrono::seconds>;

inline WallTime readWallTime() {
  return llvm::sys::toUtcTime(
      std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()));
}

} // namespace zbrs

#endif // ZBRS_SUPPORT_WALLTIME_H
