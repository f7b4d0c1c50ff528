//===- FeatureParser.h - Read the feature sections ------------------------===//

#ifndef ZBRS_LIB_PERFDATA_FEATUREPARSER_H
#define ZBRS_LIB_PERFDATA_FEATUREPARSER_H

#include "zbrs/PerfData/RecordingInfo.h"

namespace zbrs {

/// Whether parseFeature() has a use for feature \p Number.
bool isFeatureUsed(uint64_t Number);

/// These add to \p Info, and return false if the input is malformed.
bool parseFeature(uint64_t Number, Bytes Body, RecordingInfo &Info);
bool parseBuildId(const RecordView &Record, RecordingInfo &Info);

} // namespace zbrs

#endif // ZBRS_LIB_PERFDATA_FEATUREPARSER_H
