//===- Restore.cpp - Undoes the launcher's changes, before main -----------===//

#include "LoaderVariables.h"

#include <cerrno>
#include <sys/prctl.h>

[[gnu::constructor]] static void restore() {
  zbrs::renameLoaderVariables(zbrs::HiddenInitial, zbrs::VisibleInitial);
  // ps and pkill would know the process as ld.so.
  ::prctl(PR_SET_NAME, ::program_invocation_short_name);
}
