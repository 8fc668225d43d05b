#include "emit/encoders/Workshop.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace ferry;

namespace {

/// A message of one byte that carries a descriptor.
struct Envelope {
  char Byte = 0;
  iovec Body{&Byte, 1};
  alignas(cmsghdr) char Space[CMSG_SPACE(sizeof(int))] = {};
  msghdr Header{nullptr, 0, &Body, 1, Space, sizeof Space, 0};

  bool send(int Socket, int Descriptor) {
    cmsghdr *Part = CMSG_FIRSTHDR(&Header);
    Part->cmsg_level = SOL_SOCKET;
    Part->cmsg_type = SCM_RIGHTS;
    Part->cmsg_len = CMSG_LEN(sizeof Descriptor);
    std::memcpy(CMSG_DATA(Part), &Descriptor, sizeof Descriptor);
    return sys::RetryAfterSignal(-1, sendmsg, Socket, &Header, MSG_NOSIGNAL) >
           0;
  }

  /// Nothing once the other end is closed.
  std::optional<int> receive(int Socket) {
    if (sys::RetryAfterSignal(-1, recvmsg, Socket, &Header, 0) <= 0 ||
        !CMSG_FIRSTHDR(&Header))
      return {};
    int Descriptor = -1;
    std::memcpy(&Descriptor, CMSG_DATA(CMSG_FIRSTHDR(&Header)),
                sizeof Descriptor);
    return Descriptor;
  }
};

} // namespace

[[noreturn]] static void runJob(Workshop::Worker Work, int Job) {
  SmallString<0> Request;
  if (!errorToBool(sys::fs::readNativeFileToEOF(Job, Request))) {
    raw_fd_ostream Reply(Job, /*shouldClose=*/false, /*unbuffered=*/true);
    Work(Request, Reply);
  }
  _exit(0);
}

[[noreturn]] static void serve(Workshop::Worker Work, int Control) {
  // The compiler's own handlers would remove its output file.
  for (int Signal = 1; Signal < SIGRTMIN; ++Signal)
    std::signal(Signal, SIG_DFL);
  // So that jobs leave no trace as they end.
  std::signal(SIGCHLD, SIG_IGN);
  while (std::optional<int> Job = Envelope().receive(Control)) {
    if (fork() == 0)
      runJob(Work, *Job);
    close(*Job);
  }
  // This returns once no job is left.
  wait(nullptr);
  _exit(0);
}

Workshop::Workshop(Worker Work) {
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0) {
    Problem = errnoAsErrorCode();
    return;
  }
  Server = fork();
  if (Server == 0) {
    close(Ends[0]);
    serve(Work, Ends[1]);
  }
  if (Server < 0)
    Problem = errnoAsErrorCode();
  close(Ends[1]);
  Control = Ends[0];
}

Workshop::~Workshop() {
  close(Control);
  if (Server > 0)
    sys::RetryAfterSignal(-1, waitpid, Server, nullptr, 0);
}

static bool sendAll(int Socket, StringRef Bytes) {
  while (!Bytes.empty()) {
    ssize_t Sent = sys::RetryAfterSignal(-1, send, Socket, Bytes.data(),
                                         Bytes.size(), MSG_NOSIGNAL);
    if (Sent < 0)
      return false;
    Bytes = Bytes.drop_front(Sent);
  }
  return shutdown(Socket, SHUT_WR) == 0;
}

Expected<int> Workshop::start(StringRef Request) const {
  int Ends[2];
  if (Problem || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    return errorCodeToError(Problem ? Problem : errnoAsErrorCode());
  bool IsHandedOver = Envelope().send(Control, Ends[1]);
  close(Ends[1]);
  if (IsHandedOver && sendAll(Ends[0], Request))
    return Ends[0];
  Error Failure = errorCodeToError(errnoAsErrorCode());
  close(Ends[0]);
  return Failure;
}

Expected<std::string> Workshop::finish(int Job) {
  SmallString<0> Reply;
  Error Failure = sys::fs::readNativeFileToEOF(Job, Reply);
  close(Job);
  if (Failure)
    return Failure;
  return std::string(Reply);
}
