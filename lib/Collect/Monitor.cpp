//===- Monitor.cpp - Watches the limits and the progress of a recording ---===//

#include "zbrs/Collect/Monitor.h"

namespace zbrs {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

milliseconds Monitor::elapsed() const {
  return std::chrono::floor<milliseconds>(std::chrono::steady_clock::now() -
                                          Start);
}

milliseconds Monitor::timeLeft() const {
  return std::max(Duration - elapsed(), 0ms);
}

bool Monitor::mayGoOn(const perf::Writer &Out, uint64_t Lost) {
  milliseconds Elapsed = elapsed();
  if (OnStatus && Elapsed - LastStatus >= 250ms) {
    LastStatus = Elapsed;
    OnStatus({Elapsed, Out.samples(), Out.size(), Lost});
  }
  return Elapsed < Duration && !Out.isFull() && !(ShouldEnd && ShouldEnd());
}

} // namespace zbrs
