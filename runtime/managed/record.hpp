// The record of memory outside the managed heap that kernels may reach: globals, stacks, and what `manage` was given.
#pragma once

#include <ferry/runtime/capture/managed_memory.hpp>
#include <ferry/runtime/protection/chunks.hpp>

#include <link.h>

namespace ferry::detail {

/// Stretches of memory, in order. They may touch, but do not overlap.
class known_list {
public:
  explicit known_list(std::vector<known_memory> all) {
    std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.bytes.begin < b.bytes.begin; });
    for (const known_memory& next : all) {
      if (next.bytes.empty()) continue;
      if (list_.empty() || list_.back().bytes.end <= next.bytes.begin) list_.push_back(next);
      list_.back().bytes.include(next.bytes);
      list_.back().is_constant &= next.is_constant;
    }
  }

  const std::vector<known_memory>& all() const { return list_; }

  /// Those that have the address or end at it: two at most.
  std::span<const known_memory> around(std::uintptr_t address) const {
    if (list_.empty() || address < list_.front().bytes.begin || address > list_.back().bytes.end) return {};
    const auto first = first_that_reaches(address);
    auto last = first;
    while (last != list_.end() && last->bytes.begin <= address) ++last;
    return {list_.data() + (first - list_.begin()), static_cast<std::size_t>(last - first)};
  }

  /// The bytes of `limits` around an address that none has.
  interval gap_at(std::uintptr_t address, interval limits) const {
    const auto after = first_that_reaches(address + 1);
    if (after != list_.end()) limits.end = std::min(limits.end, after->bytes.begin);
    if (after != list_.begin()) limits.begin = std::max(limits.begin, std::prev(after)->bytes.end);
    return limits.begin <= address && address < limits.end ? limits : interval{};
  }

private:
  std::vector<known_memory>::const_iterator first_that_reaches(std::uintptr_t address) const {
    return std::partition_point(list_.begin(), list_.end(), [&](const auto& one) { return one.bytes.end < address; });
  }

  std::vector<known_memory> list_;
};

