// The cooperative groups that are parts of a block.
#pragma once

#include <cuda_runtime.h>

namespace cooperative_groups {

/// Any lanes of a warp, ranked in their order.
class coalesced_group {
public:
  __device__ explicit coalesced_group(unsigned lanes, unsigned index = 0, unsigned count = 1)
      : lanes_(lanes), index_(index), count_(count) {}

  __device__ unsigned size() const { return __popc(lanes_); }
  __device__ unsigned num_threads() const { return size(); }
  __device__ unsigned thread_rank() const { return __popc(lanes_ & ((1U << ferry_cuda::lane()) - 1)); }
  __device__ unsigned meta_group_rank() const { return index_; }
  __device__ unsigned meta_group_size() const { return count_; }
  __device__ unsigned lanes() const { return lanes_; }
  __device__ void sync() const { __syncwarp(lanes_); }

  template <class T> __device__ T shfl(T value, unsigned rank) const {
    return ferry_cuda::shuffle<ferry_cuda::shuffle_index>(lanes_, value, lane_of(rank % size()), 32);
  }
  template <class T> __device__ T shfl_down(T value, unsigned step) const {
    return shfl(value, thread_rank() + (thread_rank() + step < size() ? step : 0));
  }
  template <class T> __device__ T shfl_up(T value, unsigned step) const {
    return shfl(value, thread_rank() - (thread_rank() >= step ? step : 0));
  }

  __device__ int any(int holds) const { return __any_sync(lanes_, holds); }
  __device__ int all(int holds) const { return __all_sync(lanes_, holds); }
  __device__ unsigned ballot(int holds) const { return by_rank(__ballot_sync(lanes_, holds)); }
  template <class T> __device__ unsigned match_any(T value) const { return by_rank(__match_any_sync(lanes_, value)); }
  template <class T> __device__ unsigned match_all(T value, int& are_alike) const {
    return by_rank(__match_all_sync(lanes_, value, &are_alike));
  }

private:
  __device__ unsigned lane_of(unsigned rank) const {
    unsigned rest = lanes_;
    for (; rank != 0; --rank) rest &= rest - 1;
    return __builtin_ctz(rest);
  }
  __device__ unsigned by_rank(unsigned some) const {
    unsigned ranks = 0;
    for (some &= lanes_; some != 0; some &= some - 1) ranks |= 1U << __popc(lanes_ & ((some & -some) - 1));
    return ranks;
  }

  unsigned lanes_, index_, count_;
};

inline __device__ coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

namespace detail {

/// The lanes of this thread's tile of `size`, which is a power of two up to 32.
inline __device__ unsigned lanes_of_tile(unsigned size) { return ~0U >> (32 - size) << (ferry_cuda::lane() & -size); }

/// Threads in a row.
template <unsigned Size> class any_tile {
  static_assert(Size != 0 && (Size & (Size - 1)) == 0, "a tile's size must be a power of two");

public:
  __device__ any_tile(unsigned index, unsigned count) : index_(index), count_(count) {}

  static constexpr __device__ unsigned size() { return Size; }
  static constexpr __device__ unsigned num_threads() { return Size; }
  static __device__ unsigned thread_rank() { return ferry_cuda::thread_rank() % Size; }
  __device__ unsigned meta_group_rank() const { return index_; }
  __device__ unsigned meta_group_size() const { return count_; }

private:
  unsigned index_, count_;
};

template <unsigned Size> class narrow_tile : public any_tile<Size> {
public:
  using any_tile<Size>::any_tile;

  static __device__ unsigned lanes() { return lanes_of_tile(Size); }
  static __device__ void sync() { __syncwarp(lanes()); }

  template <class T> __device__ T shfl(T value, unsigned rank) const {
    return ferry_cuda::shuffle<ferry_cuda::shuffle_index>(lanes(), value, rank, Size);
  }
  template <class T> __device__ T shfl_down(T value, unsigned step) const {
    return ferry_cuda::shuffle<ferry_cuda::shuffle_down>(lanes(), value, step, Size);
  }
  template <class T> __device__ T shfl_up(T value, unsigned step) const {
    return ferry_cuda::shuffle<ferry_cuda::shuffle_up>(lanes(), value, step, Size);
  }
  template <class T> __device__ T shfl_xor(T value, unsigned bits) const {
    return ferry_cuda::shuffle<ferry_cuda::shuffle_xor>(lanes(), value, bits, Size);
  }

  __device__ int any(int holds) const { return __any_sync(lanes(), holds); }
  __device__ int all(int holds) const { return __all_sync(lanes(), holds); }
  __device__ unsigned ballot(int holds) const { return by_rank(__ballot_sync(lanes(), holds)); }
  template <class T> __device__ unsigned match_any(T value) const { return by_rank(__match_any_sync(lanes(), value)); }
  template <class T> __device__ unsigned match_all(T value, int& are_alike) const {
    return by_rank(__match_all_sync(lanes(), value, &are_alike));
  }

private:
  static __device__ unsigned by_rank(unsigned some) { return (some & lanes()) >> (ferry_cuda::lane() & -Size); }
};

/// Several warps, which meet at a counter in shared memory.
template <unsigned Size> class wide_tile : public any_tile<Size> {
public:
  static constexpr unsigned warps = Size / 32;

  /// All threads of the block make their tiles together.
  __device__ wide_tile(unsigned index, unsigned count) : any_tile<Size>(index, count) {
    __syncthreads();
    if (this->thread_rank() == 0) arrivals() = 0;
    __syncthreads();
  }

  static __device__ void sync() {
    __syncwarp();
    if (ferry_cuda::lane() == 0) {
      const unsigned round = __atomic_fetch_add(&arrivals(), 1, __ATOMIC_ACQ_REL) / warps;
      while (__atomic_load_n(&arrivals(), __ATOMIC_ACQUIRE) / warps == round) {
      }
    }
    __syncwarp();
  }

  /// Each warp for which `gives` holds in one lane offers that lane's value. Returns `take` of all the offers.
  template <class T, class Take> static __device__ T exchange(bool gives, T value, Take take) {
    __shared__ __align__(alignof(T)) char bytes[32 * sizeof(T)];
    T* const offers = reinterpret_cast<T*>(bytes) + ferry_cuda::thread_rank() / Size * warps;
    if (gives) offers[any_tile<Size>::thread_rank() / 32] = value;
    sync();
    value = take(offers);
    sync();
    return value;
  }

  template <class T> __device__ T shfl(T value, unsigned rank) const {
    return exchange(this->thread_rank() == rank, value, [rank](const T* offers) { return offers[rank / 32]; });
  }
  __device__ int any(int holds) const {
    return exchange(ferry_cuda::lane() == 0, __any_sync(~0U, holds), [](const int* offers) {
      int found = 0;
      for (unsigned warp = 0; warp < warps; ++warp) found |= offers[warp];
      return found;
    });
  }
  __device__ int all(int holds) const { return !any(!holds); }

private:
  static __device__ unsigned& arrivals() {
    __shared__ unsigned counters[1024 / Size];
    return counters[ferry_cuda::thread_rank() / Size];
  }
};

template <unsigned Size>
using tile_of = typename std::conditional<(Size <= 32), narrow_tile<Size>, wide_tile<Size>>::type;

} // namespace detail

template <unsigned Size, class Parent = void> class thread_block_tile : public detail::tile_of<Size> {
public:
  __device__ thread_block_tile(unsigned index, unsigned count) : detail::tile_of<Size>(index, count) {}
};

} // namespace cooperative_groups
