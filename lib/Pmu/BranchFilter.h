//===- BranchFilter.h - The words of perf's -j ----------------------------===//

#ifndef ZBRS_LIB_PMU_BRANCHFILTER_H
#define ZBRS_LIB_PMU_BRANCHFILTER_H

#include "zbrs/Pmu/Planner.h"

namespace zbrs {

/// The bits of branch_sample_type that choose privilege levels.
constexpr uint64_t BranchLevels = PERF_SAMPLE_BRANCH_PLM_ALL;

/// The bits that change how an entry is described, and not which are kept.
constexpr uint64_t BranchDetails =
    PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES |
    PERF_SAMPLE_BRANCH_TYPE_SAVE | PERF_SAMPLE_BRANCH_HW_INDEX |
    PERF_SAMPLE_BRANCH_PRIV_SAVE;

/// Returns the branch_sample_type for -b and -j. It is "any" unless they name a
/// kind of branch, and has levels only if they name some.
Expected<uint64_t> parseBranchFilter(const Request &Wanted);

/// Returns the argument of -j for \p Mask.
std::string spellBranchFilter(uint64_t Mask);

} // namespace zbrs

#endif // ZBRS_LIB_PMU_BRANCHFILTER_H
