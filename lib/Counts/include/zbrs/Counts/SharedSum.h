//===- SharedSum.h - Add up counts from many threads ----------------------===//

#ifndef ZBRS_COUNTS_SHAREDSUM_H
#define ZBRS_COUNTS_SHAREDSUM_H

#include <bit>
#include <cstddef>
#include <map>
#include <mutex>
#include <utility>

namespace zbrs {

/// Holds at most one part of each order of size, as a merge sort does. So a
/// small part never costs a pass over a large sum, and threads merge at once.
/// A \p Part has size() and add(Part).
template <typename Part> class SharedSum {
public:
  /// Safe to call concurrently.
  void add(Part Added) {
    for (;;) {
      unsigned Order = std::bit_width(Added.size());
      std::unique_lock Guard(Lock);
      auto Peer = PartsByOrder.extract(Order);
      if (!Peer) {
        PartsByOrder[Order] = std::move(Added);
        return;
      }
      Guard.unlock();
      Added.add(std::move(Peer.mapped()));
    }
  }

  size_t size() const {
    size_t Size = 0;
    for (const auto &[Order, Each] : PartsByOrder)
      Size += Each.size();
    return Size;
  }

  Part take() {
    Part Sum;
    for (auto &[Order, Each] : std::exchange(PartsByOrder, {}))
      Sum.add(std::move(Each));
    return Sum;
  }

private:
  std::mutex Lock;
  std::map<unsigned, Part> PartsByOrder;
};

} // namespace zbrs

#endif // ZBRS_COUNTS_SHAREDSUM_H
