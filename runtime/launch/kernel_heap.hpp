// Gives a launch the heap from which its kernel allocates; see runtime/abi/kernel_heap.hpp.
//
// With ferry-managed, the heap has the addresses of a new, untouched block of the managed heap. What the kernel leaves
// in use is copied there, and becomes that block's parts.
#pragma once

#include <ferry/runtime/capture/managed_memory.hpp>
#include <ferry/runtime/heap/heap.hpp>
#include <ferry/runtime/launch/arguments.hpp>
#include <ferry/runtime/launch/exchange.hpp>

namespace ferry::detail {

[[gnu::cold]] inline std::size_t kernel_heap_size(const device_info& device) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20, least = 256, for_each_unit = 8;
  const device_limits& limits = device.limits;
  const std::size_t usual = std::max(least, for_each_unit * limits.compute_units);
  const std::size_t affordable = std::max<std::size_t>(limits.global_memory / 16 / mebibyte, 1);
  const char* const meaning = "a number of MiB, from 1 to 32768";
  const std::size_t size = number_setting("FERRY_HEAP_SIZE", std::min(usual, affordable), meaning) * mebibyte;
  if (size == 0 || size > largest_kernel_heap) refuse_setting("FERRY_HEAP_SIZE", meaning);
  return size;
}

inline heap_values plan_kernel_heap(const device_info& device, const geometry& grid) {
  // A CPU runs a group on one core. On a GPU, a few of the items that run at once share each shard.
  const std::size_t in_group = device.is_gpu ? std::bit_ceil(product(grid.shape)) : 1;
  const std::size_t most = std::bit_floor(device.limits.compute_units * (device.is_gpu ? 256 : 16));
  const auto wanted = std::min(real_product(grid.groups) * static_cast<double>(in_group), static_cast<double>(most));
  // A checker, or the interpreter that it runs on, would take a block's two owners for a race.
  const bool may_be_checked = device.exact_memory || device.traits.runs_on_wait;
  const bool can_reuse = orders_groups(device) && !may_be_checked;
  return {temporary_heap_address, kernel_heap_size(device),
          can_reuse ? std::bit_ceil(static_cast<std::size_t>(wanted)) : 0, in_group};
}

/// What a kernel has left in its heap.
struct heap_remains {
  std::vector<interval> kept;             ///< By their offsets, in order.
  std::vector<std::uintptr_t> host_frees; ///< Blocks that were there before the launch.
};

/// Empty if the kernel has written outside its blocks.
inline std::optional<heap_remains> read_remains(const std::byte* blocks, std::size_t size) {
  heap_remains found;
  for (std::size_t at = 0; at < size;) {
    block_header header;
    std::memcpy(&header, &blocks[at], sizeof header);
    if (header.state == block_state::end) break;
    if (header.class_index >= heap_classes) return {};
    const interval block = interval::at(at + sizeof header, units_in_class(header.class_index) * heap_unit);
    const interval given{header.link * heap_unit, block.end};
    if (block.end > size) return {};
    if (header.state == block_state::frees_hosts)
      found.host_frees.push_back(read_host(address_of(&blocks[block.begin]), sizeof(void*)));
    else if (header.state == block_state::in_use && given.begin >= block.begin && given.begin < block.end)
      found.kept.push_back(given);
    else if (header.state != block_state::free)
      return {};
    at = block.end;
  }
  return found;
}

/// It lives for one launch.
class kernel_heap : immovable {
public:
  kernel_heap(const device_info& device, const geometry& grid, host_exchange& exchange)
      : values_(plan_kernel_heap(device, grid)),
        memory_(exchange.reserve(values_.size + sizeof(heap_control) + list_bytes())) {}
  ~kernel_heap() { managed_heap::instance().free(home_); }

  /// Lets blocks outlive the launch, which must then wait.
  void make_lasting() {
    home_ = managed_heap::instance().allocate(values_.size, chunk_size, block_owner::program);
    if (!home_) raise("the host has no addresses left for a kernel's heap; lower FERRY_HEAP_SIZE");
    values_.address = address_of(home_);
  }
  bool is_lasting() const { return home_ != nullptr; }

  const heap_values& values() const { return values_; }
  memory_argument argument() const { return memory_.memory->argument; }

  void clear(const work& launch) {
    use(launch, memory_.users, memory_.addresses, true);
    fill(launch, memory_, memory_.part(values_.size, sizeof(heap_control) + list_bytes()), {});
  }

  /// Enqueue it after the kernel, wait for the queue, and then call `finish_receiving`.
  void start_receiving(const work& launch) {
    transfer(launch, direction::to_host, memory_, memory_.part(values_.size, sizeof control_), &control_);
  }

  /// Returns the new block of the managed heap that has what the kernel kept; empty if it kept nothing.
  interval finish_receiving(queue_state& q, device_heap& heap, const std::string& location) {
    std::uint32_t kept = 0;
    for (const heap_control::counter& tally : control_.kept) kept += tally.value;
    if (kept == 0) return {};
    const std::size_t size = std::min<std::size_t>(control_.units_used.value * heap_unit, values_.size);
    const auto blocks = std::make_unique_for_overwrite<std::byte[]>(size);
    {
      wait_on_error guard(q);
      transfer_soon(begin_work(q, "the heap"), heap, direction::to_host, memory_, memory_.part(0, size), blocks.get());
      q.commands->finish();
      guard.dismiss();
    }
    const std::optional<heap_remains> remains = read_remains(blocks.get(), size);
    if (!remains) raise({"the kernel at ", location, " wrote outside a block that it had allocated"});
    for (const std::uintptr_t block : remains->host_frees) std::free(as_pointer(block));
    return remains->kept.empty() ? interval{} : hand_over(remains->kept, blocks.get());
  }

private:
  std::size_t list_bytes() const { return values_.shards * heap_classes * sizeof(std::uint32_t); }

  interval hand_over(const std::vector<interval>& kept, const std::byte* blocks) {
    const interval whole = interval::at(address_of(std::exchange(home_, nullptr)), kept.back().end);
    std::vector<std::uintptr_t> parts;
    parts.reserve(kept.size());
    for (const interval part : kept) parts.push_back(whole.begin + part.begin);
    managed_heap::instance().divide(whole, parts);
    for (const interval part : kept)
      std::memcpy(as_pointer(whole.begin + part.begin), blocks + part.begin, part.size());
    return whole;
  }

  heap_values values_;
  allocation& memory_;
  void* home_ = nullptr;
  heap_control control_{};
};

} // namespace ferry::detail
