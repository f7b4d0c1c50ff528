//===- Attributes.cpp - Gives an output its input's mode and owner --------===//

#include "Attributes.h"

#include "llvm/ADT/StringExtras.h"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace zbrs {

static void copyExtendedAttributes(const std::string &Input,
                                   const std::string &Output,
                                   const JobHooks &Hooks) {
  std::string Names(XATTR_LIST_MAX, 0), Value(XATTR_SIZE_MAX, 0);
  Names.resize(std::max<ssize_t>(
      ::listxattr(Input.c_str(), Names.data(), Names.size()), 0));
  for (StringRef Name : llvm::split(Names, '\0')) {
    // These two are signatures over the old contents.
    if (Name.empty() || Name == "security.ima" || Name == "security.evm")
      continue;
    std::string Key = Name.str();
    ssize_t Size =
        ::getxattr(Input.c_str(), Key.c_str(), Value.data(), Value.size());
    if (Size < 0 ||
        ::setxattr(Output.c_str(), Key.c_str(), Value.data(), Size, 0))
      Hooks.OnWarning({"the output cannot keep the attribute '" + Key + "'",
                       "set it again, or optimise as root"});
  }
}

Error copyAttributes(const std::string &Input,
                     const llvm::sys::fs::file_status &Status,
                     const std::string &Output, bool Replaces,
                     const JobHooks &Hooks) {
  namespace fs = llvm::sys::fs;
  bool KeepsOwner = Replaces && ::chown(Output.c_str(), Status.getUser(),
                                        Status.getGroup()) == 0;
  if (Replaces && !KeepsOwner)
    Hooks.OnWarning({"the output cannot keep the file's owner, and so has no "
                     "set-id bits",
                     "optimise as that owner, or as root"});
  if (Replaces && Status.getLinkCount() > 1)
    Hooks.OnWarning({"the file has other hard links, which stay as they are",
                     "make them again with 'ln -f'"});
  // This follows chown(), which clears capabilities.
  if (Replaces)
    copyExtendedAttributes(Input, Output, Hooks);
  // With another owner, set-id bits would grant other rights.
  if (std::error_code Code = fs::setPermissions(
          Output,
          Status.permissions() & (KeepsOwner ? fs::all_perms : fs::all_all)))
    return failErrno(Code.value(),
                     "cannot give the output the mode of '" + Input + "'",
                     "write it to a file system that has permissions");
  return Error::success();
}

} // namespace zbrs
