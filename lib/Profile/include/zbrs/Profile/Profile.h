//===- Profile.h - Branch counts by function name -------------------------===//
//
// A profile is always in one canonical form: names are sorted and distinct, and
// so are the records, by source and then target. Equal counts therefore give
// equal files, in whatever order they were gathered.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PROFILE_PROFILE_H
#define ZBRS_PROFILE_PROFILE_H

#include "zbrs/Support/LLVM.h"

#include <compare>
#include <span>
#include <string>
#include <vector>

namespace zbrs {

struct Location {
  static constexpr uint32_t NoFunction = UINT32_MAX;

  uint32_t Function = NoFunction; ///< An index into the profile's names.
  uint32_t Offset = 0;

  bool isKnown() const { return Function != NoFunction; }

  friend auto operator<=>(const Location &, const Location &) = default;
};

/// A taken branch, or a fall-through from one block into the next.
struct BranchRecord {
  Location From;
  Location To;
  uint64_t Count;
  uint64_t Mispredicted;
};

class Profile {
public:
  Profile() = default;
  /// Takes names and records in any order, and adds up those that repeat.
  Profile(std::vector<std::string> AnyNames,
          std::vector<BranchRecord> AnyRecords);

  bool empty() const { return Records.empty(); }
  std::span<const std::string> names() const { return Names; }
  std::span<const BranchRecord> records() const { return Records; }

private:
  std::vector<std::string> Names;
  std::vector<BranchRecord> Records;
};

/// Sorts \p Records and adds up those with the same source and target.
void coalesce(std::vector<BranchRecord> &Records);

} // namespace zbrs

#endif // ZBRS_PROFILE_PROFILE_H
