// With ferry-managed, a kernel follows any pointer into the heap, a global or the launching thread's stack.
#include "traffic.hpp"

#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <memory_resource>
#include <sys/mman.h>
#include <thread>

namespace {

u32 small_table[100], neighbour[100];
constexpr size_t large_size = 5 * chunk_bytes / sizeof(u32);
u32 large_table[large_size];
const u32 primes[] = {2, 3, 5, 7, 11, 13};

[[gnu::noinline]] void add_from(u32* to, const u32* from, size_t size) {
  ferry::parallel_for(size, [=](size_t i) { to[i] += from[i]; });
}

/// Each row is reached only through a stored pointer.
[[gnu::noinline]] u32 sum_rows(const u32* const* rows, size_t count, size_t length, u32* sums) {
  ferry::parallel_for(count, [=](size_t i) {
    sums[i] = 0;
    for (size_t k = 0; k < length; ++k) sums[i] += rows[i][k];
  });
  return std::accumulate(sums, sums + count, 0U);
}

u32 sum_rows(const u32* const* rows, size_t count, size_t length) {
  std::vector<u32> sums(count);
  return sum_rows(rows, count, length, sums.data());
}

[[gnu::noinline]] void bump_rows(u32* const* rows, size_t count) {
  ferry::parallel_for(count, [=](size_t i) { ++rows[i][1]; });
}

struct node {
  node* next = nullptr;
  u32 value = 0;
};

[[gnu::noinline]] u32 sum_list(const node* first) {
  u32 sum = 0;
  ferry::parallel_for(1, [&sum, first](size_t) {
    for (const node* at = first; at; at = at->next) sum += at->value;
  });
  return sum;
}

/// A block with chunks of its own, so that nothing else leads to it.
std::unique_ptr<node[]> lone_node(u32 value) {
  auto block = std::make_unique<node[]>(chunk_bytes / sizeof(node));
  block[0].value = value;
  return block;
}

} // namespace

TEST_CASE("captured pointers lead into blocks from any of the allocators") {
  constexpr size_t size = 300;
  auto* zeroed = static_cast<u32*>(std::calloc(size, sizeof(u32)));
  auto* aligned = static_cast<u32*>(std::aligned_alloc(4096, 4096));
  std::fill_n(aligned, size, 2);
  const std::unique_ptr<u32[]> made(new u32[size]{5});
  add_from(zeroed, aligned, size);
  add_from(zeroed + 1, made.get(), size - 1);

  void* const grown = std::realloc(zeroed, 100000 * sizeof(u32));
  REQUIRE(grown);
  zeroed = static_cast<u32*>(grown);
  char* from_library = strdup("\1\1\1\1\2\2\2");
  add_from(zeroed, reinterpret_cast<u32*>(from_library), 1);
  add_from(reinterpret_cast<u32*>(from_library), aligned, 1);
  REQUIRE((zeroed[0] == 0x01010103 && zeroed[1] == 7 && zeroed[size - 1] == 2 && from_library[0] == 3));
  for (void* block : std::initializer_list<void*>{zeroed, aligned, from_library}) std::free(block);
}

TEST_CASE("captured pointers lead into globals and the stack") {
  u32 on_stack[100] = {1, 1, 1, 1, 1, 1};
  add_from(small_table, on_stack, 100);
  add_from(neighbour + 1, primes, 6);
  add_from(on_stack, neighbour, 100);
  add_from(small_table + 50, on_stack, 7);
  REQUIRE((small_table[5] == 1 && neighbour[6] == 13 && on_stack[2] == 4 && small_table[56] == 13));
}

TEST_CASE("a large global stays on the device") {
  const std::vector<u32> ones(large_size, 1);
  // It has chunks of its own, so that it leads to nothing else.
  std::vector<u32*> rows(chunk_bytes);
  rows[0] = large_table + 7;
  add_from(large_table, ones.data(), large_size);
  bump_rows(rows.data(), 1);
  traffic moved;
  add_from(large_table, ones.data(), large_size);
  ferry::parallel_for(large_size, [](size_t i) { large_table[i] *= 3; });
  bump_rows(rows.data(), 1);
  moved.require(0, 0);
  REQUIRE((large_table[8] == 10 && large_table[large_size - 1] == 6));
}

TEST_CASE("stored pointers lead to every kind of memory") {
  u32 on_stack[] = {1, 2, 3};
  static u32 local_static[] = {10, 20, 30};
  std::vector<u32> in_heap{100, 200, 300};
  ferry::buffer<u32> kept(std::vector<u32>{1000, 2000, 3000});
  const std::vector<u32*> written{on_stack, local_static, in_heap.data(), kept.data()};
  bump_rows(written.data(), ferry::default_device().is_host() ? 3 : 4);
  const std::vector<const u32*> read{on_stack, local_static, in_heap.data(), primes};
  REQUIRE(sum_rows(read.data(), 4, 3) == 666 + 3 + 10);
  REQUIRE((on_stack[1] == 3 && local_static[1] == 21 && in_heap[1] == 201 && kept.to_vector()[1] == 2001));
}

