// Blocks and grids as groups, their partitions, and the algorithms over any group.
#pragma once

#ifdef __CUDA__
#include <ferry_cuda/tiles.h>

namespace ferry_cuda {

// See stdlib/support/grids.hpp, and `cuda_closure_head`.
extern __device__ char grid_state[] __asm__("ferry.cuda.grid");
__device__ bool seat_block(void* state, unsigned blocks, unsigned patience) __asm__("ferry_support_seat_block");
__device__ bool meet_blocks(void* state, unsigned block, unsigned blocks) __asm__("ferry_support_meet_blocks");
struct closure_head {
  enum { plain, cooperative, probe } how;
  unsigned patience;
};

inline __device__ unsigned block_rank() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
inline __device__ unsigned block_count() { return gridDim.x * gridDim.y * gridDim.z; }

} // namespace ferry_cuda

#ifdef __CUDA_ARCH__
/// The compiler starts each kernel that may synchronise its grid with this. It says whether the block is to run.
extern "C" inline __attribute__((used)) __device__ bool ferry_cuda_take_seat(const ferry_cuda::closure_head* head) {
  __shared__ bool is_seated;
  if (ferry_cuda::thread_rank() == 0 && head->how != head->plain)
    is_seated = ferry_cuda::seat_block(ferry_cuda::grid_state, ferry_cuda::block_count(), head->patience);
  __syncthreads();
  if (head->how == head->cooperative && !is_seated)
    ferry_cuda::fail("the device could not run all blocks at once, so none has run");
  return head->how != head->probe;
}
#endif

namespace cooperative_groups {

class thread_block {
public:
  static __device__ void sync() { __syncthreads(); }
  static __device__ unsigned size() { return ferry_cuda::block_size(); }
  static __device__ unsigned num_threads() { return size(); }
  static __device__ unsigned thread_rank() { return ferry_cuda::thread_rank(); }
  static __device__ dim3 group_index() { return blockIdx; }
  static __device__ dim3 thread_index() { return threadIdx; }
  static __device__ dim3 group_dim() { return blockDim; }
  static __device__ dim3 dim_threads() { return blockDim; }
};

class grid_group {
public:
  static __device__ void sync() {
    __syncthreads();
    if (ferry_cuda::thread_rank() == 0 && !ferry_cuda::meet_blocks(ferry_cuda::grid_state, block_rank(), num_blocks()))
      ferry_cuda::fail("a kernel that synchronises its grid must be launched by cudaLaunchCooperativeKernel");
    __syncthreads();
  }
  static __device__ bool is_valid() { return *reinterpret_cast<const volatile unsigned*>(ferry_cuda::grid_state) != 0; }
  static __device__ unsigned long long size() { return num_blocks() * ferry_cuda::block_size(); }
  static __device__ unsigned long long num_threads() { return size(); }
  static __device__ unsigned long long thread_rank() {
    return block_rank() * ferry_cuda::block_size() + ferry_cuda::thread_rank();
  }
  static __device__ unsigned long long num_blocks() { return ferry_cuda::block_count(); }
  static __device__ unsigned long long block_rank() { return ferry_cuda::block_rank(); }
  static __device__ dim3 dim_blocks() { return gridDim; }
  static __device__ dim3 group_dim() { return gridDim; }
  static __device__ dim3 block_index() { return blockIdx; }
};

/// A block, or some lanes of a warp.
class thread_group {
public:
  __device__ thread_group(const thread_block&) {}
  __device__ thread_group(const coalesced_group& some) : is_block_(false), lanes_(some.lanes()) {}
  template <unsigned Size>
  __device__ thread_group(const detail::narrow_tile<Size>& tile) : is_block_(false), lanes_(tile.lanes()) {}

