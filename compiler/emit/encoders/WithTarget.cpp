// LLVM's own SPIR-V target runs in a child process, for two reasons. LLVM 22
// keeps its block labels in a static table that it never clears, so a second
// module in the same process gets the first one's ids. And it ends the process
// on any input that it dislikes, where Ferry owes the user an error with a
// line. Meanwhile the compiler goes on with the next form.

#include "emit/SPIRVEncoder.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Target/TargetMachine.h"

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

/// Writes the module, or else a message, to Output.
[[noreturn]] static void encodeAndExit(Module &M, const Triple &Target,
                                       int Output) {
  // The compiler's own handlers would remove its output file.
  for (int Signal : {SIGSEGV, SIGABRT, SIGILL, SIGBUS, SIGFPE, SIGTRAP})
    std::signal(Signal, SIG_DFL);
  raw_fd_ostream Stream(Output, /*shouldClose=*/false, /*unbuffered=*/true);
  auto Fail = [](void *To, const char *Reason, bool) {
    *static_cast<raw_fd_ostream *>(To) << Reason;
    _exit(1);
  };
  remove_fatal_error_handler();
  install_fatal_error_handler(Fail, &Stream);

  std::string Problem;
  const class Target *Backend = TargetRegistry::lookupTarget(Target, Problem);
  if (!Backend)
    Fail(&Stream, Problem.c_str(), false);
  // No optimisation, which could make the IR less portable again.
  std::unique_ptr<TargetMachine> Machine(Backend->createTargetMachine(
      Target, "", "", {}, std::nullopt, std::nullopt, CodeGenOptLevel::None));
  M.setTargetTriple(Target);
  M.setDataLayout(Machine->createDataLayout());
  SmallString<0> Words;
  raw_svector_ostream Buffer(Words);
  legacy::PassManager Passes;
  Machine->addPassesToEmitFile(Passes, Buffer, nullptr,
                               CodeGenFileType::ObjectFile);
  Passes.run(M);
  Stream << Words;
  _exit(0);
}

static std::string awaitModule(pid_t Child, int Input, std::string &Problem) {
  SmallString<0> Bytes;
  if (Error Failure = sys::fs::readNativeFileToEOF(Input, Bytes))
    Problem = toString(std::move(Failure));
  close(Input);
  int Status = 0;
  if (sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0) > 0 && Status != 0)
    Problem = WIFEXITED(Status) ? std::string(Bytes) : "it crashed";
  return Problem.empty() ? std::string(Bytes) : std::string();
}

static ferry::PendingSPIRV failure(std::string Reason) {
  return [Reason = std::move(Reason)](std::string &Problem) {
    Problem = Reason;
    return std::string();
  };
}

ferry::PendingSPIRV ferry::encodeSPIRV(Module &M, StringRef Version) {
  Triple Target("spirv64v" + Version + "-unknown-unknown");
  int Pipe[2];
  if (pipe(Pipe) != 0)
    return failure(sys::StrError());
  pid_t Child = fork();
  if (Child == 0) {
    // So that it ends if the compiler does.
    close(Pipe[0]);
    encodeAndExit(M, Target, Pipe[1]);
  }
  std::string Reason = sys::StrError();
  close(Pipe[1]);
  if (Child < 0) {
    close(Pipe[0]);
    return failure(Reason);
  }
  return [Child, Input = Pipe[0]](std::string &Problem) {
    return awaitModule(Child, Input, Problem);
  };
}
