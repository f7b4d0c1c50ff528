//===- LoaderVariables.h - Hides LD_PRELOAD and its kind from ld.so -------===//

#ifndef ZBRS_UTILS_ARCHIVE_LOADERVARIABLES_H
#define ZBRS_UTILS_ARCHIVE_LOADERVARIABLES_H

#include <cstring>
#include <unistd.h>

namespace zbrs {

constexpr char VisibleInitial = 'L', HiddenInitial = '\1';

/// Changes the first letter of each variable of the loader's. That is done in
/// place, so the environment keeps its order.
inline void renameLoaderVariables(char From, char To) {
  for (char **Variable = ::environ; *Variable; ++Variable)
    if (**Variable == From && std::strncmp(*Variable + 1, "D_", 2) == 0)
      **Variable = To;
}

} // namespace zbrs

#endif // ZBRS_UTILS_ARCHIVE_LOADERVARIABLES_H
