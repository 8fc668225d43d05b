// The descriptor: all that the compiler tells the runtime about one kernel. Both sides include this file.
//
// Stored form: `descriptor_header`, then the fields in the order of their `fields` functions. Integers have the
// host's byte order; strings and vectors start with a 32-bit count. The bytes hold no addresses: host symbols are
// indices into a table that the compiler emits beside them.
#pragma once

#include "build_constants.hpp"
#include "capture_plan.hpp"
#include "hash.hpp"
#include "kernel_heap.hpp"
#include "records.hpp"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ferry::detail {

inline constexpr std::uint32_t descriptor_version = 9;
inline constexpr std::string_view descriptor_magic = "\177FerryK\n";

enum class parameter_kind : std::uint8_t {
  // Scalars. They move to the spill buffer when there are too many.
  value,          ///< `size` bytes at `offset` in capture `index`.
  address,        ///< The host address of capture `index`.
  offset,         ///< Where capture `index` starts in its memory object, or in the launch's local memory.
  symbol,         ///< The host address of symbol `index`.
  launch_value,   ///< See `launch_slot` in primitives.hpp.
  kernel_id,      ///< Names this form in a failure record.
  failure_offset, ///< Where the failure record starts in its memory object.
  zero,           ///< 0, where the driver must not know that.
  heap_value,     ///< See the enumeration of that name.
  // Pointers.
  memory,        ///< The memory object that holds capture `index`.
  local_memory,  ///< Holds every `local<T>`.
  scratch,       ///< `scratch_bytes` of global memory for each group.
  failure,       ///< A `failure_record`.
  output,        ///< A `print_header` and its records.
  heap,          ///< See kernel_heap.hpp.
  address_table, ///< An `address_header` and its entries.
  address_slot,  ///< Memory object `index` of that table.
  spill,         ///< Eight bytes for each spilled scalar, in order.
};

constexpr bool is_scalar(parameter_kind kind) { return kind < parameter_kind::memory; }

/// The scalars come first, as vectors of so many 64-bit words: each argument adds 0.25 us to a launch on PoCL.
inline constexpr std::size_t scalars_in_argument = 8;
/// The words of all those vectors. The last may be shorter, so that at most three words are padding.
constexpr std::size_t padded_scalars(std::size_t count) {
  const std::size_t rest = count % scalars_in_argument;
  if (rest == 0) return count;
  const std::size_t last_vector = rest <= 2 ? 2 : std::bit_ceil(rest);
  return count - rest + last_vector;
}

/// One argument of the entry point, or one word of a vector or of the spill buffer.
struct parameter {
  parameter_kind kind = parameter_kind::value;
  std::int32_t index = 0;
  std::int64_t offset = 0;
  std::uint8_t size = 8;
  bool spilled = false;
  std::string name{}; ///< Of a value; or, for a range's address or offset, of its pointer, as in `x.end()`.
  char type = 0;      ///< A value's letter, as in `capture::element`; 0 if it is not known.

  static void fields(auto& p, auto& io) { io(p.kind, p.index, p.offset, p.size, p.spilled, p.name, p.type); }
};

enum class knob_kind : std::uint8_t {
  value,        ///< As the parameter of that kind.
  offset,       ///< Likewise.
  origin,       ///< Of every piece of the launch, along axis `index`.
  total,        ///< The launch's size along axis `index`.
  untested,     ///< See `launch_untested`.
  group_size,   ///< Along axis `index`.
  flat_index,   ///< Every index of a flat launch.
  wide_indices, ///< 1 on a CPU if those fit an `int`. The SPIR-V then works out its addresses in 64 bits.
  local_offset, ///< Where capture `index` starts in the launch's local memory.
  // These have no build constants. Only the OpenCL C heeds them, and only if they are known exactly.
  group_shape, ///< The group that the kernel then requires, as `pack_shape` gives it.
  local_bytes, ///< The size of the launch's local memory, which then becomes a variable of the kernel.
  build_style, ///< See the enumeration of that name. A form has this knob only if no style changes its results.
};

