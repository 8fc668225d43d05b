// What libstdc++'s containers call in its shared library. The layout of a node and the values of the hash are part of
// that library's binary interface.
#pragma once

#include <cstddef>
#include <cstdint>

namespace {

/// The links of a node of a map or a set. The container holds one more node, the header, which stands for its end: its
/// parent is the root, whose parent it is in turn, and its children are the first and the last node.
struct [[gnu::may_alias]] tree_node {
  enum : unsigned { red, black } colour;
  const tree_node *parent, *left, *right;

  /// The root is its own grandparent too, but is black.
  bool is_header() const { return colour == red && parent->parent == this; }
};

using tree_side = const tree_node* tree_node::*;

/// The next node in order on the side `Ahead`. Past the last one, it is the header.
template <tree_side Ahead, tree_side Behind> const tree_node* neighbour(const tree_node* node) {
  if (const tree_node* below = node->*Ahead) {
    while (below->*Behind) below = below->*Behind;
    return below;
  }
  for (;;) {
    const tree_node* above = node->parent;
    const bool is_root = above->parent == node;
    if (is_root || above->*Behind == node) return above;
    node = above;
  }
}

/// Up to eight bytes, the first as the lowest.
std::uint64_t little_endian(const unsigned char* bytes, std::size_t count) {
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < count; ++i) word |= std::uint64_t{bytes[i]} << 8 * i;
  return word;
}

} // namespace

// The labels end in the library's own symbols.
extern "C" {
const tree_node* next_node(const tree_node*) __asm__("ferry_support__ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base");
const tree_node*
previous_node(const tree_node*) __asm__("ferry_support__ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base");
const tree_node*
next_const_node(const tree_node*) __asm__("ferry_support__ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base");
const tree_node*
previous_const_node(const tree_node*) __asm__("ferry_support__ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base");
std::uint64_t hash_of_bytes(const unsigned char*, std::size_t,
                            std::uint64_t) __asm__("ferry_support__ZSt11_Hash_bytesPKvmm");

const tree_node* next_node(const tree_node* node) { return neighbour<&tree_node::right, &tree_node::left>(node); }
const tree_node* previous_node(const tree_node* node) {
  return node->is_header() ? node->right : neighbour<&tree_node::left, &tree_node::right>(node);
}
const tree_node* next_const_node(const tree_node* node) { return next_node(node); }
const tree_node* previous_const_node(const tree_node* node) { return previous_node(node); }

/// Austin Appleby's MurmurHash64A.
std::uint64_t hash_of_bytes(const unsigned char* bytes, std::size_t size, std::uint64_t seed) {
  constexpr std::uint64_t factor = 0xc6a4a7935bd1e995;
  const auto fold = [](std::uint64_t word) { return word ^ word >> 47; };
  std::uint64_t hash = seed ^ size * factor;
  for (; size >= 8; bytes += 8, size -= 8) hash = (hash ^ fold(little_endian(bytes, 8) * factor) * factor) * factor;
  if (size != 0) hash = (hash ^ little_endian(bytes, size)) * factor;
  return fold(fold(hash) * factor);
}

} // extern "C"
