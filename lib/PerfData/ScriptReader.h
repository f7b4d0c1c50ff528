//===- ScriptReader.h - Read the text of 'perf script' --------------------===//

#ifndef ZBRS_LIB_PERFDATA_SCRIPTREADER_H
#define ZBRS_LIB_PERFDATA_SCRIPTREADER_H

#include "zbrs/PerfData/Reader.h"
#include "zbrs/Support/LineReader.h"

namespace zbrs {

std::unique_ptr<Reader> makeScriptReader(LineReader Lines,
                                         const ReadOptions &Options);

} // namespace zbrs

#endif // ZBRS_LIB_PERFDATA_SCRIPTREADER_H
