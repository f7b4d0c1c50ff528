// forbid CALL COMMAND...: runs a command as a container that forbids one system
// call would.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef ACTION
#define ACTION (SECCOMP_RET_ERRNO | EPERM)
#endif

int main(int Argc, char **Argv) {
  int Call = !strcmp(Argv[1], "ptrace")            ? SYS_ptrace
             : !strcmp(Argv[1], "perf_event_open") ? SYS_perf_event_open
                                                   : SYS_process_vm_readv;
  struct sock_filter Rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, Call, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, ACTION),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, Rules});
  return execvp(Argv[2], Argv + 2);
}
