//===- FeatureEncoder.h - Write the feature sections ----------------------===//

#ifndef ZBRS_LIB_PERFDATA_FEATUREENCODER_H
#define ZBRS_LIB_PERFDATA_FEATUREENCODER_H

#include "zbrs/PerfData/Writer.h"

namespace zbrs::perf {

/// Returns the body of each feature that is known before the first record.
std::map<Feature, std::string>
encodeFeatures(const Metadata &About,
               const std::vector<EventDescription> &Events);

/// Returns one entry of Feature::BuildIds.
std::string encodeBuildId(StringRef Path, const BuildId &Id, uint16_t Mode);

/// Adds nothing if \p Body is too long for a record, as a command line can be.
void putFeatureRecord(std::string &Out, Feature Bit, StringRef Body);

bool describesHardware(Feature Bit);

} // namespace zbrs::perf

#endif // ZBRS_LIB_PERFDATA_FEATUREENCODER_H
