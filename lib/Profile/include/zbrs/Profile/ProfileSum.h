//===- ProfileSum.h - Add up fdata profiles -------------------------------===//
//
// The sum holds each distinct record once. Counts saturate, so it is the same
// in whatever order its terms arrive.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PROFILE_PROFILESUM_H
#define ZBRS_PROFILE_PROFILESUM_H

#include "zbrs/Profile/FdataReader.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

#include <array>
#include <map>
#include <mutex>
#include <set>

namespace zbrs {

class ProfileSum {
public:
  /// Adds \p Weight times \p Term. Many threads may call this at once.
  void add(const ProfileParts &Term, uint64_t Weight);

  /// Returns the sum, in no order.
  ProfileParts take() &&;

private:
  struct Tally {
    uint64_t Count = 0;
    uint64_t Mispredicted = 0;
  };
  /// By source and target, each packed into a word.
  using Table = llvm::DenseMap<std::pair<uint64_t, uint64_t>, Tally>;

  /// The records that start in some of the functions.
  struct Shard {
    std::mutex Lock;
    Table Branches, Samples, Loads;
  };

  /// The sum's numbers for the names and the bare places of a term.
  struct Numbering {
    std::vector<uint32_t> Names, BarePlaces;

    uint64_t pack(Location Place) const;
  };

  Numbering addNames(const ProfileParts &Term);

  std::mutex NamesLock;
  ProfileParts Parts; ///< All but the records.
  llvm::StringMap<uint32_t> Names;
  std::map<BarePlace, uint32_t> BarePlaces;
  std::set<std::string> Events;
  std::array<Shard, 256> Shards;
};

/// Reads the rest of a file, in memory that its repeated records do not add to.
Expected<ProfileParts> readTerm(FdataReader &Reader);

} // namespace zbrs

#endif // ZBRS_PROFILE_PROFILESUM_H
