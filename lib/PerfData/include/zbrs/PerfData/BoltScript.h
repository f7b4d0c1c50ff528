//===- BoltScript.h - Write perf2bolt's perfscript format -----------------===//

#ifndef ZBRS_PERFDATA_BOLTSCRIPT_H
#define ZBRS_PERFDATA_BOLTSCRIPT_H

#include "zbrs/PerfData/Reader.h"

namespace zbrs {

/// Writes \p Input as the text that 'perf2bolt --ps' reads, with the place of
/// each sample if \p WritesIps, and else its branches. Returns the number of
/// samples. They wait in TMPDIR, as the first line has their size.
Expected<uint64_t> writeBoltScript(Reader &Input, bool WritesIps,
                                   raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_PERFDATA_BOLTSCRIPT_H
