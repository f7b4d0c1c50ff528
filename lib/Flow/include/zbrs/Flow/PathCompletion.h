//===- PathCompletion.h - Continues the paths that stacks cut off ---------===//
//
// A stack begins and ends in the middle of a function. In rare code, which only
// a few stacks have crossed, the way there and on has no counts, and llvm-bolt
// would move it to the cold section. So what enters a block and does not leave
// it is carried on, along the likelier edges, and what leaves a block without
// having entered is carried back. An exact profile has nothing of either.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FLOW_PATHCOMPLETION_H
#define ZBRS_FLOW_PATHCOMPLETION_H

#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

/// Returns \p Profile with the edges that complete its paths, or nothing if it
/// needs none. They have counts of less than one sample, so all the counts are
/// multiplied by 100. Builds the graphs of the functions that those edges call.
std::optional<FlowProfile> completePaths(const FlowProfile &Profile);

} // namespace zbrs

#endif // ZBRS_FLOW_PATHCOMPLETION_H
