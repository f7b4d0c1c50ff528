//===- Substitution.h - Runs the workload on other binaries ---------------===//
//
// The workload names the original binary, perhaps deep inside a script or as a
// needed library. So it runs in a mount namespace with a copy of the substitute
// mounted over that path. Where the kernel forbids this, its system calls
// are redirected to the copy; failing that too, command arguments that name the
// original are replaced. Each way, inotify must confirm that the substitute was
// opened.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_WORKLOAD_SUBSTITUTION_H
#define ZBRS_WORKLOAD_SUBSTITUTION_H

#include "zbrs/Support/TempPath.h"
#include "zbrs/Workload/Harness.h"

namespace zbrs {

/// Phrases for the error messages of a Substitution.
struct SubstitutionWords {
  std::string Requester; ///< The feature, such as "the instrument source".
  StringRef Consequence; ///< What follows if the binary is never used.
  StringRef Adjective;   ///< Describes the files, such as "optimised".
};

class Substitution {
public:
  /// Fails if the workload cannot be redirected from \p Place to another file.
  static Error check(const Harness &Runs, const std::string &Place,
                     StringRef Requester);

  /// An original may substitute for itself, so that it runs under the same
  /// conditions. Unless \p NeedsAll, a run need open only one of \p Files.
  static Expected<Substitution> create(Harness &Runs,
                                       std::vector<Overlay> Files,
                                       SubstitutionWords Words,
                                       bool NeedsAll = true);

  /// Runs the Prepare command, then the workload. Ignores Setup.Command.
  Expected<RunEnd> run(ProcessSetup Setup) const;

  /// Call after a run with known-good files ended in \p Fault. Reruns without
  /// the substitution, and blames that if the workload then succeeds.
  Error checkIsHarmless(const RunFault &Fault) const;

  llvm::ArrayRef<Overlay> files() const { return Files; }

private:
  enum class Method : uint8_t { Mount, Redirect, ReplaceWords };

  Substitution(Harness &Runs, std::vector<Overlay> Files,
               SubstitutionWords Words, bool NeedsAll)
      : Runs(&Runs), Files(std::move(Files)), Words(std::move(Words)),
        NeedsAll(NeedsAll) {}

  Error copy(Overlay &Each);
  Expected<std::string> link(StringRef Role, const Overlay &Each,
                             const std::string &Target) const;
  Error apply(const Overlay &Each, ProcessSetup &Setup) const;
  Error failUnused(const Overlay &Each) const;

  Harness *Runs;
  std::vector<Overlay> Files;
  SubstitutionWords Words;
  bool NeedsAll;
  Method Chosen = Method::Mount;
  /// The temporary copies of the files, unless words are replaced.
  std::vector<TempPath> Copies;
};

/// Returns a non-blocking inotify descriptor that watches \p Path.
Expected<FileDescriptor> watchPath(const std::string &Path, uint32_t Events);

/// Whether a word of \p Command names \p File.
bool namesFile(const std::vector<std::string> &Command,
               const std::string &File);

} // namespace zbrs

#endif // ZBRS_WORKLOAD_SUBSTITUTION_H
