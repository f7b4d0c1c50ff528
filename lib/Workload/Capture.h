//===- Capture.h - Reads what a process prints, as it comes ---------------===//
//
// A file would lose output when its disk fills, and when the process opens
// /dev/stdout, which truncates it. A pipe loses nothing, and takes no room.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_WORKLOAD_CAPTURE_H
#define ZBRS_LIB_WORKLOAD_CAPTURE_H

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/FileDescriptor.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace zbrs {

class Capture {
public:
  using Sink = std::function<void(StringRef)>;

  /// A reader thread feeds \p Consume, if set, until finish() returns.
  static Expected<std::unique_ptr<Capture>> start(Sink Consume = nullptr);
  ~Capture();

  /// The name by which a child opens the pipe, before it calls exec.
  std::string path() const { return Writer.path(); }

  /// Call once the child has ended. Returns false if a descendant still holds
  /// the pipe at \p Deadline. Later output is read and discarded while this
  /// object lives, so that the descendant neither blocks nor gets SIGPIPE.
  bool finish(std::chrono::steady_clock::time_point Deadline);

  /// The last bytes that came before finish() returned.
  StringRef tail() const { return Tail; }

private:
  explicit Capture(Sink Consume) : Consume(std::move(Consume)) {}
  void read();

  Sink Consume;
  FileDescriptor Reader, Writer, Stop;
  std::thread Thread;
  std::mutex Lock; ///< Guards Consume and the members below.
  std::condition_variable Changed;
  std::string Tail;
  bool IsAtEnd = false;
  bool IsFinished = false;
};

/// When to stop waiting for output from a process that outlives its parent.
inline std::chrono::steady_clock::time_point deadlineForLateOutput() {
  return std::chrono::steady_clock::now() + std::chrono::seconds(2);
}

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_CAPTURE_H
