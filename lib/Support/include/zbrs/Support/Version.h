//===- Version.h - The release number -------------------------------------===//

#ifndef ZBRS_SUPPORT_VERSION_H
#define ZBRS_SUPPORT_VERSION_H

namespace zbrs {

/// Returns a string such as "1.2.3".
const char *version();

} // namespace zbrs

#endif // ZBRS_SUPPORT_VERSION_H
