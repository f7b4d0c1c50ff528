//===- EventTable.h - The events that shape a recording's records ---------===//
//
// Which fields a record has depends on the attributes of the event that wrote
// it, so every record is parsed through this table.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PERFDATA_EVENTTABLE_H
#define ZBRS_PERFDATA_EVENTTABLE_H

#include "zbrs/PerfData/Format.h"
#include "zbrs/Support/ByteCursor.h"
#include "zbrs/Support/LLVM.h"

#include "llvm/Support/Endian.h"

#include <optional>
#include <unordered_map>
#include <vector>

namespace zbrs {

/// A whole record, header included.
struct RecordView {
  perf_event_header Header;
  Bytes Data;

  Bytes body() const { return Data.subspan(sizeof(Header)); }

  /// \p Data must hold a header. The record may not be all there: see whole().
  static RecordView at(Bytes Data) {
    auto Header = ByteCursor(Data).read<perf_event_header>();
    return {Header, Data.first(std::min<size_t>(Header.size, Data.size()))};
  }
  bool whole() const { return Data.size() == Header.size; }
};

/// \p Records must be whole, as the kernel writes them to a ring.
template <typename Visitor> void forEachRecord(Bytes Records, Visitor Visit) {
  while (!Records.empty()) {
    RecordView Record = RecordView::at(Records);
    assert(Record.Header.size >= sizeof(Record.Header) && Record.whole());
    Records = Records.subspan(Record.Data.size());
    Visit(Record);
  }
}

/// Branch entries at any alignment, the newest first.
class BranchStackView {
public:
  BranchStackView() = default;
  explicit BranchStackView(Bytes Data) : Data(Data) {}

  size_t size() const { return Data.size() / sizeof(perf::BranchEntry); }
  perf::BranchEntry operator[](size_t Index) const {
    // Field by field, or GCC takes the entry through the stack.
    using llvm::support::endian::read64le;
    const uint8_t *Entry = &Data[Index * sizeof(perf::BranchEntry)];
    return {RuntimeAddress(read64le(Entry)),
            RuntimeAddress(read64le(Entry + 8)), read64le(Entry + 16)};
  }
  bool empty() const { return Data.empty(); }
  BranchStackView dropNewest(size_t Count) const {
    return BranchStackView(Data.subspan(Count * sizeof(perf::BranchEntry)));
  }

  /// Has the processor fetch what lies a few samples past an entry. By itself
  /// it stops at the end of each page.
  void prefetchPast(size_t Index) const {
    constexpr uintptr_t Distance = 2048;
    __builtin_prefetch(std::bit_cast<void *>(
        std::bit_cast<uintptr_t>(&Data[Index * sizeof(perf::BranchEntry)]) +
        Distance));
  }

private:
  Bytes Data;
};

/// The fields of a sample that zbrs uses. It borrows from the record.
struct SampleView {
  uint32_t Event = 0; ///< An index into the EventTable.
  uint32_t Pid = 0;
  uint32_t Tid = 0;
  uint64_t Time = 0;
  uint64_t Period = 0; ///< Zero unless the event samples it.
  RuntimeAddress Ip{};
  uint64_t DataAddress = 0;
  uint64_t DataSource = 0; ///< A perf_mem_data_src.
  uint64_t Weight = 0;
  Bytes Raw;
  BranchStackView Branches;
};

/// Where a sample record of \p Attr has \p Field, which must be one of the
/// words from PERF_SAMPLE_IDENTIFIER to PERF_SAMPLE_PERIOD.
size_t offsetInSample(const perf_event_attr &Attr, uint64_t Field);

class EventTable {
public:
  static constexpr size_t MaxEvents = 1 << 14;
  static constexpr size_t MaxIds = 1 << 22;

  /// \p Attr may have any length; \p Ids is an array of 64-bit numbers.
  Error add(Bytes Attr, Bytes Ids);

  size_t size() const { return Attrs.size(); }
  const perf_event_attr &operator[](size_t Event) const { return Attrs[Event]; }

  std::span<const perf_event_attr> all() const { return Attrs; }

  /// Whether every kernel record has a time.
  bool hasTimes() const { return HasTimes; }

  /// Whether any event has asked the kernel for the build ids of mappings.
  bool asksForBuildIds() const { return AsksForBuildIds; }

  /// The time of a kernel record, or nothing if the record is malformed.
  std::optional<uint64_t> timeOf(const RecordView &Record) const;

  /// Where every sample has its time, if all have it in one place.
  std::optional<size_t> timeOffset() const;

  /// The event that wrote a kernel record, or nothing if that is unknown.
  std::optional<uint32_t> eventOf(const RecordView &Record) const;

  /// Returns false if the record is malformed.
  bool parseSample(const RecordView &Record, SampleView &Sample) const;

private:
  /// The sizes of the fields of a sample that zbrs passes over.
  struct Gaps {
    uint8_t BeforeTime;
    uint8_t AfterAddress;
  };

  std::vector<perf_event_attr> Attrs;
  std::vector<Gaps> GapsOfEvent;
  std::unordered_map<uint64_t, uint32_t> EventById;
  bool HasTimes = false;
  bool AsksForBuildIds = false;
  bool HasOneLayout = true;
};

} // namespace zbrs

#endif // ZBRS_PERFDATA_EVENTTABLE_H
