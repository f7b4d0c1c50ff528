//===- Format.h - The layout of perf.data ---------------------------------===//
//
// What perf adds around the kernel's records, whose own layouts and constants
// are in <linux/perf_event.h>.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PERFDATA_FORMAT_H
#define ZBRS_PERFDATA_FORMAT_H

#include "zbrs/Counts/Address.h"

#include <array>
#include <linux/perf_event.h>

namespace zbrs::perf {

constexpr uint64_t Magic = 0x32454c4946524550; // "PERFILE2"

/// A pipe starts with only the magic and this size, and then has records.
constexpr uint64_t PipeHeaderSize = 16;

struct Section {
  uint64_t Offset;
  uint64_t Size;
};

struct FileHeader {
  uint64_t Magic;
  uint64_t Size;
  uint64_t AttrSize; ///< Of an attr and the Section of ids that follows it.
  Section Attrs;
  Section Data;
  Section Unused;
  /// A Section for each set bit follows the data.
  std::array<uint64_t, 4> Features;
};

/// Records that perf makes, and not the kernel. They have no trailer.
enum UserRecord : uint32_t {
  RecordAttr = 64,
  RecordTracingData = 66,
  RecordBuildId = 67,
  RecordFinishedRound = 68,
  RecordAuxTrace = 71,
  RecordFeature = 80,
  RecordCompressed = 81,
  RecordCompressed2 = 83,
};

enum class Feature : uint8_t {
  BuildIds = 2,
  OsRelease = 4,
  Arch = 6,
  CpuCounts = 7,
  CpuId = 9,
  CommandLine = 11,
  EventDescriptions = 12,
  BranchStack = 15,
  PmuMappings = 16,
  Directory = 24,
  Compressed = 27,
  CpuPmuCaps = 28,
  PmuCaps = 31,
  /// Ours, which perf ignores: a u32 count, then that many pairs of strings,
  /// each a key and its value. The key "source" names the branch source.
  Notes = 200,
};

/// In a build id record: the byte after the id holds its length.
constexpr uint16_t MiscBuildIdSize = 1 << 15;

/// One entry of a branch stack, which lists the newest first.
struct BranchEntry {
  RuntimeAddress From;
  RuntimeAddress To;
  uint64_t Flags = 0;

  static constexpr uint64_t MispredictedBit = 1;
  static constexpr uint64_t PredictedBit = 2;
  static constexpr uint64_t WrongPathBit = 1 << 24;
  /// Only perf sets this, on the branch of an Arm SPE sample.
  static constexpr uint64_t NotTakenBit = uint64_t(1) << 33;

  /// Bits that nothing defines yet mean that some other program wrote them all.
  bool isNotTaken() const { return (Flags & -NotTakenBit) == NotTakenBit; }
  bool isWrongPath() const { return (Flags >> 24 & 3) == 1; }

  friend bool operator==(const BranchEntry &, const BranchEntry &) = default;
};

constexpr bool isCompressed(uint32_t RecordType) {
  return RecordType == RecordCompressed || RecordType == RecordCompressed2;
}

} // namespace zbrs::perf

#endif // ZBRS_PERFDATA_FORMAT_H
