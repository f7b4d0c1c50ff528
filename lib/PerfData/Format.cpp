//===- Format.cpp - The layout of perf.data -------------------------------===//

#include "zbrs/PerfData/Format.h"

static_assert(sizeof(zbrs::perf::FileHeader) == 104);
static_assert(sizeof(zbrs::perf::BranchEntry) == sizeof(perf_branch_entry));
