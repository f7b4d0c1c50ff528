//===- Rules.h - What each kind of hardware accepts -----------------------===//
//
// Each check stands for a rejection in the kernel's driver, under
// arch/x86/events or drivers/perf. The event must have its period and branch
// filter by now.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PMU_RULES_H
#define ZBRS_LIB_PMU_RULES_H

#include "EventParser.h"

namespace zbrs {

Error checkBrs(const ParsedEvent &Event);
Error checkLbr(const ParsedEvent &Event, const Machine &Host);
Error checkPrecision(const ParsedEvent &Event, const Machine &Host);

/// Whether IBS serves \p Event. On AMD it also serves precise cycles and ops.
bool usesIbs(const ParsedEvent &Event, const Machine &Host);

/// Says whether this process has the rights that IBS takes on this kernel.
Error requireIbsRights(const PmuDevice &Ibs, const Machine &Host);

/// Checks an event that usesIbs(), and fits it to this kernel's driver.
Error fitToIbs(ParsedEvent &Event, const Machine &Host);

/// Checks a threshold for IBS, where 0 is none.
Error checkIbsLatency(const PmuDevice &Ibs, uint64_t Cycles);

bool countsTakenBranches(const ParsedEvent &Event, const Machine &Host);

} // namespace zbrs

#endif // ZBRS_LIB_PMU_RULES_H
