// Programs that break what a fast form of a kernel would like to assume. Each gets the host's answer, or an error.
#include "test.hpp"

#include <array>
#include <cstring>
#include <functional>
#include <sys/mman.h>

namespace {

using numbers = std::vector<int>;

constexpr int primes[] = {2, 3, 5, 7, 11, 13};
constexpr struct unit {
  int millimetres;
} inch{25}, foot{305};

struct header {
  int tags[2]{};
};
struct packet : header {
  int payload[16]{};
};

void require_out_of_reach(const std::string& message) { require_words(message, {"pointer", "assumptions.cpp"}); }

/// A device that uses the host's own memory may run past what is captured, and must then be right.
void require_refused_unless(const std::string& message, auto is_right) {
  if (message != "no error") return require_out_of_reach(message);
  REQUIRE(ferry::default_device().features().shares_host_memory);
  REQUIRE(is_right());
}

} // namespace

TEST_CASE("a hot kernel takes its offsets from its arguments", "[large]") {
  constexpr size_t n = (size_t{1} << 22) + 1;
  numbers cells(2 * n + 1, 1);
  cells.back() = 50;
  const std::span<int> left = std::span(cells).first(n), right = std::span(cells).subspan(n, n);
  ferry::parallel_for(n, [&, left, right](size_t i) { right[i] = left[i] + cells.end()[-1]; });
  REQUIRE((cells[0] == 1 && cells[n - 1] == 1 && cells[n] == 51 && cells[2 * n - 1] == 51));

  ferry::buffer<int> kept(cells);
  const std::span<int> low = kept.subspan(0, n), high = kept.subspan(n + 1);
  ferry::parallel_for(n, [=](size_t i) { low[i] = high[i] - high.back(); });
  REQUIRE(kept.to_vector()[0] == 1);
}

TEST_CASE("memory that is seen as const may still be written") {
  numbers cells(8, 1);
  const numbers& read_only = cells;
  const std::vector<int*> targets{&cells[1], &cells[2]};
  ferry::parallel_for(2, [&](size_t i) { *targets[i] = read_only[7] + 4; });
  REQUIRE(cells == numbers{1, 5, 5, 1, 1, 1, 1, 1});

  struct memo {
    mutable int hits = 0;
  };
  const std::vector<memo> first(2), second(2);
  const std::vector<std::vector<memo>> nested(2, first);
  ferry::parallel_for(2, [&](size_t i) {
    (i == 0 ? first : second)[i].hits = 1;
    nested[i][0].hits = 2;
  });
  REQUIRE((first[0].hits == 1 && second[1].hits == 1 && nested[1][0].hits == 2));
}

TEST_CASE("a kernel that may write a constant, and does not, leaves it alone") {
  static const std::array<int, 20000> constant{1};
  const std::span<const int> view(constant);
  numbers cells(2);
  ferry::parallel_for(2, [&, view](size_t i) {
    int* target = cells[i] == 0 ? &cells[i] : const_cast<int*>(&view[i]);
    *target = view[0] + 1;
  });
  REQUIRE(cells == numbers{2, 2});
}

TEST_CASE("a pointer reaches the captured memory that holds it, and no further") {
  numbers all(32), out(8);
  std::iota(all.begin(), all.end(), 0);
  const std::span<int> window = std::span(all).subspan(8, 8);
  const auto read_from = [&](const int* start, long step) {
    return message_of([&] {
      ferry::parallel_for(8, [&out, window, start, step](size_t i) { out[i] = window[0] * start[step * long(i + 1)]; });
    });
  };
  REQUIRE(read_from(&all[16], -1) == "no error");
  REQUIRE(out == numbers{120, 112, 104, 96, 88, 80, 72, 64});
  require_refused_unless(read_from(&all[16], 1), [&] { return out[7] == 8 * 24; });
  require_refused_unless(read_from(&all[8], 1), [&] { return out[7] == 8 * 16; });
  require_refused_unless(read_from(&all[10], -1), [&] { return out[7] == 8 * 2; });

  const int* past = &all[16];
  require_refused_unless(
      message_of([&] { ferry::parallel_for(1, [&out, window, past](size_t) { out[0] = window[0] + *past; }); }),
      [&] { return out[0] == 24; });
  const std::vector<int*> stored{&all[15]};
  require_out_of_reach(
      message_of([&] { ferry::parallel_for(2, [&stored, window](size_t i) { stored[0][i] = -window[0]; }); }));
  REQUIRE(all[16] == 16);
}

