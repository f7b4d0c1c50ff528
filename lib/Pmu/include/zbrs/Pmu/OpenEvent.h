//===- OpenEvent.h - The system call perf_event_open ----------------------===//

#ifndef ZBRS_PMU_OPENEVENT_H
#define ZBRS_PMU_OPENEVENT_H

#include "zbrs/Support/FileDescriptor.h"

#include <linux/perf_event.h>
#include <sys/types.h>

namespace zbrs {

/// -1 stands for any task, any CPU, or no group. On failure errno has the
/// cause.
FileDescriptor openEvent(perf_event_attr Attr, pid_t Tid, int Cpu = -1,
                         int Leader = -1);

/// The same, for the tasks in and below the directory \p Cgroup.
FileDescriptor openCgroupEvent(const perf_event_attr &Attr, int Cgroup,
                               int Cpu);

} // namespace zbrs

#endif // ZBRS_PMU_OPENEVENT_H
