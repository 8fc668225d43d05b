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
    const std::uintptr_t pointer = read_host(at, sizeof(void*));
    if (are_complete_) note({question::pointer, none, at, pointer, 0});
    return pointer;
  }
  interval extent_of(std::int32_t symbol, std::uintptr_t object) {
    const interval bytes = ask_extent(symbols_[symbol], object);
    if (are_complete_) note({question::extent, symbol, object, bytes.begin, bytes.end});
    return bytes;
  }
  void note_buffer(std::uintptr_t at, const allocation* buffer) {
    if (are_complete_) note({question::buffer, none, at, id_of(buffer), 0});
  }

  bool still_hold(const void* const* symbols) {
    if (symbols != symbols_) return false;
    address_book& book = address_book::instance();
    const std::uint64_t edition = book.edition();
    for (const observation& old : list_) {
      const bool holds = old.asked == question::pointer ? read_host(old.at, sizeof(void*)) == old.answer
                         : old.asked == question::extent
                             ? ask_extent(symbols[old.symbol], old.at) == old.extent()
                             : edition == edition_ || id_of(book.find(old.at)) == old.answer;
      if (!holds) return false;
    }
    edition_ = edition;
    return true;
  }

private:
  enum class question : std::uint8_t { pointer, extent, buffer };
  struct observation {
    question asked;
    std::int32_t symbol;
    std::uintptr_t at, answer, end;

    interval extent() const { return {answer, end}; }
  };

  [[gnu::noinline]] void note(const observation& next) { list_.push_back(next); }
  static std::uint64_t id_of(const allocation* buffer) { return buffer ? buffer->id : 0; }

  std::vector<observation> list_;
  const void* const* symbols_ = nullptr;
  std::uint64_t edition_ = 0;
  bool are_complete_ = false;
};

} // namespace ferry::detail
