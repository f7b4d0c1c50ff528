//===- StopGuard.cpp - Continues a thread if the recorder dies ------------===//

#include "StopGuard.h"

#include <csignal>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace zbrs {

static bool sendDescriptors(int Socket, const std::array<int, 2> &Files) {
  alignas(cmsghdr) char Control[CMSG_SPACE(sizeof(Files))] = {};
  msghdr Message{.msg_control = Control, .msg_controllen = sizeof(Control)};
  cmsghdr *Header = CMSG_FIRSTHDR(&Message);
  Header->cmsg_len = CMSG_LEN(sizeof(Files));
  Header->cmsg_level = SOL_SOCKET;
  Header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(Header), Files.data(), sizeof(Files));
  return ::sendmsg(Socket, &Message, 0) == 0;
}

StopGuard::StopGuard() {
  std::array<int, 2> Ends, Sockets;
  if (::pipe2(Ends.data(), O_CLOEXEC) != 0)
    return;
  Pipe = {FileDescriptor(Ends[0]), FileDescriptor(Ends[1])};
  for (int End : Ends)
    if (::fcntl(End, F_SETSIG, SIGCONT) != 0 ||
        ::fcntl(End, F_SETFL, O_ASYNC) != 0)
      return;
  if (::socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, Sockets.data()) != 0)
    return;
  FileDescriptor Sender(Sockets[0]), Receiver(Sockets[1]);
  if (sendDescriptors(Sender.get(), Ends))
    Holder = std::move(Receiver);
}

void StopGuard::protect(pid_t Tid) const {
  f_owner_ex Owner{F_OWNER_TID, Tid};
  for (const FileDescriptor &End : Pipe)
    ::fcntl(End.get(), F_SETOWN_EX, &Owner);
}

} // namespace zbrs
