// A server that answers on the Unix socket "socket", and its client:
//   server serve [MODE]     server ask REQUESTS
// It writes its pid to "pid". With no mode, it has no handler for SIGTERM.

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const struct sockaddr_un Address = {AF_UNIX, "socket"};
static volatile unsigned Sum;

__attribute__((noipa)) void answer(void) {
  for (unsigned I = 0; I < 300000; ++I)
    if (I % 7 == 0)
      Sum += I;
}

__attribute__((noipa)) void digest(void) {
  for (unsigned I = 0; I < 300000; ++I)
    Sum ^= I;
}

static int ask(int Socket, long Requests) {
  if (connect(Socket, (const struct sockaddr *)&Address, sizeof(Address)))
    return 1;
  for (char Byte = 0; Requests--; digest())
    if (write(Socket, &Byte, 1) != 1 || read(Socket, &Byte, 1) != 1)
      return 1;
  return 0;
}

static void leave(int Signal) { _exit(Signal); }

static int serve(int Socket, const char *Mode) {
  if (!strcmp(Mode, "detach") && (fork() || setsid() < 0))
    return 0;
  if (!strcmp(Mode, "handle"))
    signal(SIGTERM, leave);
  FILE *Pid = fopen("pid", "w");
  if (!Pid || fprintf(Pid, "%d\n", getpid()) < 0 || fclose(Pid))
    return 1;
  usleep(50000);
  unlink(Address.sun_path);
  if (bind(Socket, (const struct sockaddr *)&Address, sizeof(Address)) ||
      listen(Socket, 1))
    return 1;
  for (int Client; (Client = accept(Socket, NULL, NULL)) >= 0; close(Client))
    for (char Byte; read(Client, &Byte, 1) == 1;) {
      if (!strcmp(Mode, "die"))
        return 3;
      answer();
      send(Client, &Byte, 1, MSG_NOSIGNAL);
    }
  return 1;
}

int main(int Argc, char **Argv) {
  int Socket = socket(AF_UNIX, SOCK_STREAM, 0);
  const char *Last = Argv[Argc - 1];
  return Argc > 2 && !strcmp(Argv[1], "ask")
             ? ask(Socket, strtol(Last, NULL, 10))
             : serve(Socket, Last);
}
