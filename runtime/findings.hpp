// What a launch learns about its captures from the host's memory, in a form that is quick to check again.
#pragma once

#include <ferry/runtime/abi/descriptor.hpp>
#include <ferry/runtime/address_book.hpp>

#include <cstring>

namespace ferry::detail {

/// An integer of up to eight bytes.
inline std::uint64_t read_host(std::uintptr_t at, std::size_t size) {
  std::uint64_t bits = 0;
  // A constant size saves a call.
  if (size == 8)
    std::memcpy(&bits, as_pointer(at), 8);
  else if (size == 4)
    std::memcpy(&bits, as_pointer(at), 4);
  else
    std::memcpy(&bits, as_pointer(at), size);
  return bits;
}

inline interval ask_extent(const void* function, std::uintptr_t object) {
  return interval::of(reinterpret_cast<byte_range (*)(const void*)>(const_cast<void*>(function))(as_pointer(object)));
}

/// Questions and their answers, in order. Each question follows from the answers before it, so asking them again
/// reads nothing that a new launch would not.
class findings {
public:
  /// `symbols` are those of the kernel's image.
  void restart(const void* const* symbols) {
    list_.clear();
    is_complete_ = is_wanted;
    symbols_ = symbols;
    edition_ = address_book::instance().edition();
  }
  /// For a launch that depends on more than these questions.
  void give_up() { is_complete_ = false; }
  bool is_complete() const { return is_complete_; }

  std::uintptr_t pointer_at(std::uintptr_t at) {
    const std::uintptr_t pointer = read_host(at, sizeof(void*));
    if (is_complete_) note({question::pointer, none, at, pointer, 0});
    return pointer;
  }
  interval extent_of(std::int32_t symbol, std::uintptr_t object) {
    const interval bytes = ask_extent(symbols_[symbol], object);
    if (is_complete_) note({question::extent, symbol, object, bytes.begin, bytes.end});
    return bytes;
  }
  void note_buffer(std::uintptr_t at, const allocation* buffer) {
    if (is_complete_) note({question::buffer, none, at, id_of(buffer), 0});
  }

  bool still_hold(const void* const* symbols) {
    if (symbols != symbols_) return false;
    address_book& book = address_book::instance();
    const std::uint64_t edition = book.edition();
    for (const finding& f : list_)
      if (f.asked == question::pointer) {
        if (read_host(f.at, sizeof(void*)) != f.answer) return false;
      } else if (f.asked == question::extent) {
        if (const interval bytes = ask_extent(symbols[f.symbol], f.at); bytes.begin != f.answer || bytes.end != f.end)
          return false;
      } else if (edition != edition_ && id_of(book.find(f.at)) != f.answer) {
        return false;
      }
    edition_ = edition;
    return true;
  }

  bool is_wanted = false; ///< Otherwise no answer is kept.

private:
  enum class question : std::uint8_t { pointer, extent, buffer };
  struct finding {
    question asked;
    std::int32_t symbol;
    std::uintptr_t at, answer, end;
  };

  [[gnu::noinline]] void note(const finding& next) { list_.push_back(next); }
  static std::uint64_t id_of(const allocation* buffer) { return buffer ? buffer->id : 0; }

  std::vector<finding> list_;
  const void* const* symbols_ = nullptr;
  std::uint64_t edition_ = 0;
  bool is_complete_ = false;
};

} // namespace ferry::detail
