//===- Stacks.h - Every sample, as a line ---------------------------------===//

#ifndef ZBRS_REPORT_STACKS_H
#define ZBRS_REPORT_STACKS_H

#include "zbrs/PerfData/Reader.h"

namespace zbrs {

/// Prints the samples of \p Input in time order, as 'perf script -F
/// pid,ip,brstack' does. \p Salvage leaves out malformed ones, with a warning.
Error printStacks(Reader &Input, bool Salvage, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_REPORT_STACKS_H
