//===- EventParser.h - Events in perf's syntax ----------------------------===//
//
// An event is a name ("cycles:u"), a raw code ("rc4") or a PMU with terms
// ("cpu/event=0xc4,period=1009/u"). Commas outside slashes separate events.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PMU_EVENTPARSER_H
#define ZBRS_LIB_PMU_EVENTPARSER_H

#include "zbrs/Pmu/Machine.h"

namespace zbrs {

/// One event on one PMU, while it is being planned.
struct ParsedEvent {
  /// Attr holds a period or frequency only if a term gave one.
  PlannedEvent Planned{};
  const PmuDevice *Pmu = nullptr; ///< Null for a software event.
  /// For perf: the PMU or the generic name, and what stands between slashes.
  std::string Head;
  std::vector<std::string> Terms;
  /// Whether the user chose privilege levels. If not, it is user code alone.
  bool HasLevels = false;
  /// Whether a term gave the period or frequency, which -c and -F then do not.
  bool HasRate = false;
};

/// On a hybrid part, an event that names no PMU gives one for each.
Expected<std::vector<ParsedEvent>> parseEvents(StringRef List,
                                               const Machine &Host);

/// Returns the argument of perf's -e. With \p WithRate it holds the period.
std::string spellForPerf(const ParsedEvent &Event, bool WithRate);

} // namespace zbrs

#endif // ZBRS_LIB_PMU_EVENTPARSER_H