TEST_CASE("each thread's kernels reach its own stack") {
  u32 sums[2] = {};
  for (u32& sum : sums)
    std::thread([&] {
      const u32 on_stack[] = {4, 5};
      const std::vector<const u32*> rows{on_stack};
      sum = sum_rows(rows.data(), 1, 2);
    }).join();
  REQUIRE((sums[0] == 9 && sums[1] == 9));
}

TEST_CASE("rows from malloc go to the device once") {
  const size_t count = is_interpreter() ? 50 : 2000, length = 500;
  std::vector<u32*> rows(count);
  for (u32*& row : rows) std::fill_n(row = static_cast<u32*>(std::malloc(length * sizeof(u32))), length, 1);
  REQUIRE(sum_rows(rows.data(), count, length) == count * length);
  const size_t before = ferry::detail::current_statistics().bytes_to_device;
  rows[count / 2][3] = 8;
  REQUIRE(sum_rows(rows.data(), count, length) == count * length + 7);
  if (keeps_copies()) REQUIRE(ferry::detail::current_statistics().bytes_to_device - before < count * length);
  for (u32* row : rows) std::free(row);
}

TEST_CASE("a library's blocks go with a launch, but not their neighbours") {
  const size_t count = GENERATE(3, 200), length = 5;
  const std::string text(length * sizeof(u32), '\1');
  // The C library allocates them. The last has no kernel's interest.
  std::vector<u32*> rows(count + 1);
  for (u32*& row : rows) row = reinterpret_cast<u32*>(strdup(text.c_str()));
  const std::unique_ptr<u32*[]> used = std::make_unique<u32*[]>(chunk_bytes);
  std::copy_n(rows.begin(), count, used.get());
  // Large, so that it shares no chunk with blocks whose pointers would lead to more.
  std::vector<u32> sums(chunk_bytes);

  const u32 sum = count * length * 0x01010101U;
  REQUIRE(sum_rows(used.get(), count, length, sums.data()) == sum);
  bump_rows(used.get(), count);
  REQUIRE(rows[count - 1][1] == 0x01010102);
  rows[0][0] += 5;
  const size_t before = ferry::detail::current_statistics().bytes_to_device;
  REQUIRE(sum_rows(used.get(), count, length, sums.data()) == sum + count + 5);
  // The chunk of the sums may move too.
  if (count == 3 && keeps_copies())
    REQUIRE(ferry::detail::current_statistics().bytes_to_device - before < 2 * chunk_bytes);
  for (u32* row : rows) std::free(row);
}

TEST_CASE("a pointer that the host changes between launches is followed") {
  const auto first = lone_node(1), second = lone_node(10), third = lone_node(100);
  first[0].next = second.get();
  REQUIRE(sum_list(first.get()) == 11);
  second[0].next = third.get();
  REQUIRE(sum_list(first.get()) == 111);
  for (u32 round = 1; round <= 3; ++round) {
    const auto last = lone_node(1000 * round);
    third[0].next = last.get();
    REQUIRE(sum_list(first.get()) == 111 + 1000 * round);
  }
}

TEST_CASE("a library's small blocks may lie between its large ones, and lead to them", "[large]") {
  for (const int size : {100, 5000, 1, 2000, 20000}) {
    std::pmr::monotonic_buffer_resource arena;
    std::pmr::map<int, int> ones(&arena);
    for (int key = 0; key < size; ++key) ones[key] = 1;
    REQUIRE(ferry::parallel_reduce(size, 0, std::plus{}, [&](int key) { return ones.find(key)->second; }) == size);
  }
}

TEST_CASE("small changes to a large structure are followed", "[large]") {
  // So many that a launch searches on from the last one's result, and does not start again.
  std::vector<std::unique_ptr<node[]>> nodes(100);
  for (std::unique_ptr<node[]>& one : nodes) one = lone_node(1);
  for (size_t i = 1; i < nodes.size(); ++i) nodes[i - 1][0].next = nodes[i].get();
  u32 sum = 100;
  for (u32 round = 0; round < 60; ++round) {
    REQUIRE(sum_list(nodes[0].get()) == sum);
    const size_t at = 1 + round * 37 % 98;
    sum += round - nodes[at][0].value;
    // Freed first, the block may come back at the same address.
    if (round % 2 == 0) nodes[at].reset();
    nodes[at] = lone_node(round);
    nodes[at][0].next = nodes[at + 1].get();
    nodes[at - 1][0].next = nodes[at].get();
  }
  REQUIRE(sum_list(nodes[0].get()) == sum);
}

TEST_CASE("a pointer that a kernel stores is followed by the next") {
  const auto first = lone_node(1), second = lone_node(10), third = lone_node(100), holder = lone_node(0);
  REQUIRE(sum_list(first.get()) == 1);
  // This one follows no pointer, and never has the target.
  ferry::parallel_for(1, [at = first.get(), to = second.get()](size_t i) { at[i].next = to; });
  REQUIRE(sum_list(first.get()) == 11);
  // This one does, and writes through one.
  holder[0].next = third.get();
  ferry::parallel_for(1, [at = first.get(), from = holder.get()](size_t i) { at[i].next->next = from[i].next; });
  REQUIRE(sum_list(first.get()) == 111);
  REQUIRE(second[0].next == third.get());
}

