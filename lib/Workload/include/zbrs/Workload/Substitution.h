//===- Substitution.h - Runs the workload on other binaries ---------------===//
//
// The workload names the original, perhaps deep inside a script or as a needed
// library. So it runs in a mount namespace where a copy of the other binary
// lies over that path. Where the kernel forbids this, the words of the command
// that name the original are replaced. Either way, inotify must see the binary
// being opened.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_WORKLOAD_SUBSTITUTION_H
#define ZBRS_WORKLOAD_SUBSTITUTION_H

#include "zbrs/Support/TempPath.h"
#include "zbrs/Workload/Harness.h"

namespace zbrs {

/// For messages.
struct SubstitutionWords {
  std::string Requester; ///< What needs this, such as "the instrument source".
  StringRef Consequence; ///< Of a workload that does not use the binary.
  StringRef Adjective;   ///< For the files, such as "optimised".
};

class Substitution {
public:
  /// Fails if the workload cannot be pointed at another file than \p Place.
  static Error check(const Harness &Runs, const std::string &Place,
                     StringRef Requester);

  /// A file may be that of its own place, and then meets the same conditions as
  /// any other. Unless \p NeedsAll, a run need use only one of them.
  static Expected<Substitution> create(Harness &Runs,
                                       std::vector<Overlay> Files,
                                       SubstitutionWords Words,
                                       bool NeedsAll = true);

  /// Prepares a run, and makes it. The command of \p Setup is filled in.
  Expected<RunEnd> run(ProcessSetup Setup) const;

  /// For files that are known to work, after a run has ended in \p Fault. Fails
  /// if the workload succeeds once nothing is mounted.
  Error checkMountIsHarmless(const RunFault &Fault) const;

  /// What the workload finds in the place of each binary.
  llvm::ArrayRef<Overlay> files() const { return Files; }

private:
  Substitution(Harness &Runs, std::vector<Overlay> Files,
               SubstitutionWords Words, bool NeedsAll)
      : Runs(&Runs), Files(std::move(Files)), Words(std::move(Words)),
        NeedsAll(NeedsAll) {}

  Error copy(Overlay &Each);
  Error link(const Overlay &Each, ProcessSetup &Setup) const;
  Error failUnused(const Overlay &Each) const;

  Harness *Runs;
  std::vector<Overlay> Files;
  SubstitutionWords Words;
  bool NeedsAll;
  /// What is mounted; empty if nothing can be.
  std::vector<TempPath> Copies;
};

/// Returns an inotify descriptor that does not block.
Expected<FileDescriptor> watchPath(const std::string &Path, uint32_t Events);

/// Whether a word of \p Command names \p File.
bool namesFile(const std::vector<std::string> &Command,
               const std::string &File);

} // namespace zbrs

#endif // ZBRS_WORKLOAD_SUBSTITUTION_H
