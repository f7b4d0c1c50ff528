//===- Setting.h - What a message may ask the user to change --------------===//
//
// A library does not know how a tool spells a setting, or whether it has it. So
// its messages hold references to settings, which the tool spells as it prints.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SUPPORT_SETTING_H
#define ZBRS_SUPPORT_SETTING_H

#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace zbrs {

enum class Setting : char {
  MachineCheck,
  EventList,
  StackList,
  CountsOutput,
  PipedInput,
  PipedOutput,
  Instrumenting,
  Source,
  Event,
  Period,
  Frequency,
  BranchFilter,
  AnyBranch,
  Depth,
  Loads,
  LoadLatency,
  EveryBranch,
  AllCpus,
  Cpus,
  Attach,
  Output,
  MaxSize,
  RingPages,
  Overhead,
  Window,
  AllowShortTransfers,
  Sysroot,
  DryRun,
  Input,
  IpSamples,
  Preaggregated,
  Salvage,
  Pids,
  MaxSamples,
  RecordedAs,
  IgnoreBuildId,
  AllowStripped,
  ImputeRuns,
  SkipDamaged,
  Profile,
  SavedProfile,
  Page,
  JsonResult,
  Bolt,
  BoltArg,
  BoltVersion,
  BoltLog,
  Verify,
  Runs,
  TrainingLimit,
  OutputDirectory,
  OldBinary,
  VerifyFile,
  Prepare,
  Ready,
  ReadyTimeout,
  Load,
  ProfileFormat,
  DebugDirectory,
  Cgroup,
  KeepSize,
  Since,
  Kernel,
};

/// A reference starts with a NUL, which no path, symbol or argument can hold.
inline std::string referTo(Setting Which) {
  return {'\0', char('A' + char(Which))};
}

inline std::string operator+(const Twine &Text, Setting Which) {
  return Text.str() + referTo(Which);
}

inline std::string operator+(Setting Which, const Twine &Text) {
  return referTo(Which) + Text.str();
}

/// Replaces each reference in \p Text.
std::string spellSettings(StringRef Text,
                          llvm::function_ref<std::string(Setting)> Spell);

} // namespace zbrs

template <> struct llvm::format_provider<zbrs::Setting> {
  static void format(const zbrs::Setting &Which, raw_ostream &OS, StringRef) {
    OS << referTo(Which);
  }
};

#endif // ZBRS_SUPPORT_SETTING_H
