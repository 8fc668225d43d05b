// Lists the memory of the standard's containers whose elements are not in one row.
//
// A container's interface gives its elements, but a kernel also reads the links and tables between them. So the plugin
// tells these functions which words of the container and of its iterator are pointers, and to what. A kernel's accesses
// are checked against the fragments: one that is missing here is an error, and not a wrong answer.
#pragma once

#include <ferry/runtime/support/fragment.hpp>

namespace ferry::detail {

template <class T> const char* first_byte_of(const T& object) {
  return const_cast<const char*>(reinterpret_cast<const volatile char*>(__builtin_addressof(object)));
}

/// The pointer that is word `index` of an object.
template <class T> const char* word_of(const T& object, std::size_t index) {
  const char* word = nullptr;
  __builtin_memcpy(&word, first_byte_of(object) + index * sizeof word, sizeof word);
  return word;
}

inline byte_range bytes_between(const char* begin, const char* end) {
  return {begin, static_cast<std::size_t>(end - begin)};
}

/// A list, a set or a map. Its iterator is one pointer, to the start of a node; the type that it points to has
/// `NodeSize` bytes, which may or may not take in the element.
template <class Container, std::size_t NodeSize> void node_fragments(const void* object, fragment_sink sink) {
  const Container& container = *static_cast<const Container*>(object);
  for (auto at = container.begin(); at != container.end(); ++at) {
    const char *node = word_of(at, 0), *element = first_byte_of(*at), *end = element + sizeof *at;
    sink({bytes_between(node, end > node + NodeSize ? end : node + NodeSize), bytes_between(element, end)});
  }
}

/// The same, with a pointer for each bucket in a table. Word `TableWord` of the container leads to that.
template <class Container, std::size_t NodeSize, std::size_t TableWord>
void hashed_fragments(const void* object, fragment_sink sink) {
  const Container& container = *static_cast<const Container*>(object);
  sink({{word_of(container, TableWord), container.bucket_count() * sizeof(void*)}});
  node_fragments<Container, NodeSize>(object, sink);
}

/// A deque has a table of its blocks. Each bit of `TableWords` stands for a word of the deque that points into that
/// table. Word `EntryWord` of an iterator leads to its block's entry, and word `ElementWord` to its element.
template <class Container, std::size_t TableWords, std::size_t EntryWord, std::size_t ElementWord>
void deque_fragments(const void* object, fragment_sink sink) {
  const Container& deque = *static_cast<const Container*>(object);
  const auto end = deque.end();

  const char *first = word_of(end, EntryWord), *last = first;
  // The end has a block of its own, unless there is none at all.
  if (word_of(end, ElementWord)) last += sizeof(void*);
  for (std::size_t word = 0; TableWords >> word != 0; ++word)
    if ((TableWords >> word & 1) != 0 && word_of(deque, word) < first) first = word_of(deque, word);
  sink({bytes_between(first, last)});

  for (auto at = deque.begin(); at != end;) {
    const char *entry = word_of(at, EntryWord), *elements = first_byte_of(*at), *next = elements;
    for (; at != end && word_of(at, EntryWord) == entry; ++at) next += sizeof *at;
    // An index counts from the start of the block, where there may be no element any more.
    sink({bytes_between(word_of(*entry, 0), next), bytes_between(elements, next)});
  }
}

} // namespace ferry::detail
