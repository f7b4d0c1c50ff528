//===- SelfTestReport.cpp - Runs --self-test and prints its findings ------===//

#include "SelfTestReport.h"

#include "SourceFlags.h"

#include "zbrs/Record/SelfTest.h"
#include "zbrs/Support/OwnPath.h"

namespace zbrs {

static void printFindings(const SelfTestResult &Result) {
  std::string Rate =
      formatv("{0} in {1:F2} s of CPU time", countOf(Result.Samples, "sample"),
              Result.CpuSeconds);
  if (Result.Samples)
    Rate += formatv(", one in {0:N} taken branches",
                    Result.TakenBranches / Result.Samples);
  if (Result.ExpectedSamples)
    Rate += formatv(" (expected: {0:N} samples)",
                    uint64_t(*Result.ExpectedSamples));
  printRow("rate", Rate);
  std::string Depth = formatv("{0:F1} branches in a sample", Result.MeanDepth);
  if (Result.ExpectedDepth)
    Depth += formatv(" (expected: {0})", Result.ExpectedDepth);
  printRow("depth", Depth);
  printRow("fit", formatv("{0:P1} of the branches are those that ran, in order",
                          Result.Fitting));
  if (Result.Fused > 0)
    printRow(
        "fused",
        formatv("{0:P1} give a compare for its jump, which conversion corrects",
                Result.Fused));
  printRow("result", Result.Faults.empty() ? "right" : "wrong");
  llvm::outs().flush();
}

Error runSelfTest(const Console &Out, RecordOptions Options) {
  if (!Options.Command.empty() ||
      Options.Targets.Scope != Target::Kind::Command ||
      !Options.Targets.Cpus.empty() || Options.Duration ||
      Options.Output != RecordOptions().Output)
    return failUsage(
        "--self-test records all of its own program, and keeps nothing",
        "leave out the command, -p, -a, -C, -o and --duration");
  Options.Command = {locateOwnCommand(),
                     std::string("--") + SelfTestProgramFlag};
  Expected<SelfTestResult> Result =
      selfTest(std::move(Options), {[&](const Plan &Planned) {
                 for (const Diagnostic &Warning : Planned.Warnings)
                   Out.warn(Warning);
                 printRow("source", Planned.describe());
               }});
  if (!Result)
    return Result.takeError();
  printFindings(*Result);
  for (const Diagnostic &Warning : Result->Warnings)
    Out.warn(Warning);
  if (Result->Faults.empty())
    return Error::success();
  for (const Diagnostic &Fault : llvm::drop_begin(Result->Faults))
    Out.warn(Fault);
  return fail(Result->Faults.front());
}

} // namespace zbrs