TEST_CASE("a range's other pointers do not share its extent") {
  struct strip {
    int *first, *last, *next;
    int* begin() const { return first; }
    int* end() const { return last; }
  };
  numbers all(8, 1);
  const strip part{all.data(), all.data() + 4, all.data() + 4};
  ferry::parallel_for(2, [part](size_t i) { part.first[i] = part.last[-1 - long(i)] + 1; });
  REQUIRE(all == numbers{2, 2, 1, 1, 1, 1, 1, 1});
  require_refused_unless(
      message_of([&] { ferry::parallel_for(4, [part](size_t i) { part.first[i] = part.next[i]; }); }),
      [&] { return all == numbers(8, 1); });
}

TEST_CASE("a pointer among a range's elements is no pointer to them") {
  const ferry::buffer<int> kept(numbers{4, 5});
  const std::array<const int*, 2> starts{nullptr, kept.data()};
  numbers out(2);
  ferry::parallel_for(2, [&out, starts](size_t i) { out[i] = starts[1][i]; });
  REQUIRE(out == numbers{4, 5});
}

TEST_CASE("a span of two pointers ends where the second does") {
  std::string text = "abcdef";
  const char *first = &text[1], *last = &text[4];
  std::string out(2, ' ');
  ferry::parallel_for(2, [&](size_t i) { out[i] = i == 0 ? text[0] : std::span(first, last).back(); });
  REQUIRE(out == "ad");
}

TEST_CASE("a reference's type does not give its target's extent") {
  std::vector<packet> packets(3);
  packets[0].payload[5] = 9;
  packets[2].tags[1] = 4;
  header& head = packets[0];
  numbers out(8);
  // The optimiser moves the 2 into the offset, which then lies among the base's own elements.
  const auto payload = [&head](size_t i) { return static_cast<packet&>(head).payload[i - 2]; };
  require_refused_unless(
      message_of([&] { ferry::parallel_for(8, [&](size_t i) { out[i] = i < 2 ? 0 : payload(i); }); }),
      [&] { return out[7] == 9; });
  ferry::parallel_for(8, [&](size_t i) { out[i] = i < 2 ? int(packets.size()) : payload(i); });
  REQUIRE(out == numbers{3, 3, 0, 0, 0, 0, 0, 9});

  std::array<int, 4> rows[3] = {{}, {}, {6}};
  std::array<int, 4>& row = rows[0];
  require_out_of_reach(message_of([&] { ferry::parallel_for(3, [&](size_t i) { out[i] = (&row)[i][0]; }); }));
  const auto sum_rows = [&](size_t count) {
    for (const std::array<int, 4>* at = &row; at != &row + count; ++at) out[count] += (*at)[0];
  };
  require_out_of_reach(message_of([&] { ferry::parallel_for(4, sum_rows); }));
}

TEST_CASE("members that an object lacks are not read") {
  constexpr size_t page = 4096;
  auto* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(pages + page, page, PROT_NONE) == 0);
  const header& head = *new (pages + page - sizeof(header)) header{{0, 6}};
  numbers out(1);
  ferry::parallel_for(
      1, [&](size_t) { out[0] = head.tags[0] ? static_cast<const packet&>(head).payload[9] : head.tags[1]; });
  REQUIRE(out[0] == 6);
  munmap(pages, 2 * page);
}

TEST_CASE("a kernel may change a captured pointer, by any route") {
  numbers a{1, 2}, b{30, 40}, out(1);
  const std::vector<size_t> zero{0};
  std::array<std::span<int>, 2> views{a, b};
  ferry::parallel_for(1, [&](size_t) {
    views[zero[0]] = views[1];
    out[0] = views[0][1];
  });
  REQUIRE((out[0] == 40 && views[0].data() == b.data()));

  int* current = a.data();
  int*& alias = current;
  ferry::parallel_for(1, [&](size_t) {
    alias = b.data();
    out[0] = current[zero[0]] + a[0];
  });
  REQUIRE((out[0] == 31 && current == b.data()));

  const std::vector<int**> slots{&current};
  ferry::parallel_for(1, [&](size_t) {
    *slots[0] = a.data();
    out[0] = current[1] + b[0];
  });
  REQUIRE(out[0] == 32);

  auto chosen = std::ref(a);
  ferry::parallel_for(1, [&](size_t) {
    if (zero[0] == 0) chosen = b;
    out[0] = chosen.get()[0];
  });
  REQUIRE((out[0] == 30 && &chosen.get() == &b));
}

