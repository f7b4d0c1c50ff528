//===- LossTally.cpp - Counts what the kernel did not deliver -------------===//

#include "LossTally.h"

namespace zbrs {

void LossTally::observe(const RecordView &Record) {
  ByteCursor Body(Record.body());
  switch (Record.Header.type) {
  case PERF_RECORD_LOST:
    Body.skip(sizeof(uint64_t)); // The event's id.
    Overflowed += Body.read<uint64_t>();
    break;
  case PERF_RECORD_LOST_SAMPLES:
    DroppedByPmu += Body.read<uint64_t>();
    break;
  case PERF_RECORD_THROTTLE: {
    auto Pause = Body.read<Throttle>();
    ThrottledSince[Pause.Stream] = Pause.Time;
    ++Throttles;
    break;
  }
  case PERF_RECORD_UNTHROTTLE: {
    auto Pause = Body.read<Throttle>();
    if (auto Since = ThrottledSince.extract(Pause.Stream))
      ThrottledTime +=
          std::min(Pause.Time - Since.mapped(), Throttle::LongestPause);
    break;
  }
  default:
    break;
  }
}

uint64_t LossTally::settle(uint64_t Total) {
  uint64_t Unannounced = Total - std::min(Total, Overflowed);
  Overflowed += Unannounced;
  return Unannounced;
}

void LossTally::report(uint64_t Samples, size_t RingPages,
                       std::vector<Diagnostic> &Warnings) const {
  if (Overflowed)
    Warnings.push_back(
        {formatv("the kernel's buffers overflowed, and lost {0:N} of the "
                 "records ({1:P1})",
                 Overflowed, double(Overflowed) / double(Overflowed + Samples)),
         formatv("sample less often, write to a faster disk or reader, or "
                 "enlarge the buffers with {1}={0} and 'ulimit -l'",
                 RingPages * 4, Setting::RingPages)});
  if (DroppedByPmu)
    Warnings.push_back(
        {formatv("the PMU dropped {0:N} of the samples", DroppedByPmu),
         "sample less often, with " + Setting::Period + " or " +
             Setting::Frequency});
}

void LossTally::reportThrottling(std::vector<Diagnostic> &Warnings) const {
  if (Throttles)
    Warnings.push_back(
        {formatv("the kernel throttled sampling for {0:F1} ms in all (pauses: "
                 "{1:N})",
                 double(ThrottledTime) / 1e6, Throttles),
         "sample less often, or raise the sysctl "
         "kernel.perf_event_max_sample_rate"});
}

} // namespace zbrs