  __device__ unsigned size() const { return is_block_ ? thread_block::size() : coalesced_group(lanes_).size(); }
  __device__ unsigned num_threads() const { return size(); }
  __device__ unsigned thread_rank() const {
    return is_block_ ? thread_block::thread_rank() : coalesced_group(lanes_).thread_rank();
  }
  __device__ unsigned lanes() const { return lanes_; }
  __device__ void sync() const { is_block_ ? __syncthreads() : __syncwarp(lanes_); }

private:
  bool is_block_ = true;
  unsigned lanes_ = ~0U;
};

/// Tiles of several warps have shared memory of their own.
template <unsigned = 1024> struct block_tile_memory {};

inline __device__ thread_block this_thread_block() { return {}; }
template <unsigned Size> __device__ thread_block this_thread_block(block_tile_memory<Size>&) { return {}; }
inline __device__ grid_group this_grid() { return {}; }
inline __device__ thread_block_tile<1> this_thread() { return {0, 1}; }

template <class Group> __device__ void sync(const Group& group) { group.sync(); }
template <class Group> __device__ void synchronize(const Group& group) { group.sync(); }
template <class Group> __device__ auto thread_rank(const Group& group) { return group.thread_rank(); }
template <class Group> __device__ auto group_size(const Group& group) { return group.size(); }

template <unsigned Size, class Parent> __device__ thread_block_tile<Size> tiled_partition(const Parent& parent) {
  return {unsigned(parent.thread_rank() / Size), unsigned((parent.size() + Size - 1) / Size)};
}
inline __device__ coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  const unsigned index = parent.thread_rank() / size;
  return coalesced_group(__match_any_sync(parent.lanes(), index), index, (parent.size() + size - 1) / size);
}
inline __device__ thread_group tiled_partition(const thread_group& parent, unsigned size) {
  if (size > 32) ferry_cuda::fail("a tile whose size is not a template argument can have at most 32 threads");
  return tiled_partition(coalesced_group(parent.lanes()), size);
}
template <class Group, class Label> __device__ coalesced_group labeled_partition(const Group& parent, Label label) {
  return coalesced_group(__match_any_sync(parent.lanes(), label));
}
template <class Group> __device__ coalesced_group binary_partition(const Group& parent, bool holds) {
  const unsigned those = __ballot_sync(parent.lanes(), holds), all = __ballot_sync(parent.lanes(), 1);
  return coalesced_group(holds ? those : all & ~those, holds, 2);
}

#define FERRY_CUDA_OPERATOR(name, result)                                                                              \
  template <class T> struct name {                                                                                     \
    __device__ T operator()(T a, T b) const { return result; }                                                         \
  };
FERRY_CUDA_OPERATOR(plus, a + b)
FERRY_CUDA_OPERATOR(less, b < a ? b : a)
FERRY_CUDA_OPERATOR(greater, a < b ? b : a)
FERRY_CUDA_OPERATOR(bit_and, (a & b))
FERRY_CUDA_OPERATOR(bit_or, a | b)
FERRY_CUDA_OPERATOR(bit_xor, a ^ b)
#undef FERRY_CUDA_OPERATOR

template <class Group, class T, class Op = plus<T>>
__device__ T inclusive_scan(const Group& group, T value, Op op = {}) {
  for (unsigned step = 1; step < group.size(); step *= 2) {
    const T before = group.shfl_up(value, step);
    if (group.thread_rank() >= step) value = op(before, value);
  }
  return value;
}
template <class Group, class T, class Op = plus<T>>
__device__ T exclusive_scan(const Group& group, T value, Op op = {}) {
  const T before = group.shfl_up(cooperative_groups::inclusive_scan(group, value, op), 1);
  return group.thread_rank() == 0 ? T{} : before;
}

template <class T, class Op> __device__ T reduce(const coalesced_group& group, T value, Op op) {
  return ferry_cuda::reduce_lanes(group.lanes(), value, op);
}
template <unsigned Size, class T, class Op> __device__ T reduce(const detail::narrow_tile<Size>& tile, T value, Op op) {
#pragma unroll
  for (unsigned step = Size / 2; step != 0; step /= 2) value = op(value, tile.shfl_xor(value, step));
  return value;
}
template <unsigned Size, class T, class Op> __device__ T reduce(const detail::wide_tile<Size>& tile, T value, Op op) {
  return tile.exchange(ferry_cuda::lane() == 0, ferry_cuda::reduce_lanes(~0U, value, op), [&op](const T* offers) {
    T sum = offers[0];
    for (unsigned warp = 1; warp < Size / 32; ++warp) sum = op(sum, offers[warp]);
    return sum;
  });
}

template <class Group, class F, class... Arguments>
__device__ void invoke_one(const Group& group, F action, Arguments&&... arguments) {
  if (group.thread_rank() == 0) action(std::forward<Arguments>(arguments)...);
}

/// The copy is done when the group has met in `wait`.
template <class Group, class T> __device__ void memcpy_async(const Group& group, T* to, const T* from, size_t bytes) {
  for (size_t i = group.thread_rank(); i < bytes / sizeof(T); i += group.size()) to[i] = from[i];
}
template <class Group, class T>
__device__ void memcpy_async(const Group& group, T* to, size_t room, const T* from, size_t count) {
  cooperative_groups::memcpy_async(group, to, from, min(room, count) * sizeof(T));
}
template <class Group> __device__ void wait(const Group& group) { group.sync(); }
template <unsigned, class Group> __device__ void wait_prior(const Group& group) { group.sync(); }

} // namespace cooperative_groups
#else
namespace cooperative_groups {}
#endif
