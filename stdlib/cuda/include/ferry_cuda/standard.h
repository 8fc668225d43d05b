// `cuda::std`. Kernels can call whatever the standard library makes `constexpr`, so it is that library.
#pragma once

#include <ferry_cuda/thrust/functional.h>

namespace cuda {

using thrust::maximum;
using thrust::minimum;

namespace std {

using namespace ::std;

using thrust::make_pair;
using thrust::make_tuple;
using thrust::pair;
using thrust::tie;
using thrust::tuple;
using identity = thrust::identity<>;

} // namespace std
} // namespace cuda
