// The characters of a file, which can be read more than once.
#pragma once

#include <cstdint>
#include <istream>
#include <string>

namespace graphs {

/// Takes UTF-16 after its byte-order mark, and any other encoding as bytes.
class character_reader {
public:
  static constexpr int end_of_file = -1;

  explicit character_reader(std::istream& in);

  void rewind();
  int next() { return encoding_ == encoding::bytes ? next_byte() : next_of_utf16(); }

private:
  enum class encoding : std::uint8_t { bytes, utf16_little, utf16_big };

  int next_byte() {
    if (position_ == bytes_.size() && !read_block()) return end_of_file;
    return static_cast<unsigned char>(bytes_[position_++]);
  }
  int next_of_utf16();
  bool read_block();

  std::streambuf& in_;
  std::streampos start_;
  bool can_seek_;
  std::string bytes_; ///< The current block; or, from a pipe, which cannot go back, all blocks so far.
  std::size_t position_ = 0;
  encoding encoding_ = encoding::bytes;
};

} // namespace graphs
