// The managed heap's `malloc` beside glibc's, in host-only work on all cores. It needs no device.
// Each run is a process of its own, so that it starts with an empty heap and has its own peak of memory.
// Usage: benchmark-allocation [rounds [threads [part of a row's name]]]
#include <ferry/runtime/heap/heap.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <sched.h>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <vector>

extern "C" {
void* glibc_malloc(std::size_t size) noexcept __asm__("__libc_malloc");
void* glibc_realloc(void* block, std::size_t size) noexcept __asm__("__libc_realloc");
void glibc_free(void* block) noexcept __asm__("__libc_free");
}

namespace {

/// Both are called through pointers, so neither is inlined or optimised away.
struct allocator {
  void* (*allocate)(std::size_t);
  void* (*resize)(void*, std::size_t);
  void (*release)(void*);
};
const allocator managed{std::malloc, std::realloc, std::free}, glibc{glibc_malloc, glibc_realloc, glibc_free};
allocator in_use = managed;

template <class T> struct for_containers {
  using value_type = T;
  for_containers() = default;
  template <class U> for_containers(for_containers<U>) {}
  T* allocate(std::size_t count) { return static_cast<T*>(in_use.allocate(count * sizeof(T))); }
  void deallocate(T* block, std::size_t) { in_use.release(block); }
  friend bool operator==(for_containers, for_containers) { return true; }
};
template <class T> using vector = std::vector<T, for_containers<T>>;
using string = std::basic_string<char, std::char_traits<char>, for_containers<char>>;
template <class K, class V> using map = std::map<K, V, std::less<>, for_containers<std::pair<const K, V>>>;

class random_numbers {
public:
  explicit random_numbers(std::uint64_t seed) : state_(seed) {}
  std::size_t below(std::size_t limit) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return (state_ >> 32) * limit >> 32;
  }
  /// From `least` up to that times 2 ^ `doublings`, with each doubling as likely as another.
  std::size_t size(std::size_t least, std::size_t doublings) {
    const std::size_t from = least << below(doublings);
    return from + below(from);
  }

private:
  std::uint64_t state_;
};

/// A block that is written all over, as a program would, and whose ends are read again when it is freed.
struct filled_block {
  unsigned char* bytes = nullptr;
  std::size_t size = 0;

  static filled_block make(std::size_t size) {
    auto* const bytes = static_cast<unsigned char*>(in_use.allocate(size));
    std::memset(bytes, static_cast<int>(size % 251), size);
    return {bytes, size};
  }
  std::uint64_t consume() const {
    if (!bytes) return 0;
    const std::uint64_t sum = bytes[0] + bytes[size - 1];
    in_use.release(bytes);
    return sum;
  }
};

std::size_t thread_count = 1;

// Each piece of work returns a sum of what it read, which must not depend on the allocator.

std::uint64_t replace_at_random(std::size_t thread, std::size_t live, std::size_t steps, auto next_size) {
  random_numbers random(thread);
  vector<filled_block> blocks(live);
  std::uint64_t sum = 0;
  for (std::size_t step = 0; step < steps; ++step) {
    // Low places are chosen most, so some blocks live briefly and others long.
    filled_block& place = blocks[random.below(random.below(live) + 1)];
    sum += place.consume();
    place = filled_block::make(next_size(random));
  }
  for (const filled_block& block : blocks) sum += block.consume();
  return sum;
}

std::uint64_t short_lives(std::size_t thread) {
  return replace_at_random(thread, 64, 10'000'000, [](random_numbers& random) { return random.size(8, 5); });
}

std::uint64_t mixed_small(std::size_t thread) {
  return replace_at_random(thread, 100'000, 2'000'000, [](random_numbers& random) {
    return random.below(50) == 0 ? random.size(512, 6) : random.size(8, 6);
  });
}

