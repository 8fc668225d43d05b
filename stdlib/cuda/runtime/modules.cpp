#include "modules.hpp"

#include "copies.hpp"

#include <ferry/runtime/abi/lasting_heap.hpp>

#include <deque>
#include <shared_mutex>

namespace ferry::detail::cuda {

struct loaded_module : cuda_module {
  /// The host's variable for each that is `__managed__`.
  std::unordered_map<const cuda_object*, void*> shadows{};
};

namespace {

/// It is filled before `main`, and again as libraries are loaded.
struct registry {
  static registry& instance() {
    static auto* const only = new registry;
    return *only;
  }

  std::shared_mutex mutex;
  std::deque<loaded_module> modules;
  std::unordered_map<const void*, found_kernel> kernels;
  std::unordered_map<const void*, std::pair<const loaded_module*, const cuda_object*>> variables;
};

/// Looks among the kernels or the objects of a file, or of the modules that its code may have been linked into.
template <class Item>
std::pair<loaded_module*, const Item*> look_up(loaded_module& file, std::vector<Item> cuda_module::* items,
                                               const std::string& name) {
  const auto find_in = [&](loaded_module& module, const std::string& exact) -> const Item* {
    const auto found = std::ranges::find(module.*items, exact, &Item::name);
    return found == (module.*items).end() ? nullptr : &*found;
  };
  if (file.kind != module_kind::part) return {&file, find_in(file, name)};
  for (loaded_module& module : registry::instance().modules)
    if (module.kind == module_kind::linked && contains(module.suffix, file.suffix))
      for (const std::string& exact : {name + file.suffix, name})
        if (const Item* found = find_in(module, exact)) return {&module, found};
  return {};
}

byte_range extent_of_shared(const void* object) {
  const auto& shared = *static_cast<const dynamic_shared_memory*>(object);
  return {as_pointer(shared.name), shared.size};
}

void* heap_of(context& own) {
  if (own.heap) return own.heap;
  // Blocks are rounded up to powers of two, and count their units in 32 bits.
  constexpr std::size_t most_units = std::size_t{1} << 31;
  const auto head = std::make_unique<lasting_heap>();
  head->units = std::min(own.heap_size / lasting_heap::unit * 3, most_units);
  void* const heap = own.memory.allocate(sizeof(lasting_heap) + head->units * lasting_heap::unit);
  copy(heap, head.get(), sizeof(lasting_heap), completion::if_host);
  return own.heap = heap;
}

/// The context's lock must be held.
void* address_on(context& own, const loaded_module& module, const cuda_object& object) {
  if (object.role == object_role::function) return const_cast<cuda_object*>(&object);
  if (object.role == object_role::heap) return heap_of(own);
  if (const auto shadow = module.shadows.find(&object); shadow != module.shadows.end()) return shadow->second;
  if (const auto known = own.variables.find(&object); known != own.variables.end()) return known->second;

  // Its value may lead back to it.
  void* const start = own.variables[&object] = own.memory.allocate(std::max<std::size_t>(object.size, 1));
  std::string bytes = object.bytes;
  for (const relocation& one : object.relocations) {
    const std::uintptr_t target = address_of(address_on(own, module, module.objects[one.object])) + one.addend;
    bytes.resize(std::max<std::size_t>(bytes.size(), one.offset + sizeof target));
    std::memcpy(&bytes[one.offset], &target, sizeof target);
  }
  if (bytes.size() < object.size) enqueue_fill(access::state(own.work), {start, object.size}, {});
  if (!bytes.empty()) enqueue_copy(access::state(own.work), {bytes.data(), bytes.size()}, start, completion::if_host);
  return start;
}

} // namespace

found_kernel find_kernel(const void* stub) {
  registry& all = registry::instance();
  const std::shared_lock lock(all.mutex);
  const auto found = all.kernels.find(stub);
  require(found != all.kernels.end(), cudaErrorInvalidDeviceFunction);
  if (!found->second.code)
    raise("a kernel's file was compiled with -rdc=true, but not linked by ferry-cuda, or by another version of it");
  return found->second;
}

bound_kernel& bind(context& own, const found_kernel& kernel) {
  const std::lock_guard lock(own.mutex);
  bound_kernel& bound = own.kernels[kernel.code];
  if (!bound.closure.empty()) return bound;
  bound.symbols.resize(kernel.code->symbols.size());
  for (std::size_t i = 0; i < bound.symbols.size(); ++i) {
    const cuda_object& object = kernel.module->objects[kernel.code->symbols[i]];
    if (object.role == object_role::shared_memory)
      bound.symbols[i] = &bound.shared;
    else if (object.role == object_role::shared_memory_extent)
      bound.symbols[i] = reinterpret_cast<const void*>(&extent_of_shared);
    else if (object.role == object_role::grid)
      bound.grid = &bound.symbols[i];
    else
      bound.symbols[i] = address_on(own, *kernel.module, object);
  }
  // No process has memory there.
  bound.shared.name = std::uintptr_t{1} << 62;
  bound.closure.resize(divide_up(kernel.code->closure_size, sizeof bound.closure[0]));
  return bound;
}

interval find_variable(context& own, const void* shadow) {
  registry& all = registry::instance();
  const std::shared_lock lock(all.mutex);
  const auto found = all.variables.find(shadow);
  require(found != all.variables.end(), cudaErrorInvalidSymbol);
  const auto [module, object] = found->second;
  const std::lock_guard own_lock(own.mutex);
  return interval::of({address_on(own, *module, *object), object->size});
}

} // namespace ferry::detail::cuda

