//===- EventCatalog.h - The events that have names ------------------------===//

#ifndef ZBRS_PMU_EVENTCATALOG_H
#define ZBRS_PMU_EVENTCATALOG_H

#include "zbrs/Pmu/Machine.h"

namespace zbrs {

struct NamedEvent {
  std::string Name;
  std::string Description;
  /// The PMU that takes Terms. Without one, the kernel knows the event by Type
  /// and Config.
  const PmuDevice *Pmu = nullptr;
  std::string Terms{};
  uint32_t Type = 0;
  uint64_t Config = 0;
};

/// The events that \p Host can sample. On a hybrid part a name stands once for
/// each PMU that has it.
std::vector<NamedEvent> listEvents(const Machine &Host);

} // namespace zbrs

#endif // ZBRS_PMU_EVENTCATALOG_H
