// The device's half of a CUDA source file, or of several that are linked. Clang embeds it where nvcc would put a fat
// binary, and hands it to the runtime before `main`.
#pragma once

#include "descriptor.hpp"

namespace ferry::detail {

inline constexpr std::string_view cuda_module_magic = "\177FerryC\n";

/// What a symbol of a kernel stands for. The last four are the runtime's own.
enum class object_role : std::uint8_t {
  variable,             ///< Or a constant. Each device has a copy.
  managed,              ///< The host's variable of that name is the only copy.
  function,             ///< It only needs an address of its own.
  shared_memory,        ///< A `dynamic_shared_memory`.
  shared_memory_extent, ///< The host function that reports it.
  grid,                 ///< A `grid_state` that is the launch's own.
  heap,                 ///< A `lasting_heap`.
};

/// A pointer among an object's initial bytes.
struct relocation {
  std::uint64_t offset = 0;
  std::uint32_t object = 0;
  std::int64_t addend = 0;

  static void fields(auto& r, auto& io) { io(r.offset, r.object, r.addend); }
};

struct cuda_object {
  std::string name;
  object_role role = object_role::variable;
  std::uint64_t size = 0;
  std::string bytes{}; ///< Zeros follow them.
  std::vector<relocation> relocations{};

  static void fields(auto& o, auto& io) { io(o.name, o.role, o.size, o.bytes, o.relocations); }
};

/// Every closure starts with this.
struct cuda_closure_head {
  enum class start : std::uint32_t {
    plain,
    cooperative, ///< The blocks first make sure that all of them are running.
    probe,       ///< They only count how many are.
  };
  start how = start::plain;
  std::uint32_t patience = 0; ///< See `persistent_shape`.
};

struct dynamic_shared_memory {
  std::uintptr_t name = 0; ///< As the address of a `local<T>`.
  std::size_t size = 0;
};

struct cuda_kernel {
  std::string name;
  std::string image{};                  ///< Its descriptor, as stored.
  std::vector<std::uint32_t> symbols{}; ///< The index of each one's object.
  std::vector<byte_span> parameters{};  ///< In the closure.
  std::uint64_t closure_size = 0;
  std::uint64_t shared_bytes = 0; ///< Of its own `__shared__` variables.

  static void fields(auto& k, auto& io) {
    io(k.name, k.image, k.symbols, k.parameters, k.closure_size, k.shared_bytes);
  }
};

enum class module_kind : std::uint8_t {
  whole,
  part,   ///< A file that was compiled with -rdc. Its kernels and objects are in a linked module.
  linked, ///< There, a name that two parts define ends in the `suffix` of the later one.
};

struct cuda_module {
  module_kind kind = module_kind::whole;
  std::string suffix{};  ///< Of a part; or those of all the parts that were linked, in a row.
  std::string bitcode{}; ///< Of a part, in the copy that only the linker sees.
  std::vector<cuda_object> objects{};
  std::vector<cuda_kernel> kernels{};

  static void fields(auto& m, auto& io) { io(m.kind, m.suffix, m.bitcode, m.objects, m.kernels); }
};

} // namespace ferry::detail
