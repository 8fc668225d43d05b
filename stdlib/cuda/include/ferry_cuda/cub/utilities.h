// What CUB offers to programs that write their own collectives.
#pragma once

#include <ferry_cuda/cub/warps.h>

namespace cub {

template <int N> struct Int2Type {
  static constexpr int VALUE = N;
};
/// Rounded up.
template <int N> struct Log2 : Int2Type<N <= 1 ? 0 : 32 - __builtin_clz(N - 1)> {};

template <class T> struct Uninitialized : detail::cells<T, 1> {
  __device__ T& Alias() { return (*this)[0]; }
};

enum CacheLoadModifier { LOAD_DEFAULT, LOAD_CA, LOAD_CG, LOAD_CS, LOAD_CV, LOAD_LDG, LOAD_VOLATILE };
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };

template <CacheLoadModifier Way, class T> __device__ T ThreadLoad(const T* from) {
  return Way == LOAD_CG || Way == LOAD_CV || Way == LOAD_VOLATILE ? __ldcv(from) : *from;
}
template <CacheStoreModifier Way, class T> __device__ void ThreadStore(T* to, typename std::remove_cv<T>::type value) {
  if constexpr (Way == STORE_VOLATILE)
    *static_cast<volatile T*>(to) = value;
  else
    *to = value;
}

template <int Lanes, class T> __device__ T ShuffleIndex(T value, int source, unsigned mask) {
  return ferry_cuda::shuffle<ferry_cuda::shuffle_index>(mask, value, source, Lanes);
}
template <int Lanes, class T> __device__ T ShuffleUp(T value, int step, int first, unsigned mask) {
  const T other = ferry_cuda::shuffle<ferry_cuda::shuffle_up>(mask, value, step, Lanes);
  return int(LaneId() % Lanes) - step < first ? value : other;
}
template <int Lanes, class T> __device__ T ShuffleDown(T value, int step, int last, unsigned mask) {
  const T other = ferry_cuda::shuffle<ferry_cuda::shuffle_down>(mask, value, step, Lanes);
  return int(LaneId() % Lanes) + step > last ? value : other;
}

} // namespace cub
