//===- Inputs.h - From recordings to one set of counts --------------------===//

#ifndef ZBRS_DRIVER_INPUTS_H
#define ZBRS_DRIVER_INPUTS_H

#include "zbrs/Counts/CountSet.h"
#include "zbrs/Support/Failure.h"

#include <optional>

namespace zbrs {

struct ReadProgress {
  StringRef Path;
  uint64_t Bytes;
  uint64_t Size; ///< Zero if that is not known.
};

struct InputOptions {
  std::vector<std::string> Paths;
  bool Salvage = false;
  /// Count where each sample was taken, and not its branches.
  bool Plain = false;
  bool IgnoreLoads = false;
  /// Leave out a repeated recording, even if no input is a counts file.
  bool CountsEachOnce = false;
  /// If there are any, only these processes count.
  std::vector<uint32_t> Pids;
  std::optional<uint64_t> MaxSamples;
  /// Called often, from any one thread at a time. An error ends the reading.
  std::function<Error(const ReadProgress &)> OnProgress;
};

/// What was left out before any binary was looked at, as plural phrases.
std::vector<std::pair<StringRef, uint64_t>>
listDropped(const CountSet &Sampled);

/// Returns the sum of the inputs. Fails if none of them has anything to count.
Expected<CountSet> readInputs(const InputOptions &Options,
                              std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_DRIVER_INPUTS_H