using namespace ferry::detail;
using namespace ferry::detail::cuda;

// Clang calls the functions with reserved names from each file's constructor.
extern "C" {

/// A linked module's constructor calls this before any file's.
void* ferry_cuda_register_module(const char* bytes) {
  descriptor_header header{};
  std::memcpy(&header, bytes, sizeof header);
  std::optional content = std::string_view(header.magic, sizeof header.magic) == cuda_module_magic
                              ? behind_header<cuda_module>(cuda_module_magic, {bytes, header.size})
                              : std::nullopt;
  if (!content)
    report("some CUDA code was compiled by nvcc or by another version of ferry-cuda; compile it again with this one");
  registry& all = registry::instance();
  const std::lock_guard lock(all.mutex);
  return &all.modules.emplace_back(loaded_module{std::move(content).value_or(cuda_module{})});
}

void* __cudaRegisterFatBinary(const void* wrapper) {
  struct fat_binary_wrapper {
    int magic, version;
    const char* bytes;
  };
  return ferry_cuda_register_module(static_cast<const fat_binary_wrapper*>(wrapper)->bytes);
}

void __cudaRegisterFatBinaryEnd(void*) {}
// Work may be pending, and a global's destructor may launch more.
void __cudaUnregisterFatBinary(void*) {}

void __cudaRegisterFunction(void* file, const void* stub, const char* name) {
  registry& all = registry::instance();
  const std::lock_guard lock(all.mutex);
  const auto [module, code] = look_up(*static_cast<loaded_module*>(file), &cuda_module::kernels, name);
  // Several files may have a template's stub, and a library may have had its address.
  all.kernels[stub] = {module, code};
}

void __cudaRegisterVar(void* file, void* shadow, const char* name) {
  registry& all = registry::instance();
  const std::lock_guard lock(all.mutex);
  const auto [module, object] = look_up(*static_cast<loaded_module*>(file), &cuda_module::objects, name);
  if (!object) return;
  all.variables[shadow] = {module, object};
  if (object->role != object_role::managed) return;
  if (!module->shadows.emplace(object, shadow).second)
    return report(
        {"the host's code in several files uses the __managed__ variable '", name, "', and each has its own"});
  std::memset(shadow, 0, object->size);
  object->bytes.copy(static_cast<char*>(shadow), object->size);
  or_report([&] { add_foreign({shadow, object->size}); });
}

} // extern "C"

namespace {

void* part_of_variable(const void* symbol, std::size_t offset, std::size_t size) {
  const interval bytes = find_variable(current_context(), symbol);
  require(offset <= bytes.size() && size <= bytes.size() - offset);
  return as_pointer(bytes.begin + offset);
}

} // namespace

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return guarded([&] {
    require(address);
    *address = part_of_variable(symbol, 0, 0);
  });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return guarded([&] {
    require(size);
    *size = find_variable(current_context(), symbol).size();
  });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return guarded([&] {
    check_kind(kind);
    copy(part_of_variable(symbol, offset, size), from, size, completion::if_host);
  });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return guarded([&] {
    check_kind(kind);
    copy(to, part_of_variable(symbol, offset, size), size, completion::if_host);
  });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpyToSymbol(symbol, from, size, offset, kind);
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t) {
  return cudaMemcpyFromSymbol(to, symbol, size, offset, kind);
}
