// The kernel heap's allocator; see runtime/abi/kernel_heap.hpp. No item ever waits for another, and 32-bit atomics are
// enough. New blocks are cut from the end of those so far, and keep their class. Items are spread over many shards of
// free lists, so that few meet at one.
#pragma once

#include "runtime/abi/kernel_heap.hpp"

#include <cstddef>

namespace {

using ferry::detail::block_state;
using ferry::detail::heap_classes;
using ferry::detail::heap_unit;
using ferry::detail::units_in_class;

using heap_byte = __attribute__((address_space(1))) char;
using heap_word = __attribute__((address_space(1))) std::uint32_t;
using heap_address = __attribute__((address_space(1))) std::uint64_t;
using block_header = __attribute__((address_space(1))) ferry::detail::block_header;
using heap_control = __attribute__((address_space(1))) ferry::detail::heap_control;

std::uint32_t class_for(std::uint32_t units) {
  if (units <= 2) return units / 2;
  const std::uint32_t power = 31 - __builtin_clz(units - 1);
  return 2 * power + (units > std::uint32_t{3} << (power - 1));
}

/// One item's view. Blocks are numbers of units, and 0 is none.
struct heap {
  heap_byte* memory;
  std::uint64_t address, size;
  std::uint32_t shards, own_shard;

  bool is_temporary() const { return address == ferry::detail::temporary_heap_address; }
  bool holds(std::uint64_t pointer) const { return pointer - address < size; }
  block_header& header(std::uint32_t block) const { return reinterpret_cast<block_header*>(memory)[block - 1]; }
  heap_control& control() const { return *reinterpret_cast<heap_control*>(memory + size); }
  heap_word* list(std::uint32_t shard, std::uint32_t class_index) const {
    return reinterpret_cast<heap_word*>(&control() + 1) + std::size_t{shard & (shards - 1)} * heap_classes +
           class_index;
  }

  void tally(std::uint32_t change) const {
    if (is_temporary()) return;
    __atomic_fetch_add(&control().kept[own_shard % heap_control::tallies].value, change, __ATOMIC_RELAXED);
  }

  void push(heap_word* to, std::uint32_t first, std::uint32_t last) const {
    std::uint32_t rest = __atomic_load_n(to, __ATOMIC_RELAXED);
    do header(last).link = rest;
    while (!__atomic_compare_exchange_n(to, &rest, first, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED));
  }

  /// It takes the whole list and returns the rest. To swap the first block for the next would be wrong if others had
  /// meanwhile taken both and returned the first.
  std::uint32_t pop(heap_word* from) const {
    if (__atomic_load_n(from, __ATOMIC_RELAXED) == 0) return 0;
    const std::uint32_t first = __atomic_exchange_n(from, 0, __ATOMIC_ACQUIRE);
    const std::uint32_t rest = first == 0 ? 0 : header(first).link;
    if (rest == 0) return first;
    if (const std::uint32_t newer = __atomic_exchange_n(from, rest, __ATOMIC_ACQ_REL)) {
      std::uint32_t last = newer;
      while (header(last).link != 0) last = header(last).link;
      push(from, newer, last);
    }
    return first;
  }

  /// Looks in `count` shards, from the item's own on.
  std::uint32_t search(std::uint32_t class_index, std::uint32_t count) const {
    for (std::uint32_t i = 0; i < count; ++i)
      if (const std::uint32_t block = pop(list(own_shard + i, class_index))) return block;
    return 0;
  }

