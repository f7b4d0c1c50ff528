//===- PlaceCodes.h - Short numbers for places in files -------------------===//
//
// Each sampled part of a file gets a range of 31-bit codes, the same in every
// process that maps it. A table turns an address into its code with no branch
// on which file it is in, as the processor could not predict that.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_AGGREGATE_PLACECODES_H
#define ZBRS_LIB_AGGREGATE_PLACECODES_H

#include "Locator.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace zbrs {

class PlaceCodes {
public:
  /// A mapping, and the code of its first byte.
  struct Range {
    uint64_t Start;
    uint32_t Length;
    uint32_t First;
  };

  /// Codes start at 1. This is the highest, and stands for FileOffset::Unknown.
  static constexpr uint32_t Unknown = INT32_MAX;

  /// Must be called whenever \p Where has entered a process.
  void follow(const Locator &Where) {
    if (!Space.isSameAs(Where.space())) [[unlikely]]
      changeSpace(Where.space());
  }

  /// Returns a range that holds \p Address if one was lately coded near it.
  const Range &guess(RuntimeAddress Address) const {
    return Cache[slotOf(Address)];
  }

  /// Returns zero if \p Address is in no file, or if the codes have run out.
  uint32_t encode(RuntimeAddress Address, Locator &Where) {
    const Range &Near = guess(Address);
    uint64_t Distance = raw(Address) - Near.Start;
    return Distance < Near.Length ? Near.First + Distance
                                  : encodeAnew(Address, Where);
  }

  /// Returns the mapping that holds \p Code, with codes for addresses.
  Mapping decode(uint32_t Code) const;

  /// Whether to start afresh would help.
  bool hasRunOut() const { return HasRunOut; }

private:
  static constexpr size_t CacheSize = 4096;
  static size_t slotOf(RuntimeAddress Address) {
    return (raw(Address) >> 18) % CacheSize;
  }

  void changeSpace(const AddressSpace &NewSpace);
  uint32_t encodeAnew(RuntimeAddress Address, Locator &Where);

  AddressSpace Space;
  std::array<Range, CacheSize> Cache{};
  std::vector<uint16_t> FilledSlots;

  std::vector<Mapping> Coded; ///< In order of their codes.
  /// By file, offset and length.
  boost::unordered_flat_map<std::tuple<ObjectIndex, uint64_t, uint64_t>,
                            uint32_t>
      FirstCodes;
  bool HasRunOut = false;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_PLACECODES_H
