//===- StackFolder.h - Turn one thread's branches into trace counts -------===//

#ifndef ZBRS_LIB_AGGREGATE_STACKFOLDER_H
#define ZBRS_LIB_AGGREGATE_STACKFOLDER_H

#include "CountsByObject.h"
#include "PlaceCodes.h"
#include "TraceTable.h"

#include "zbrs/Counts/Stats.h"
#include "zbrs/PerfData/EventTable.h"
#include "zbrs/PerfData/Ibs.h"

namespace zbrs {

/// It counts the branches of one level, and drops the others. A branch between
/// the two is the kernel's if it leads there, and else nobody's.
class StackFolder {
public:
  enum class Level : bool { User, Kernel };

  explicit StackFolder(Level Own = Level::User) : Own(Own) {}

  /// Applies to the stacks that are added from now on.
  void setSample(uint16_t Weight, bool IsInHalf) {
    Coded.setWeight(Weight);
    Coded.IsInHalf = IsInHalf;
  }

  // \p Where must have entered the address space of the level.
  void add(BranchStackView Stack, Locator &Where);
  void addAlone(const SingleBranch &Branch, Locator &Where);

  /// Whether it is time to take the counts, which bounds a thread's memory.
  bool isFull() const;
  /// The number of traces that take() would give, at most.
  size_t size() const { return Coded.size() + Placed.size(); }
  CountsByObject take();

  Stats Totals;

private:
  /// The run that follows the entry at hand, in both of its forms.
  struct RunEnd {
    RuntimeAddress Address{};            ///< Zero if the end is unknown.
    uint32_t Code = PlaceCodes::Unknown; ///< Zero if it has none.
  };

  /// Counts entries as their traces are counted.
  void tally(uint64_t &Sum, uint64_t Entries = 1) const {
    Sum += Entries * Coded.weight();
  }
  TraceCount countOf(const perf::BranchEntry &Entry) const;
  bool isOwn(RuntimeAddress Address) const {
    return Level(isKernel(Address)) == Own;
  }
  bool isForeign(const perf::BranchEntry &Entry) const {
    return !isOwn(Entry.To) || (Own == Level::User && !isOwn(Entry.From));
  }
  bool isDropped(const perf::BranchEntry &Entry);
  void addPlaced(Place From, Place To, FileOffset End, TraceCount Count);
  void addUncoded(const perf::BranchEntry &Entry, Place From, Place To,
                  FileOffset End);
  size_t addGuessed(BranchStackView Stack, RunEnd &End);
  void addEntry(const perf::BranchEntry &Entry, RunEnd &End, Locator &Where);
  bool addRepeatedNewest(BranchStackView Stack, Locator &Where);
  void decode(std::span<const CodedTrace> Sorted, CountsByObject &Objects);

  Level Own;
  PlaceCodes Codes;
  TraceTable Coded;
  /// The few traces that have no codes.
  boost::unordered_flat_map<
      std::tuple<ObjectIndex, FileOffset, FileOffset, FileOffset>, TraceCount>
      Placed;
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_STACKFOLDER_H
