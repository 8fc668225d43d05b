// How much a fault brings home, for patterns of access to one block.
#include "fixtures.hpp"

#include <ferry/runtime/managed/read_ahead.hpp>

namespace {

using namespace ferry::detail;

/// A block that a kernel has written, and the host then reads.
class written_block {
public:
  explicit written_block(std::size_t count) : chunks_(count) {
    for (chunk& one : chunks_) one.state = chunk_state::away;
  }

  void read(std::size_t at) {
    if (chunks_[at].state == wanted) return;
    ++faults;
    const std::size_t reach = read_ahead(chunks_, at, wanted), first = at - std::min(at, reach);
    const chunk_range next = next_in_scan(chunks_, at, reach, wanted);
    awaited += fetch({first, std::min(at + reach + 1, chunks_.size()) - first});
    overlapped += fetch(next);
  }

  std::size_t faults = 0;
  std::size_t awaited = 0, overlapped = 0; ///< Chunks that came while the host waited, and while it read on.

private:
  static constexpr chunk_state wanted = chunk_state::read_only;

  std::size_t fetch(chunk_range range) {
    std::size_t count = 0;
    for (std::size_t i = range.first; i < range.first + range.count; ++i) {
      count += chunks_.at(i).state.exchange(wanted) != wanted;
      chunks_[i].was_touched = true;
    }
    return count;
  }

  std::vector<chunk> chunks_;
};

constexpr std::size_t gibibyte = 16384;

} // namespace

TEST_CASE("looks at a few elements move a chunk each") {
  written_block block(gibibyte);
  for (std::size_t at = 0; at < gibibyte; at += 1000) block.read(at);
  REQUIRE(block.awaited == block.faults);
  REQUIRE(block.overlapped == 0);
}

TEST_CASE("a scan in either direction takes few faults, and waits for little") {
  const bool is_forward = GENERATE(true, false);
  written_block block(gibibyte);
  for (std::size_t i = 0; i < gibibyte; ++i) block.read(is_forward ? i : gibibyte - 1 - i);
  REQUIRE(block.awaited + block.overlapped == gibibyte);
  REQUIRE(block.faults < 60);
  REQUIRE(block.awaited < gibibyte / 10);
}

TEST_CASE("a scan that stops has not moved much more than it read") {
  const std::size_t length = GENERATE(1, 3, 30, 100, 700, 5000);
  written_block block(gibibyte);
  for (std::size_t at = 0; at < length; ++at) block.read(at);
  REQUIRE(block.awaited + block.overlapped <= std::min(3 * length, length + 2 * longest_read_ahead));
}
