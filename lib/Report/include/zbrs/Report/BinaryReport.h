//===- BinaryReport.h - What a profile says of one binary -----------------===//
//
// The model that every renderer of a binary's report draws from. It is plain
// data. Names and paths come from the user's files and may hold any bytes.
//
// With branches, the weight of a function is the number of recorded
// edges, taken or not, that lead into the code; with IP samples, the number
// of samples in it.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REPORT_BINARYREPORT_H
#define ZBRS_REPORT_BINARYREPORT_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Report/Footprint.h"
#include "zbrs/Report/Names.h"

#include <optional>
#include <string>
#include <vector>

namespace zbrs {

struct SourcePlace {
  FunctionName Function;
  std::string File;
  uint32_t Line = 0; ///< Zero if the compiler gave the code none.
};

/// A function that calls another, or is called.
struct CallPartner {
  std::optional<LinkAddress> Address; ///< Nothing for code in another file.
  FunctionName Name;
  uint64_t Count;
};

struct CallPartners {
  /// More would hide the code, so only JSON has them all.
  static constexpr size_t Shown = 12;

  std::vector<CallPartner> Hottest;
  size_t Total = 0;
};

struct ListedInstruction {
  uint32_t Offset; ///< In the function.
  std::string Text;
  /// The target of a direct branch: an offset in this function, or else
  /// another.
  std::optional<uint32_t> LocalTarget;
  std::optional<CallPartner> Callee;
  /// Of a conditional branch that ran, if the profile can tell.
  std::optional<double> TakenRatio;
  /// Only where the line changes.
  std::optional<SourcePlace> Source;
  std::string SourceText;
};

struct ListedBlock {
  uint32_t Offset;
  uint32_t Size;
  uint64_t Count; ///< See BlockCounts.
  /// Empty for a stretch of blocks that never ran, or ran too seldom to fit.
  /// Count is then that of the hottest.
  std::vector<ListedInstruction> Code;
};

struct HotFunction {
  FunctionName Name;
  LinkAddress Address;
  uint64_t Size;
  uint64_t Weight;
  std::optional<SourcePlace> Source;
  /// Tail calls count too.
  CallPartners Callers;
  CallPartners Callees;
  /// Empty unless a look inside was asked for.
  std::vector<ListedBlock> Blocks;
};

struct HotBranch {
  enum class Type { Conditional, Jump, IndirectJump, Call, IndirectCall };

  LinkAddress Address;
  FunctionName Function;
  uint32_t Offset; ///< In the function.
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

/// The execution along one section of code, in cells of equal size.
struct SectionHeat {
  struct Cell {
    uint64_t Weight = 0; ///< Instructions, or else IP samples.
    std::string Hottest; ///< The short name of a function.
  };

  std::string Name;
  LinkAddress Start;
  uint64_t Size;
  uint64_t CellSize; ///< A power of two, and at least 64.
  std::vector<Cell> Cells;
};

/// Where the executed code lies in one file.
struct CodeLayout {
  Footprint Spread;
  /// The share of the executions of conditional branches that are taken.
  std::optional<double> TakenShare;
  /// Each section of code that has any weight, in order of address.
  std::vector<SectionHeat> Heat;
};

struct ListedFunction {
  FunctionName Name;
  double Share; ///< Of the profile.
  std::string Reason;
};

/// What llvm-bolt has in fact done with the profile.
struct Coverage {
  std::string BoltFlags;
  size_t MovedFunctions = 0;
  double MovedShare = 0;
  /// Of those, the ones whose blocks it has put in order too.
  size_t LaidOutFunctions = 0;
  double LaidOutShare = 0;
  /// These count the functions without a profile too.
  size_t ProvenFunctions = 0;
  size_t ProvenInstructions = 0;
  size_t UnprovenFunctions = 0;
  /// Each has only the hottest, and those first.
  std::vector<ListedFunction> Unmoved, OnlyMoved, Unproven;
  uint64_t SizeBefore = 0;
  uint64_t SizeAfter = 0;
  /// What GNU strip would leave.
  uint64_t StrippedBefore = 0;
  uint64_t StrippedAfter = 0;
};

struct Rewriting {
  std::string OutputPath;
  std::string Workload; ///< What was trained on; empty if profiles were given.
  /// Of the same execution, had it run in the output.
  std::optional<CodeLayout> After;
  Coverage Moves;
  /// What was timed, and the result in words; empty if nothing was.
  std::vector<std::pair<std::string, std::string>> Timings;
  std::vector<std::string> NextSteps;
};

struct BinaryReport {
  std::string BinaryPath;
  std::string BinaryId; ///< The build id in hexadecimal; empty without one.
  std::string InputPath;
  Verdict Quality{};
  /// Whether the weights are IP samples. There are then no branches.
  bool HasIpSamples = false;
  bool HasMispredicts = false;
  uint64_t TotalWeight = 0;
  /// How many have any weight; the lists below hold only the hottest.
  size_t SampledFunctions = 0;
  /// Both hottest first.
  std::vector<HotFunction> Functions;
  std::vector<HotBranch> Branches;
  CodeLayout Layout;
  /// The footprint if the executed blocks lay side by side, hottest first.
  Footprint Packed;
  /// Whether llvm-bolt wrote the binary.
  bool IsOptimised = false;
  std::optional<Rewriting> Rewritten;

  /// Nothing without a footprint, for a binary that has been optimised, and
  /// where the gain has been measured.
  std::optional<Outlook> outlook() const {
    if (Layout.Spread.empty() || IsOptimised ||
        (Rewritten && !Rewritten->Timings.empty()))
      return std::nullopt;
    return judgeLayout(Layout.Spread, Packed);
  }
};

} // namespace zbrs

#endif // ZBRS_REPORT_BINARYREPORT_H
