//===- JobHooks.h - How a long job reports to its caller ------------------===//

#ifndef ZBRS_SUPPORT_JOBHOOKS_H
#define ZBRS_SUPPORT_JOBHOOKS_H

#include "zbrs/Support/Failure.h"

#include <functional>

namespace zbrs {

/// Callbacks for progress lines and warnings. Both must be set.
struct JobHooks {
  std::function<void(const Twine &)> OnStep;
  std::function<void(const Diagnostic &)> OnWarning;
};

} // namespace zbrs

#endif // ZBRS_SUPPORT_JOBHOOKS_H
