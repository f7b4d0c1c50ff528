//===- SelfTestReport.h - Runs --self-test and prints its findings --------===//

#ifndef ZBRS_TOOLS_ZBRS_RECORD_SELFTESTREPORT_H
#define ZBRS_TOOLS_ZBRS_RECORD_SELFTESTREPORT_H

#include "Console.h"

#include "zbrs/Record/Record.h"

namespace zbrs {

/// The hidden flag with which the self-test starts its program.
constexpr const char *SelfTestProgramFlag = "self-test-program";

/// Fails if the source does.
Error runSelfTest(const Console &Out, RecordOptions Options);

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_RECORD_SELFTESTREPORT_H
