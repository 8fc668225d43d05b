// Decides where the runtime's code comes from.
#pragma once

#include <version>

// A compiled runtime suits only the standard library that it was built for, and hides its locks from ThreadSanitizer.
#if defined(FERRY_HOST_ONLY) || !defined(__GLIBCXX__) || !_GLIBCXX_USE_CXX11_ABI || defined(_GLIBCXX_DEBUG) ||         \
    defined(__SANITIZE_THREAD__)
#define FERRY_DETAIL_SOURCE_ONLY
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer) || __has_feature(memory_sanitizer)
#define FERRY_DETAIL_SOURCE_ONLY
#endif
#endif

#if defined(FERRY_DETAIL_SOURCE_ONLY) || defined(FERRY_FROM_SOURCE) ||                                                 \
    !(defined(FERRY_PREBUILT) || __has_attribute(ferry_plugin))
#define FERRY_DETAIL_INLINE_RUNTIME
#define FERRY_API inline
#else
// It is in libferry, or else the plugin adds it to the object, which is faster than compiling the headers.
#ifndef FERRY_PREBUILT
#define FERRY_DETAIL_RUNTIME_FROM_PLUGIN
#endif
#define FERRY_API
#endif

#ifdef __clang__
#define FERRY_DETAIL_UNROLL _Pragma("unroll")
#define FERRY_DETAIL_KEEP_ROLLED _Pragma("nounroll")
#else
#define FERRY_DETAIL_UNROLL
#define FERRY_DETAIL_KEEP_ROLLED
#endif

/// For the state that all libraries of a process must have in common, whatever their default visibility.
#define FERRY_DETAIL_SHARED [[gnu::visibility("default")]]

// Objects built with and without FERRY_HOST_ONLY give the same functions different bodies. Linkers refuse a symbol that
// is thread-local in one object and not in another, and name it. Some notice only in one order, so there are two.
extern "C" {
#ifdef FERRY_HOST_ONLY
[[gnu::weak]] thread_local char ferry_cannot_link_objects_built_with_and_without_FERRY_HOST_ONLY;
[[gnu::weak]] char ferry_cannot_mix_objects_built_with_and_without_FERRY_HOST_ONLY;
#else
[[gnu::weak]] char ferry_cannot_link_objects_built_with_and_without_FERRY_HOST_ONLY;
[[gnu::weak]] thread_local char ferry_cannot_mix_objects_built_with_and_without_FERRY_HOST_ONLY;
#endif
}
