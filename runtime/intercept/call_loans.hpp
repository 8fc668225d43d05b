// The memory that one call has on loan.
#pragma once

#include <ferry/runtime/heap/owners.hpp>
#include <ferry/runtime/intercept/hooks.hpp>
#include <ferry/runtime/protection/loans.hpp>

#include <climits>
#include <sys/socket.h>
#include <sys/uio.h>

namespace ferry::detail {

/// Whether a hook has to borrow what is at the address. The runtime gives no protected memory to the system, and its
/// service thread must not wait for itself because of an integer that only looks like an address.
inline bool needs_loan(machine_word address) { return may_be_protected(address) && runtime_depth == 0; }

inline constexpr std::size_t to_end_of_block = SIZE_MAX;

/// Up to `size` bytes from `address`, within their block. It is empty if they need no loan.
inline interval bytes_to_borrow(machine_word address, std::size_t size) {
  if (!needs_loan(address)) return {};
  const interval whole =
      managed_heap::holds(address) ? managed_heap::instance().block_at(address) : global_chunks.addresses();
  return whole.holds(address) ? interval::at(address, std::min(size, whole.end - address)) : interval{};
}

/// Like `keep_at_home`, but cheap if that has been done.
inline void keep_bytes_at_home(interval bytes) {
  const std::span<chunk> chunks = chunks_over(bytes);
  if (std::any_of(chunks.begin(), chunks.end(), [](const chunk& one) { return !one.is_kept; })) keep_at_home(bytes);
}

/// It does not use `malloc`, so it is safe in a signal handler. A call that is left by `longjmp` never returns its
/// loans: that memory stays at home, which costs only time.
class call_loans : immovable {
public:
  call_loans() {} // NOLINT(modernize-use-equals-default): the few are written before they are read.
  ~call_loans() {
    for (const interval& bytes : all()) take_back(bytes);
    release_list();
  }

  std::span<const interval> all() const { return {list_, count_}; }

  void add(interval bytes, loan_kind kind) {
    if (bytes.empty()) return;
    if (count_ == capacity_ && !grow()) return keep_at_home(bytes);
    lend(bytes, kind);
    list_[count_++] = bytes;
  }
  void add(const void* data, std::size_t size, loan_kind kind) { add(bytes_to_borrow(address_of(data), size), kind); }

  void add_text(const char* text) {
    if (needs_loan(address_of(text))) add(text, std::strlen(text) + 1, loan_kind::read);
  }

  /// The list ends with a null pointer.
  void add_texts(const char* const* list) {
    if (!list) return;
    std::size_t count = 0;
    for (; list[count]; ++count) add_text(list[count]);
    add(static_cast<const void*>(list), (count + 1) * sizeof *list, loan_kind::read);
  }

  void add_iovecs(const iovec* iovecs, std::size_t count, loan_kind kind) {
    if (!iovecs || count > IOV_MAX) return;
    add(iovecs, count * sizeof *iovecs, loan_kind::read);
    for (std::size_t i = 0; i < count; ++i) add(iovecs[i].iov_base, iovecs[i].iov_len, kind);
  }

  void add_message(const msghdr* message, loan_kind kind) {
    if (!message) return;
    add(message, sizeof *message, kind);
    add(message->msg_name, message->msg_namelen, kind);
    add(message->msg_control, message->msg_controllen, kind);
    add_iovecs(message->msg_iov, message->msg_iovlen, kind);
  }

  void add_messages(const mmsghdr* messages, std::size_t count, loan_kind kind) {
    if (!messages) return;
    const std::size_t taken = std::min<std::size_t>(count, IOV_MAX);
    add(messages, taken * sizeof *messages, loan_kind::write);
    for (std::size_t i = 0; i < taken; ++i) add_message(&messages[i].msg_hdr, kind);
  }

private:
  static constexpr std::size_t few = 6, growth = 256;

  [[gnu::cold]] bool grow() {
    void* larger = mmap(nullptr, capacity_ * growth * sizeof(interval), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (larger == MAP_FAILED) return false;
    std::memcpy(larger, list_, count_ * sizeof(interval));
    release_list();
    list_ = static_cast<interval*>(larger);
    capacity_ *= growth;
    return true;
  }
  void release_list() {
    if (capacity_ > few) munmap(list_, capacity_ * sizeof(interval));
  }

  union {
    interval first_few_[few];
  };
  interval* list_ = first_few_;
  std::size_t count_ = 0, capacity_ = few;
};

} // namespace ferry::detail
