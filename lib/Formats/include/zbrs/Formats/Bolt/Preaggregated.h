//===- Preaggregated.h - BOLT's pre-aggregated text -----------------------===//
//
// Counts by the link addresses of one binary, in which zero stands for any
// place outside it. docs/formats.md describes the records.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FORMATS_BOLT_PREAGGREGATED_H
#define ZBRS_FORMATS_BOLT_PREAGGREGATED_H

#include "zbrs/Counts/BuildId.h"
#include "zbrs/Counts/Trace.h"
#include "zbrs/Support/LineReader.h"

#include <map>
#include <set>

namespace zbrs {

struct PreaggregatedKey {
  /// Each value is the letter that starts the record.
  enum class Kind : char {
    Branch = 'B',
    Run = 'F',
    RunFromOutside = 'f',
    RunAfterReturn = 'r',
    Trace = 'T',
    ReturnTrace = 'R',
    Sample = 'S',
  };

  /// The end of a trace that has none.
  static constexpr auto NoEnd = LinkAddress(UINT64_MAX);

  Kind Type;
  /// In the order of the text; those that the kind lacks are zero.
  std::array<LinkAddress, 3> Addresses;

  friend auto operator<=>(const PreaggregatedKey &,
                          const PreaggregatedKey &) = default;
};

struct Preaggregated {
  std::map<PreaggregatedKey, TraceCount> Records;
  std::set<std::string> Events;
};

/// Adds the records of \p Lines to \p Sum. An address is outside the binary if
/// it is marked with another build id than \p Own.
Error readPreaggregated(LineReader &Lines, const BuildId &Own,
                        Preaggregated &Sum);

void writePreaggregated(const Preaggregated &Source, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_PREAGGREGATED_H
