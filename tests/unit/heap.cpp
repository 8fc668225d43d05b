// The managed heap, called directly: this program's `malloc` stays the C library's.
#include <ferry/runtime/heap/owners.hpp>
#include <ferry/runtime/heap/thread_cache.hpp>

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <csignal>
#include <dlfcn.h>
#include <mutex>
#include <random>
#include <sys/wait.h>
#include <thread>

using namespace ferry::detail;

namespace {

constexpr std::size_t kib = 1024, mib = 1024 * kib;
managed_heap& heap = managed_heap::instance();

void* allocate(std::size_t size, block_owner owner = block_owner::program) {
  void* const block = heap.allocate(size, least_alignment, owner);
  REQUIRE(block);
  return block;
}

bool is_filled(const void* block, std::size_t size, unsigned char value) {
  const auto* const bytes = static_cast<const unsigned char*>(block);
  return size == 0 || (bytes[0] == value && std::memcmp(bytes, bytes + 1, size - 1) == 0);
}

std::size_t resident_bytes(interval pages) {
  std::vector<unsigned char> states(divide_up(pages.size(), getpagesize()));
  REQUIRE(mincore(as_pointer(pages.begin), pages.size(), states.data()) == 0);
  return std::ranges::count_if(states, [](unsigned char state) { return state & 1; }) * getpagesize();
}

/// The status of a child that runs `action`, without Catch2's handler or any message.
int status_of_child(auto action) {
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGABRT, SIG_DFL);
    close(STDERR_FILENO);
    alarm(60);
    action();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

bool aborts(auto action) {
  const int status = status_of_child(action);
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

/// Keeps the spans that retire while it lives.
struct retirements : immovable {
  retirements() {
    heap.on_retire = [](const heap_span& span) { spans.push_back(span); };
  }
  ~retirements() {
    heap.on_retire = nullptr;
    for (const heap_span& span : std::exchange(spans, {})) heap.reuse(span);
  }
  static inline std::vector<heap_span> spans;
};

const std::size_t all_kinds_of_sizes[] = {
    0, 1, 15, 16, 255, 256, 4096, 32 * kib, 36 * kib, 64 * kib - 1, 64 * kib, 1 * mib, 4 * mib - 1, 4 * mib, 40 * mib};

} // namespace

TEST_CASE("each small size gets the least class that has a byte to spare") {
  bool holds = true;
  for (std::size_t size = 0; is_small(size); ++size) {
    const std::size_t index = class_for(size);
    holds &= size_classes[index].size > size && (index == 0 || size_classes[index - 1].size <= size);
  }
  CHECK(holds);
  for (const size_class& one : size_classes) {
    CHECK(one.blocks <= most_blocks_in_slab);
    for (std::size_t offset = 0; offset < one.slab_size(); offset += 8)
      holds &= one.index_at(offset) == offset / one.size &&
               one.starts_block(offset) == (offset % one.size == 0 && offset / one.size < one.blocks);
    CHECK(holds);
  }
}

TEST_CASE("a block is found from its start, its middle and just past its end") {
  for (const std::size_t size : all_kinds_of_sizes) {
    CAPTURE(size);
    for (void* block : {allocate(size), allocate(size), allocate(size)}) {
      const std::uintptr_t begin = address_of(block);
      const interval found = heap.block_at(begin);
      CHECK(found.begin == begin);
      CHECK(found.size() >= size);
      CHECK(heap.in_use().covers(found));
      CHECK(managed_heap::holds(begin));
      for (const std::uintptr_t address : {begin + size / 2, begin + size, found.end})
        CHECK(heap.block_at(address) == found);
      CHECK(heap.block_at(found.end + 1) != found);
      heap.free(block);
      if (!is_small(size)) CHECK(heap.block_at(begin).empty());
    }
  }
  const int local = 0;
  CHECK(!managed_heap::holds(address_of(&local)));
  for (const std::uintptr_t address : {std::uintptr_t{0}, address_of(&local), heap.addresses().end - 1}) {
    CHECK(heap.block_at(address).empty());
    CHECK(!heap.watch(address));
  }
}

TEST_CASE("blocks have the alignment that is asked for") {
  for (std::size_t alignment = 1; alignment <= 64 * mib; alignment *= 2)
    for (const std::size_t size : {std::size_t{0}, std::size_t{100}, alignment, 3 * alignment / 2}) {
      CAPTURE(alignment, size);
      void* const blocks[] = {heap.allocate(size, alignment, block_owner::program),
                              heap.allocate(size, alignment, block_owner::program)};
      for (void* block : blocks) {
        CHECK(address_of(block) % std::max(alignment, least_alignment) == 0);
        CHECK(heap.block_at(address_of(block)).size() >= size);
        heap.free(block);
      }
    }
}

TEST_CASE("absurd sizes are refused") {
  void* const block = std::memset(allocate(mib), 7, mib);
  for (const std::size_t size : {SIZE_MAX, SIZE_MAX / 2, heap.addresses().size()}) {
    errno = 0;
    CHECK(!heap.allocate(size, least_alignment, block_owner::program));
    CHECK(errno == ENOMEM);
    CHECK(!heap.reallocate(block, size));
  }
  CHECK(!heap.allocate(1, SIZE_MAX / 2 + 1, block_owner::program));
  CHECK(is_filled(block, mib, 7));
  heap.free(block);
}

TEST_CASE("a span tells its owner and its segment") {
  for (const std::size_t size : all_kinds_of_sizes)
    for (const block_owner owner : {block_owner::program, block_owner::library, block_owner::c_library}) {
      CAPTURE(size);
      void* const block = allocate(size, owner);
      const heap_span span = heap.watch(address_of(block) + size).value();
      CHECK(span.owner == owner);
      CHECK(span.is_slab == is_small(size));
      CHECK(span.used.covers(heap.block_at(address_of(block))));
      CHECK(span.bytes == interval{span.used.begin, round_up(span.used.end, chunk_size)});
      CHECK(span.bytes.begin % chunk_size == 0);
      CHECK(span.segment.covers(span.bytes));
      CHECK(span.segment.begin % huge_page_size == 0);
      CHECK(span.segment.size() == (size < largest_shared_span ? shared_segment_size : span.bytes.size()));
      heap.free(block);
    }
}

TEST_CASE("a watched span is left alone from its retirement to its reuse") {
  for (const std::size_t size : {std::size_t{3000}, 100 * kib, 80 * mib}) {
    CAPTURE(size);
    const retirements retired;
    void* const block = std::memset(allocate(size), 9, size);
    const heap_span span = heap.watch(address_of(block)).value();
    heap.free(block);
    REQUIRE(retired.spans.size() == 1);
    CHECK(retired.spans[0].bytes == span.bytes);
    CHECK(!heap.watch(address_of(block)));
    void* const other = allocate(size);
    CHECK(!span.bytes.overlaps(heap.block_at(address_of(other))));
    heap.free(other);
    CHECK(is_filled(block, size, 9));
    CHECK(retired.spans.size() == 1);
  }
}

TEST_CASE("a slab retires with its last block, and is not watched in its next life") {
  static int count = 0;
  heap.on_retire = [](const heap_span& span) {
    ++count;
    heap.reuse(span);
  };
  void *const first = allocate(700), *const second = allocate(700);
  CHECK(heap.watch(address_of(first)).value().bytes.holds(address_of(second)));
  heap.free(first);
  CHECK(count == 0);
  heap.free(second);
  CHECK(count == 1);
  heap.free(allocate(700));
  CHECK(count == 1);
  heap.on_retire = nullptr;
}

TEST_CASE("allocating and freeing touch no block") {
  const auto churn = [] {
    std::vector<void*> blocks;
    for (int round = 0; round < 300; ++round)
      for (const std::size_t size : all_kinds_of_sizes)
        if (size < mib || round < 3) blocks.push_back(cached_heap::allocate(size, 16, block_owner::library));
    for (void* block : blocks) cached_heap::free(block);
  };
  CHECK(status_of_child([&] {
          churn();
          if (mprotect(as_pointer(heap.in_use().begin), heap.in_use().size(), PROT_NONE) != 0) _exit(1);
          churn();
        }) == 0);
}

TEST_CASE("realloc keeps the bytes and the owner") {
  std::size_t size = 1;
  void* block = std::memset(allocate(size, block_owner::c_library), 1, size);
  unsigned char value = 1;
  for (const std::size_t next : {std::size_t{10}, 5 * kib, 50 * kib, 300 * kib, 200 * kib, 5 * mib, 6 * mib, 70 * mib,
                                 100 * mib, 3 * mib, 9 * mib, std::size_t{20}}) {
    CAPTURE(size, next);
    // The next block may well stand in its way.
    void* const neighbour = allocate(size);
    block = heap.reallocate(block, next);
    CHECK(is_filled(block, std::min(size, next), value));
    CHECK(heap.block_at(address_of(block) + next).begin == address_of(block));
    CHECK(owner_of_bin(heap.label_at(address_of(block)).bin) == block_owner::c_library);
    size = next;
    std::memset(block, ++value, size);
    heap.free(neighbour);
  }
  heap.free(block);
}

TEST_CASE("a large block changes its size in place, unless it is watched") {
  for (const std::size_t size : {2 * mib, 20 * mib}) {
    const retirements retired;
    void* const block = allocate(size);
    CHECK(heap.reallocate(block, size / 2) == block);
    CHECK(heap.block_at(address_of(block) + size - 1).empty());
    CHECK(heap.reallocate(block, size) == block);
    const heap_span span = heap.watch(address_of(block)).value();
    CHECK(heap.reallocate(block, size / 2) == block);
    CHECK(heap.watch(address_of(block)).value().used == span.used);
    void* const moved = heap.reallocate(block, span.used.size());
    CHECK(moved != block);
    CHECK(retired.spans.size() == 1);
    heap.free(moved);
  }
}

TEST_CASE("zeroed blocks are zeros, and new ones take no memory") {
  for (const std::size_t size : all_kinds_of_sizes) {
    heap.free(std::memset(allocate(size), 5, size));
    void* const block = heap.allocate(size, least_alignment, block_owner::program, block_contents::zeros);
    CHECK(is_filled(block, size, 0));
    heap.free(block);
  }
  const std::size_t size = 200 * mib;
  void* const block = heap.allocate(size, least_alignment, block_owner::program, block_contents::zeros);
  const interval pages = interval::at(address_of(block), size);
  CHECK(resident_bytes(pages) == 0);
  heap.free(std::memset(block, 1, size));
  CHECK(resident_bytes(pages) < size / 2);
}

TEST_CASE("a second free, or a free of no block, ends the process") {
  for (const std::size_t size : {std::size_t{40}, 100 * kib, 8 * mib}) {
    CAPTURE(size);
    void *const neighbour = allocate(size), *const block = allocate(size);
    CHECK(aborts([&] { heap.free(block), heap.free(block); }));
    CHECK(aborts([&] { heap.free(static_cast<char*>(block) + 16); }));
    CHECK(aborts([&] {
      void* const cached = cached_heap::allocate(size, least_alignment, block_owner::program);
      cached_heap::free(cached), cached_heap::free(cached);
    }));
    heap.free(block);
    heap.free(neighbour);
  }
}

TEST_CASE("an ending thread gives its cache back, and can still free afterwards") {
  const retirements retired;
  pthread_key_t key{};
  std::thread([&] {
    void* const blocks[] = {cached_heap::allocate(900, 16, block_owner::c_library),
                            cached_heap::allocate(900, 16, block_owner::c_library)};
    heap.watch(address_of(blocks[0]));
    cached_heap::free(blocks[0]);
    // A later key's destructor runs after the cache's.
    pthread_key_create(&key, cached_heap::free);
    pthread_setspecific(key, blocks[1]);
  }).join();
  pthread_key_delete(key);
  CHECK(retired.spans.size() == 1);
}

TEST_CASE("threads allocate, resize, watch and free each other's blocks") {
  struct place {
    std::mutex mutex;
    void* block = nullptr;
    std::size_t size = 0;
    unsigned char value = 0;
  };
  std::vector<place> places(500);
  std::atomic<int> wrong{0};
  const auto work = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int step = 0; step < 8000; ++step) {
      const std::size_t limit = random() % 300 == 0 ? 9 * mib : std::size_t{16} << random() % 15;
      const std::size_t size = 1 + random() % limit;
      place& here = places[random() % places.size()];
      const std::lock_guard lock(here.mutex);
      wrong += !is_filled(here.block, here.size, here.value);
      if (here.block && step % 3 == 0) {
        here.block = cached_heap::reallocate(here.block, size);
        wrong += !is_filled(here.block, std::min(size, here.size), here.value);
      } else {
        cached_heap::free(here.block);
        const block_contents contents = step % 2 ? block_contents::zeros : block_contents::any;
        here.block = cached_heap::allocate(size, 16, static_cast<block_owner>(random() % block_owner_count), contents);
        wrong += contents == block_contents::zeros && !is_filled(here.block, size, 0);
      }
      here.size = size;
      here.value = random();
      std::memset(here.block, here.value, size);
      wrong += heap.block_at(address_of(here.block) + size).begin != address_of(here.block);
      // A launch's scan comes upon any address, whatever other threads are doing there.
      const std::uintptr_t any = heap.in_use().begin + random() % heap.in_use().size();
      if (const interval found = heap.block_at(any); !found.empty()) wrong += !found.holds(any);
      if (const auto span = heap.watch(any)) wrong += !span->bytes.holds(any);
    }
  };
  std::vector<std::thread> threads(4);
  for (unsigned i = 0; i < threads.size(); ++i) threads[i] = std::thread(work, i);
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);
  for (const place& one : places) heap.free(one.block);
}

