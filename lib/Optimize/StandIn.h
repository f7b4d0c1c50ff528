//===- StandIn.h - Runs the workload on another binary --------------------===//
//
// The workload names the original, perhaps deep inside a script or as a needed
// library. So it runs in a mount namespace where the other binary lies over
// that path. Where the kernel forbids this, the words of the command that name
// the original are replaced. Either way, inotify must see the binary being
// opened.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_STANDIN_H
#define ZBRS_LIB_OPTIMIZE_STANDIN_H

#include "Job.h"
#include "Process.h"

namespace zbrs {

class StandIn {
public:
  /// For messages: \p Asker is what needs this, and \p Consequence is what
  /// comes of a workload that does not use the binary.
  StandIn(const Job &Ctx, std::string Asker, StringRef Consequence);

  /// Fails if the workload cannot be pointed at another binary.
  Error check() const;

  /// \p File may be the original, which then pays the same for being put there.
  /// \p Adjective describes it. The command of \p Setup is filled in.
  Expected<ProcessEnd> run(const std::string &File, StringRef Adjective,
                           ProcessSetup Setup) const;

private:
  const Job &Ctx;
  const std::string &Original;
  std::string Asker;
  StringRef Consequence;
  bool Mounts;
};

/// Returns an inotify descriptor that does not block.
Expected<FileDescriptor> watchPath(const std::string &Path, uint32_t Events);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_STANDIN_H
