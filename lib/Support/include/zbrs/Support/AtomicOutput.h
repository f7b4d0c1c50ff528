//===- AtomicOutput.h - Output that appears whole or not at all -----------===//

#ifndef ZBRS_SUPPORT_ATOMICOUTPUT_H
#define ZBRS_SUPPORT_ATOMICOUTPUT_H

#include "zbrs/Support/LLVM.h"
#include "zbrs/Support/Setting.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace zbrs {

enum class Durability {
  Cached, ///< For what can be made again.
  Synced, ///< On the disk before it has its name, as a sum must be.
};

/// Who may read a new file, as far as the umask allows.
enum class Readers { Anyone = 0666, Owner = 0600 };

/// Replaces the file at \p Path with what \p Write produces. On any failure an
/// earlier file stays as it was. A symbolic link is followed; a device or a
/// FIFO is written in place; "-" is standard output.
Error writeAtomically(StringRef Path,
                      llvm::function_ref<Error(raw_ostream &)> Write,
                      Durability Mode = Durability::Cached,
                      Readers Allowed = Readers::Anyone);

Error writeAtomically(StringRef Path, StringRef Contents,
                      Durability Mode = Durability::Cached,
                      Readers Allowed = Readers::Anyone);

/// Writes the file \p Temporary, which is to replace \p Path, and so gets its
/// permissions. Errors name \p Path.
Error writeReplacement(StringRef Path, const std::string &Temporary,
                       llvm::function_ref<Error(raw_ostream &)> Write,
                       Durability Mode = Durability::Cached,
                       Readers Allowed = Readers::Anyone);

/// Removes what an earlier job has left at \p Path, for an output that would
/// mislead if this job fails. Also checks that the place can be written.
Error discardOutput(StringRef Path);

/// Whether two paths lead to one file, which need not exist yet.
bool isSameFile(const std::string &Left, const std::string &Right);

/// Fails if \p Output, which \p Flag names, is one of \p Others.
Error checkNotOverwritten(Setting Flag, const std::string &Output,
                          llvm::ArrayRef<std::string> Others);

/// Unlike realpath(), this also follows a link to a file yet to be made.
std::string followLinks(StringRef Start);

/// Returns a new name in the directory of \p Path, for an unfinished file.
std::string makeTemporaryName(StringRef Path);

/// Whether \p Path has such a name. A process that was killed can leave one.
bool isTemporaryName(StringRef Path);

} // namespace zbrs

#endif // ZBRS_SUPPORT_ATOMICOUTPUT_H
