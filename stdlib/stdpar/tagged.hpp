// The library's serial algorithms go by an iterator's tag, and that of a view such as `iota` promises too little.
#pragma once

#include <iterator>

namespace ferry::detail::standard {

template <class T>
concept iterator = requires { typename std::iterator_traits<T>::iterator_category; };

template <class It>
concept has_random_access_tag =
    std::is_base_of_v<std::random_access_iterator_tag, typename std::iterator_traits<It>::iterator_category>;

/// The same iterator, with the tag of random access.
template <class It> struct tagged {
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::iter_value_t<It>;
  using difference_type = std::ptrdiff_t;
  using reference = std::iter_reference_t<It>;
  using pointer = void;

  It base;
  operator It() const { return base; }

  reference operator*() const { return *base; }
  reference operator[](difference_type n) const { return base[n]; }
  tagged& operator+=(difference_type n) {
    base += n;
    return *this;
  }
  tagged& operator-=(difference_type n) { return *this += -n; }
  tagged& operator++() { return *this += 1; }
  tagged& operator--() { return *this -= 1; }
  tagged operator++(int) { return {base++}; }
  tagged operator--(int) { return {base--}; }
  friend tagged operator+(tagged it, difference_type n) { return it += n; }
  friend tagged operator+(difference_type n, tagged it) { return it += n; }
  friend tagged operator-(tagged it, difference_type n) { return it -= n; }
  friend difference_type operator-(const tagged& a, const tagged& b) {
    return static_cast<difference_type>(a.base - b.base);
  }
  friend bool operator==(const tagged& a, const tagged& b) { return a.base == b.base; }
  friend auto operator<=>(const tagged& a, const tagged& b) { return a - b <=> 0; }
};

template <class T>
concept lacks_tag = iterator<T> && !has_random_access_tag<T> && std::random_access_iterator<T>;

/// An argument, as a serial algorithm is to get it. One that the call has by a constant reference is a value.
template <class T> decltype(auto) for_serial(T& argument) {
  if constexpr (std::is_const_v<T>)
    return argument;
  else if constexpr (lacks_tag<T>)
    return tagged<T>{argument};
  else
    return std::move(argument);
}

} // namespace ferry::detail::standard