TEST_CASE("a kernel may move its own span or cursor") {
  numbers cells{1, 2, 3, 4};
  ferry::buffer<int> sums(4);
  auto body = [rest = std::span(cells), cursor = sums.data()](size_t) mutable {
    *cursor++ = rest[0] + rest[1];
    rest = rest.subspan(2);
  };
  ferry::parallel_for(1, body);
  ferry::parallel_for(1, body);
  REQUIRE(sums.to_vector() == numbers{3, 7, 0, 0});
}

TEST_CASE("a span that a kernel widens reaches only what is captured") {
  numbers all{1, 2, 3, 4}, out(1);
  std::span<int> window = std::span(all).first(1);
  const auto widen = [&] {
    window = std::span(window.data(), window.size() + 2);
    return window.back();
  };
  require_out_of_reach(message_of([&] { ferry::parallel_for(1, [&](size_t) { out[0] = widen(); }); }));
  window = window.first(1);
  ferry::parallel_for(1, [&](size_t) { out[0] = all[0] + widen(); });
  REQUIRE(out[0] == 4);
}

TEST_CASE("a struct that ends in an array of one may go on") {
  struct message {
    int length, words[1];
  };
  numbers storage{3, 10, 20, 30}, out(3);
  const message& first = *reinterpret_cast<message*>(storage.data());
  require_refused_unless(message_of([&] { ferry::parallel_for(3, [&](size_t i) { out[i] = first.words[i]; }); }),
                         [&] { return out[2] == 30; });
  ferry::parallel_for(3, [&](size_t i) { out[i] = storage[0] + first.words[i]; });
  REQUIRE(out == numbers{13, 23, 33});
}

TEST_CASE("a pointer may be changed in parts") {
  numbers a{1}, b{20}, out(1);
  int *moved = a.data(), *other = b.data();
  ferry::parallel_for(1, [&](size_t) {
    for (const size_t half : {0, 4})
      std::memcpy(reinterpret_cast<char*>(&moved) + half, reinterpret_cast<char*>(&other) + half, 4);
    out[0] = *moved + a[0] + b[0];
  });
  REQUIRE(out[0] == 41);

  union halves {
    int* whole;
    u32 parts[2];
  } first{a.data()}, second{b.data()};
  ferry::parallel_for(1, [&](size_t) {
    for (int half = 0; half <= a[0]; ++half) first.parts[half] = second.parts[half];
    out[0] = *first.whole - b[0];
  });
  REQUIRE(out[0] == 0);
}

TEST_CASE("one group may move a captured span, and several may not") {
  numbers cells(8, 1);
  const auto double_part = [&](size_t groups) {
    ferry::parallel_groups(groups, [rest = std::span(cells)](ferry::group<1> g) mutable {
      rest = rest.subspan(2 + g.group_id());
      g.parallel_for(2, [&](size_t i) { rest[i] *= 2; });
    });
  };
  double_part(1);
  require_words(message_of([&] { double_part(2); }), {"all groups", "assumptions.cpp"});
  REQUIRE(cells == numbers{1, 1, 2, 2, 1, 1, 1, 1});
}

TEST_CASE("an index that cannot leave its object, or its array, needs no checked form") {
  const struct point {
    int x, y, z;
  } corner{1, 2, 3};
  int table[4] = {10, 20, 30, 40};
  const int* entry = table + 1;
  ferry::buffer<int> out(3);
  const size_t before = ferry::detail::current_statistics().bytes_to_device;
  ferry::parallel_for(3, [&](size_t i) { out[i] = (&corner.x)[i % 3] + entry[i] - table[0]; });
  // It would send the lambda and an address table too.
  REQUIRE(ferry::detail::current_statistics().bytes_to_device - before < 64);
  REQUIRE(out.to_vector() == numbers{11, 22, 33});
}

TEST_CASE("a lambda's own variable is read again when it has two names") {
  auto counter = [count = 0](int step) mutable { return step == 0 ? count : count += step; };
  auto& alias = counter;
  numbers out(1);
  ferry::parallel_for(1, [&](size_t) {
    counter(5);
    out[0] = alias(0);
  });
  REQUIRE(out[0] == 5);
}

