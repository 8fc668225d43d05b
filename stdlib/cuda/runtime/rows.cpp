#include "rows.hpp"

#include <ferry/ferry.hpp>

namespace ferry::detail::cuda {

namespace {

template <class Word> std::span<Word> words_of(rows memory, std::size_t width, std::size_t height) {
  return {static_cast<Word*>(const_cast<void*>(memory.start)), memory.extent(width, height) / sizeof(Word)};
}

template <class Word> void copy_words(queue& work, rows to, rows from, std::size_t width, std::size_t height) {
  const std::span target = words_of<Word>(to, width, height);
  const std::span source = words_of<const Word>(from, width, height);
  const std::size_t target_pitch = to.pitch / sizeof(Word), source_pitch = from.pitch / sizeof(Word);
  parallel_for(work, extent{height, width / sizeof(Word)},
               [=](std::size_t y, std::size_t x) { target[y * target_pitch + x] = source[y * source_pitch + x]; });
}

} // namespace

void copy_rows_on_device(queue& work, rows to, rows from, std::size_t width, std::size_t height) {
  const bool has_whole_words =
      (address_of(to.start) | to.pitch | address_of(from.start) | from.pitch | width) % sizeof(unsigned) == 0;
  (has_whole_words ? copy_words<unsigned> : copy_words<std::byte>)(work, to, from, width, height);
}

void fill_rows_on_device(queue& work, rows to, std::byte value, std::size_t width, std::size_t height) {
  const std::span target = words_of<std::byte>(to, width, height);
  parallel_for(work, extent{height, width},
               [=, pitch = to.pitch](std::size_t y, std::size_t x) { target[y * pitch + x] = value; });
}

} // namespace ferry::detail::cuda