/// The part of a loaded module that has the address; empty if none has.
inline known_memory module_part_at(std::uintptr_t address) {
  known_memory found{{address, address}};
  const auto search = [](dl_phdr_info* module, std::size_t, void* result) {
    known_memory& found = *static_cast<known_memory*>(result);
    for (const ElfW(Phdr) & part : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      const interval bytes = interval::at(module->dlpi_addr + part.p_vaddr, part.p_memsz);
      if (part.p_type != PT_LOAD || !bytes.holds(found.bytes.begin) || (part.p_flags & PF_R) == 0) continue;
      found = {bytes, (part.p_flags & PF_W) == 0};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(search, &found);
  return found;
}

/// All that this thread's stack may grow to.
inline interval own_stack() {
  static thread_local interval known;
  if (pthread_attr_t attributes; known.empty() && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    known = interval::of({lowest, size});
  }
  return known;
}

/// The frames of this thread from a variable up. Empty in a coroutine that has a stack of its own.
inline interval frames_above(const void* variable) {
  const interval stack = own_stack();
  return stack.holds(address_of(variable)) ? interval{address_of(variable), stack.end} : interval{};
}

/// From the first of the main program's variables to the last. No other module is sure to stay loaded.
inline interval variables_of_main_program() {
  interval all;
  const auto gather = [](dl_phdr_info* module, std::size_t, void* result) {
    for (const ElfW(Phdr) & part : std::span(module->dlpi_phdr, module->dlpi_phnum))
      if (part.p_type == PT_LOAD && (part.p_flags & PF_W) != 0)
        static_cast<interval*>(result)->include(interval::at(module->dlpi_addr + part.p_vaddr, part.p_memsz));
    return 1;
  };
  dl_iterate_phdr(gather, &all);
  return all;
}

/// A row of the table that the plugin makes for each file.
struct global_variable {
  enum kind_code : std::uint64_t { writable, constant, owns_chunks };

  const void* address;
  std::uint64_t size;
  kind_code kind;

  interval bytes() const {
    const interval own = interval::of({address, size});
    return kind == owns_chunks ? interval{own.begin, round_up(own.end + 1, chunk_size)} : own;
  }
};

/// The record at one moment.
struct record_snapshot {
  known_list globals, foreign;
  known_list stacks;  ///< Of the threads that have launched kernels which follow pointers.
  known_list modules; ///< For each file's constants and its other globals, the bytes that they lie among.
  known_list large;   ///< The globals that can be protected.
};

class address_record {
public:
  void add_globals(std::span<const global_variable> table) {
    change([&] { tables_.push_back(table); });
  }
  void remove_globals(const global_variable* table) {
    change([&] { std::erase_if(tables_, [&](const auto& one) { return one.data() == table; }); });
  }
  void add_foreign(interval bytes) {
    change([&] { foreign_.push_back({bytes}); });
  }
  void remove_foreign(interval bytes) {
    change([&] {
      const auto found = std::find_if(foreign_.begin(), foreign_.end(), [&](auto& one) { return one.bytes == bytes; });
      if (found != foreign_.end()) foreign_.erase(found);
    });
  }
  void add_own_stack() {
    const interval stack = own_stack();
    const std::lock_guard lock(mutex);
    if (std::any_of(stacks_.begin(), stacks_.end(), [&](const auto& one) { return one.bytes == stack; })) return;
    stacks_.push_back({stack});
    latest_.reset();
  }

  /// The same object, until the record changes.
  std::shared_ptr<const record_snapshot> snapshot() {
    const std::lock_guard lock(mutex);
    if (!latest_) latest_ = take_snapshot();
    return latest_;
  }

  std::mutex mutex; ///< Only the heap's locks may be taken while it is held.

private:
  void change(auto action) {
    const std::lock_guard lock(mutex);
    action();
    latest_.reset();
  }

  std::shared_ptr<const record_snapshot> take_snapshot() const {
    std::vector<known_memory> globals, modules, large;
    for (const std::span<const global_variable> table : tables_) {
      known_memory hulls[] = {{{}, false}, {{}, true}};
      for (const global_variable& one : table) {
        const bool is_constant = one.kind == global_variable::constant;
        globals.push_back({one.bytes(), is_constant});
        hulls[is_constant].bytes.include(one.bytes());
        const bool is_whole = one.kind == global_variable::owns_chunks && one.bytes() == whole_chunks(one.bytes());
        if (is_whole && global_chunks.addresses().covers(one.bytes())) large.push_back({one.bytes()});
      }
      modules.insert(modules.end(), std::begin(hulls), std::end(hulls));
    }
    return std::make_shared<record_snapshot>(record_snapshot{
        known_list(globals), known_list(foreign_), known_list(stacks_), known_list(modules), known_list(large)});
  }

  std::vector<std::span<const global_variable>> tables_;
  std::vector<known_memory> foreign_, stacks_;
  std::shared_ptr<const record_snapshot> latest_;
};

/// All that a pointer to the address may be meant to reach, if that is among a module's variables. Those of files that
/// were built without the package lie in the gaps between the known ones, and a pointer may be the end of one.
inline known_memory globals_around(const record_snapshot& record, std::uintptr_t address) {
  if (const std::span<const known_memory> large = record.large.around(address); !large.empty()) {
    // Its last chunk has spare bytes, so a pointer to the end of that is for what follows.
    if (address < large.back().bytes.end) return large.back();
  }
  known_memory found = module_part_at(address);
  if (found.bytes.empty()) return {};
  const interval part = std::exchange(found.bytes, {});
  for (const known_memory& one : record.globals.around(address))
    if (record.large.around(one.bytes.begin + 1).empty()) found.bytes.include(one.bytes);
  found.bytes.include(record.globals.gap_at(address, part));
  found.bytes.include(record.globals.gap_at(address - 1, part));
  return found;
}

} // namespace ferry::detail
