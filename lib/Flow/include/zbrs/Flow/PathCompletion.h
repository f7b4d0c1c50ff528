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

/// Completed paths have counts of less than one sample, so they are given in
/// units that are so many times finer than the profile's.
constexpr uint64_t CompletionScale = 100;

/// Returns the edges to add to \p Profile, in an order that does not depend on
/// the threads. Builds the graphs of the functions that those edges call.
std::vector<EdgeCount> completePaths(const FlowProfile &Profile);

} // namespace zbrs

#endif // ZBRS_FLOW_PATHCOMPLETION_H