TEST_CASE("a child of fork can use the heap, whatever other threads were doing") {
  const auto use_every_lock = [] {
    for (const std::size_t size : {std::size_t{50}, 100 * kib, 5 * mib})
      heap.free(heap.allocate(size, least_alignment, block_owner::program));
  };
  const auto in_first_shard = [&] {
    heap_ticket = 1;
    use_every_lock();
  };
  std::atomic<bool> is_done{false};
  std::thread other([&] {
    while (!is_done) in_first_shard();
  });
  for (int round = 0; round < 30; ++round) CHECK(status_of_child(in_first_shard) == 0);
  is_done = true;
  other.join();
}

TEST_CASE("the thread that forks passes a lock that it holds for the fork, and no other does") {
  heap_lock lock;
  lock.hold_for_fork();
  std::atomic<bool> has_passed{false};
  std::thread other([&] {
    const heap_guard guard(lock);
    has_passed = true;
  });
  {
    const heap_guard guard(lock);
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK(!has_passed);
  lock.release_after_fork();
  other.join();
  CHECK(has_passed);
}

TEST_CASE("code has the owner of its module") {
  const auto address_in_libc = address_of(std::strerror(EINVAL));
  const interval executable = find_module([](interval) { return true; }).addresses;
  CHECK(executable == module_around(address_of(all_kinds_of_sizes)).addresses);
  code_owner_map owners;
  owners.note_system(executable, module_around(address_in_libc).addresses, {});
  CHECK(owners.owner_of(executable.begin) == block_owner::program);
  CHECK(owners.owner_of(address_in_libc) == block_owner::c_library);
  const interval library = interval::at(4096, 4096);
  CHECK(owners.owner_of(library.begin) == block_owner::library);
  owners.note_program(library);
  CHECK(owners.owner_of(library.end - 1) == block_owner::program);
  CHECK(owners.owner_of(library.end) == block_owner::library);
}

TEST_CASE("a module that the runtime has loaded is a driver") {
  code_owner_map owners, later;
  owners.note_system({}, {}, {});
  void* const module = dlopen("libresolv.so.2", RTLD_NOW);
  REQUIRE(module);
  const std::uintptr_t loaded = address_of(dlsym(module, "ns_get16")), linked = address_of(std::strerror(EINVAL));
  later.note_system({}, {}, {});
  {
    const runtime_scope in_runtime;
    CHECK(!owners.owner_of(loaded));
    CHECK(owners.owner_of(linked) == block_owner::library);
    CHECK(later.owner_of(loaded) == block_owner::library);
  }
  CHECK(!owners.owner_of(loaded));
  CHECK(is_named_as_driver("/usr/lib/libcuda.so.1"));
  CHECK(!is_named_as_driver("/home/mca_user/libmesh.so"));
}
