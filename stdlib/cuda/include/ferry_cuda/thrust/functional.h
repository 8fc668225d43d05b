// Thrust's pairs, tuples and function objects.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <tuple>

/// All of Thrust is for both sides, so that it may name a function object that is only for one.
#define FERRY_THRUST __host__ __device__

#define THRUST_VERSION 200700
#define THRUST_MAJOR_VERSION 2
#define THRUST_MINOR_VERSION 7
#define THRUST_SUBMINOR_VERSION 0

namespace thrust {

using std::get;
using std::tuple_element;
using std::tuple_size;

/// The standard's, with the assignments that it gains for kernels only in C++20.
template <class... T> struct tuple : std::tuple<T...> {
  tuple() = default;
  template <class... U, class = decltype(std::tuple<T...>(std::declval<U>()...))>
  FERRY_THRUST tuple(U&&... values) : std::tuple<T...>(static_cast<U&&>(values)...) {}
  tuple(const tuple&) = default;
  template <class... U>
  FERRY_THRUST tuple(const tuple<U...>& other) : tuple(other, std::index_sequence_for<T...>{}, 0) {}

  FERRY_THRUST tuple& operator=(const tuple& other) { return assign(other, std::index_sequence_for<T...>{}); }
  template <class... U> FERRY_THRUST tuple& operator=(const tuple<U...>& other) {
    return assign(other, std::index_sequence_for<T...>{});
  }
  template <size_t N> FERRY_THRUST decltype(auto) get() { return std::get<N>(*this); }
  template <size_t N> FERRY_THRUST decltype(auto) get() const { return std::get<N>(*this); }

private:
  template <class Other, size_t... N>
  FERRY_THRUST tuple(const Other& other, std::index_sequence<N...>, int) : std::tuple<T...>(std::get<N>(other)...) {}
  template <class Other, size_t... N> FERRY_THRUST tuple& assign(const Other& other, std::index_sequence<N...>) {
    ((std::get<N>(*this) = std::get<N>(other)), ...);
    return *this;
  }
};
template <class... T> FERRY_THRUST tuple<T...> make_tuple(T... values) { return tuple<T...>(values...); }
template <class... T> FERRY_THRUST tuple<T&...> tie(T&... variables) { return tuple<T&...>(variables...); }

template <class A, class B> struct pair {
  using first_type = A;
  using second_type = B;
  A first{};
  B second{};

  pair() = default;
  FERRY_THRUST pair(const A& a, const B& b) : first(a), second(b) {}
  template <class C, class D> FERRY_THRUST pair(const pair<C, D>& other) : first(other.first), second(other.second) {}
  template <class C, class D> pair(const std::pair<C, D>& other) : first(other.first), second(other.second) {}

  friend FERRY_THRUST bool operator==(const pair& a, const pair& b) {
    return a.first == b.first && a.second == b.second;
  }
  friend FERRY_THRUST bool operator!=(const pair& a, const pair& b) { return !(a == b); }
  friend FERRY_THRUST bool operator<(const pair& a, const pair& b) {
    return a.first < b.first || (!(b.first < a.first) && a.second < b.second);
  }
  friend FERRY_THRUST bool operator>(const pair& a, const pair& b) { return b < a; }
};
template <class A, class B> FERRY_THRUST pair<A, B> make_pair(A a, B b) { return {a, b}; }

template <class T> FERRY_THRUST T min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> FERRY_THRUST T max(const T& a, const T& b) { return a < b ? b : a; }
/// With two parameters, it gives way to the standard's where a call finds both.
template <class T, class Same>
FERRY_THRUST auto swap(T& a, Same& b) ->
    typename std::enable_if<std::is_trivially_copyable<T>::value && std::is_same<T, Same>::value>::type {
  const T old = a;
  a = b;
  b = old;
}

// The standard's are constexpr, and so run in kernels.
using std::bit_and;
using std::bit_or;
using std::bit_xor;
using std::divides;
using std::equal_to;
using std::greater;
using std::greater_equal;
using std::less;
using std::less_equal;
using std::logical_and;
using std::logical_not;
using std::logical_or;
using std::minus;
using std::modulus;
using std::multiplies;
using std::negate;
using std::not_equal_to;
using std::plus;

template <class A, class R> struct unary_function {
  using argument_type = A;
  using result_type = R;
};
template <class A, class B, class R> struct binary_function {
  using first_argument_type = A;
  using second_argument_type = B;
  using result_type = R;
};

#define FERRY_THRUST_FUNCTION(name, parameters, result)                                                                \
  template <class T = void> struct name {                                                                              \
    FERRY_THRUST T operator() parameters const { return result; }                                                      \
  };                                                                                                                   \
  template <> struct name<void> {                                                                                      \
    template <class T> FERRY_THRUST T operator() parameters const { return result; }                                   \
  };
FERRY_THRUST_FUNCTION(minimum, (const T& a, const T& b), b < a ? b : a)
FERRY_THRUST_FUNCTION(maximum, (const T& a, const T& b), a < b ? b : a)
FERRY_THRUST_FUNCTION(identity, (const T& a), a)
FERRY_THRUST_FUNCTION(square, (const T& a), (a * a))
#undef FERRY_THRUST_FUNCTION

/// Calls `f` with a tuple's elements.
template <class F> struct zip_function {
  FERRY_THRUST zip_function(F f) : f(f) {}
  template <class... T> FERRY_THRUST decltype(auto) operator()(const tuple<T...>& values) const {
    return call(values, std::index_sequence_for<T...>{});
  }

  mutable F f;

private:
  template <class Tuple, size_t... N>
  FERRY_THRUST decltype(auto) call(const Tuple& values, std::index_sequence<N...>) const {
    return f(std::get<N>(values)...);
  }
};
template <class F> FERRY_THRUST zip_function<F> make_zip_function(F f) { return f; }

template <class F> struct negation {
  mutable F f;
  template <class... T> FERRY_THRUST bool operator()(T&&... values) const { return !f(values...); }
};
template <class F> FERRY_THRUST negation<F> not_fn(F f) { return {f}; }

namespace placeholders {

/// An expression over `_1` and `_2`.
template <class F> struct expression {
  F evaluate;
  template <class... T> FERRY_THRUST auto operator()(const T&... values) const { return evaluate(values...); }
};
template <size_t N> struct argument {
  template <class... T> FERRY_THRUST auto operator()(const T&... values) const {
    return std::get<N>(std::tie(values...));
  }
};
template <class V> struct constant {
  V value;
  template <class... T> FERRY_THRUST V operator()(const T&...) const { return value; }
};
template <class Op, class A, class B> struct operation {
  A a;
  B b;
  template <class... T> FERRY_THRUST auto operator()(const T&... values) const {
    return Op{}(a(values...), b(values...));
  }
};

#define FERRY_THRUST_OPERATOR(sign, Op)                                                                                \
  template <class A, class B>                                                                                          \
  FERRY_THRUST expression<operation<Op<>, A, B>> operator sign(expression<A> a, expression<B> b) {                     \
    return {{a.evaluate, b.evaluate}};                                                                                 \
  }                                                                                                                    \
  template <class A, class V> FERRY_THRUST auto operator sign(expression<A> a, V b) {                                  \
    return a sign expression<constant<V>>{{b}};                                                                        \
  }                                                                                                                    \
  template <class V, class B> FERRY_THRUST auto operator sign(V a, expression<B> b) {                                  \
    return expression<constant<V>> {                                                                                   \
      {                                                                                                                \
        a                                                                                                              \
      }                                                                                                                \
    }                                                                                                                  \
    sign b;                                                                                                            \
  }
FERRY_THRUST_OPERATOR(+, plus)
FERRY_THRUST_OPERATOR(-, minus)
FERRY_THRUST_OPERATOR(*, multiplies)
FERRY_THRUST_OPERATOR(/, divides)
FERRY_THRUST_OPERATOR(%, modulus)
FERRY_THRUST_OPERATOR(==, equal_to)
FERRY_THRUST_OPERATOR(!=, not_equal_to)
FERRY_THRUST_OPERATOR(<, less)
FERRY_THRUST_OPERATOR(<=, less_equal)
FERRY_THRUST_OPERATOR(>, greater)
FERRY_THRUST_OPERATOR(>=, greater_equal)
FERRY_THRUST_OPERATOR(&&, logical_and)
FERRY_THRUST_OPERATOR(||, logical_or)
#undef FERRY_THRUST_OPERATOR

constexpr expression<argument<0>> _1{};
constexpr expression<argument<1>> _2{};

} // namespace placeholders

namespace detail {
using std::is_floating_point;
using std::is_same;
} // namespace detail

} // namespace thrust

template <class... T> struct std::tuple_size<thrust::tuple<T...>> : std::integral_constant<size_t, sizeof...(T)> {};
template <size_t N, class... T>
struct std::tuple_element<N, thrust::tuple<T...>> : std::tuple_element<N, std::tuple<T...>> {};