TEST_CASE("a pointer that no scan can find is an error, and not a stale read") {
  const auto target = lone_node(1), holder = lone_node(0);
  REQUIRE(sum_list(target.get()) == 1);
  target[0].value = 2;
  auto* const words = reinterpret_cast<std::uintptr_t*>(holder.get());
  words[0] = ~reinterpret_cast<std::uintptr_t>(target.get());
  const std::string message = message_of(
      [&] { ferry::parallel_for(1, [words](size_t i) { words[i + 1] = std::bit_cast<node*>(~words[i])->value; }); });
  // A stray word may lead to it after all, and a CPU may have the whole heap.
  if (message == "no error")
    REQUIRE(words[1] == 2);
  else
    require_words(message, {"stored pointer"});
}

TEST_CASE("a mapped file needs manage") {
  auto* mapped = static_cast<u32*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const std::vector<u32*> rows{mapped};
  require_words(message_of([&] { add_from(mapped, primes, 6); }), {"'to'", "ferry::manage"});
  require_words(message_of([&] { bump_rows(rows.data(), 1); }), {"stored pointer"});
  const auto guard = ferry::manage(mapped, 4096);
  add_from(mapped, primes, 6);
  bump_rows(rows.data(), 1);
  REQUIRE(mapped[1] == 4);
  munmap(mapped, 4096);
}

TEST_CASE("a kernel reaches more large blocks than it has slots", "[large]") {
  std::vector<std::vector<u32>> blocks(20, std::vector<u32>((size_t{5} << 20) / sizeof(u32), 1));
  std::vector<u32*> rows;
  rows.reserve(blocks.size());
  for (std::vector<u32>& block : blocks) rows.push_back(&block.back() - 1);
  bump_rows(rows.data(), rows.size());
  REQUIRE(sum_rows(rows.data(), rows.size(), 2) == 60);
}

TEST_CASE("kernels read and write the standard's containers") {
  struct tree {
    std::shared_ptr<tree> left, right;
    u32 key = 0;
    std::deque<u32> visits{0, 0};
  };
  std::shared_ptr<tree> root;
  std::map<u32, u32> depths;
  for (const u32 key : {5U, 2U, 8U, 1U, 3U, 7U, 9U, 0U, 4U, 6U}) {
    std::shared_ptr<tree>* place = &root;
    while (*place) place = key < (*place)->key ? &(*place)->left : &(*place)->right;
    (*place = std::make_shared<tree>())->key = key;
    depths[key] = 0;
  }
  for (int round = 0; round < 3; ++round)
    ferry::parallel_for(10, [&](size_t key) {
      tree* at = root.get();
      for (; at->key != key; ++depths.at(key)) at = key < at->key ? at->left.get() : at->right.get();
      ++at->visits[1];
    });
  REQUIRE((depths[5] == 0 && depths[8] == 3 && depths[6] == 9 && root->left->right->visits[1] == 3));
}

TEST_CASE("threads allocate, launch and free at once") {
  std::atomic<int> wrong = 0;
  const auto work = [&](u32 seed) {
    ferry::queue q;
    for (u32 round = 0; round < (is_interpreter() ? 3 : 40); ++round) {
      const size_t length = 2 + (seed + round) * 7919 % (round % 3 == 0 ? 40000 : 60);
      std::vector<std::vector<u32>> blocks(3, std::vector<u32>(length, round));
      const std::vector<u32*> rows{blocks[0].data(), blocks[1].data(), blocks[2].data()};
      ferry::parallel_for(q, 3, [at = rows.data()](size_t i) { at[i][0] += 2; });
      add_from(blocks[0].data(), blocks[1].data(), 2);
      bump_rows(rows.data(), 3);
      wrong += blocks[0][0] != 2 * round + 4 || blocks[0][1] != 2 * round + 1 || blocks[2][1] != round + 1;
    }
  };
  {
    const std::jthread threads[] = {std::jthread(work, 1), std::jthread(work, 2), std::jthread(work, 3)};
  }
  REQUIRE(wrong == 0);
}

TEST_CASE("a block that is freed on the device serves the next request, whichever side uses it first") {
  const size_t count = is_interpreter() ? 20000 : 100000;
  for (u32 step = 0; step < 6; ++step) {
    auto* const cells = static_cast<u32*>(std::malloc(count * sizeof(u32)));
    const bool host_is_first = step % 3 == 2;
    if (host_is_first) std::fill_n(cells, count, step);
    ferry::parallel_for(count, [=](size_t i) { cells[i] = (host_is_first ? cells[i] : step) + 1; });
    const u32 sum = ferry::parallel_reduce(count, 0U, std::plus<>{}, [=](size_t i) { return cells[i]; });
    REQUIRE(sum == (step + 1) * count);
    if (step == 4) REQUIRE(cells[count / 2] == 5);
    std::free(cells);
  }
}
