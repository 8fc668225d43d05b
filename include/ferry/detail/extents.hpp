// What the plugin asks about captured types, so that it need not know any library's layout.
#pragma once

#include <ferry/detail/fragments.hpp>
#include <ferry/range.hpp>
#include <ferry/runtime/support/interval.hpp>

#include <typeinfo>

namespace ferry::detail {

template <class R> struct element_pointer : std::type_identity<void> {};
template <range R>
struct element_pointer<R> : std::type_identity<decltype(range_traits<R>::data(std::declval<R&>()))> {};

/// One of Eigen's maps, references or blocks. Its elements may have gaps, so it is a range only as a capture.
template <class R>
concept strided_view =
    !range<R> && requires(R& view, typename R::PointerType first) { first = view.data() + view.rowStride(); };

template <strided_view R> struct element_pointer<R> : std::type_identity<typename R::PointerType> {};

template <strided_view R> byte_range view_extent(const R& view) {
  if (view.rows() == 0 || view.cols() == 0) return {view.data(), 0};
  const std::ptrdiff_t down = (view.rows() - 1) * view.rowStride(), across = (view.cols() - 1) * view.colStride();
  const std::ptrdiff_t back = (down < 0 ? down : 0) + (across < 0 ? across : 0);
  return {view.data() + back, static_cast<std::size_t>(down + across - 2 * back + 1) * sizeof *view.data()};
}

/// A `std::mdspan`, or its like, whose elements are objects in memory.
template <class R>
concept mapped_view = requires(const R& view) {
  view.mapping().required_span_size();
  requires std::is_pointer_v<std::remove_cvref_t<decltype(view.data_handle())>>;
} && !range<R> && !strided_view<R>;

template <mapped_view R>
struct element_pointer<R> : std::remove_cvref<decltype(std::declval<const R&>().data_handle())> {};

/// An accessor may look anywhere for an element. Then the view has no extent, and its pointer counts as a raw one.
template <mapped_view R> byte_range view_extent(const R& view) {
  const auto data = view.data_handle();
  const auto count = static_cast<std::size_t>(view.mapping().required_span_size());
  if constexpr (requires { view.accessor(); }) {
    if constexpr (std::is_lvalue_reference_v<decltype(view.accessor().access(data, 0))>) {
      const auto is_in_place = [&](std::size_t i) {
        return first_byte_of(view.accessor().access(data, i)) == first_byte_of(data[i]);
      };
      if (count != 0 && !(is_in_place(0) && is_in_place(count - 1))) return {};
    } else {
      return {};
    }
  }
  return {const_cast<const void*>(static_cast<const volatile void*>(data)), count * sizeof *data};
}

/// A `std::vector<bool>` is a range of words as a capture. Its iterator is a pointer to one, and then a bit's number.
template <class R> inline constexpr bool is_bit_vector = false;
template <class A>
inline constexpr bool is_bit_vector<std::vector<bool, A>> =
    std::is_pointer_v<typename std::allocator_traits<A>::pointer> &&
    sizeof(typename std::vector<bool, A>::const_iterator) == 2 * sizeof(void*);

template <class R>
  requires is_bit_vector<R>
struct element_pointer<R> : std::type_identity<std::size_t*> {};

template <class A> byte_range bits_extent(const std::vector<bool, A>& bits) {
  constexpr std::size_t word = sizeof(std::size_t), word_bits = 8 * word;
  return {word_of(bits.begin(), 0), (bits.size() + word_bits - 1) / word_bits * word};
}

// The plugin instantiates these two for each captured type: the first says whether it is a range, and of what.
template <class R> typename element_pointer<R>::type range_element();

template <class R> byte_range range_extent(const void* object) {
  R& r = *static_cast<R*>(const_cast<void*>(object));
  if constexpr (is_bit_vector<R>) {
    return bits_extent(r);
  } else if constexpr (strided_view<R> || mapped_view<R>) {
    return view_extent(r);
  } else {
    constexpr bool terminated = requires { r.c_str(); };
    const auto* data = range_traits<R>::data(r);
    return {const_cast<const void*>(static_cast<const volatile void*>(data)),
            (range_traits<R>::size(r) + terminated) * sizeof *data};
  }
}

/// The plugin instantiates this for each type that an optional, a variant or a `std::function` may hold, and for each
/// class that a polymorphic object may have. Empty unless `Case` is the one.
template <class T, class Case> byte_range case_extent(const void* object) {
  const T& value = *static_cast<const T*>(object);
  const void* found = nullptr;
  const auto consider = [&]<class Held>(const Held& held) {
    if constexpr (std::is_same_v<Held, Case>) found = __builtin_addressof(held);
  };
  if constexpr (std::is_polymorphic_v<T>) {
#ifdef __cpp_rtti
    if (typeid(value) == typeid(Case)) found = dynamic_cast<const void*>(__builtin_addressof(value));
#endif
  } else if constexpr (requires { value.target_type(); }) {
    found = value.template target<Case>();
  } else if constexpr (requires { value.has_value(); }) {
    if (value.has_value()) consider(*value);
  } else if (!value.valueless_by_exception()) {
    visit(consider, value);
  }
  return {found, found ? sizeof(Case) : 0};
}

// These versions of libc++ keep their hash of bytes in the shared library. Their header has the same function, for
// systems whose library is older, and the plugin makes kernels call that.
#if defined(_LIBCPP_VERSION) && _LIBCPP_VERSION >= 210000 && _LIBCPP_VERSION < 230000 && __has_attribute(ferry_plugin)
extern "C" [[gnu::used]] inline std::size_t ferry_libcxx_hash(const void* bytes, std::size_t size) {
  return std::__murmur2_or_cityhash<std::size_t>()(bytes, size);
}
#endif

} // namespace ferry::detail
