#include "wiring.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <thread>

namespace {

/// Without shared virtual memory, stored pointers lead into so many allocations at most.
constexpr std::size_t most_buffers = 16;
/// Enough cells of any type to travel alone, where smaller ranges are packed together.
constexpr std::size_t many_cells = 70000;

template <class T> const T& one_of(const std::vector<T>& options, std::mt19937_64& random) {
  return options[random() % options.size()];
}

/// An even number from `least` to `most`, which are even.
std::size_t even_between(std::size_t least, std::size_t most, std::mt19937_64& random) {
  assert(least <= most && least % 2 == 0);
  return least + random() % ((most - least) / 2 + 1) * 2;
}

} // namespace

void wiring::use_cells(std::size_t cell_size, bool are_records, spare_stores where) {
  cell_size_ = cell_size;
  cells_are_records_ = are_records;
  lets_pointers_stray_ = below(6) == 0;
  // Each lives in the function that replaces it.
  if (where != spare_stores::in_buffers)
    add_store("the spare vector", seen::hidden, false,
              [cell_size, bytes = std::make_shared<std::vector<std::byte>>()](std::size_t count) {
                *bytes = std::vector<std::byte>(count * cell_size);
                return bytes->data();
              });
  if (where != spare_stores::on_host)
    add_store("the spare buffer", seen::hidden, true,
              [this, bytes = std::make_shared<ferry::buffer<std::byte>>()](std::size_t count) {
                *bytes = {};
                *bytes = ferry::buffer<std::byte>(queue_, count * cell_size_);
                return bytes->data();
              });
}

void wiring::add(const std::string& name, std::string& cells, seen how) {
  add_store(name, how, false, [&cells](std::size_t count) {
    // Unlike an assignment, this lets a short string move back into the object.
    std::string(count, ' ').swap(cells);
    return cells.data();
  });
}

void wiring::add(const std::string& name, std::string_view& view) {
  add_link(
      name, role::view, [&view](cells to) { view = {static_cast<char*>(to.start), to.count}; },
      [&view] { return cells_at(view.data(), view.size()); });
}

void wiring::add_store(const std::string& name, seen how, bool is_buffer, std::function<void*(std::size_t)> replace) {
  this->replace(stores_.emplace_back(store{name, how, is_buffer, std::move(replace)}));
}

void wiring::add_fixed_store(const std::string& name, seen how, void* start, std::size_t count) {
  fill(stores_.emplace_back(store{name, how, false, {}, static_cast<std::byte*>(start), count}));
}

void wiring::add_link(const std::string& name, role kind, std::function<void(cells)> set, std::function<cells()> get) {
  links_.push_back({name, kind, std::move(set), std::move(get), random_()});
}

void wiring::add_pointer(const std::string& name, role kind, void* pointer) {
  const auto set = [this, pointer](cells to) {
    ferry::copy(queue_, std::as_bytes(std::span(&to.start, 1)),
                std::span(static_cast<std::byte*>(pointer), sizeof to.start));
  };
  const auto get = [this, pointer] {
    cells found{};
    read(pointer, static_cast<void*>(&found.start), sizeof found.start);
    return found;
  };
  add_link(name, kind, set, get);
}

void wiring::add_number(const std::string& name, u32& number) {
  // A variant takes a small number for a constant, and assumes less about a large one.
  const auto set = [&number](std::uint64_t seed) { number = seed % 3 == 0 ? seed >> 32 : (seed >> 32) % 8; };
  settings_.push_back({name, set, [&number] { return number; }, random_()});
}

void wiring::add_choice(const std::string& name, void* pointer, std::vector<const void*> targets) {
  const auto set = [pointer, targets](std::uint64_t seed) {
    std::memcpy(pointer, static_cast<const void*>(&targets[seed % targets.size()]), sizeof(void*));
  };
  const auto get = [pointer, targets = std::move(targets)] {
    const void* target = nullptr;
    std::memcpy(static_cast<void*>(&target), pointer, sizeof target);
    return std::ranges::find(targets, target) - targets.begin();
  };
  settings_.push_back({name, set, get, random_()});
}

