// The hand-written CUDA baselines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace by_cuda {

/// Makes the device of this name current. False if CUDA has none.
bool select(const std::string& name);
void wait();
std::shared_ptr<void> allocate(std::size_t bytes);
void copy(void* to, const void* from, std::size_t bytes);

template <class T> class array {
public:
  explicit array(const std::vector<T>& values) : memory_(allocate(values.size() * sizeof(T))), size_(values.size()) {
    copy(data(), values.data(), size_ * sizeof(T));
  }
  T* data() const { return static_cast<T*>(memory_.get()); }
  std::vector<T> to_vector() const {
    std::vector<T> values(size_);
    copy(values.data(), data(), size_ * sizeof(T));
    return values;
  }

private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

/// `kind` is 0 to 3 for copy, scale, add and triad.
void stream(int kind, double* out, const double* a, const double* b, double factor, std::size_t n);
void transpose(const float* in, float* out, std::size_t rows, std::size_t columns);
void matrix_product(const float* a, const float* b, float* c, int n);
void motion_search(const std::uint8_t* frame, const std::uint8_t* next, int* shifts, int blocks, int reach);
/// Waits for the answer. `partial` has room for `dot_partials` numbers.
double dot(const double* a, const double* b, double* partial, std::size_t n);
inline constexpr std::size_t dot_partials = 4097;
/// How many blocks of this size the kernel below can have at once.
int resident_blocks(int block_size);
void grid_syncs(int blocks, int block_size, int syncs);

// CUB's algorithms. Those with a result wait for it.
using word = std::uint32_t;
word reduce(const word* in, int n);
void inclusive_scan(const word* in, word* out, int n);
word copy_odd(const word* in, word* out, int n);
/// Copies `in` to `keys` first, as a sort in place must to have work each time.
void sort(const word* in, word* keys, word* spare, int n);

} // namespace by_cuda
