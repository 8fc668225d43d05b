#include "library.hpp"

#include <numeric>
#include <thread>
#include <unistd.h>

namespace {

ssize_t (*volatile write_function)(int, const void*, size_t) = write;

struct sigaction earlier_action;
volatile int* fault_count = nullptr;

void count_and_pass_on(int signal, siginfo_t* info, void* context) {
  *fault_count = *fault_count + 1;
  if (earlier_action.sa_flags & SA_SIGINFO)
    earlier_action.sa_sigaction(signal, info, context);
  else
    earlier_action.sa_handler(signal);
}

} // namespace

ssize_t plain_read(int file, void* data, size_t size) { return read(file, data, size); }
ssize_t plain_write(int file, const void* data, size_t size) { return write_function(file, data, size); }

unsigned plain_sum(const unsigned char* bytes, size_t size) {
  unsigned sum = 0;
  std::thread([&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    sum = std::accumulate(bytes, bytes + size, 0U);
  }).join();
  return sum;
}

void plain_count_faults(volatile int* count) {
  fault_count = count;
  struct sigaction action{};
  action.sa_sigaction = count_and_pass_on;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &earlier_action);
}
