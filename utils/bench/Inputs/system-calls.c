// Keeps the kernel busy with files in a directory, and with pipes, sockets,
// memory, signals and processes: system-calls DIRECTORY ROUNDS

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(Call) ((Call) < 0 ? err(1, #Call) : (void)0)

static char Buffer[512];

static void useFiles(int Round) {
  char Name[32];
  struct stat Status;
  snprintf(Name, sizeof(Name), "file%d", Round % 16);
  int File = open(Name, O_RDWR | O_CREAT, 0600);
  CHECK(write(File, Buffer, sizeof(Buffer)));
  CHECK(pread(File, Buffer, sizeof(Buffer), 0));
  CHECK(fstat(File, &Status));
  CHECK(close(File));
  CHECK(stat(Name, &Status));
  if (Round % 3 == 0)
    CHECK(unlink(Name));
  DIR *Listing = opendir(".");
  while (readdir(Listing))
    ;
  CHECK(closedir(Listing));
}

static void pass(const int Ends[2]) {
  struct pollfd Polled = {Ends[0], POLLIN, 0};
  CHECK(write(Ends[1], Buffer, sizeof(Buffer)));
  CHECK(poll(&Polled, 1, -1));
  CHECK(read(Ends[0], Buffer, sizeof(Buffer)));
}

static void useMemory(void) {
  enum { Size = 4 << 12 };
  char *Pages = mmap(0, Size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Pages[0] = Pages[Size - 1] = 1;
  CHECK(munmap(Pages, Size));
}

static void ignore(int Signal) { (void)Signal; }

int main(int Count, char **Arguments) {
  int Pipe[2], Sockets[2];
  if (Count != 3)
    errx(2, "usage: system-calls DIRECTORY ROUNDS");
  CHECK(chdir(Arguments[1]));
  CHECK(pipe(Pipe));
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, Sockets));
  signal(SIGUSR1, ignore);
  for (int Round = atoi(Arguments[2]); Round; --Round) {
    useFiles(Round);
    pass(Pipe);
    pass(Sockets);
    useMemory();
    raise(SIGUSR1);
    if (Round % 64 == 0 && fork() == 0)
      _exit(0);
    wait(NULL);
  }
}
