//===- TempName.h - Temporary names that tell who owns them ---------------===//
//
// A process that is killed cannot remove its temporary files, so the next one
// does. Each name holds a number that its owner has drawn, and the owner locks
// the byte of the directory at that offset for as long as it lives. Unlike a
// pid, such a lock means the same in every container, and it outlasts a rename
// that replaces the file.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SUPPORT_TEMPNAME_H
#define ZBRS_SUPPORT_TEMPNAME_H

#include "zbrs/Support/TempPath.h"

namespace zbrs {

/// Returns a new path in \p Directory, whose name starts with \p Prefix. That
/// must start with "zbrs-" or ".zbrs-". The first call for a directory removes
/// what this user's dead processes have left there under such names.
std::string claimTempName(StringRef Directory, StringRef Prefix);

/// Returns TMPDIR, or its default.
std::string findTempDirectory();

/// As TempPath::makeDirectory(), but in \p Parent.
Expected<TempPath> makeTempDirectory(StringRef Parent, StringRef Prefix);

} // namespace zbrs

#endif // ZBRS_SUPPORT_TEMPNAME_H
