//===- MergeInputs.h - List the files to add up ---------------------------===//

#ifndef ZBRS_TOOLS_ZBRS_MERGE_MERGEINPUTS_H
#define ZBRS_TOOLS_ZBRS_MERGE_MERGEINPUTS_H

#include "zbrs/Input/ProfileSum.h"

namespace zbrs {

/// Reads "WEIGHT,PATH".
Expected<WeightedInput> parseWeightedInput(StringRef Text);

/// Appends the inputs in the file \p Path, a "PATH" or "WEIGHT,PATH" per line.
Error readInputList(StringRef Path, std::vector<WeightedInput> &Inputs);

/// Puts in the place of each directory the files under it, in order of name,
/// but for the file \p Output and the unfinished output of any tool.
Expected<std::vector<WeightedInput>>
expandDirectories(std::span<const WeightedInput> Inputs, StringRef Output);

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_MERGE_MERGEINPUTS_H
