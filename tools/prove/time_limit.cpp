#include "time_limit.hpp"

#include "commands.hpp"
#include "kernel.hpp"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <csignal>
#include <cstring>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ferry::prove {

namespace {

/// The timer's signal ends the process, and so does the end of its parent.
[[noreturn]] void work_in_child(std::chrono::microseconds limit, const std::function<std::string()>& work,
                                int output) noexcept {
  const itimerval timer{.it_interval = {}, .it_value = {limit.count() / 1'000'000, limit.count() % 1'000'000}};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGALRM, SIG_DFL);
  setitimer(ITIMER_REAL, &timer, nullptr);
  llvm::raw_fd_ostream(output, /*shouldClose=*/true) << work();
  _exit(0);
}

} // namespace

std::string run_until(std::chrono::steady_clock::time_point end, const std::function<std::string()>& work) {
  constexpr const char* too_late = "the time limit was reached";
  const auto left = std::chrono::ceil<std::chrono::microseconds>(end - std::chrono::steady_clock::now());
  if (left.count() <= 0) throw undecided(too_late);

  int ends[2];
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0) throw error(std::string("cannot start the solver's process: ") + std::strerror(errno));
  if (child == 0) work_in_child(left, work, ends[1]);
  close(ends[1]);
  const auto text = llvm::MemoryBuffer::getOpenFile(ends[0], "the solver's answer", /*FileSize=*/-1);
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) throw undecided(too_late);
  if (WIFSIGNALED(status)) throw undecided(std::string("the solver stopped: ") + strsignal(WTERMSIG(status)));
  if (!text) throw error("cannot read the solver's answer: " + text.getError().message());
  return (*text)->getBuffer().str();
}

} // namespace ferry::prove
