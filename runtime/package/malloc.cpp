// Makes the managed heap the process's: the C library's allocation functions, and every `new` and `delete`.
#include <ferry/runtime/heap/owners.hpp>
#include <ferry/runtime/heap/thread_cache.hpp>

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <new>

// glibc's allocator, by the names that are not replaced.
extern "C" {
void* glibc_malloc(std::size_t size) noexcept __asm__("__libc_malloc");
void* glibc_calloc(std::size_t count, std::size_t size) noexcept __asm__("__libc_calloc");
void* glibc_memalign(std::size_t alignment, std::size_t size) noexcept __asm__("__libc_memalign");
void* glibc_realloc(void* block, std::size_t size) noexcept __asm__("__libc_realloc");
void glibc_free(void* block) noexcept __asm__("__libc_free");
}

/// The code that called the function in which this stands.
#define FERRY_CALLER ferry::detail::address_of(__builtin_return_address(0))

// By the namespace, `ferry profile` tells these frames from the program's.
namespace ferry::detail {
namespace {

constinit std::atomic<bool> has_started{false};

/// The first allocation comes before any constructor, and before a second thread: making one allocates.
[[gnu::cold, gnu::noinline]] void start() {
  has_started.store(true, std::memory_order_relaxed);
  // glibc sets its allocator up in the first call, which is not safe among threads.
  glibc_free(glibc_malloc(1));
  code_owners.note_system(find_module([](interval) { return true; }).addresses,
                          module_around(address_of(gnu_get_libc_version())).addresses,
                          module_around(_r_debug.r_ldbase).addresses);
}

void* allocate_in_glibc(std::size_t size, std::size_t alignment, block_contents contents) {
  if (contents == block_contents::zeros) return glibc_calloc(1, size);
  return alignment <= least_alignment ? glibc_malloc(size) : glibc_memalign(alignment, size);
}

/// What the heap has no room for, as under `ulimit -v`, glibc may still give. Only kernels can tell the difference.
[[gnu::noinline]] void* allocate(std::size_t size, std::size_t alignment, std::uintptr_t caller,
                                 block_contents contents = block_contents::any) {
  if (!has_started.load(std::memory_order_relaxed)) start();
  const std::optional<block_owner> owner = code_owners.owner_of(caller);
  void* const block = owner && runtime_depth == 0 ? cached_heap::allocate(size, alignment, *owner, contents) : nullptr;
  return block ? block : allocate_in_glibc(size, alignment, contents);
}

[[gnu::noinline]] void* try_cache_for_module(std::size_t size, std::uintptr_t caller) {
  if (!has_started.load(std::memory_order_relaxed)) return nullptr;
  const std::optional<block_owner> owner = code_owners.owner_of(caller);
  return owner ? cached_heap::try_allocate(size, *owner) : nullptr;
}

[[gnu::always_inline]] inline void* try_cache(std::size_t size, std::uintptr_t caller) {
  if (runtime_depth != 0) return nullptr;
  if (code_owners.is_executable(caller)) [[likely]]
    return cached_heap::try_allocate(size, block_owner::program);
  return try_cache_for_module(size, caller);
}

[[gnu::noinline]] void release_slowly(void* block) {
  if (managed_heap::holds(address_of(block)))
    cached_heap::free(block);
  else if (block)
    glibc_free(block);
}

[[gnu::always_inline]] inline void release(void* block) {
  if (!cached_heap::try_free(block)) release_slowly(block);
}

void* reallocate(void* block, std::size_t size, std::uintptr_t caller) {
  if (!block) return allocate(size, least_alignment, caller);
  if (!managed_heap::holds(address_of(block))) return glibc_realloc(block, size);
  if (size == 0) {
    release(block);
    return nullptr;
  }
  if (void* const resized = cached_heap::reallocate(block, size)) return resized;
  void* const outside = glibc_malloc(size);
  if (!outside) return nullptr;
  std::memcpy(outside, block, std::min(size, managed_heap::instance().usable_size(block)));
  release(block);
  return outside;
}

/// Too large to allocate if it overflows.
std::size_t array_size(std::size_t count, std::size_t size) {
  std::size_t product = 0;
  return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

/// As glibc's `memalign`, which takes any alignment as the next power of two.
void* allocate_aligned(std::size_t size, std::size_t alignment, std::uintptr_t caller) {
  if (alignment <= SIZE_MAX / 2 + 1) return allocate(size, std::bit_ceil(alignment), caller);
  errno = EINVAL;
  return nullptr;
}

/// It has no second name, so it is looked up in the module that has the others.
std::size_t glibc_usable_size(void* block) {
  static constinit std::atomic<std::size_t (*)(void*)> function{nullptr};
  if (!function.load()) {
    const runtime_scope scope;
    Dl_info module{};
    dladdr(reinterpret_cast<void*>(&glibc_malloc), &module);
    void* const found = dlsym(dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "malloc_usable_size");
    assert(found);
    function = reinterpret_cast<std::size_t (*)(void*)>(found);
  }
  return function.load()(block);
}

} // namespace
} // namespace ferry::detail

using namespace ferry::detail;

#pragma GCC visibility push(default)

extern "C" {

void* malloc(std::size_t size) noexcept {
  void* const block = try_cache(size, FERRY_CALLER);
  return block ? block : allocate(size, least_alignment, FERRY_CALLER);
}

void free(void* block) noexcept { release(block); }

void* calloc(std::size_t count, std::size_t size) noexcept {
  return allocate(array_size(count, size), least_alignment, FERRY_CALLER, block_contents::zeros);
}

void* realloc(void* block, std::size_t size) noexcept { return reallocate(block, size, FERRY_CALLER); }

void* reallocarray(void* block, std::size_t count, std::size_t size) noexcept {
  return reallocate(block, array_size(count, size), FERRY_CALLER);
}

int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* const block = allocate(size, alignment, FERRY_CALLER);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return allocate_aligned(size, alignment, FERRY_CALLER);
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return allocate_aligned(size, alignment, FERRY_CALLER);
}

void* valloc(std::size_t size) noexcept { return allocate(size, getpagesize(), FERRY_CALLER); }

void* pvalloc(std::size_t size) noexcept {
  const std::size_t page = getpagesize();
  return allocate(array_size(divide_up(size, page), page), page, FERRY_CALLER);
}

std::size_t malloc_usable_size(void* block) noexcept {
  if (managed_heap::holds(address_of(block))) return managed_heap::instance().usable_size(block);
  return block ? glibc_usable_size(block) : 0;
}

} // extern "C"

