// A device with less memory than the program has. It runs on the imitation of a GPU.
#include "layer.hpp"
#include "traffic.hpp"

namespace {

constexpr size_t mebibyte = size_t{1} << 20, size = 6 * mebibyte / sizeof(u32);

void add_from(std::span<u32> to, std::span<const u32> from) {
  ferry::parallel_for(to.size(), [to, from](size_t i) { to[i] += from[i]; });
}

bool all_are(const std::vector<u32>& values, u32 wanted) {
  return std::ranges::all_of(values, [&](u32 x) { return x == wanted; });
}

/// Leaves the device room for so many mebibytes of data.
class limit {
public:
  explicit limit(size_t room) {
    // The pinned memory for transfers counts too, so all kinds are made first.
    for (const size_t length : {size, 3 * size}) {
      std::vector<u32> warm(length, 1);
      add_from(warm, warm);
      ferry::prefetch(warm, ferry::host_device());
    }
    // This takes all else from the device.
    layer().most_bytes = 0;
    REQUIRE_THROWS_AS(ferry::buffer<char>(1), ferry::error);
    layer().most_bytes = layer().bytes_in_use + room * mebibyte;
  }
  ~limit() { layer().most_bytes = ~size_t{0}; }
};

} // namespace

TEST_CASE("the least recently used block goes home") {
  const limit three_blocks(21);
  std::vector<std::vector<u32>> blocks(4, std::vector<u32>(size, 1));
  for (const size_t i : {0, 1, 2, 0, 3}) add_from(blocks[i], blocks[i]);
  traffic moved;
  REQUIRE(all_are(blocks[1], 2));
  for (const size_t i : {0, 2, 3}) add_from(blocks[i], blocks[i]);
  moved.require(0, 0);
  for (size_t round = 0; round < 8; ++round) add_from(blocks[round % 4], blocks[(round + 1) % 4]);
  REQUIRE((all_are(blocks[0], 16) && all_are(blocks[1], 14) && all_are(blocks[2], 22) && all_are(blocks[3], 30)));
}

TEST_CASE("a buffer takes the room of managed memory") {
  const limit two_blocks(14);
  std::vector<u32> a(size, 1), b(size, 2);
  add_from(a, b);
  const ferry::buffer<u32> kept(2 * size);
  REQUIRE(all_are(a, 3));
}

TEST_CASE("a launch whose own data cannot fit loses nothing") {
  const limit one_block(8);
  std::vector<u32> a(size, 1), b(size, 2);
  add_from(a, a);
  require_words(message_of([&] { add_from(a, b); }), {"out of memory"});
  add_from(b, b);
  REQUIRE((all_are(a, 2) && all_are(b, 4)));
}

TEST_CASE("a block that is larger than the device can be used in pieces") {
  const limit one_piece(8);
  std::vector<u32> all(3 * size, 1);
  for (size_t piece = 0; piece < 3; ++piece) {
    const std::span part = std::span(all).subspan(piece * size, size);
    add_from(part, part);
  }
  REQUIRE(all_are(all, 2));
}
