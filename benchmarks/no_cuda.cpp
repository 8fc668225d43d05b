// Takes the place of baselines.cu where there is no CUDA compiler: there is no device, so nothing else is called.
#include "baselines.hpp"
#include "kernels.hpp"
#include "language.hpp"
#include "managed.hpp"
#include "stdpar.hpp"

#include <stdexcept>

namespace {
[[noreturn]] void absent() { throw std::logic_error("the CUDA baselines were not built"); }
} // namespace

bool by_cuda::select(const std::string&) { return false; }
void by_cuda::wait() { absent(); }
std::shared_ptr<void> by_cuda::allocate(std::size_t) { absent(); }
void by_cuda::copy(void*, const void*, std::size_t) { absent(); }
void by_cuda::stream(int, double*, const double*, const double*, double, std::size_t) { absent(); }
void by_cuda::transpose(const float*, float*, std::size_t, std::size_t) { absent(); }
void by_cuda::matrix_product(const float*, const float*, float*, int) { absent(); }
void by_cuda::motion_search(const std::uint8_t*, const std::uint8_t*, int*, int, int) { absent(); }
double by_cuda::dot(const double*, const double*, double*, std::size_t) { absent(); }
int by_cuda::resident_blocks(int) { absent(); }
void by_cuda::grid_syncs(int, int, int) { absent(); }
void by_cuda::triad(float*, const float*, const float*, float, size_t) { absent(); }
void by_cuda::filter(float*, const float*, const float*, size_t, size_t) { absent(); }
void by_cuda::heat(float*, const float*, size_t) { absent(); }
void by_cuda::wave(float*, const float*, const float*, size_t) { absent(); }
void by_cuda::sparse_product(float*, const int*, const int*, const float*, const float*, size_t) { absent(); }
void by_cuda::pull(float*, const body::particle*, size_t) { absent(); }
void by_cuda::call_prices(float*, const float*, const float*, float, float, float, size_t) { absent(); }
void by_cuda::broadcast(float*, const float*, const float*, const float*, size_t, size_t) { absent(); }
by_cuda::word by_cuda::reduce(const word*, int) { absent(); }
void by_cuda::inclusive_scan(const word*, word*, int) { absent(); }
by_cuda::word by_cuda::copy_odd(const word*, word*, int) { absent(); }
void by_cuda::sort(const word*, word*, word*, int) { absent(); }
std::shared_ptr<void> by_cuda::allocate_managed(std::size_t) { absent(); }
void by_cuda::prefetch_to_device(const void*, std::size_t) { absent(); }
void by_cuda::prefetch_to_host(const void*, std::size_t) { absent(); }
void by_cuda::relax(float*, const float*, int) { absent(); }
void by_cuda::number(word*, word, std::size_t) { absent(); }
void by_cuda::count_wrong(unsigned*, const word*, word, std::size_t) { absent(); }
void by_cuda::look_up_all(word*, const tree_node*, const word*, int) { absent(); }
std::shared_ptr<void> by_cuda::make_world(const ball*, int) { absent(); }
void by_cuda::trace(vec3*, const void*, const camera&, int) { absent(); }
void by_cuda::sum_digits(word*, int) { absent(); }
std::size_t by_cuda::run_thrust(standard_algorithm, word*, const word*, word*, int) { absent(); }
