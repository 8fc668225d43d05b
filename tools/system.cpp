#include "system.hpp"

#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <iostream>
#include <memory>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ferry::tools {

namespace {

ending wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) ? ending{.status = WEXITSTATUS(status)} : ending{.signal = WTERMSIG(status)};
}

/// The timer's signal ends the process, and so does the end of its parent.
[[noreturn]] void work_in_child(std::chrono::microseconds limit, const std::function<int()>& work,
                                std::optional<int>& result) noexcept {
  const itimerval timer{.it_interval = {}, .it_value = {limit.count() / 1'000'000, limit.count() % 1'000'000}};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGALRM, SIG_DFL);
  setitimer(ITIMER_REAL, &timer, nullptr);
  result = work();
  std::cout.flush();
  _exit(0);
}

/// An empty result, in memory that this process shares with those that it forks.
std::shared_ptr<std::optional<int>> shared_result() {
  constexpr std::size_t size = sizeof(std::optional<int>);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {new (memory) std::optional<int>, [](void* mapped) { munmap(mapped, size); }};
}

} // namespace

std::string ending::cause() const {
  return signal != 0 ? strsignal(signal) : "the process exited with status " + std::to_string(status);
}

std::string read_whole(const std::string& path) {
  std::error_code problem;
  const std::uintmax_t size = std::filesystem::file_size(path, problem);
  std::string bytes(problem ? 0 : size, '\0');
  if (problem || !std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
    throw error("cannot read the file '" + path + "'");
  return bytes;
}

int run_program(const command_line& program, const std::vector<std::pair<std::string, std::string>>& settings,
                const redirection* files) {
  for (const auto& [name, value] : settings) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  for (const std::string& word : program) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (files) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, files->input.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, files->output.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
  }
  pid_t child = 0;
  const int problem = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) throw error("cannot run '" + program[0] + "': " + std::strerror(problem));
  // Ctrl-C ends the program, and what it did so far is still reported.
  const auto handler = std::signal(SIGINT, SIG_IGN);
  const ending end = wait_for(child);
  std::signal(SIGINT, handler);
  return end.signal != 0 ? 128 + end.signal : end.status;
}

ending run_apart(std::chrono::microseconds limit, const std::function<int()>& work) {
  // A timer of no time would never ring.
  if (limit.count() <= 0) return {.signal = SIGALRM};
  std::cout.flush();
  const auto result = shared_result();
  const pid_t child = fork();
  if (child < 0) throw error(std::string("cannot start a process: ") + std::strerror(errno));
  if (child == 0) work_in_child(limit, work, *result);
  ending end = wait_for(child);
  end.result = *result;
  return end;
}

void lift_time_limit() {
  const itimerval never{};
  setitimer(ITIMER_REAL, &never, nullptr);
}

temporary_folder::temporary_folder() {
  std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "ferry-XXXXXX";
  if (!mkdtemp(name.data())) throw error("cannot make the folder '" + name + "': " + std::strerror(errno));
  path = name;
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

} // namespace ferry::tools
