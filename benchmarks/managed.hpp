// The baselines over cudaMallocManaged, and what they share with Ferry's side.
#pragma once

#include "baselines.hpp"

#ifdef __CUDACC__
#define BOTH_SIDES __host__ __device__
#else
#define BOTH_SIDES
#endif

struct tree_node {
  tree_node *left, *right;
  std::uint32_t key, value;
};

BOTH_SIDES inline std::uint32_t look_up(const tree_node* node, std::uint32_t key) {
  while (node && node->key != key) node = key < node->key ? node->left : node->right;
  return node ? node->value : 0;
}

namespace by_cuda {

std::shared_ptr<void> allocate_managed(std::size_t bytes);
void prefetch_to_device(const void* start, std::size_t bytes);
void prefetch_to_host(const void* start, std::size_t bytes);

void relax(float* next, const float* now, int side);
void number(std::uint32_t* out, std::uint32_t first, std::size_t n);
/// Adds the number of elements that are not `first` plus their index.
void count_wrong(unsigned* count, const std::uint32_t* in, std::uint32_t first, std::size_t n);
void look_up_all(std::uint32_t* out, const tree_node* root, const std::uint32_t* keys, int n);

} // namespace by_cuda
