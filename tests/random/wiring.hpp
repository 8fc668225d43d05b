// Gives a capture graph its sizes, contents and links, all from a seed. The same seed gives the same graph at other
// addresses, which is how the host gets a copy to compare with.
//
// A graph has cells of one type. A *store* is an array of them: a container, a buffer or a member of an object. A
// *link* is a view, a pointer or a reference into a store. A *setting* is any other value that may change between
// launches.
#pragma once

#include <ferry/ferry.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

using u32 = std::uint32_t;

/// No store has fewer cells, and no link leads to fewer. Stores and links begin and end at even indices.
inline constexpr std::size_t least_cells = 12;

/// Whether the program is built with ferry-managed. Its generated file defines this.
extern const bool has_managed_heap;

// The types that graphs are made of.

struct record {
  u32 value;
  mutable u32 visits;
  u32 ticks; ///< The bystander's: no kernel touches it.
};

template <class T, std::size_t N> struct ledger {
  T head[least_cells];
  u32 ticks; ///< The bystander's.
  T cells[N];
};

struct plain_base {
  u32 kind = 1;
};
struct virtual_base {
  virtual ~virtual_base() = default;
};
template <class T, class Base> struct derived : Base {
  T cells[2 * least_cells];
};

template <class T> struct bounds {
  T *first, *last;
};
/// It points one past its cells.
template <class T> struct end_pointer {
  T* at;
};
/// A kernel captures `*to` by reference.
template <class T> struct referent {
  T* to;
};

template <class T> struct node {
  node* next;
  T cells[least_cells];
  std::span<node> near;
  T* pointer;
  std::span<T> view;
};
template <class T> struct chain {
  std::vector<node<T>> nodes;
  node<T>* head;
};

/// Whether the kernel captures a store itself, or can reach it only through links.
enum class seen : std::uint8_t { captured, hidden };
/// Where the stores are that the wiring adds to every graph, so that links have hidden ones to lead to.
enum class spare_stores : std::uint8_t { on_host, in_buffers, both };

/// All that a launch may have changed, without addresses: a name and numbers for each part.
using graph_state = std::vector<std::pair<std::string, std::vector<std::size_t>>>;

class wiring {
public:
  wiring(std::uint64_t seed, ferry::queue& queue) : random_(seed), queue_(queue) {}

  /// Comes first.
  template <class T> void use_cells(spare_stores where) { use_cells(sizeof(T), std::is_same_v<T, record>, where); }

  // Stores.

  template <class T> void add(const std::string& name, std::vector<T>& cells, seen how) {
    add_store(name, how, false, [&cells](std::size_t count) { return (cells = std::vector<T>(count)).data(); });
  }
  void add(const std::string& name, std::string& cells, seen how);
  template <class T> void add(const std::string& name, ferry::buffer<T>& cells, seen how) {
    add_store(name, how, true, [this, &cells](std::size_t count) {
      cells = {}; // So that the new buffer may get the old one's address.
      return (cells = ferry::buffer<T>(queue_, count)).data();
    });
  }
  template <class T, std::size_t N> void add(const std::string& name, std::array<T, N>& cells, seen how) {
    add_fixed_store(name, how, cells.data(), N);
  }
  template <class T, std::size_t N> void add(const std::string& name, T (&cells)[N], seen how) {
    add_fixed_store(name, how, cells, N);
  }
  template <class T, std::size_t N> void add(const std::string& name, ledger<T, N>& object, seen how) {
    add(name + ".head", object.head, how);
    add(name + ".cells", object.cells, how);
    tallies_.push_back(&object.ticks);
  }
  template <class T> void add(const std::string& name, chain<T>& list, seen how) {
    list.nodes.assign(2 + below(4), {});
    std::vector<const void*> nodes;
    for (node<T>& each : list.nodes) nodes.push_back(&each);
    add_choice(name + ".head", &list.head, nodes);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      node<T>& each = list.nodes[i];
      const std::string own = name + ".nodes[" + std::to_string(i) + "]";
      each.near = std::span(list.nodes).subspan(below(nodes.size()));
      add_choice(own + ".next", &each.next, nodes);
      add(own + ".cells", each.cells, how);
      add(own + ".pointer", each.pointer);
      add(own + ".view", each.view);
    }
  }

  // Links.

  template <class T> void add(const std::string& name, std::span<T>& view) {
    add_link(
        name, role::view, [&view](cells to) { view = {static_cast<T*>(to.start), to.count}; },
        [&view] { return cells_at(view.data(), view.size()); });
  }
  void add(const std::string& name, std::string_view& view);
  template <class T> void add(const std::string& name, T*& pointer) { add_pointer(name, role::pointer, &pointer); }
  template <class T> void add(const std::string& name, end_pointer<T>& end) { add_pointer(name, role::end, &end.at); }
  template <class T> void add(const std::string& name, referent<T>& cell) { add_pointer(name, role::cell, &cell.to); }
  template <class T> void add(const std::string& name, bounds<T>& pair) {
    add_link(
        name, role::pointer,
        [&pair](cells to) { pair = {static_cast<T*>(to.start), static_cast<T*>(to.start) + to.count}; },
        [&pair] { return cells_at(pair.first, pair.last - pair.first); });
  }
  template <class Iterator> void add_iterator(const std::string& name, Iterator& iterator) {
    using cell = std::iter_value_t<Iterator>;
    add_link(
        name, role::pointer,
        [&iterator](cells to) { iterator = std::span(static_cast<cell*>(to.start), to.count).begin(); },
        [&iterator] { return cells_at(std::to_address(iterator), 0); });
  }
  template <class T> void add_stored_pointers(const std::string& name, ferry::buffer<T*>& pointers) {
    pointers = ferry::buffer<T*>(queue_, 2);
    add_pointer(name + "[0]", role::pointer_in_buffer, pointers.data());
    add_pointer(name + "[1]", role::pointer_in_buffer, pointers.data() + 1);
  }

  // Settings.

  void add_number(const std::string& name, u32& number);
  /// Sets the pointer at `pointer` to one of `targets`.
  void add_choice(const std::string& name, void* pointer, std::vector<const void*> targets);

  /// For a kernel that does what the manual lets a launch refuse, whatever its links are.
  void allow_refusal() { always_doubtful_ = true; }
  /// For a kernel that may find its pointers in memory, not as captures of their own.
  void note_stored_pointers() { has_stored_pointers_ = true; }
  std::size_t below(std::size_t limit) { return random_() % limit; }

  // What the test does with a graph.

  /// Points each link and sets each setting, which undoes what a kernel did to them.
  void connect();
  /// Changes one link or setting, or replaces one store, at the next `connect`.
  void change_something();
  /// Whether the manual lets the launch raise an error.
  bool may_be_refused() const;
  graph_state state() const;
  /// Several threads at once read cells of the host's stores, and write some. Returns a sum for each thread.
  std::vector<std::size_t> use_from_threads();
  /// Counters beside the cells, which a kernel must leave alone.
  std::vector<u32*> tallies() const;

