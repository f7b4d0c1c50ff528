//===- DefaultRates.h - How often to sample, unless the user says ---------===//

#ifndef ZBRS_LIB_PMU_DEFAULTRATES_H
#define ZBRS_LIB_PMU_DEFAULTRATES_H

#include <cstdint>

namespace zbrs {

struct DefaultRates {
  uint64_t BranchPeriod; ///< In taken branches.
  uint64_t IbsPeriod;    ///< In operations.
  uint64_t CyclePeriod;
  uint64_t Frequency; ///< For all other events.
};

enum class Density { Continuous, WholeKernel, Usual, Training };

/// Leaves room for a program to sample twice as fast as a typical one before
/// it meets \p Limit, the kernel's samples a second, and is throttled.
DefaultRates chooseDefaultRates(Density Wanted, uint64_t Limit);

} // namespace zbrs

#endif // ZBRS_LIB_PMU_DEFAULTRATES_H