TEST_CASE("a constant has the host's address") {
  const unit* chosen = &foot;
  const int* entry = &primes[4];
  const auto as_number = reinterpret_cast<std::uintptr_t>(&inch);
  const std::vector<const int*> stored{&primes[1], &primes[5]};
  numbers out(4);
  ferry::parallel_for(1, [&](size_t) {
    out[0] = (chosen == &foot) + 2 * (chosen == &inch);
    out[1] = int(entry - primes);
    out[2] = as_number == reinterpret_cast<std::uintptr_t>(&inch);
    out[3] = stored[1] > primes + 4;
  });
  REQUIRE(out == numbers{1, 4, 1, 1});
  ferry::parallel_for(2, [&](size_t i) { out[i] = primes[i] * entry[i] + *stored[i]; });
  REQUIRE(out == numbers{25, 52, 1, 1});
}

TEST_CASE("planning takes time in proportion to a linked structure", "[large]") {
  struct node {
    std::span<const node> later;
    const node* next = nullptr;
  };
  // Were either kind of link to cost the square of this, the test would run for many minutes.
  constexpr size_t n = 200000;
  std::vector<std::vector<node>> apart(n, std::vector<node>(1));
  std::vector<node> together(n);
  for (size_t k = 0; k + 1 < n; ++k) {
    apart[k][0].next = apart[k + 1].data();
    together[k].later = std::span(together).subspan(k + 1);
  }
  const node* head = apart[0].data();
  std::vector<size_t> lengths(2);
  ferry::parallel_for(1, [&lengths, &apart, &together, head](size_t) {
    for (const node* at = head; at; at = at->next) ++lengths[0];
    for (const node* at = together.data(); !at->later.empty(); at = at->later.data()) ++lengths[1];
    lengths[1] += apart.size();
  });
  REQUIRE(lengths == std::vector<size_t>{n, 2 * n - 1});
}

TEST_CASE("a loop through a stored pointer fails exactly if a step is out of bounds") {
  constexpr int size = 10;
  struct walk {
    std::span<const u32> cells;
    int first, count;
  };
  std::array<u32, size + 2> all{};
  std::iota(all.begin(), all.end(), 0);
  std::vector<walk> walks{{std::span(all).subspan(1, size), 0, 0}};
  std::vector<u32> sums(1);
  const auto sum_with_step = [&]<int Step>(int first, int count) {
    walks[0].first = first;
    walks[0].count = count;
    const std::string message = message_of([&] {
      ferry::parallel_for(1, [&](size_t i) {
        const u32* cells = walks[i].cells.data() + walks[i].first;
        u32 sum = 0;
        for (int k = 0; k < walks[i].count; ++k) sum += cells[k * Step];
        sums[i] = sum;
      });
    });
    return message.find("stored pointer") != std::string::npos ? -1 : static_cast<int>(sums[0]);
  };
  CHECK(sum_with_step.operator()<3>(0, 4) == 1 + 4 + 7 + 10);
  CHECK(sum_with_step.operator()<3>(1, 4) == -1);
  CHECK(sum_with_step.operator()<3>(-1, 2) == -1);
  CHECK(sum_with_step.operator()<3>(size, 0) == 0);
  CHECK(sum_with_step.operator()<-3>(9, 4) == 10 + 7 + 4 + 1);
  CHECK(sum_with_step.operator()<-3>(8, 4) == -1);
  CHECK(sum_with_step.operator()<-3>(size, 2) == -1);
}

TEST_CASE("a loop through a stored pointer may end, or skip steps, before it is out of bounds") {
  const std::vector<u32> cells{4, 5, 0};
  const std::vector<std::span<const u32>> rows{cells};
  std::vector<u32> sums(2);
  ferry::parallel_for(1, [&, most = sample_values<u32>(1, 8)[0] + 1000](size_t i) {
    const u32* row = rows[i].data();
    u32 to_zero = 0, guarded = 0;
    for (u32 k = 0; k < most && row[k] != 0; ++k) to_zero += row[k];
    for (u32 k = 0; k < most; ++k) guarded += k * k < rows[i].size() ? row[k] : 1;
    sums[0] = to_zero;
    sums[1] = most - guarded;
  });
  REQUIRE(sums[0] == 9);
  REQUIRE(sums[1] == 2U - 9);
}
