//===- Redirection.h - Makes system calls find other files ----------------===//
//
// Where a mount namespace is refused, ptrace can still give a process another
// file: a seccomp filter stops it at each call that opens or runs a file, and a
// tracer replaces the path. The loader keeps the name that it asked for, so
// this works with any run path, with dlopen(), and for static programs.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_COLLECT_REDIRECTION_H
#define ZBRS_COLLECT_REDIRECTION_H

#include "zbrs/Support/LLVM.h"

#include <span>
#include <string>
#include <sys/types.h>

namespace zbrs {

struct Redirection {
  enum class Call : uint8_t { Open, Exec, ReadLink };

  Call In;
  /// A path that leads to this file, by any name, is replaced.
  dev_t Device;
  ino_t Inode;
  std::string NewPath; ///< Absolute.
};

/// Applies \p Rules to the calling process and all that it starts. Their tracer
/// is a new process, which ends after the last of them. Does not allocate, so a
/// forked child may call it. Sets errno on failure.
bool enterRedirections(std::span<const Redirection> Rules);

} // namespace zbrs

#endif // ZBRS_COLLECT_REDIRECTION_H
