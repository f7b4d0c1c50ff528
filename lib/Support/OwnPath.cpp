//===- OwnPath.cpp - Where the running tool is installed ------------------===//

#include "zbrs/Support/OwnPath.h"

#include "llvm/Support/FileSystem.h"

#include <cerrno>
#include <sys/auxv.h>

namespace zbrs {

std::string locateOwnCommand() {
  // In the archive, a launcher runs ld.so, and gives its own path as argv[0].
  // The kernel has then loaded no interpreter, and /proc/self/exe is ld.so.
  if (!::getauxval(AT_BASE) && *::program_invocation_name == '/')
    return ::program_invocation_name;
  return llvm::sys::fs::getMainExecutable(::program_invocation_name, nullptr);
}

} // namespace zbrs
