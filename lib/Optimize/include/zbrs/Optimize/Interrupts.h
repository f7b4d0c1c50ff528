//===- Interrupts.h - Ends the job in good order on a signal --------------===//
//
// A signal is only noted, and passed on to the running child. The job then
// fails in the ordinary way, so that destructors remove its temporary files.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_OPTIMIZE_INTERRUPTS_H
#define ZBRS_OPTIMIZE_INTERRUPTS_H

#include "zbrs/Support/Failure.h"

#include <sys/types.h>

namespace zbrs {

/// From now on, the signals that ask a process to end are noted instead.
void deferInterrupts();
/// Returns the signal that was noted, or 0.
int pendingInterrupt();
void noteInterrupt(int Signal);
/// Fails if a signal was noted.
Error checkInterrupt();
/// Names the child that is to get such signals too; 0 for none.
void shareInterruptsWith(pid_t Child);

} // namespace zbrs

#endif // ZBRS_OPTIMIZE_INTERRUPTS_H