#pragma GCC visibility pop

// A program may define some forms of `new` and `delete`, and the others must then call those. But a call from one form
// to another would hide the first caller. So the forms that others are defined by have a second, private name here,
// which tells whether they are still this file's.
extern "C" {
[[gnu::visibility("hidden"), gnu::alias("malloc"), gnu::malloc, gnu::alloc_size(1), gnu::leaf]] void*
ferry_own_malloc(std::size_t) noexcept;
[[gnu::visibility("hidden")]] void* ferry_own_new(std::size_t size);
[[gnu::visibility("hidden")]] void* ferry_own_array_new(std::size_t size);
[[gnu::visibility("hidden")]] void* ferry_own_aligned_new(std::size_t size, std::align_val_t alignment);
[[gnu::visibility("hidden")]] void* ferry_own_aligned_array_new(std::size_t size, std::align_val_t alignment);
}

namespace {

/// Compares what the linker and the loader have made of the names, which the compiler must not guess.
template <class Function> bool is_bound_to(Function* own, std::type_identity_t<Function>* name) {
  __asm__("" : "+r"(name));
  return name == own;
}

/// Where `malloc` is another's, as in a library from `dlopen`, other modules' `delete` could not free a managed block.
void* allocate_object(std::size_t size, std::size_t alignment, std::uintptr_t caller) {
  if (is_bound_to(ferry_own_malloc, malloc)) return allocate(size, alignment, caller);
  int (*process_memalign)(void**, std::size_t, std::size_t) = posix_memalign;
  __asm__("" : "+r"(process_memalign));
  void* block = nullptr;
  return process_memalign(&block, std::max(alignment, least_alignment), size) == 0 ? block : nullptr;
}

[[gnu::noinline]] void* new_slowly(std::size_t size, std::size_t alignment, std::uintptr_t caller) {
  for (;;) {
    if (void* const block = allocate_object(size, alignment, caller)) return block;
    const std::new_handler handler = std::get_new_handler();
#ifdef __cpp_exceptions
    if (!handler) throw std::bad_alloc();
#else
    if (!handler) std::abort();
#endif
    handler();
  }
}

/// No thread has a cache unless `malloc` is this file's.
[[gnu::always_inline]] inline void* new_object(std::size_t size, std::uintptr_t caller) {
  void* const block = try_cache(size, caller);
  return block ? block : new_slowly(size, least_alignment, caller);
}

void* new_object(std::size_t size, std::align_val_t alignment, std::uintptr_t caller) {
  return new_slowly(size, static_cast<std::size_t>(alignment), caller);
}

// These do what the form of `new` with that name does, on behalf of `caller`.
void* as_new(std::size_t size, std::uintptr_t caller) {
  return is_bound_to(ferry_own_new, operator new) ? new_object(size, caller) : operator new(size);
}
void* as_new(std::size_t size, std::align_val_t alignment, std::uintptr_t caller) {
  return is_bound_to(ferry_own_aligned_new, operator new) ? new_object(size, alignment, caller)
                                                          : operator new(size, alignment);
}
void* as_array_new(std::size_t size, std::uintptr_t caller) {
  return is_bound_to(ferry_own_array_new, operator new[]) ? as_new(size, caller) : operator new[](size);
}
void* as_array_new(std::size_t size, std::align_val_t alignment, std::uintptr_t caller) {
  return is_bound_to(ferry_own_aligned_array_new, operator new[]) ? as_new(size, alignment, caller)
                                                                  : operator new[](size, alignment);
}

void* or_null(auto make) noexcept {
#ifdef __cpp_exceptions
  try {
    return make();
  } catch (...) {
    return nullptr;
  }
#else
  return make();
#endif
}

[[gnu::noinline]] void delete_slowly(void* block) {
  void (*process_free)(void*) = free;
  __asm__("" : "+r"(process_free));
  process_free(block);
}

[[gnu::always_inline]] inline void delete_object(void* block) {
  if (!cached_heap::try_free(block)) delete_slowly(block);
}

} // namespace

