//===- OpenEvent.cpp - The system call perf_event_open --------------------===//

#include "zbrs/Pmu/OpenEvent.h"

#include <cerrno>
#include <sys/syscall.h>
#include <unistd.h>

namespace zbrs {

static FileDescriptor openWithFlags(perf_event_attr Attr, int Target, int Cpu,
                                    int Leader, unsigned long Flags) {
  Attr.size = sizeof(Attr);
  auto Open = [&] {
    return FileDescriptor(int(::syscall(SYS_perf_event_open, &Attr, Target, Cpu,
                                        Leader, Flags | PERF_FLAG_FD_CLOEXEC)));
  };
  if (FileDescriptor Event = Open(); Event || errno != EOPNOTSUPP)
    return Event;
  // While a guest has a mediated PMU, the host's core events must keep out of
  // guests (mediated_pmu_account_event). It is no default, as IBS refuses it.
  Attr.exclude_guest = true;
  FileDescriptor Event = Open();
  errno = EOPNOTSUPP;
  return Event;
}

FileDescriptor openEvent(perf_event_attr Attr, pid_t Tid, int Cpu, int Leader) {
  return openWithFlags(Attr, Tid, Cpu, Leader, /*Flags=*/0);
}

FileDescriptor openCgroupEvent(const perf_event_attr &Attr, int Cgroup,
                               int Cpu) {
  return openWithFlags(Attr, Cgroup, Cpu, /*Leader=*/-1, PERF_FLAG_PID_CGROUP);
}

} // namespace zbrs
