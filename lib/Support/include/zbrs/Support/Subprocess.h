//===- Subprocess.h - Starts a program, without a shell -------------------===//
//
// The child is forked and then held, so that counters or a tracer can attach to
// it before it runs the program's first instruction.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SUPPORT_SUBPROCESS_H
#define ZBRS_SUPPORT_SUBPROCESS_H

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/FileDescriptor.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <sys/types.h>
#include <vector>

namespace zbrs {

/// The caller reaps the child.
class Subprocess {
public:
  /// Forks, and returns once the child has run \p Prepare. That must not
  /// allocate, and sets errno if it returns false. \p Program is what to run,
  /// if not the first word of \p Command. A child that is never released exits.
  static Expected<Subprocess> hold(std::vector<std::string> Command,
                                   llvm::function_ref<bool()> Prepare = {},
                                   const std::string &Program = "");

  pid_t pid() const { return Pid; }
  const std::string &name() const { return Name; }

  /// Lets the child call exec.
  void release();

  /// Waits until the child has called exec. If that failed, the error is of the
  /// kind CommandNotFound or CommandNotExecutable.
  Error checkLaunch();

private:
  Subprocess(pid_t Pid, std::string Name, FileDescriptor Channel)
      : Pid(Pid), Name(std::move(Name)), Channel(std::move(Channel)) {}

  pid_t Pid;
  std::string Name;
  /// Carries one byte to the child, and errno values back.
  FileDescriptor Channel;
  int LaunchError = 0;
};

} // namespace zbrs

#endif // ZBRS_SUPPORT_SUBPROCESS_H
