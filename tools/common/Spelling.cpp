//===- Spelling.cpp - The flag for each setting ---------------------------===//

#include "Spelling.h"

namespace zbrs {

namespace {
struct Spelling {
  StringRef Flag;
  StringRef Tools; ///< Empty if Flag is a whole command.
};
} // namespace

static Spelling spellingOf(Setting Which, StringRef Tool) {
  switch (Which) {
  case Setting::MachineCheck:
    return {"zbrs-record --check", ""};
  case Setting::EventList:
    return {"zbrs-record --list-events", ""};
  case Setting::StackList:
    return {"zbrs-report --stacks", ""};
  case Setting::CountsOutput:
    return {"zbrs-convert --profile-format=counts", ""};
  case Setting::PipedInput:
    return {"zbrs-convert PROGRAM -p -", ""};
  case Setting::PipedOutput:
    return {"zbrs-record -o -", ""};
  case Setting::Instrumenting:
    return {"zbrs-optimize --source=instrument", ""};
  case Setting::Source:
    return {"--source", "record optimize"};
  case Setting::Event:
    return {"-e", "record"};
  case Setting::Period:
    return {"-c", "record optimize"};
  case Setting::Frequency:
    return {"-F", "record optimize"};
  case Setting::BranchFilter:
    return {"-j", "record"};
  case Setting::AnyBranch:
    return {"-b", "record"};
  case Setting::Depth:
    return {"--depth", "record"};
  case Setting::Loads:
    return {"--mem", "record"};
  case Setting::LoadLatency:
    return {"--ldlat", "record"};
  case Setting::EveryBranch:
    return {"--every-branch", "record"};
  case Setting::AllCpus:
    return {"-a", "record"};
  case Setting::Cpus:
    return {"-C", "record"};
  case Setting::Attach:
    return {Tool == "zbrs-optimize" ? "--pid" : "-p", "record optimize"};
  case Setting::Output:
    return {"-o", "record optimize convert"};
  case Setting::MaxSize:
    return {"--max-size", "record"};
  case Setting::RingPages:
    return {"--mmap-pages", "record"};
  case Setting::Overhead:
    return {"--overhead", "record optimize"};
  case Setting::AllowShortTransfers:
    return {"--allow-short-transfers", "record optimize"};
  case Setting::Window:
    return {"--window", "record"};
  case Setting::Sysroot:
    return {"--sysroot", "record optimize"};
  case Setting::DryRun:
    return {"--dry-run", "record"};
  case Setting::Input:
    return {"-p", "convert report optimize"};
  case Setting::IpSamples:
    return {"-ba", "convert"};
  case Setting::Preaggregated:
    return {"--pa", "convert"};
  case Setting::Salvage:
    return {"--salvage", "convert report"};
  case Setting::Pids:
    return {"--pid", "convert"};
  case Setting::MaxSamples:
    return {"--max-samples", "convert"};
  case Setting::RecordedAs:
    return {"--recorded-as", "convert report"};
  case Setting::IgnoreBuildId:
    return {"--ignore-build-id", "convert report"};
  case Setting::AllowStripped:
    return {"--allow-stripped", "convert report"};
  case Setting::ImputeRuns:
    return {"--impute-trace-fall-through", "convert"};
  case Setting::SkipDamaged:
    return {"--skip-damaged", "merge"};
  case Setting::Profile:
    return {"--profile", "optimize"};
  case Setting::SavedProfile:
    return {"--save-profile", "optimize"};
  case Setting::Page:
    return {"--html", "optimize report"};
  case Setting::JsonResult:
    return {"--json", "optimize compare"};
  case Setting::Bolt:
    return {"--bolt", "optimize"};
  case Setting::BoltArg:
    return {"--bolt-arg", "optimize"};
  case Setting::BoltVersion:
    return {"--bolt-version", "convert"};
  case Setting::BoltLog:
    return {"--verbose", "optimize"};
  case Setting::Verify:
    return {"--verify", "optimize"};
  case Setting::Runs:
    return {"--runs", "optimize"};
  case Setting::TrainingLimit:
    return {"--max-training", "optimize"};
  case Setting::OutputDirectory:
    return {"--output-dir", "optimize record"};
  case Setting::OldBinary:
    return {"--old-binary", "optimize convert report"};
  case Setting::VerifyFile:
    return {"--verify-file", "optimize compare"};
  case Setting::Prepare:
    return {"--prepare", "optimize compare"};
  case Setting::Ready:
    return {"--ready", "optimize compare"};
  case Setting::ReadyTimeout:
    return {"--ready-timeout", "optimize compare"};
  case Setting::Load:
    return {"--load", "optimize compare"};
  case Setting::ProfileFormat:
    return {"--profile-format", "convert optimize"};
  case Setting::DebugDirectory:
    return {"--debug-file-directory", "convert optimize report"};
  case Setting::Cgroup:
    return {"--cgroup", "record"};
  case Setting::KeepSize:
    return {"--keep-size", "record"};
  case Setting::Kernel:
    return {"--kernel", "record"};
  case Setting::Since:
    return {"--since", "optimize convert merge report"};
  }
  return {"?", ""}; // A line of a damaged file can hold a NUL.
}

std::string spellSetting(Setting Which, StringRef Tool) {
  auto [Flag, Tools] = spellingOf(Which, Tool);
  if (Tools.empty() || Tools.contains(Tool.split('-').second))
    return Flag.str();
  return formatv("{1} (in a run of zbrs-{0})", Tools.split(' ').first, Flag);
}

} // namespace zbrs