private:
  struct cells {
    void* start;
    std::size_t count;
  };
  static cells cells_at(const void* start, std::size_t count) { return {const_cast<void*>(start), count}; }

  struct store {
    std::string name;
    seen how;
    bool is_buffer;
    std::function<void*(std::size_t)> replace; ///< Empty if its size is fixed.
    std::byte* start = nullptr;
    std::size_t count = 0;
  };
  /// Some cells of one store.
  struct window {
    std::size_t store, first, count;
    std::size_t end() const { return first + count; }
  };
  enum class role : std::uint8_t { view, pointer, pointer_in_buffer, end, cell };
  struct link {
    std::string name;
    role kind;
    std::function<void(cells)> set;
    std::function<cells()> get;
    std::uint64_t seed;
  };
  struct setting {
    std::string name;
    std::function<void(std::uint64_t)> set;
    std::function<std::size_t()> get;
    std::uint64_t seed;
  };

  void use_cells(std::size_t cell_size, bool are_records, spare_stores where);
  void add_store(const std::string& name, seen how, bool is_buffer, std::function<void*(std::size_t)> replace);
  void add_fixed_store(const std::string& name, seen how, void* start, std::size_t count);
  void add_link(const std::string& name, role kind, std::function<void(cells)> set, std::function<cells()> get);
  void add_pointer(const std::string& name, role kind, void* pointer);

  void replace(store& old);
  void fill(const store& target);
  void read(const void* from, void* to, std::size_t bytes) const;
  window part_of(window whole, std::mt19937_64& random) const;
  window whole(std::size_t store) const { return {store, 0, stores_[store].count}; }
  window window_for_view(std::mt19937_64& random) const;
  window window_for_pointer(role kind, std::mt19937_64& random);
  window stray_window(std::mt19937_64& random) const;
  void point(const link& pointing, window to) const;
  std::vector<std::size_t> contents_of(const store& source) const;
  std::vector<std::size_t> target_of(const link& pointing) const;

  std::mt19937_64 random_;
  ferry::queue& queue_;
  std::size_t cell_size_ = 0;
  bool cells_are_records_ = false;
  std::vector<store> stores_;
  std::vector<link> links_;
  std::vector<setting> settings_;
  std::vector<u32*> tallies_;
  std::vector<window> views_; ///< Where the views lead.
  bool has_stored_pointers_ = false, lets_pointers_stray_ = false, always_doubtful_ = false, has_doubtful_link_ = false;
  bool has_link_that_no_scan_finds_ = false;
};