void wiring::replace(store& old) {
  // The least fits in a string's own object, and the next two have halves that a link can lead to.
  const std::vector<std::size_t> usual{least_cells, 2 * least_cells, 64, even_between(least_cells, 200, random_)};
  old.count = below(40) == 0 ? many_cells : one_of(usual, random_);
  old.start = static_cast<std::byte*>(old.replace(old.count));
  fill(old);
}

void wiring::fill(const store& target) {
  const std::size_t bytes = target.count * cell_size_;
  std::vector<std::uint64_t> words(bytes / sizeof(std::uint64_t) + 1);
  std::ranges::generate(words, std::ref(random_));
  ferry::copy(queue_, std::as_bytes(std::span(words)).first(bytes), std::span(target.start, bytes));
}

void wiring::read(const void* from, void* to, std::size_t bytes) const {
  ferry::copy(queue_, std::span(static_cast<const std::byte*>(from), bytes),
              std::span(static_cast<std::byte*>(to), bytes));
}

wiring::window wiring::part_of(window whole, std::mt19937_64& random) const {
  const std::size_t half = std::max(whole.count / 4 * 2, least_cells);
  const std::size_t count = random() % 2 == 0 ? half : even_between(least_cells, whole.count, random);
  switch (random() % 4) {
  case 0: return whole;
  case 1: return {whole.store, whole.first, count};
  case 2: return {whole.store, whole.end() - count, count};
  default: return {whole.store, even_between(whole.first, whole.end() - count, random), count};
  }
}

wiring::window wiring::window_for_view(std::mt19937_64& random) const {
  if (views_.empty() || random() % 2 == 0) return part_of(whole(random() % stores_.size()), random);
  const window other = one_of(views_, random);
  const window after{other.store, other.end(), stores_[other.store].count - other.end()};
  const window before{other.store, 0, other.first};
  if (random() % 3 == 0) return part_of(other, random);
  if (after.count >= least_cells) return after;
  return before.count >= least_cells ? before : part_of(whole(other.store), random);
}

/// Cells that nothing captured need hold: best of all, those that a view only touches or holds in part.
wiring::window wiring::stray_window(std::mt19937_64& random) const {
  if (!views_.empty()) {
    const window view = one_of(views_, random);
    const std::size_t overlap = random() % 2 * 2, size = stores_[view.store].count;
    if (view.end() - overlap + least_cells <= size) return {view.store, view.end() - overlap, least_cells};
    if (view.first + overlap >= least_cells) return {view.store, view.first + overlap - least_cells, least_cells};
  }
  return part_of(whole(random() % stores_.size()), random);
}

wiring::window wiring::window_for_pointer(role kind, std::mt19937_64& random) {
  if (lets_pointers_stray_ && kind != role::pointer_in_buffer && random() % 2 == 0) {
    has_doubtful_link_ = true;
    return stray_window(random);
  }
  std::vector<window> holders = views_;
  for (std::size_t i = 0; i < stores_.size(); ++i)
    if (stores_[i].how == seen::captured || stores_[i].is_buffer) holders.push_back(whole(i));
  if (kind == role::pointer_in_buffer)
    std::erase_if(holders, [&](window holder) { return !stores_[holder.store].is_buffer; });
  assert(!holders.empty() && "the generator gives each graph a view or a captured store");

  const window holder = one_of(holders, random);
  const auto in_same_store = [&](window view) { return view.store == holder.store; };
  const bool is_captured = stores_[holder.store].how == seen::captured || std::ranges::any_of(views_, in_same_store);
  // Only a pointer that the kernel captures itself brings its buffer along.
  const bool is_stored = kind == role::pointer_in_buffer || has_stored_pointers_;
  if (!is_captured && is_stored && !queue_.device().features().shared_virtual_memory) {
    has_doubtful_link_ = true;
    has_link_that_no_scan_finds_ |= kind == role::pointer_in_buffer;
  }
  return part_of(holder, random);
}

void wiring::point(const link& pointing, window to) const {
  // Items that run at once read only odd cells, and may read the one that a reference names.
  const std::size_t index = pointing.kind == role::end    ? to.end()
                            : pointing.kind == role::cell ? to.first + 1
                                                          : to.first;
  pointing.set({stores_[to.store].start + index * cell_size_, to.count});
}