void* ferry_own_new(std::size_t size) { return new_object(size, FERRY_CALLER); }
void* ferry_own_array_new(std::size_t size) { return as_new(size, FERRY_CALLER); }
void* ferry_own_aligned_new(std::size_t size, std::align_val_t alignment) {
  return new_object(size, alignment, FERRY_CALLER);
}
void* ferry_own_aligned_array_new(std::size_t size, std::align_val_t alignment) {
  return as_new(size, alignment, FERRY_CALLER);
}

[[gnu::weak, gnu::alias("ferry_own_new")]] void* operator new(std::size_t);
[[gnu::weak, gnu::alias("ferry_own_array_new")]] void* operator new[](std::size_t);
[[gnu::weak, gnu::alias("ferry_own_aligned_new")]] void* operator new(std::size_t, std::align_val_t);
[[gnu::weak, gnu::alias("ferry_own_aligned_array_new")]] void* operator new[](std::size_t, std::align_val_t);

[[gnu::weak]] void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return or_null([=, caller = FERRY_CALLER] { return as_new(size, caller); });
}
[[gnu::weak]] void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
  return or_null([=, caller = FERRY_CALLER] { return as_array_new(size, caller); });
}
[[gnu::weak]] void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return or_null([=, caller = FERRY_CALLER] { return as_new(size, alignment, caller); });
}
[[gnu::weak]] void* operator new[](std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return or_null([=, caller = FERRY_CALLER] { return as_array_new(size, alignment, caller); });
}

[[gnu::weak]] void operator delete(void* block) noexcept { delete_object(block); }
[[gnu::weak]] void operator delete(void* block, std::size_t) noexcept { operator delete(block); }
[[gnu::weak]] void operator delete(void* block, const std::nothrow_t&) noexcept { operator delete(block); }
[[gnu::weak]] void operator delete[](void* block) noexcept { operator delete(block); }
[[gnu::weak]] void operator delete[](void* block, std::size_t) noexcept { operator delete[](block); }
[[gnu::weak]] void operator delete[](void* block, const std::nothrow_t&) noexcept { operator delete[](block); }

[[gnu::weak]] void operator delete(void* block, std::align_val_t) noexcept { delete_object(block); }
[[gnu::weak]] void operator delete(void* block, std::size_t, std::align_val_t alignment) noexcept {
  operator delete(block, alignment);
}
[[gnu::weak]] void operator delete(void* block, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  operator delete(block, alignment);
}
[[gnu::weak]] void operator delete[](void* block, std::align_val_t alignment) noexcept {
  operator delete(block, alignment);
}
[[gnu::weak]] void operator delete[](void* block, std::size_t, std::align_val_t alignment) noexcept {
  operator delete[](block, alignment);
}
[[gnu::weak]] void operator delete[](void* block, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  operator delete[](block, alignment);
}
