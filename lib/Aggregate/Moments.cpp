//===- Moments.cpp - Tells which samples are independent of each other ----===//

#include "Moments.h"

namespace zbrs {

static bool restartsInEachTask(const perf_event_attr &Attr) {
  return Attr.inherit && Attr.type != PERF_TYPE_SOFTWARE;
}

std::vector<uint64_t> MomentFinder::find(const Chunk &Next) {
  const EventTable &Events = *Next.Events;
  if (std::ranges::none_of(Events.all(), restartsInEachTask))
    return {};
  std::vector<uint64_t> Moments;
  Next.forEachSample([&](const SampleView &Sample) {
    Thread &Own = Threads[Sample.Tid];
    Own.Ordinal += std::exchange(Own.LastTime, Sample.Time) != Sample.Time;
    Moments.push_back(restartsInEachTask(Events[Sample.Event])
                          ? std::rotl(Sample.Period, 32) + Own.Ordinal
                          : Sample.Time);
  });
  return Moments;
}

} // namespace zbrs
