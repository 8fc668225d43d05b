// The links of libstdc++'s lists. A list is a ring, of which the container holds one node.
#pragma once

#include <utility>

namespace {

struct [[gnu::may_alias]] list_node {
  list_node *next, *previous;
};

void join(list_node* first, list_node* second) {
  first->next = second;
  second->previous = first;
}

} // namespace

extern "C" {
void hook_node(list_node*, list_node*) __asm__("ferry_support__ZNSt8__detail15_List_node_base7_M_hookEPS0_");
void unhook_node(list_node*) __asm__("ferry_support__ZNSt8__detail15_List_node_base9_M_unhookEv");
void move_nodes(list_node*, list_node*,
                list_node*) __asm__("ferry_support__ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_");
void reverse_ring(list_node*) __asm__("ferry_support__ZNSt8__detail15_List_node_base10_M_reverseEv");
void swap_rings(list_node*, list_node*) __asm__("ferry_support__ZNSt8__detail15_List_node_base4swapERS0_S1_");

void hook_node(list_node* node, list_node* before) {
  join(before->previous, node);
  join(node, before);
}

void unhook_node(list_node* node) { join(node->previous, node->next); }

void move_nodes(list_node* before, list_node* first, list_node* end) {
  if (before == end) return;
  list_node* const last = end->previous;
  join(first->previous, end);
  join(before->previous, first);
  join(last, before);
}

void reverse_ring(list_node* start) {
  list_node* node = start;
  do {
    std::swap(node->next, node->previous);
    node = node->previous;
  } while (node != start);
}

void swap_rings(list_node* one, list_node* other) {
  const auto take_ring = [](list_node* to, const list_node* from, list_node links) {
    if (links.next == from) return join(to, to);
    join(to, links.next);
    join(links.previous, to);
  };
  const list_node first = *one, second = *other;
  take_ring(one, other, second);
  take_ring(other, one, first);
}

} // extern "C"
