#include "characters.hpp"

namespace graphs {

character_reader::character_reader(std::istream& in)
    : in_(*in.rdbuf()), start_(in.tellg()), can_seek_(start_ != std::streampos(-1)) {
  rewind();
}

void character_reader::rewind() {
  position_ = 0;
  if (can_seek_) {
    in_.pubseekpos(start_, std::ios::in);
    bytes_.clear();
  }
  if (bytes_.empty()) read_block();
  if (bytes_.starts_with("\xFF\xFE")) encoding_ = encoding::utf16_little;
  if (bytes_.starts_with("\xFE\xFF")) encoding_ = encoding::utf16_big;
  if (encoding_ != encoding::bytes) position_ = 2;
}

bool character_reader::read_block() {
  constexpr std::size_t block = 1 << 16;
  if (can_seek_) position_ = 0;
  bytes_.resize(position_ + block);
  const auto count = static_cast<std::size_t>(in_.sgetn(&bytes_[position_], block));
  bytes_.resize(position_ + count);
  return count != 0;
}

int character_reader::next_of_utf16() {
  const int first = next_byte();
  if (first == end_of_file) return end_of_file;
  const int second = next_byte();
  const auto [low, high] = encoding_ == encoding::utf16_little ? std::pair(first, second) : std::pair(second, first);
  // Numbers and keywords have no use for other characters.
  return high == 0 && second != end_of_file ? low : '?';
}

} // namespace graphs