void wiring::connect() {
  for (const setting& each : settings_) each.set(each.seed);
  views_.clear();
  has_doubtful_link_ = has_link_that_no_scan_finds_ = false;
  // The views come first, as a pointer may rely on one to hold its cells.
  for (const link& each : links_) {
    if (each.kind != role::view) continue;
    std::mt19937_64 random(each.seed);
    views_.push_back(window_for_view(random));
    point(each, views_.back());
  }
  for (const link& each : links_) {
    if (each.kind == role::view) continue;
    std::mt19937_64 random(each.seed);
    point(each, each.kind == role::cell ? window_for_view(random) : window_for_pointer(each.kind, random));
  }
}

void wiring::change_something() {
  store& candidate = stores_[below(stores_.size())];
  if (candidate.replace && below(3) == 0) return replace(candidate);
  const std::size_t index = below(links_.size() + settings_.size());
  (index < links_.size() ? links_[index].seed : settings_[index - links_.size()].seed) = random_();
}

bool wiring::may_be_refused() const {
  // The results, the host's memory and a buffer of pointers may take one each.
  const std::size_t buffers = std::ranges::count(stores_, true, &store::is_buffer) + 3;
  const bool has_too_many_buffers = buffers > most_buffers && !queue_.device().features().shared_virtual_memory;
  return has_too_many_buffers || has_link_that_no_scan_finds_ ||
         (!has_managed_heap && (always_doubtful_ || has_doubtful_link_));
}

std::vector<std::size_t> wiring::use_from_threads() {
  constexpr std::size_t thread_count = 3;
  struct visit {
    window cells;
    bool writes;
  };
  std::vector<visit> visits;
  for (std::size_t i = 0; i < stores_.size(); ++i)
    if (!stores_[i].is_buffer && below(3) != 0) visits.push_back({part_of(whole(i), random_), below(2) == 0});

  std::vector<std::size_t> sums(thread_count);
  // Neighbouring cells belong to different threads, so all of them touch each page.
  const auto use_own_cells = [&](std::size_t thread) {
    for (const auto& [cells, writes] : visits)
      for (std::size_t i = cells.first + thread; i < cells.end(); i += thread_count) {
        std::byte& first_byte = stores_[cells.store].start[i * cell_size_];
        sums[thread] = sums[thread] * 31 + std::to_integer<std::size_t>(first_byte);
        if (writes) first_byte = ~first_byte;
      }
  };
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (std::size_t thread = 0; thread < thread_count; ++thread) threads.emplace_back(use_own_cells, thread);
  threads.clear();
  return sums;
}

std::vector<std::size_t> wiring::contents_of(const store& source) const {
  std::vector<std::byte> bytes(source.count * cell_size_);
  read(source.start, bytes.data(), bytes.size());
  // A record's `value` and `visits` fill one number, and its `ticks` are left out.
  const std::size_t compared = std::min(cell_size_, sizeof(std::size_t));
  std::vector<std::size_t> values(source.count);
  for (std::size_t i = 0; i < source.count; ++i) std::memcpy(&values[i], &bytes[i * cell_size_], compared);
  return values;
}

/// A store's number, an index in it, and a count; or nothing, if the link leads to no store.
std::vector<std::size_t> wiring::target_of(const link& pointing) const {
  const cells target = pointing.get();
  const auto address = reinterpret_cast<std::uintptr_t>(target.start) - (pointing.kind == role::end ? cell_size_ : 0);
  for (std::size_t i = 0; i < stores_.size(); ++i) {
    const std::size_t offset = address - reinterpret_cast<std::uintptr_t>(stores_[i].start);
    if (offset < stores_[i].count * cell_size_) return {i, offset / cell_size_, target.count};
  }
  return {};
}

graph_state wiring::state() const {
  graph_state parts;
  for (const store& each : stores_) parts.emplace_back("the cells of " + each.name, contents_of(each));
  for (const link& each : links_) parts.emplace_back("the store, index and count of " + each.name, target_of(each));
  for (const setting& each : settings_) parts.push_back({each.name, {each.get()}});
  return parts;
}

std::vector<u32*> wiring::tallies() const {
  std::vector<u32*> all = tallies_;
  if (!cells_are_records_) return all;
  for (const store& each : stores_) {
    if (each.is_buffer) continue;
    auto* records = reinterpret_cast<record*>(each.start);
    for (const std::size_t i : {std::size_t{1}, each.count / 2, each.count - 1}) all.push_back(&records[i].ticks);
  }
  return all;
}