/// The sizes for which whole chunks are the worst fit.
std::uint64_t chunk_sized_blocks(std::size_t thread) {
  return replace_at_random(thread, 1'000, 20'000, [](random_numbers& random) { return random.size(32 << 10, 2); });
}

std::uint64_t medium_blocks(std::size_t thread) {
  return replace_at_random(thread, 300, 8'000, [](random_numbers& random) { return random.size(16 << 10, 6); });
}

std::uint64_t large_blocks(std::size_t thread) {
  return replace_at_random(thread, 8, 120, [](random_numbers& random) { return random.size(2 << 20, 4); });
}

std::uint64_t maps_of_strings(std::size_t thread) {
  random_numbers random(thread);
  const auto key = [&] { return string("a name that is long ") + std::to_string(random.below(200'000)).c_str(); };
  std::uint64_t sum = 0;
  for (int round = 0; round < 2; ++round) {
    map<string, string> table;
    for (int step = 0; step < 120'000; ++step) {
      table[key()].append(random.size(8, 5), 'x');
      if (step % 4 == 0) table.erase(key());
    }
    for (const auto& [name, text] : table) sum += name.size() + text.size();
  }
  return sum;
}

std::uint64_t growing_vectors(std::size_t thread) {
  random_numbers random(thread);
  vector<vector<std::uint32_t>> rows(2'000);
  std::uint64_t sum = 0;
  for (int step = 0; step < 6'000; ++step) {
    vector<std::uint32_t> row;
    const std::size_t length = step % 1'000 == 0 ? random.size(1 << 20, 2) : random.size(4, 14);
    for (std::uint32_t i = 0; i < length; ++i) row.push_back(i);
    sum += row[length / 2];
    rows[random.below(rows.size())] = std::move(row);
  }
  return sum;
}

/// Several buffers that grow in turn, a piece at a time, as when logs or messages are collected.
std::uint64_t growing_by_realloc(std::size_t thread) {
  random_numbers random(thread);
  std::uint64_t sum = 0;
  for (int round = 0; round < 4; ++round) {
    filled_block buffers[16];
    for (int step = 0; step < 30'000; ++step) {
      filled_block& buffer = buffers[random.below(random.below(std::size(buffers)) + 1)];
      const std::size_t added = random.size(64, 8);
      buffer.bytes = static_cast<unsigned char*>(in_use.resize(buffer.bytes, buffer.size + added));
      std::memset(buffer.bytes + buffer.size, step, added);
      buffer.size += added;
    }
    for (const filled_block& buffer : buffers) sum += buffer.consume();
  }
  return sum;
}

/// Each thread makes messages, and frees those that another has left in a mailbox.
std::uint64_t passed_between_threads(std::size_t thread) {
  struct mailbox {
    std::mutex mutex;
    vector<filled_block> messages;
  };
  static mailbox mailboxes[512];
  static std::atomic<std::size_t> finished{0};
  random_numbers random(thread);
  std::uint64_t sum = 0;
  const auto exchange = [&](mailbox& box, vector<filled_block> messages) {
    {
      const std::lock_guard lock(box.mutex);
      box.messages.swap(messages);
    }
    for (const filled_block& message : messages) sum += message.consume();
  };
  for (int round = 0; round < 8'000; ++round) {
    vector<filled_block> messages(256);
    for (filled_block& message : messages) message = filled_block::make(random.size(16, 6));
    exchange(mailboxes[random.below(std::size(mailboxes))], std::move(messages));
  }
  if (++finished == thread_count)
    for (mailbox& box : mailboxes) exchange(box, {});
  return sum;
}

using work = std::uint64_t (*)(std::size_t thread);

struct outcome {
  double seconds, mebibytes;
  std::uint64_t sum;
};

[[noreturn]] void fail(const char* what) {
  std::fprintf(stderr, "%s\n", what);
  std::exit(1);
}

outcome run_on_all_threads(work task) {
  std::atomic<std::uint64_t> sum{0};
  std::vector<std::thread> threads(thread_count);
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t i = 0; i < thread_count; ++i) threads[i] = std::thread([&, i] { sum += task(i); });
  for (std::thread& thread : threads) thread.join();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {time.count(), static_cast<double>(usage.ru_maxrss) / 1024, sum};
}

outcome run_in_child(work task, const allocator& chosen) {
  int ends[2];
  if (pipe(ends) != 0) fail("cannot make a pipe");
  outcome result{};
  const pid_t child = fork();
  if (child == 0) {
    in_use = chosen;
    result = run_on_all_threads(task);
    _exit(write(ends[1], &result, sizeof result) == sizeof result ? 0 : 1);
  }
  close(ends[1]);
  if (read(ends[0], &result, sizeof result) != sizeof result) fail("a run has failed");
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return result;
}

double median(int count, auto value_at) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = value_at(i);
  std::ranges::sort(values);
  return values[count / 2];
}

struct ratios {
  double speed, memory;
};

/// Prints one row, of medians. A speed above 1 means that Ferry is the faster, and a memory above 1 that it needs more.
ratios compare(const char* name, work task, int rounds) {
  std::vector<outcome> ours(rounds), theirs(rounds);
  for (int round = 0; round < rounds; ++round) {
    if (round % 2 == 0) ours[round] = run_in_child(task, managed);
    theirs[round] = run_in_child(task, glibc);
    if (round % 2 != 0) ours[round] = run_in_child(task, managed);
    if (ours[round].sum != theirs[round].sum) fail("wrong result: the allocators' sums differ");
  }
  const auto print = [&](const char* contender, const std::vector<outcome>& runs) {
    std::printf(" | %s %7.1f ms %7.1f MiB", contender, median(rounds, [&](int i) { return runs[i].seconds; }) * 1e3,
                median(rounds, [&](int i) { return runs[i].mebibytes; }));
  };
  const ratios result{median(rounds, [&](int i) { return theirs[i].seconds / ours[i].seconds; }),
                      median(rounds, [&](int i) { return ours[i].mebibytes / theirs[i].mebibytes; })};
  std::printf("%-26s", name);
  print("Ferry", ours);
  print("glibc", theirs);
  std::printf(", speed %.3f, memory %.3f\n", result.speed, result.memory);
  std::fflush(stdout);
  return result;
}

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

} // namespace

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 5;
  thread_count = argc > 2 ? std::strtoul(argv[2], nullptr, 10) : usable_cores();
  if (rounds < 1 || thread_count < 1) fail("usage: benchmark-allocation [rounds [threads [part of a row's name]]]");
  if (!ferry::detail::managed_heap::holds(ferry::detail::address_of(std::make_unique<int>().get())))
    fail("this program's malloc is not the managed heap's");
  // glibc gives its main arena to the first thread that asks, which in any program is the main one.
  glibc.release(glibc.allocate(1));

  const std::pair<const char*, work> rows[] = {
      {"small, short lives", short_lives},   {"small, mixed lives", mixed_small},
      {"maps of strings", maps_of_strings},  {"passed between threads", passed_between_threads},
      {"growing vectors", growing_vectors},  {"growing by realloc", growing_by_realloc},
      {"32 to 128 KiB", chunk_sized_blocks}, {"16 KiB to 1 MiB", medium_blocks},
      {"2 to 32 MiB", large_blocks}};
  std::printf("malloc on %zu threads\n", thread_count);
  ratios product{1, 1};
  double count = 0;
  for (const auto& [name, task] : rows) {
    if (argc > 3 && !std::strstr(name, argv[3])) continue;
    const ratios row = compare(name, task, rounds);
    product = {product.speed * row.speed, product.memory * row.memory};
    ++count;
  }
  std::printf("%-26s | speed %.3f, memory %.3f\n", "geometric mean", std::pow(product.speed, 1 / count),
              std::pow(product.memory, 1 / count));
}
