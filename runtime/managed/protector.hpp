// Changes what the host may do with chunks, and fills them unseen. The lock of `residency` must be held.
#pragma once

#include <ferry/runtime/capture/host_memory.hpp>
#include <ferry/runtime/protection/requests.hpp>
#include <ferry/runtime/support/report.hpp>

#include <vector>

namespace ferry::detail {

/// For a state of affairs in which the program's data cannot be given back to it.
[[noreturn, gnu::cold]] inline void give_up(text_parts problem) noexcept {
  report({"managed memory is lost: ", join(problem)});
  std::abort();
}

class protector : immovable {
public:
  /// The most that `fill` takes at once.
  static constexpr std::size_t longest_fill = std::size_t{64} << 20;

  /// Returns whether this system can move pages as `fill` does. Linux can since 5.7.
  bool prepare() {
    void* reserved =
        mmap(nullptr, longest_fill + 2 * huge_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED) return false;
    aside_ = round_up(address_of(reserved), huge_page);
    return move(interval::at(aside_, chunk_size), aside_ + chunk_size);
  }

  /// Each edge between chunks of different protection costs one of the process's mappings, of which Linux allows
  /// 65,530.
  bool has_too_many_edges() const { return edges_ >= most_edges; }

  /// Sets the protection of whole chunks, but not their state.
  void protect(interval run, chunk_state access) {
    if (mprotect(as_pointer(run.begin), run.size(), rights_for(access)) != 0)
      give_up({"cannot change the protection of ", run.size(), " bytes: ", std::strerror(errno)});
    note(run, access);
  }

  /// Calls `write` with other addresses for the pages of chunks that are away, and then gives the host `access`. So
  /// no other thread sees half a chunk, and the pages stay the same for a network card that knows them.
  void fill(interval run, chunk_state access, auto write) {
    assert(run.size() <= longest_fill);
    const interval aside = interval::at(aside_ + run.begin % huge_page, run.size());
    const std::uintptr_t distance = aside.begin - run.begin;
    std::vector<interval> parts;
    move_in_parts(run, distance, parts);
    bool works = mprotect(as_pointer(aside.begin), aside.size(), rights_for(chunk_state::open)) == 0;
    if (works) write(as_pointer(aside.begin));
    if (access != chunk_state::open) works &= mprotect(as_pointer(aside.begin), aside.size(), rights_for(access)) == 0;
    for (const interval part : parts) works &= move(interval::at(part.begin + distance, part.size()), part.begin);
    if (!works) give_up({"cannot fill ", run.size(), " bytes: ", std::strerror(errno)});
    note(run, access);
  }

private:
  static constexpr std::size_t huge_page = std::size_t{2} << 20;
  static constexpr std::ptrdiff_t most_edges = 16384;

  static int rights_for(chunk_state access) {
    return access == chunk_state::open        ? PROT_READ | PROT_WRITE
           : access == chunk_state::read_only ? PROT_READ
                                              : PROT_NONE;
  }

  /// The old addresses stay mapped, with no pages.
  static bool move(interval from, std::uintptr_t to) {
    return mremap(as_pointer(from.begin), from.size(), from.size(), MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP,
                  as_pointer(to)) != MAP_FAILED;
  }

  /// One call cannot move the pages of several mappings.
  static void move_in_parts(interval from, std::uintptr_t distance, std::vector<interval>& parts) {
    if (move(from, from.begin + distance)) return parts.push_back(from);
    const std::size_t page = getpagesize();
    if (errno != EFAULT || from.size() == page)
      give_up({"cannot move ", from.size(), " bytes: ", std::strerror(errno)});
    const std::uintptr_t middle = from.begin + from.size() / page / 2 * page;
    move_in_parts({from.begin, middle}, distance, parts);
    move_in_parts({middle, from.end}, distance, parts);
  }

  static std::ptrdiff_t edges_around(interval run) {
    const std::span<const chunk> with_neighbours = chunks_over({run.begin - 1, run.end + 1});
    std::ptrdiff_t count = 0;
    for (std::size_t i = 1; i < with_neighbours.size(); ++i)
      count += with_neighbours[i].protection != with_neighbours[i - 1].protection;
    return count;
  }

  void note(interval run, chunk_state access) {
    edges_ -= edges_around(run);
    for (chunk& one : chunks_over(run)) one.protection = access;
    edges_ += edges_around(run);
    ++protection_edition;
  }

  std::uintptr_t aside_ = 0;
  std::ptrdiff_t edges_ = 0;
};

/// Calls `visit` with each longest run of the chunks over `bytes` for which `is_wanted` holds. It asks once for each.
inline void for_each_run(interval bytes, auto is_wanted, auto visit) {
  interval run;
  std::uintptr_t address = whole_chunks(bytes).begin;
  for (chunk& one : chunks_over(bytes)) {
    if (is_wanted(one))
      run.include(interval::at(address, chunk_size));
    else if (!run.empty())
      visit(std::exchange(run, {}));
    address += chunk_size;
  }
  if (!run.empty()) visit(run);
}

/// Calls `visit` with the parts of `bytes` that can be read. The program may have closed pages of a chunk that is kept
/// at home, as the guard of a stack.
inline void for_each_readable(interval bytes, auto visit) {
  interval rest = bytes;
  const auto skip_closed_pages = [&](interval kept) {
    const interval pages = pages_of(kept.within(bytes));
    for (std::uintptr_t page = pages.begin; page != pages.end; page += least_page) {
      if (is_readable(page)) continue;
      if (rest.begin < page) visit(interval{rest.begin, page});
      rest.begin = std::min(page + least_page, rest.end);
    }
  };
  for_each_run(bytes, [](const chunk& one) { return one.is_kept.load(); }, skip_closed_pages);
  if (!rest.empty()) visit(rest);
}

} // namespace ferry::detail