  std::uint32_t cut(std::uint32_t class_index) const {
    const std::uint64_t units = units_in_class(class_index) + 1, capacity = size / heap_unit;
    heap_word* const used = &control().units_used.value;
    std::uint32_t start = __atomic_load_n(used, __ATOMIC_RELAXED);
    // All of a device's items together cannot make the count wrap with such blocks.
    constexpr std::uint64_t few_units = 1024;
    for (bool has_cut = false; !has_cut;) {
      if (start + units > capacity) return 0;
      if (units <= few_units) start = __atomic_fetch_add(used, units, __ATOMIC_RELAXED);
      has_cut = units <= few_units ||
                __atomic_compare_exchange_n(used, &start, start + units, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    }
    if (start + units > capacity) {
      if (start < capacity) header(start + 1).state = block_state::end;
      return 0;
    }
    header(start + 1).class_index = class_index;
    return start + 1;
  }

  /// The steps are one loop, so that the code for a list is there only once.
  std::uint32_t find(std::uint32_t class_index) const {
    // A large block is worth a longer search, as one in each shard would soon fill the heap.
    constexpr std::uint32_t first_large_class = 15, shards_for_large = 64;
    std::uint32_t count = class_index < first_large_class ? 1 : shards_for_large;
    // Another item may have a list in its hands, so the right class gets several tries before the larger ones.
    constexpr std::uint32_t tries = 4;
    heap_word* const has_run_out = &control().has_run_out.value;
    for (std::uint32_t step = 0, from = class_index; from<heap_classes; from += ++step> tries) {
      if (const std::uint32_t block = search(from, count < shards ? count : shards)) return block;
      if (const std::uint32_t block = step == 0 ? cut(class_index) : 0) return block;
      if (__atomic_load_n(has_run_out, __ATOMIC_RELAXED) != 0 || units_in_class(from) > size / heap_unit) break;
      count = shards;
    }
    __atomic_store_n(has_run_out, 1, __ATOMIC_RELAXED);
    return 0;
  }

  /// The offset of new memory, or 0.
  std::uint64_t take(std::uint64_t bytes, std::uint64_t alignment) const {
    const std::uint64_t padding = alignment > heap_unit ? alignment - heap_unit : 0;
    if (bytes >= size || padding >= size - bytes) return 0;
    const std::uint64_t least = bytes == 0 ? 1 : bytes;
    const std::uint32_t block = find(class_for((least + padding + heap_unit - 1) / heap_unit));
    if (block == 0) return 0;
    const std::uint32_t given = block + (-(address + block * heap_unit) & padding) / heap_unit;
    header(given).state = block_state::shifted;
    header(given).link = block;
    header(block).state = block_state::in_use;
    header(block).link = given;
    tally(1);
    return given * heap_unit;
  }

  /// The block for which `take` gave this pointer, or 0.
  std::uint32_t block_of(std::uint64_t pointer) const {
    const std::uint32_t given = (pointer - address) / heap_unit;
    if (given == 0 || pointer % heap_unit != 0) return 0;
    const std::uint32_t block = header(given).state == block_state::shifted ? header(given).link : given;
    const bool is_in_use =
        block - 1 < given && header(block).state == block_state::in_use && header(block).link == given;
    return is_in_use ? block : 0;
  }

  ferry::detail::free_outcome give(std::uint64_t pointer) const {
    using enum ferry::detail::free_outcome;
    if (pointer == 0) return done;
    if (!holds(pointer)) return leave_to_host(pointer);
    const std::uint32_t block = block_of(pointer);
    if (block == 0) return is_no_block;
    header(block).state = block_state::free;
    tally(-1);
    if (shards != 0) push(list(own_shard, header(block).class_index), block, block);
    return done;
  }

  ferry::detail::free_outcome leave_to_host(std::uint64_t pointer) const {
    using enum ferry::detail::free_outcome;
    // A kernel's own variables have a tag there.
    if (pointer >> 56 != 0) return is_no_block;
    if (is_temporary()) return is_hosts;
    const std::uint32_t note = find(0);
    if (note == 0) return has_no_room;
    header(note).state = block_state::frees_hosts;
    *reinterpret_cast<heap_address*>(memory + note * heap_unit) = pointer;
    tally(1);
    return done;
  }

  /// The bytes from the pointer to its block's end; 0 for any other pointer.
  std::uint64_t room(std::uint64_t pointer) const {
    const std::uint32_t block = holds(pointer) ? block_of(pointer) : 0;
    return block == 0 ? 0 : (block + units_in_class(header(block).class_index)) * heap_unit - (pointer - address);
  }
};

} // namespace

// compiler/heap/LowerAllocation.cpp calls these, with the members of `heap` first.
extern "C" {

std::uint64_t ferry_support_heap_take(heap_byte* memory, std::uint64_t address, std::uint64_t size,
                                      std::uint32_t shards, std::uint32_t shard, std::uint64_t bytes,
                                      std::uint64_t alignment) {
  return heap{memory, address, size, shards, shard}.take(bytes, alignment);
}

std::uint64_t ferry_support_heap_give(heap_byte* memory, std::uint64_t address, std::uint64_t size,
                                      std::uint32_t shards, std::uint32_t shard, std::uint64_t pointer) {
  return static_cast<std::uint64_t>(heap{memory, address, size, shards, shard}.give(pointer));
}

std::uint64_t ferry_support_heap_room(heap_byte* memory, std::uint64_t address, std::uint64_t size,
                                      std::uint32_t shards, std::uint32_t shard, std::uint64_t pointer) {
  return heap{memory, address, size, shards, shard}.room(pointer);
}

} // extern "C"
