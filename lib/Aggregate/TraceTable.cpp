//===- TraceTable.cpp - Count traces from many threads --------------------===//

#include "TraceTable.h"

#include <tbb/parallel_for_each.h>
#include <tbb/parallel_sort.h>

namespace zbrs {

void SharedTraceTable::absorb(TraceTable &Table) {
  std::vector<std::vector<const TraceTable::value_type *>> Parts(Shards.size());
  for (const TraceTable::value_type &Item : Table)
    Parts[(raw(Item.first.Key.From) + raw(Item.first.Key.To)) % Parts.size()]
        .push_back(&Item);
  for (size_t I = 0; I < Parts.size(); ++I) {
    std::lock_guard Guard(Shards[I].Lock);
    for (const TraceTable::value_type *Item : Parts[I])
      Shards[I].Table[Item->first] += Item->second;
  }
  Table.clear();
}

std::map<ObjectIndex, std::vector<CountedTrace>>
SharedTraceTable::takeSorted() {
  std::map<ObjectIndex, std::vector<CountedTrace>> Objects;
  for (Shard &Each : Shards)
    for (const auto &[Item, Count] : std::exchange(Each.Table, {}))
      Objects[Item.Object].push_back({Item.Key, Count});
  tbb::parallel_for_each(Objects, [](auto &Object) {
    tbb::parallel_sort(Object.second,
                       [](const CountedTrace &A, const CountedTrace &B) {
                         return A.Key < B.Key;
                       });
  });
  return Objects;
}

} // namespace zbrs
