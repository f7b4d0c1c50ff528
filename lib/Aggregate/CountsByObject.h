//===- CountsByObject.h - Counts of files that have no names yet ----------===//

#ifndef ZBRS_LIB_AGGREGATE_COUNTSBYOBJECT_H
#define ZBRS_LIB_AGGREGATE_COUNTSBYOBJECT_H

#include "AddressSpace.h"

#include "zbrs/Counts/ObjectCounts.h"

#include <map>

namespace zbrs {

struct CountsByObject {
  std::map<ObjectIndex, ObjectCounts> Objects;

  ObjectCounts &operator[](ObjectIndex Index) { return Objects[Index]; }
  auto begin() { return Objects.begin(); }
  auto end() { return Objects.end(); }

  /// The number of traces.
  size_t size() const {
    size_t Size = 0;
    for (const auto &[Index, Object] : Objects)
      Size += Object.Traces.size();
    return Size;
  }

  void add(CountsByObject Other) {
    Objects.merge(Other.Objects);
    for (auto &[Index, Object] : Other)
      Objects[Index].add(std::move(Object));
  }
};

} // namespace zbrs

#endif // ZBRS_LIB_AGGREGATE_COUNTSBYOBJECT_H
