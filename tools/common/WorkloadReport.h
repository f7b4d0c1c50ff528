//===- WorkloadReport.h - What a tool says of the runs it makes -----------===//

#ifndef ZBRS_TOOLS_COMMON_WORKLOADREPORT_H
#define ZBRS_TOOLS_COMMON_WORKLOADREPORT_H

#include "Console.h"

#include "zbrs/Support/Json.h"
#include "zbrs/Workload/Verify.h"

namespace zbrs {

/// \p Out must outlive the result.
JobHooks printTo(const Console &Out);

/// What was timed, and the result in words.
std::vector<std::pair<std::string, std::string>>
describeTimings(const Verification &Result, const WorkloadOptions &Workload);

void report(const Console &Out, const Verification &Result,
            const WorkloadOptions &Workload);

/// Fails if \p Result has less than the speed-up that the user has asked for.
Error checkSpeedup(const Verification &Result, const VerifyOptions &Options);

llvm::json::Value toJson(const Verification &Result,
                         const VerifyOptions &Options);
/// Does nothing if \p Path is empty.
Error writeJson(StringRef Path, const llvm::json::Value &Value);

/// Returns in a new process, below a reaper. The calling one ends as that does.
void continueUnderReaper(const Console &Out);

/// Like Console::finish(), but dies of any signal that has interrupted the job.
int finishJob(const Console &Out, Error Err);

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_WORKLOADREPORT_H
