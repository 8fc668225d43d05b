// The red-black trees of libstdc++'s maps and sets. The layout of a node is part of that library's binary interface.
#pragma once

#include <utility>

namespace {

/// The links of a node. The container holds one more node, the header, which stands for its end: its parent is the
/// root, whose parent it is in turn, and its children are the first and the last node.
struct [[gnu::may_alias]] tree_node {
  enum : unsigned { red, black } colour;
  tree_node* parent;
  tree_node* child[2];

  /// The root is its own grandparent too, but is black.
  bool is_header() const { return colour == red && parent->parent == this; }
  bool is_root() const { return parent->parent == this; }
  /// Of its parent. It is not the root.
  bool side() const { return parent->child[1] == this; }
};

constexpr bool left = false, right = true;

bool is_red(const tree_node* node) { return node && node->colour == tree_node::red; }

tree_node* furthest(tree_node* node, bool side) {
  while (node->child[side]) node = node->child[side];
  return node;
}

/// The next node in order on that side. Past the last one, it is the header.
tree_node* neighbour(tree_node* node, bool side) {
  if (node->child[side]) return furthest(node->child[side], !side);
  while (!node->is_root() && node->side() == side) node = node->parent;
  return node->parent;
}

/// Hangs `other`, which may be null, where `node` hangs.
void replace(tree_node* node, tree_node* other, tree_node& header) {
  tree_node* const above = node->parent;
  (above == &header ? header.parent : above->child[node->side()]) = other;
  if (other) other->parent = above;
}

void adopt(tree_node* above, bool side, tree_node* node) {
  above->child[side] = node;
  if (node) node->parent = above;
}

/// Makes the node its parent's parent.
void lift(tree_node* node, tree_node& header) {
  tree_node* const above = node->parent;
  const bool side = node->side();
  replace(above, node, header);
  adopt(above, side, node->child[!side]);
  adopt(node, !side, above);
}

void mend_red_pair(tree_node* node, tree_node& header) {
  while (node != header.parent && is_red(node->parent)) {
    tree_node* above = node->parent;
    tree_node* const top = above->parent;
    tree_node* const uncle = top->child[!above->side()];
    top->colour = tree_node::red;
    if (is_red(uncle)) {
      above->colour = uncle->colour = tree_node::black;
      node = top;
      continue;
    }
    if (node->side() != above->side()) lift(above = node, header);
    above->colour = tree_node::black;
    lift(above, header);
    break;
  }
  header.parent->colour = tree_node::black;
}

/// The paths through `node`, which may be null and hangs from `above`, lack one black node.
void mend_short_side(tree_node* node, tree_node* above, tree_node& header) {
  while (above != &header && !is_red(node)) {
    const bool side = above->child[left] != node;
    tree_node* const sibling = above->child[!side];
    tree_node *const near = sibling->child[side], *const far = sibling->child[!side];
    if (is_red(sibling)) {
      std::swap(sibling->colour, above->colour);
      lift(sibling, header);
    } else if (is_red(far)) {
      sibling->colour = std::exchange(above->colour, tree_node::black);
      far->colour = tree_node::black;
      return lift(sibling, header);
    } else if (is_red(near)) {
      std::swap(near->colour, sibling->colour);
      lift(near, header);
    } else {
      sibling->colour = tree_node::red;
      node = std::exchange(above, above->parent);
    }
  }
  if (node) node->colour = tree_node::black;
}

} // namespace

// The labels end in the library's own symbols.
extern "C" {
tree_node* next_node(tree_node*) __asm__("ferry_support__ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base");
tree_node* previous_node(tree_node*) __asm__("ferry_support__ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base");
tree_node* next_const_node(tree_node*) __asm__("ferry_support__ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base");
tree_node* previous_const_node(tree_node*) __asm__("ferry_support__ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base");
void insert_node(bool, tree_node*, tree_node*,
                 tree_node&) __asm__("ferry_support__ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_");
tree_node* erase_node(tree_node*,
                      tree_node&) __asm__("ferry_support__ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_");

tree_node* next_node(tree_node* node) { return neighbour(node, right); }
tree_node* previous_node(tree_node* node) { return node->is_header() ? node->child[right] : neighbour(node, left); }
tree_node* next_const_node(tree_node* node) { return next_node(node); }
tree_node* previous_const_node(tree_node* node) { return previous_node(node); }

void insert_node(bool goes_left, tree_node* node, tree_node* above, tree_node& header) {
  *node = {tree_node::red, above, {}};
  if (above == &header) {
    header.parent = header.child[left] = header.child[right] = node;
  } else {
    const bool side = !goes_left;
    above->child[side] = node;
    if (header.child[side] == above) header.child[side] = node;
  }
  mend_red_pair(node, header);
}

/// Returns the node.
tree_node* erase_node(tree_node* node, tree_node& header) {
  for (const bool side : {left, right})
    if (header.child[side] == node)
      header.child[side] = node->child[!side] ? furthest(node->child[!side], side) : node->parent;

  // A node with two children gives its place to the next in order, which has at most one.
  tree_node* const taken = node->child[left] && node->child[right] ? furthest(node->child[right], left) : node;
  tree_node* const orphan = taken->child[!taken->child[left]];
  tree_node* const above = taken->parent == node ? taken : taken->parent;
  const bool was_black = !is_red(taken);
  replace(taken, orphan, header);
  if (taken != node) {
    replace(node, taken, header);
    taken->colour = node->colour;
    for (const bool side : {left, right}) adopt(taken, side, node->child[side]);
  }
  if (was_black) mend_short_side(orphan, above, header);
  return node;
}

} // extern "C"
