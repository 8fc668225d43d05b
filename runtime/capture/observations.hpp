// What resolving has read from the host's memory, in a form that is quick to check again.
#pragma once

#include <ferry/runtime/capture/host_memory.hpp>
#include <ferry/runtime/memory/address_book.hpp>

namespace ferry::detail {

/// Questions and their answers, in order. Each question follows from the answers before it, so asking them again
/// reads nothing that a new launch would not.
class observations {
public:
  /// `symbols` are those of the kernel's image. Unless they are wanted, no answers are kept.
  void restart(const void* const* symbols, bool are_wanted) {
    list_.clear();
    are_complete_ = are_wanted;
    symbols_ = symbols;
    edition_ = address_book::instance().edition();
  }
  /// For captures that depend on more than these questions.
  void give_up() { are_complete_ = false; }
  bool are_complete() const { return are_complete_; }

  std::uintptr_t pointer_at(std::uintptr_t at) {
    const std::uintptr_t pointer = word_at(at);
    if (are_complete_) note({question::pointer, none, at, pointer, 0});
    return pointer;
  }
  interval extent_of(std::int32_t symbol, std::uintptr_t object) {
    const interval bytes = ask_extent(symbols_[symbol], object);
    if (are_complete_) note({question::extent, symbol, object, bytes.begin, bytes.end});
    return bytes;
  }
  // A program may make a `local<T>` for each launch. Only its size matters, and which others are copies of it.
  std::size_t size_of(std::int32_t symbol, std::uintptr_t object) {
    const std::size_t size = ask_extent(symbols_[symbol], object).size();
    if (are_complete_) note({question::size, symbol, object, size, 0});
    return size;
  }
  bool have_one_pointer(std::uintptr_t at, std::uintptr_t other) {
    const bool are_equal = word_at(at) == word_at(other);
    if (are_complete_) note({question::equality, none, at, are_equal, other});
    return are_equal;
  }
  void note_buffer(std::uintptr_t at, const allocation* buffer) {
    if (are_complete_) note({question::buffer, none, at, id_of(buffer), 0});
  }

  bool still_hold(const void* const* symbols) {
    if (symbols != symbols_) return false;
    address_book& book = address_book::instance();
    const std::uint64_t edition = book.edition();
    const auto holds = [&](const observation& old) {
      switch (old.asked) {
      case question::pointer: return word_at(old.at) == old.answer;
      case question::extent: return ask_extent(symbols[old.symbol], old.at) == interval{old.answer, old.more};
      case question::size: return ask_extent(symbols[old.symbol], old.at).size() == old.answer;
      case question::equality: return (word_at(old.at) == word_at(old.more)) == (old.answer != 0);
      default: return edition == edition_ || id_of(book.find(old.at)) == old.answer;
      }
    };
    for (const observation& old : list_)
      if (!holds(old)) return false;
    edition_ = edition;
    return true;
  }

private:
  enum class question : std::uint8_t { pointer, extent, size, equality, buffer };
  struct observation {
    question asked;
    std::int32_t symbol;
    std::uintptr_t at, answer;
    std::uintptr_t more; ///< An extent's end, or the other pointer's place.
  };

  [[gnu::noinline]] void note(const observation& next) { list_.push_back(next); }
  static std::uintptr_t word_at(std::uintptr_t at) { return read_host(at, sizeof(void*)); }
  static std::uint64_t id_of(const allocation* buffer) { return buffer ? buffer->id : 0; }

  std::vector<observation> list_;
  const void* const* symbols_ = nullptr;
  std::uint64_t edition_ = 0;
  bool are_complete_ = false;
};

} // namespace ferry::detail
