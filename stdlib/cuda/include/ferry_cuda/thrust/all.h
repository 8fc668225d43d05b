// Thrust's containers, and with them all of it that Ferry has but complex and random numbers.
#pragma once

#include <ferry_cuda/thrust/calls.h>

#include <iostream>

namespace thrust {

template <class T> device_ptr<T> device_malloc(size_t count) {
  T* memory = nullptr;
  detail::check(count > size_t(-1) / sizeof(T) ? cudaErrorMemoryAllocation : cudaMalloc(&memory, count * sizeof(T)));
  return device_ptr<T>(memory);
}
inline device_ptr<void> device_malloc(size_t bytes) { return device_ptr<void>(device_malloc<char>(bytes).get()); }
template <class T> void device_free(device_ptr<T> memory) { detail::check(cudaFree(memory.get())); }

/// Its elements are copied as bytes, and never destroyed.
template <class T> class device_vector {
public:
  using value_type = T;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using iterator = device_ptr<T>;
  using const_iterator = device_ptr<const T>;
  using pointer = iterator;
  using const_pointer = const_iterator;
  using reference = device_reference<T>;
  using const_reference = device_reference<const T>;

  device_vector() = default;
  explicit device_vector(size_t count) { resize(count); }
  device_vector(size_t count, const T& value) { resize(count, value); }
  template <class It, detail::if_iterator<It> = 0> device_vector(It first, It last) { assign(first, last); }
  device_vector(std::initializer_list<T> values) : device_vector(values.begin(), values.end()) {}
  template <class U, class Allocator>
  device_vector(const std::vector<U, Allocator>& other) : device_vector(other.begin(), other.end()) {}
  template <class U> device_vector(const device_vector<U>& other) : device_vector(other.begin(), other.end()) {}
  device_vector(const device_vector& other) : device_vector(other.begin(), other.end()) {}
  device_vector(device_vector&& other) noexcept { swap(other); }
  ~device_vector() { cudaFree(data_.get()); }

  // These keep the memory if it is large enough, since programs hold on to its address.
  device_vector& operator=(const device_vector& other) {
    return this == &other ? *this : assign(other.begin(), other.end());
  }
  template <class U, class Allocator> device_vector& operator=(const std::vector<U, Allocator>& other) {
    return assign(other.begin(), other.end());
  }
  device_vector& operator=(device_vector&& other) noexcept {
    swap(other);
    return *this;
  }
  template <class It, detail::if_iterator<It> = 0> device_vector& assign(It first, It last) {
    clear();
    insert(end(), first, last);
    return *this;
  }
  void assign(size_t count, const T& value) {
    clear();
    resize(count, value);
  }

  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  pointer data() { return data_; }
  const_pointer data() const { return data_; }
  iterator begin() { return data_; }
  iterator end() { return data_ + size_; }
  const_iterator begin() const { return data_; }
  const_iterator end() const { return data_ + size_; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  auto rbegin() { return thrust::make_reverse_iterator(end()); }
  auto rend() { return thrust::make_reverse_iterator(begin()); }
  reference operator[](size_t i) { return data_[i]; }
  const_reference operator[](size_t i) const { return begin()[i]; }
  reference front() { return data_[0]; }
  reference back() { return data_[size_ - 1]; }
  const_reference front() const { return begin()[0]; }
  const_reference back() const { return end()[-1]; }

  void reserve(size_t count) {
    if (count > capacity_) move_to_room_for(count);
  }
  void shrink_to_fit() {
    if (size_ < capacity_) move_to_room_for(size_);
  }
  void resize(size_t count, const T& value = T()) {
    make_room(count);
    if (count > size_) fill(data_.get() + size_, count - size_, value);
    size_ = count;
  }
  void clear() { size_ = 0; }
  void push_back(const T& value) { resize(size_ + 1, value); }
  void pop_back() { --size_; }

  template <class It, detail::if_iterator<It> = 0> void insert(const_iterator place, It first, It last) {
    const size_t at = place - cbegin(), count = std::distance(first, last);
    make_room(size_ + count);
    thrust::copy(begin() + at, end(), begin() + at + count);
    thrust::copy(first, last, begin() + at);
    size_ += count;
  }
  iterator erase(iterator first, iterator last) {
    size_ = thrust::copy(last, end(), first) - begin();
    return first;
  }
  iterator erase(iterator place) { return erase(place, place + 1); }

  void swap(device_vector& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }
  friend void swap(device_vector& a, device_vector& b) noexcept { a.swap(b); }
  friend bool operator==(const device_vector& a, const device_vector& b) {
    return a.size() == b.size() && thrust::equal(a.begin(), a.end(), b.begin());
  }
  friend bool operator!=(const device_vector& a, const device_vector& b) { return !(a == b); }

private:
  /// Copies that double in length need no kernel, which a driver would have to build.
  static void fill(T* first, size_t count, const T& value) {
    detail::check(cudaMemcpy(first, __builtin_addressof(value), sizeof(T), cudaMemcpyDefault));
    for (size_t done = 1; done < count; done *= 2)
      detail::check(cudaMemcpy(first + done, first, std::min(done, count - done) * sizeof(T), cudaMemcpyDefault));
  }
  void make_room(size_t count) {
    if (count > capacity_) move_to_room_for(std::max(count, 2 * size_));
  }
  void move_to_room_for(size_t count) {
    device_vector larger;
    larger.data_ = thrust::device_malloc<T>(count);
    larger.capacity_ = count;
    larger.size_ = thrust::copy(begin(), end(), larger.data_) - larger.data_;
    swap(larger);
  }

  device_ptr<T> data_;
  size_t size_ = 0, capacity_ = 0;
};

template <class T, class Allocator = std::allocator<T>> class host_vector : public std::vector<T, Allocator> {
public:
  using std::vector<T, Allocator>::vector;
  host_vector() = default;
  host_vector(const std::vector<T, Allocator>& other) : std::vector<T, Allocator>(other) {}
  template <class U> host_vector(device_ptr<U> first, device_ptr<U> last) : std::vector<T, Allocator>(last - first) {
    thrust::copy(first, last, this->begin());
  }
  template <class U> host_vector(const device_vector<U>& other) : host_vector(other.begin(), other.end()) {}
  template <class U> host_vector& operator=(const device_vector<U>& other) {
    this->resize(other.size());
    thrust::copy(other.begin(), other.end(), this->begin());
    return *this;
  }
};

} // namespace thrust
