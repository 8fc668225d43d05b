// Thrust's iterators. Each is a small state with `at(n)` and `raw()`: the same iterator over plain pointers, which is
// what the algorithms use.
#pragma once

#include <ferry_cuda/thrust/functional.h>

#include <iterator>
#include <stdexcept>
#include <string>

namespace thrust {

class system_error : public std::runtime_error {
public:
  explicit system_error(cudaError_t code)
      : std::runtime_error(std::string(cudaGetErrorName(code)) + ": " + cudaGetErrorString(code)) {}
};
namespace system {
using thrust::system_error;
}

using std::iterator_traits;
struct use_default;
template <class It> struct iterator_value {
  using type = typename iterator_traits<It>::value_type;
};
template <class It> struct iterator_difference {
  using type = typename iterator_traits<It>::difference_type;
};
template <class It> FERRY_THRUST auto distance(It first, It last) { return last - first; }
template <class It> FERRY_THRUST It next(It place, ptrdiff_t steps = 1) { return place + steps; }
template <class It> FERRY_THRUST It prev(It place, ptrdiff_t steps = 1) { return place - steps; }
template <class It> FERRY_THRUST void advance(It& place, ptrdiff_t steps) { place += steps; }

namespace detail {

inline void check(cudaError_t code) {
  if (code == cudaErrorMemoryAllocation) throw std::bad_alloc();
  if (code != cudaSuccess) throw system_error(code);
}

template <class It> using value_of = typename std::remove_cv<typename iterator_traits<It>::value_type>::type;

/// Where an iterator's elements are. The greatest of a call's decides where it runs.
enum class place : int { anywhere, host, device };
template <class It, class = void> constexpr place place_of = place::host;
template <class It> constexpr place place_of<It, decltype(void(It::where))> = It::where;
template <class... Its> constexpr place common_place() {
  place found = place::anywhere;
  ((found = place_of<Its> > found ? place_of<Its> : found), ...);
  return found;
}

template <class It, class = void> constexpr bool has_raw = false;
template <class It> constexpr bool has_raw<It, decltype(void(It::where))> = true;
template <class It> FERRY_THRUST auto raw(const It& it) {
  if constexpr (has_raw<It>)
    return it.raw();
  else
    return it;
}
#ifdef __GLIBCXX__
template <class T, class Container> FERRY_THRUST T* raw(const __gnu_cxx::__normal_iterator<T*, Container>& it) {
  return __builtin_bit_cast(T*, it);
}
#endif
template <class It> using raw_t = decltype(detail::raw(std::declval<const It&>()));

/// The operators, for a Self that has `at`, `move` and `position`.
template <class Self, class Value, class Reference, place Where> struct iterator_base {
  using value_type = Value;
  using reference = Reference;
  using pointer = void;
  using difference_type = ptrdiff_t;
  using iterator_category = std::random_access_iterator_tag;
  static constexpr place where = Where;

  FERRY_THRUST Reference operator*() const { return self().at(0); }
  FERRY_THRUST Reference operator[](ptrdiff_t n) const { return self().at(n); }
  FERRY_THRUST Self& operator+=(ptrdiff_t n) {
    static_cast<Self&>(*this).move(n);
    return static_cast<Self&>(*this);
  }
  FERRY_THRUST Self& operator-=(ptrdiff_t n) { return *this += -n; }
  FERRY_THRUST Self& operator++() { return *this += 1; }
  FERRY_THRUST Self& operator--() { return *this -= 1; }
  FERRY_THRUST Self operator++(int) { return (*this += 1) - 1; }
  FERRY_THRUST Self operator--(int) { return (*this -= 1) + 1; }
  friend FERRY_THRUST Self operator+(Self it, ptrdiff_t n) { return it += n; }
  friend FERRY_THRUST Self operator+(ptrdiff_t n, Self it) { return it += n; }
  friend FERRY_THRUST Self operator-(Self it, ptrdiff_t n) { return it -= n; }
  friend FERRY_THRUST ptrdiff_t operator-(const Self& a, const Self& b) { return a.position() - b.position(); }
  friend FERRY_THRUST bool operator==(const Self& a, const Self& b) { return a - b == 0; }
  friend FERRY_THRUST bool operator!=(const Self& a, const Self& b) { return a - b != 0; }
  friend FERRY_THRUST bool operator<(const Self& a, const Self& b) { return a - b < 0; }
  friend FERRY_THRUST bool operator>(const Self& a, const Self& b) { return b < a; }
  friend FERRY_THRUST bool operator<=(const Self& a, const Self& b) { return !(b < a); }
  friend FERRY_THRUST bool operator>=(const Self& a, const Self& b) { return !(a < b); }

private:
  FERRY_THRUST const Self& self() const { return static_cast<const Self&>(*this); }
};

template <class It> using reference_of = decltype(*std::declval<const It&>());

/// A function in which `f` may be named, whichever side it is for.
template <class F, class... T> FERRY_THRUST auto call(F& f, T&&... values) { return f(static_cast<T&&>(values)...); }
template <class F, class... T> using result_of = decltype(detail::call(std::declval<F&>(), std::declval<T>()...));

} // namespace detail

template <class T> class device_ptr;

/// One element of the device's memory. The host copies it at each use.
template <class T> class device_reference {
public:
  using value_type = typename std::remove_cv<T>::type;

  FERRY_THRUST explicit device_reference(T* element) : element_(element) {}
  device_reference(const device_reference&) = default;
  template <class U> FERRY_THRUST device_reference(const device_reference<U>& other) : element_((&other).get()) {}

  FERRY_THRUST operator value_type() const {
#ifdef __CUDA_ARCH__
    return *element_;
#else
    alignas(T) char bytes[sizeof(T)];
    detail::check(cudaMemcpy(bytes, element_, sizeof(T), cudaMemcpyDefault));
    return *reinterpret_cast<value_type*>(bytes);
#endif
  }
  FERRY_THRUST const device_reference& operator=(const value_type& value) const {
#ifdef __CUDA_ARCH__
    *element_ = value;
#else
    detail::check(cudaMemcpy(element_, &value, sizeof(T), cudaMemcpyDefault));
#endif
    return *this;
  }
  FERRY_THRUST const device_reference& operator=(const device_reference& other) const {
    return *this = value_type(other);
  }
  FERRY_THRUST device_ptr<T> operator&() const { return device_ptr<T>(element_); }

  FERRY_THRUST const device_reference& operator+=(const value_type& b) const { return *this = value_type(*this) + b; }
  FERRY_THRUST const device_reference& operator-=(const value_type& b) const { return *this = value_type(*this) - b; }
  FERRY_THRUST const device_reference& operator*=(const value_type& b) const { return *this = value_type(*this) * b; }
  FERRY_THRUST const device_reference& operator/=(const value_type& b) const { return *this = value_type(*this) / b; }
  FERRY_THRUST const device_reference& operator++() const { return *this += 1; }
  FERRY_THRUST value_type operator++(int) const {
    const value_type old = *this;
    ++*this;
    return old;
  }
  template <class Char>
  friend std::basic_ostream<Char>& operator<<(std::basic_ostream<Char>& out, const device_reference& element) {
    return out << value_type(element);
  }

private:
  T* element_;
};

template <class T>
class device_ptr : public detail::iterator_base<device_ptr<T>, typename std::remove_cv<T>::type, device_reference<T>,
                                                detail::place::device> {
public:
  FERRY_THRUST device_ptr(std::nullptr_t = nullptr) {}
  FERRY_THRUST explicit device_ptr(T* address) : address_(address) {}
  template <class U, class = typename std::enable_if<std::is_convertible<U*, T*>::value>::type>
  FERRY_THRUST device_ptr(const device_ptr<U>& other) : address_(other.get()) {}

  FERRY_THRUST T* get() const { return address_; }
  FERRY_THRUST T* raw() const { return address_; }
  FERRY_THRUST device_ptr base() const { return *this; }
  FERRY_THRUST explicit operator bool() const { return address_ != nullptr; }

  FERRY_THRUST device_reference<T> at(ptrdiff_t n) const { return device_reference<T>(address_ + n); }
  FERRY_THRUST void move(ptrdiff_t n) { address_ += n; }
  FERRY_THRUST T* position() const { return address_; }

private:
  T* address_ = nullptr;
};

template <class T> FERRY_THRUST device_ptr<T> device_pointer_cast(T* address) { return device_ptr<T>(address); }
template <class T> FERRY_THRUST device_ptr<T> device_pointer_cast(device_ptr<T> address) { return address; }
template <class T> FERRY_THRUST T* raw_pointer_cast(T* address) { return address; }
template <class T> FERRY_THRUST T* raw_pointer_cast(device_ptr<T> address) { return address.get(); }

template <class T, class... Unused>
struct counting_iterator : detail::iterator_base<counting_iterator<T, Unused...>, T, T, detail::place::anywhere> {
  FERRY_THRUST explicit counting_iterator(T first = T()) : first(first) {}

