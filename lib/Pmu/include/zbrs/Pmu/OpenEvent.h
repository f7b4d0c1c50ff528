//===- OpenEvent.h - The system call perf_event_open ----------------------===//

#ifndef ZBRS_PMU_OPENEVENT_H
#define ZBRS_PMU_OPENEVENT_H

#include "zbrs/Support/FileDescriptor.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace zbrs {

/// -1 stands for any task, any CPU, or no group. On failure errno has the
/// cause.
inline FileDescriptor openEvent(perf_event_attr Attr, pid_t Tid, int Cpu = -1,
                                int Leader = -1) {
  Attr.size = sizeof(Attr);
  return FileDescriptor(int(::syscall(SYS_perf_event_open, &Attr, Tid, Cpu,
                                      Leader, PERF_FLAG_FD_CLOEXEC)));
}

} // namespace zbrs

#endif // ZBRS_PMU_OPENEVENT_H