constexpr bool has_build_constants(knob_kind kind) { return kind < knob_kind::group_shape; }

/// An integer that a variant may know something about.
struct knob {
  knob_kind kind = knob_kind::value;
  std::int32_t index = 0;
  std::int64_t offset = 0;
  std::uint8_t size = 8;
  bool marked = false; ///< It is a `ferry::specialised`.
  bool divides = false;

  static void fields(auto& k, auto& io) { io(k.kind, k.index, k.offset, k.size, k.marked, k.divides); }
};

enum feature : std::uint8_t {
  feature_double = 1,
  feature_atomics64 = 2,
  feature_sub_groups = 4,       ///< Only the SPIR-V needs them; the OpenCL C does without.
  feature_fast_math = 8,        ///< All its arithmetic was compiled with -ffast-math.
  feature_guesses = 16,         ///< It may never follow some pointers: those of guessed calls, and those in unions.
  feature_device_order = 32,    ///< An item may acquire what an item of another group has released.
  feature_contraction = 64,     ///< It lets `a * b + c` be fused, which its SPIR-V then demands.
  feature_approximations = 128, ///< It may use a device's approximate instructions.
};

/// What becomes of barriers and sub-groups' exchanges that a failed item does not reach. A CUDA kernel that uses warps,
/// or whose threads may return early, has the last two as well: it takes NVIDIA's instructions, or schedules its
/// threads.
enum class group_failure : std::uint8_t {
  none,       ///< There are none.
  items_end,  ///< They count who has come. The form has no SPIR-V, and is for a device with `barriers_skip_ended`.
  items_stay, ///< Sub-groups have one item. All barriers and returns are one barrier in a loop, which all items reach.
};

/// A kernel as it was compiled under some assumptions. A launch uses the first form whose assumptions hold.
struct form {
  std::uint32_t group_size = 0;         ///< The physical group size that it assumes, or 0.
  bool distinct = false;                ///< It assumes that nothing it writes is also reached through another capture.
  bool checked = false;                 ///< It promotes nothing that could change, and checks each pointer's reach.
  bool indirect_writes = false;         ///< It may write through pointers that it finds in memory,
  bool indirect_pointer_writes = false; ///< and what it writes so may be a pointer.
  bool trusts_addresses = false;        ///< It follows stored pointers as they are, with no table. Only for CUDA.
  std::uint8_t write_unit = 1;          ///< Each write to captured memory covers whole, aligned units of so many bytes.
  bool irregular_barriers = false;      ///< It assumes a driver that handles conditional barriers.
  bool has_many_barriers = false;       ///< Only noted if they are irregular.
  bool may_keep_blocks = false;         ///< It is built for ferry-managed, so its heap may have host addresses.
  group_failure on_failure = group_failure::none;
  bool has_loops = false, has_atomics = false;
  bool is_light = false;             ///< It does so little between its accesses that memory sets its speed.
  std::uint8_t indices_per_item = 1; ///< Of a flat launch: along x in one dimension, else along y.
  std::uint8_t features = 0;
  workaround_set workarounds = 0; ///< Those that have a place in its code.
  std::uint64_t private_bytes = 0, local_bytes = 0, scratch_bytes = 0;
  std::vector<capture> captures; ///< The first is the closure.
  std::vector<parameter> parameters;
  std::vector<knob> knobs;
  std::vector<std::string> failures; ///< The message of each place that can fail.
  std::vector<std::string> prints;   ///< The format of each `printf`.
  std::string opencl_c, spirv;

  static void fields(auto& f, auto& io) {
    io(f.group_size, f.distinct, f.checked, f.indirect_writes, f.indirect_pointer_writes, f.trusts_addresses,
       f.write_unit, f.irregular_barriers, f.has_many_barriers, f.may_keep_blocks, f.on_failure, f.has_loops,
       f.has_atomics, f.is_light, f.indices_per_item, f.features, f.workarounds, f.private_bytes, f.local_bytes,
       f.scratch_bytes, f.captures, f.parameters, f.knobs, f.failures, f.prints, f.opencl_c, f.spirv);
  }
};

