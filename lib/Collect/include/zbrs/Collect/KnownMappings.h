//===- KnownMappings.h - The mappings that a recording has of a process ---===//

#ifndef ZBRS_COLLECT_KNOWNMAPPINGS_H
#define ZBRS_COLLECT_KNOWNMAPPINGS_H

#include "zbrs/Collect/ProcFs.h"

namespace zbrs {

/// Copy it at a fork, and start afresh at an exec.
class KnownMappings {
public:
  /// Returns what is new in \p Current since the last call, with build ids.
  /// \p Tid is any live thread of the process.
  std::vector<proc::Mapping> update(pid_t Tid,
                                    std::vector<proc::Mapping> Current);

private:
  bool covers(const proc::Mapping &Code) const;

  std::vector<proc::Mapping> Known;
};

} // namespace zbrs

#endif // ZBRS_COLLECT_KNOWNMAPPINGS_H
