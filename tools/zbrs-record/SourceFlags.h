//===- SourceFlags.h - The flags that say what to sample ------------------===//

#ifndef ZBRS_TOOLS_ZBRS_RECORD_SOURCEFLAGS_H
#define ZBRS_TOOLS_ZBRS_RECORD_SOURCEFLAGS_H

#include "RateFlags.h"

#include "zbrs/Pmu/Planner.h"

#include "llvm/ADT/ArrayRef.h"

namespace zbrs {

class Console;

struct SourceFlags {
  Request Wanted;
  std::string Source = "auto";
  std::string Sysroot = "/";
  RateFlags Rate;
  std::string CallGraph;
  bool CallChains = false;
  bool Check = false;
  bool DryRun = false;
  bool ListEvents = false;
  bool SelfTest = false;

  /// Adds two sections to \p Flags. This object must outlive its parse().
  void addTo(CommandLine &Flags);
  /// Completes Wanted, once the flags are parsed.
  Error finish();

  /// Whether the user asked a question, and nothing is to be recorded.
  bool isQuestion() const { return Check || DryRun || ListEvents; }

  /// Answers the question on standard output. \p PerfTarget ends the line for
  /// "perf record": its flags for the output and the target, and the command.
  Error answer(const Console &Out,
               llvm::ArrayRef<std::string> PerfTarget) const;
};

/// Prints a line of an answer.
void printRow(StringRef Label, const Twine &Text);

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_RECORD_SOURCEFLAGS_H