  FERRY_THRUST counting_iterator raw() const { return *this; }
  FERRY_THRUST T at(ptrdiff_t n) const { return T(first + n); }
  FERRY_THRUST void move(ptrdiff_t n) { first += n; }
  FERRY_THRUST ptrdiff_t position() const { return first; }

  T first;
};
template <class T> FERRY_THRUST counting_iterator<T> make_counting_iterator(T first) {
  return counting_iterator<T>(first);
}

template <class T, class... Unused>
struct constant_iterator : detail::iterator_base<constant_iterator<T, Unused...>, T, T, detail::place::anywhere> {
  FERRY_THRUST explicit constant_iterator(T value = T(), ptrdiff_t index = 0) : value(value), index(index) {}

  FERRY_THRUST constant_iterator raw() const { return *this; }
  FERRY_THRUST T at(ptrdiff_t) const { return value; }
  FERRY_THRUST void move(ptrdiff_t n) { index += n; }
  FERRY_THRUST ptrdiff_t position() const { return index; }

  T value;
  ptrdiff_t index;
};
template <class T> FERRY_THRUST constant_iterator<T> make_constant_iterator(T value, ptrdiff_t index = 0) {
  return constant_iterator<T>(value, index);
}

namespace detail {
struct discarded {
  template <class T> FERRY_THRUST void operator=(const T&) const {}
};
} // namespace detail
template <class = use_default> using discard_iterator = constant_iterator<detail::discarded>;
FERRY_CUDA_BOTH discard_iterator<> make_discard_iterator(ptrdiff_t index = 0) { return discard_iterator<>({}, index); }

template <class F, class It, class... Unused>
struct transform_iterator
    : detail::iterator_base<transform_iterator<F, It, Unused...>,
                            detail::result_of<F, detail::reference_of<detail::raw_t<It>>>,
                            detail::result_of<F, detail::reference_of<detail::raw_t<It>>>, detail::place_of<It>> {
  FERRY_THRUST transform_iterator(It source, F f) : source(source), f(f) {}
  transform_iterator(const transform_iterator&) = default;
  /// A lambda cannot be assigned.
  FERRY_THRUST transform_iterator& operator=(const transform_iterator& other) {
    return *new (this) transform_iterator(other);
  }

  FERRY_THRUST It base() const { return source; }
  FERRY_THRUST auto raw() const { return transform_iterator<F, detail::raw_t<It>>(detail::raw(source), f); }
  FERRY_THRUST auto at(ptrdiff_t n) const {
    if constexpr (std::is_same<It, detail::raw_t<It>>::value) {
      return detail::call(f, source[n]);
    } else {
      detail::value_of<It> copy = source[n];
      return detail::call(f, copy);
    }
  }
  FERRY_THRUST void move(ptrdiff_t n) { source += n; }
  FERRY_THRUST It position() const { return source; }

  It source;
  mutable F f;
};
template <class It, class F> FERRY_THRUST transform_iterator<F, It> make_transform_iterator(It source, F f) {
  return {source, f};
}

namespace detail {
template <class F, class It> struct transformed_place {
  It target;
  mutable F f;
  template <class T> FERRY_THRUST void operator=(const T& value) const { *target = f(value); }
};
} // namespace detail
template <class F, class It>
struct transform_output_iterator : detail::iterator_base<transform_output_iterator<F, It>, detail::value_of<It>,
                                                         detail::transformed_place<F, It>, detail::place_of<It>> {
  FERRY_THRUST transform_output_iterator(It target, F f) : target(target), f(f) {}

  FERRY_THRUST It base() const { return target; }
  FERRY_THRUST auto raw() const { return transform_output_iterator<F, detail::raw_t<It>>(detail::raw(target), f); }
  FERRY_THRUST detail::transformed_place<F, It> at(ptrdiff_t n) const { return {target + n, f}; }
  FERRY_THRUST void move(ptrdiff_t n) { target += n; }
  FERRY_THRUST It position() const { return target; }

  It target;
  F f;
};
template <class It, class F>
FERRY_THRUST transform_output_iterator<F, It> make_transform_output_iterator(It target, F f) {
  return {target, f};
}

template <class Elements, class Indices>
struct permutation_iterator
    : detail::iterator_base<permutation_iterator<Elements, Indices>, detail::value_of<Elements>,
                            detail::reference_of<Elements>, detail::common_place<Elements, Indices>()> {
  FERRY_THRUST permutation_iterator(Elements elements, Indices indices) : elements(elements), indices(indices) {}

  FERRY_THRUST auto raw() const {
    return permutation_iterator<detail::raw_t<Elements>, detail::raw_t<Indices>>(detail::raw(elements),
                                                                                 detail::raw(indices));
  }
  FERRY_THRUST detail::reference_of<Elements> at(ptrdiff_t n) const {
    return elements[detail::value_of<Indices>(indices[n])];
  }
  FERRY_THRUST void move(ptrdiff_t n) { indices += n; }
  FERRY_THRUST Indices position() const { return indices; }

  Elements elements;
  Indices indices;
};
template <class Elements, class Indices>
FERRY_THRUST permutation_iterator<Elements, Indices> make_permutation_iterator(Elements elements, Indices indices) {
  return {elements, indices};
}

template <class It>
struct reverse_iterator : detail::iterator_base<reverse_iterator<It>, detail::value_of<It>, detail::reference_of<It>,
                                                detail::place_of<It>> {
  FERRY_THRUST explicit reverse_iterator(It after = It()) : after(after) {}

  FERRY_THRUST It base() const { return after; }
  FERRY_THRUST auto raw() const { return reverse_iterator<detail::raw_t<It>>(detail::raw(after)); }
  FERRY_THRUST detail::reference_of<It> at(ptrdiff_t n) const { return after[-1 - n]; }
  FERRY_THRUST void move(ptrdiff_t n) { after -= n; }
  struct reversed {
    It after;
    FERRY_THRUST ptrdiff_t operator-(const reversed& other) const { return other.after - after; }
  };
  FERRY_THRUST reversed position() const { return {after}; }

  It after;
};
template <class It> FERRY_THRUST reverse_iterator<It> make_reverse_iterator(It after) {
  return reverse_iterator<It>(after);
}

template <class Tuple> struct zip_iterator;
template <class... Its>
struct zip_iterator<tuple<Its...>>
    : detail::iterator_base<zip_iterator<tuple<Its...>>, tuple<detail::value_of<Its>...>,
                            tuple<detail::reference_of<Its>...>, detail::common_place<Its...>()> {
  using references = tuple<detail::reference_of<Its>...>;

  zip_iterator() = default;
  FERRY_THRUST zip_iterator(tuple<Its...> parts) : parts(parts) {}

  FERRY_THRUST const tuple<Its...>& get_iterator_tuple() const { return parts; }
  FERRY_THRUST auto raw() const {
    using plain = tuple<detail::raw_t<Its>...>;
    return zip_iterator<plain>(map<plain>([](const auto& part) { return detail::raw(part); }));
  }
  FERRY_THRUST references at(ptrdiff_t n) const {
    return map<references>([n](const auto& part) -> decltype(auto) { return part[n]; });
  }
  FERRY_THRUST void move(ptrdiff_t n) {
    parts = map<tuple<Its...>>([n](const auto& part) { return part + n; });
  }
  FERRY_THRUST auto position() const { return std::get<0>(parts); }

  tuple<Its...> parts;

private:
  template <class Result, class F> FERRY_THRUST Result map(F f) const {
    return map<Result>(f, std::index_sequence_for<Its...>{});
  }
  template <class Result, class F, size_t... N> FERRY_THRUST Result map(F f, std::index_sequence<N...>) const {
    return Result(f(std::get<N>(parts))...);
  }
};
template <class... Its> FERRY_THRUST zip_iterator<tuple<Its...>> make_zip_iterator(tuple<Its...> parts) {
  return parts;
}
template <class A, class B, class... Its> FERRY_THRUST auto make_zip_iterator(A a, B b, Its... others) {
  return thrust::make_zip_iterator(thrust::make_tuple(a, b, others...));
}

} // namespace thrust
