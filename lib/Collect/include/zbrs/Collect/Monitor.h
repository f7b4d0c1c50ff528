//===- Monitor.h - Watches the limits and the progress of a recording -----===//

#ifndef ZBRS_COLLECT_MONITOR_H
#define ZBRS_COLLECT_MONITOR_H

#include "zbrs/PerfData/Writer.h"

#include <chrono>
#include <functional>
#include <optional>

namespace zbrs {

struct RecordingStatus {
  std::chrono::milliseconds Elapsed;
  uint64_t Samples;
  uint64_t Size;
  uint64_t Lost;
};

class Monitor {
public:
  using Listener = std::function<void(const RecordingStatus &)>;

  /// Both functions may be empty. They are called a few times a second.
  Monitor(std::optional<std::chrono::milliseconds> Duration, Listener OnStatus,
          std::function<bool()> ShouldEnd)
      : Duration(Duration.value_or(std::chrono::milliseconds::max())),
        OnStatus(std::move(OnStatus)), ShouldEnd(std::move(ShouldEnd)) {}

  void start() { Start = std::chrono::steady_clock::now(); }
  /// Returns false once the time is up, \p Out is full, or ShouldEnd.
  bool mayGoOn(const perf::Writer &Out, uint64_t Lost);
  std::chrono::milliseconds timeLeft() const;

private:
  std::chrono::milliseconds elapsed() const;

  std::chrono::milliseconds Duration;
  Listener OnStatus;
  std::function<bool()> ShouldEnd;
  std::chrono::steady_clock::time_point Start;
  std::chrono::milliseconds LastStatus{};
};

} // namespace zbrs

#endif // ZBRS_COLLECT_MONITOR_H
