//===- OwnPath.h - Where the running tool is installed --------------------===//

#ifndef ZBRS_SUPPORT_OWNPATH_H
#define ZBRS_SUPPORT_OWNPATH_H

#include <string>

namespace zbrs {

/// Returns the absolute path of the file that starts this tool.
std::string locateOwnCommand();

} // namespace zbrs

#endif // ZBRS_SUPPORT_OWNPATH_H
