//===- SessionFlags.h - The flags for the target and the output -----------===//

#ifndef ZBRS_TOOLS_ZBRS_RECORD_SESSIONFLAGS_H
#define ZBRS_TOOLS_ZBRS_RECORD_SESSIONFLAGS_H

#include "CommandLine.h"

#include "zbrs/Record/Record.h"

namespace zbrs {

class SessionFlags {
public:
  /// Adds two sections to \p Flags. This object must outlive its parse().
  void addTo(CommandLine &Flags);

  Error applyTo(RecordOptions &Options) const;

  /// The same in the words of "perf record", ending with \p Command.
  std::vector<std::string> spellForPerf(std::vector<std::string> Command) const;

  void recordWholeMachine() { AllCpus |= Pids.empty() && Cpus.empty(); }

private:
  Error applyTarget(Target &Targets) const;

  std::vector<std::string> Pids;
  bool AllCpus = false;
  std::vector<std::string> Cpus;
  std::string Duration;
  std::string Output = "perf.data";
  bool Compress = false;
  std::string MaxSize;
  std::optional<uint64_t> RingPages;
};

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_RECORD_SESSIONFLAGS_H
