// `with_lock` wherever it may stand. Where items run in lock step, a mistake here is a hang.
#include "test.hpp"

#include <atomic>
#include <stdexcept>

namespace {

constexpr size_t items = 128;

/// Not an atomic addition: without a lock, updates would be lost. Oclgrind reports plain accesses under any lock.
void add(int& total, int amount) {
  const std::atomic_ref cell(total);
  cell.store(cell.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

/// Four totals, each with a lock of its own.
struct ledger {
  std::span<ferry::mutex> locks;
  std::span<int> totals;

  void deposit(size_t account, int amount) const {
    locks[account].with_lock([&] { add(totals[account], amount); });
  }

  void transfer(size_t a, size_t b) const {
    const size_t low = std::min(a, b), high = std::max(a, b);
    if (low == high) return;
    locks[low].with_lock([&] {
      add(totals[low], 1);
      deposit(high, -1);
    });
  }

  /// Takes all locks from `account` on, each inside the last.
  void deposit_from(size_t account) const {
    locks[account].with_lock([&] {
      if (account + 1 < locks.size()) deposit_from(account + 1);
      add(totals[account], 1);
    });
  }

  /// Branches, loops and nested locks together.
  void mixed(size_t i) const {
    if (i % 3 == 0)
      deposit(0, 1);
    else if (i % 3 == 1)
      deposit(0, 100);
    for (size_t k = 0; k < i % 3; ++k) transfer(i % 4, (i / 4 + k) % 4);
    locks[i % 2].with_lock([&] {
      for (size_t k = 0; k < i % 4; ++k)
        if ((i >> k) % 2 != 0) deposit(2 + k % 2, int(k));
    });
  }
};

/// Requires that `launch(book)` leaves the totals that `work(book, i)` leaves on the host, for each item in order.
template <class Work, class Launch> void require_serial_totals(Work work, Launch launch) {
  std::vector<ferry::mutex> locks(4);
  std::vector<int> expected(4), totals(4);
  for (size_t i = 0; i < items; ++i) work(ledger{locks, expected}, i);
  launch(ledger{locks, totals});
  REQUIRE(totals == expected);
}

template <class Work> void require_serial_totals(Work work) {
  require_serial_totals(
      work, [&](ledger book) { ferry::parallel_for(items, {.group_size = 32}, [=](size_t i) { work(book, i); }); });
}

constexpr auto mixed = [](ledger book, size_t i) { book.mixed(i); };

} // namespace

TEST_CASE("both arms of a branch take the same lock") {
  require_serial_totals([](ledger book, size_t i) {
    if (i % 2 == 0)
      book.locks[0].with_lock([&] { add(book.totals[0], 3); });
    else
      book.locks[0].with_lock([&] { add(book.totals[1], int(i)); });
  });
}

TEST_CASE("a lock is taken inside another") {
  require_serial_totals([](ledger book, size_t i) { book.transfer(i % 4, i / 4 % 4); });
}

TEST_CASE("a recursion takes locks inside each other") {
  require_serial_totals([](ledger book, size_t i) { book.deposit_from(i % 4); });
}

TEST_CASE("locks work in branches and loops, in every kind of launch") {
  require_serial_totals(mixed);
  require_serial_totals(mixed, [](ledger book) {
    ferry::parallel_items(4, items / 4, [=](ferry::item<1> it) {
      it.barrier();
      book.mixed(it.global_id());
      it.barrier();
    });
  });
  require_serial_totals(mixed, [](ledger book) {
    ferry::persistent({.group_size = 32},
                      [=](ferry::grid g) { g.parallel_for(items, [&](size_t i) { book.mixed(i); }); });
  });
  for (const ferry::options& settings : group_sizes())
    require_serial_totals(mixed, [&](ledger book) {
      ferry::parallel_groups(2, settings, [=](ferry::group<1> g) {
        g.parallel_for(items / 2, [&](size_t i) { book.mixed(g.group_id() * items / 2 + i); });
      });
    });
}

TEST_CASE("a group's serial code holds a lock around an inner loop that takes others") {
  for (const ferry::options& settings : group_sizes()) {
    ferry::buffer<ferry::mutex> locks(4);
    std::vector<int> totals(4);
    ferry::parallel_groups(3, settings, [&](ferry::group<1> g) {
      const ledger book{{locks.data(), 4}, totals};
      locks[0].with_lock([&] {
        add(totals[0], 1);
        g.parallel_for(30, [&](size_t i) { book.transfer(1 + i % 2, 3); });
      });
    });
    REQUIRE(totals == std::vector{3, 45, 45, -90});
  }
}

TEST_CASE("an item that fails under a lock does not keep the others waiting") {
  ferry::buffer<ferry::mutex> locks(2);
  std::vector<int> totals(1);
  require_words(message_of([&] {
                  ferry::parallel_for(items, {.group_size = 32}, [&](size_t i) {
                    locks[0].with_lock([&] {
                      locks[1].with_lock([&] {
                        if (i % 64 == 5) throw std::runtime_error("overdrawn");
                        add(totals[0], 1);
                      });
                    });
                  });
                }),
                {"overdrawn"});
}
