//===- AttributionStats.h - What became of each branch and run ------------===//
//
// Every trace adds its count to exactly one fate of its branch, and to exactly
// one fate of its run. So both sums equal the sum of the counts given.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FLOW_ATTRIBUTIONSTATS_H
#define ZBRS_FLOW_ATTRIBUTIONSTATS_H

#include "zbrs/Support/LLVM.h"

#include <array>
#include <vector>

namespace zbrs {

enum class BranchFate : uint8_t {
  Written,
  Return,      ///< Kept apart from the other branches.
  NotTaken,    ///< Or not given; there is only a run.
  NoFunction,  ///< Neither end lies in a function.
  NotABranch,  ///< The source is some other instruction, or not code at all.
  WrongTarget, ///< The source is a direct branch to somewhere else.
  NoEdge,      ///< Possible, but not in BOLT's graph of the function.
  Repeated,    ///< The newest entry of a stack, written twice.
};

enum class RunFate : uint8_t {
  Explained,
  None,       ///< The stack ends here, or the branch leaves the file.
  NoFunction, ///< It starts in no function.
  NoCfg,      ///< The function cannot be decoded.
  Mismatch,   ///< The code cannot run straight from its start to its end.
};

class AttributionStats {
public:
  /// \p HasSourceHere says whether the code could check the branch.
  void add(BranchFate Branch, RunFate Run, bool HasSourceHere, uint64_t Count);
  /// Gives branches that were counted as written another fate.
  void withdraw(BranchFate Fate, uint64_t Count);
  /// Counts IP samples that lie in no function.
  void addStraySamples(uint64_t Count);
  AttributionStats &operator+=(const AttributionStats &Other);

  uint64_t count(BranchFate Fate) const { return Branches[size_t(Fate)]; }
  uint64_t count(RunFate Fate) const { return Runs[size_t(Fate)]; }
  uint64_t branches() const;
  uint64_t runs() const;

  /// The real losses that are not zero, each with a plural noun phrase.
  std::vector<std::pair<StringRef, uint64_t>> dropped() const;

  /// Whether the branches can have been recorded from this very code.
  bool fitsCode() const;

private:
  std::array<uint64_t, size_t(BranchFate::Repeated) + 1> Branches{};
  std::array<uint64_t, size_t(RunFate::Mismatch) + 1> Runs{};
  uint64_t Checked = 0;
  uint64_t StraySamples = 0;
};

} // namespace zbrs

#endif // ZBRS_FLOW_ATTRIBUTIONSTATS_H
