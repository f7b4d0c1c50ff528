//===- BinaryReport.h - What a profile says of one binary -----------------===//
//
// The model that every renderer of a binary's report draws from. It is plain
// data. Names and paths come from the user's files and may hold any bytes.
//
// A weight is the unit of heat. With branches, it is the number of recorded
// edges, taken or not, that lead into the code; with IP samples, the number
// of samples in it.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REPORT_BINARYREPORT_H
#define ZBRS_REPORT_BINARYREPORT_H

#include "zbrs/Flow/Completeness.h"

#include <optional>
#include <string>
#include <vector>

namespace zbrs {

struct SourcePlace {
  std::string Function; ///< Demangled.
  std::string File;
  uint32_t Line = 0; ///< Zero if the compiler gave the code none.
};

struct Verdict : Completeness {
  /// Such as "branch stacks of cycles:u", or "an fdata profile of branches".
  std::string Source;

  // A profile keeps no samples, and so has none of the following.

  std::optional<uint64_t> Samples;
  std::optional<uint64_t> LostRecords;
  /// The share of the recorded entries that lead into the binary, from 0 to 1.
  std::optional<double> ShareInside;

  /// What was left out, as a plural phrase, and how much of it.
  std::vector<std::pair<std::string, uint64_t>> Dropped;
};

struct HotFunction {
  std::string Name;   ///< Demangled.
  std::string Symbol; ///< As a profile spells it.
  LinkAddress Address;
  uint64_t Size;
  uint64_t Weight;
  std::optional<SourcePlace> Source;
};

struct HotBranch {
  enum class Type { Conditional, Jump, IndirectJump, Call, IndirectCall };

  LinkAddress Address;
  std::string Function; ///< Demangled.
  uint32_t Offset;      ///< In the function.
  Type Kind;
  uint64_t Executions;
  uint64_t Taken;
  /// Only of a conditional branch, and only if the profile can tell.
  std::optional<double> TakenRatio;
  /// Only if the hardware reported predictions.
  std::optional<uint64_t> Mispredicted;
  /// The branch's own line, and then each call that it was inlined at. Empty
  /// without debug information.
  std::vector<SourcePlace> Inlining;
};

/// Returns "conditional", "jump", "indirect jump", "call" or "indirect call".
const char *nameOf(HotBranch::Type Kind);

/// The weight along one section of code, in cells of equal size.
struct SectionHeat {
  std::string Name;
  LinkAddress Start;
  uint64_t Size;
  uint64_t CellSize; ///< A power of two, and at least 64.
  std::vector<uint64_t> Cells;
};

struct BinaryReport {
  /// All sections together have about this many cells at most.
  static constexpr uint64_t MaxCells = 4096;

  std::string BinaryPath;
  std::string InputPath;
  Verdict Quality;
  /// Whether the weights are IP samples. There are then no branches.
  bool HasIpSamples = false;
  bool HasMispredicts = false;
  uint64_t TotalWeight = 0;
  /// How many have any weight; the lists below hold only the hottest.
  size_t SampledFunctions = 0;
  /// Both hottest first.
  std::vector<HotFunction> Functions;
  std::vector<HotBranch> Branches;
  /// Each section of code that has any weight, in order of address.
  std::vector<SectionHeat> Heat;
};

} // namespace zbrs

#endif // ZBRS_REPORT_BINARYREPORT_H