struct descriptor {
  std::string location;  ///< file:line of the launch, or of the lambda if a wrapper launches it.
  std::uint8_t kind = 0; ///< A `launch_kind`.
  std::uint8_t dimensions = 1;
  std::vector<layout> layouts;
  std::vector<form> forms;
  bool needs_one_group = false;     ///< Every group would move the same captured pointer.
  std::vector<std::string> remarks; ///< What makes it slow, each with its line.
  bool is_cuda = false;             ///< Any of its pointers may lead into any buffer.

  static void fields(auto& d, auto& io) {
    io(d.location, d.kind, d.dimensions, d.layouts, d.forms, d.needs_one_group, d.remarks, d.is_cuda);
  }
};

inline constexpr const char* entry_point_name = "ferry_kernel";

struct descriptor_header {
  char magic[8];
  std::uint32_t version, size; ///< `size` counts the header too.
  std::uint64_t hash;          ///< Of what follows the header.
};

/// Tells apart the kernels of one line. `bytes` are a whole descriptor.
inline std::string identity_of(const char* bytes) {
  descriptor_header header{};
  std::memcpy(&header, bytes, sizeof header);
  return std::to_string(header.hash);
}

struct descriptor_writer {
  std::string bytes;

  void operator()(const auto&... values) { (put(values), ...); }

  template <class T> void put(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.size(); }) {
      put(static_cast<std::uint32_t>(value.size()));
      for (const auto& element : value) put(element);
    } else {
      T::fields(value, *this);
    }
  }
};

struct descriptor_reader {
  std::string_view rest;
  bool ok = true;

  void operator()(auto&... values) { (get(values), ...); }

  template <class T> void get(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      std::uint8_t byte = 0;
      get(byte);
      value = byte != 0;
    } else if constexpr (std::is_scalar_v<T>) {
      ok = ok && rest.size() >= sizeof value;
      if (!ok) return;
      std::memcpy(&value, rest.data(), sizeof value);
      rest.remove_prefix(sizeof value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      std::uint32_t count = 0;
      get(count);
      ok = ok && rest.size() >= count;
      if (!ok) return;
      value = rest.substr(0, count);
      rest.remove_prefix(count);
    } else if constexpr (requires { value.size(); }) {
      std::uint32_t count = 0;
      get(count);
      while (ok && count-- != 0) {
        value.push_back({});
        get(value.back());
      }
    } else {
      T::fields(value, *this);
    }
  }
};

/// `content` behind a header that starts with `magic`.
inline std::string with_header(std::string_view magic, const auto& content) {
  descriptor_writer writer;
  writer(content);
  descriptor_header header{{},
                           descriptor_version,
                           static_cast<std::uint32_t>(sizeof header + writer.bytes.size()),
                           hash_bytes(writer.bytes)};
  magic.copy(header.magic, sizeof header.magic);
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + writer.bytes;
}

/// Reads what `bytes` starts with. Empty if it is damaged or of another version.
template <class Content> std::optional<Content> behind_header(std::string_view magic, std::string_view bytes) {
  descriptor_header header{};
  if (bytes.size() < sizeof header || !bytes.starts_with(magic)) return {};
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.version != descriptor_version || header.size < sizeof header || header.size > bytes.size()) return {};
  descriptor_reader reader{bytes.substr(sizeof header, header.size - sizeof header)};
  if (hash_bytes(reader.rest) != header.hash) return {};
  Content content;
  reader(content);
  if (!reader.ok) return {};
  return content;
}

inline std::string serialize(const descriptor& kernel) { return with_header(descriptor_magic, kernel); }

inline std::optional<descriptor> deserialize(std::string_view bytes) {
  std::optional<descriptor> kernel = behind_header<descriptor>(descriptor_magic, bytes);
  if (kernel && kernel->forms.empty()) return {};
  return kernel;
}

} // namespace ferry::detail
