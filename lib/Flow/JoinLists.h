//===- JoinLists.h - One list from those that threads have filled ---------===//

#ifndef ZBRS_LIB_FLOW_JOINLISTS_H
#define ZBRS_LIB_FLOW_JOINLISTS_H

#include "llvm/ADT/STLExtras.h"

#include <functional>
#include <utility>

namespace zbrs {

/// Moves the list that \p ListOf finds in each of \p Parts into one.
auto joinLists(auto &Parts, auto ListOf) {
  std::remove_cvref_t<decltype(std::invoke(ListOf, Parts.front()))> Whole;
  size_t Size = 0;
  for (auto &Part : Parts)
    Size += std::invoke(ListOf, Part).size();
  Whole.reserve(Size);
  for (auto &Part : Parts)
    llvm::append_range(Whole, std::exchange(std::invoke(ListOf, Part), {}));
  return Whole;
}

} // namespace zbrs

#endif // ZBRS_LIB_FLOW_JOINLISTS_H
