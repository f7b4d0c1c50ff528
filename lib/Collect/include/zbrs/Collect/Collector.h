//===- Collector.h - Records with the kernel's perf events ----------------===//

#ifndef ZBRS_COLLECT_COLLECTOR_H
#define ZBRS_COLLECT_COLLECTOR_H

#include "zbrs/Collect/Monitor.h"
#include "zbrs/Collect/Target.h"
#include "zbrs/Collect/TaskLengths.h"
#include "zbrs/Pmu/Plan.h"

namespace zbrs {

/// Words the errno that the kernel gave for an event on a thread, or on -1.
using OpenFailureHandler =
    std::function<Error(int Code, const PlannedEvent &Event, pid_t Tid)>;

struct CollectorOptions {
  Target Targets;
  std::vector<unsigned> OnlineCpus;
  /// The most pages for the ring of each CPU; a power of two.
  std::optional<size_t> RingPages;
  OpenFailureHandler Explain;
  /// What earlier recordings of the workload have shown, if there were any.
  TaskLengths *Lengths = nullptr;
  std::string Sysroot = "/"; ///< Where the kernel's layout is read.
};

struct Collected {
  /// The path of the program in whose processes most samples fell.
  std::string BusiestProgram;
  std::vector<Diagnostic> Warnings;
};

/// Call open(), start() and run(), in that order.
class Collector {
public:
  Collector();
  ~Collector();

  /// Opens the events and maps their rings. Nothing is sampled yet.
  Error open(const Plan &What, const CollectorOptions &Options);
  /// The events that the Writer needs.
  std::vector<perf::EventDescription> describe() const;

  /// Begins to sample. A held workload is to be released after this.
  Error start(perf::Writer &Out);
  /// Writes rounds until the target ends, \p Watch calls a halt, or \p IsOver.
  Expected<Collected> run(Monitor &Watch, const std::function<bool()> &IsOver);

private:
  struct State;
  std::unique_ptr<State> Self;
};

} // namespace zbrs

#endif // ZBRS_COLLECT_COLLECTOR_H
