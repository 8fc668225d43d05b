// Has a driver build one form of a kernel, or load it from the cache.
#pragma once

#include <ferry/runtime/device_state.hpp>
#include <ferry/runtime/program_cache.hpp>

namespace ferry::detail {

struct counters {
  std::atomic<std::size_t> bytes_to_device, bytes_to_host, programs_built, programs_loaded, launches_planned,
      pieces_enqueued;
};
[[gnu::visibility("default")]] inline counters totals{};

/// All that can differ between the builds of one form on one device.
struct build_choices {
  assumptions assumes;
  int wide_axis = none; ///< See `quirks::narrow_groups_repeat`.
  triple fixed_group{}; ///< See `quirks::understates_group_limit`.
};

class builder {
public:
  builder(const device_state& device, cl_context context, const form& code, const build_choices& choices)
      : device_(device), context_(context), code_(code), choices_(choices),
        // The OpenCL C does without sub-groups where it must, and has the work-around for narrow groups.
        spirv_(device.chosen_image() == image::spirv && choices.wide_axis == none &&
               (device.spirv_sub_groups || (code.features & feature_sub_groups) == 0)),
        flags_(spirv_ ? device.spirv_options : device.opencl_c_options) {
    if ((code.features & feature_fast_math) != 0) flags_ += " -cl-fast-relaxed-math";
    if (choices.wide_axis != none) flags_ += " -DFERRY_WIDE_AXIS=" + std::to_string(choices.wide_axis);
    if (const auto [x, y, z] = choices.fixed_group; x != 0)
      definitions_ =
          "#define FERRY_GROUP_SIZE " + std::to_string(x) + "," + std::to_string(y) + "," + std::to_string(z) + "\n";
    for_each_setting([&](std::size_t id, std::uint64_t value) {
      definitions_ += "#define FERRY_CONSTANT_" + std::to_string(id) + " " + std::to_string(value) + "ul\n";
    });
  }

  program_handle get(const std::string& location) {
    trace_file* trace = device_.trace;
    const double begin = trace ? trace->now() : 0;
    program_handle result = load_or_build(location);
    if (trace)
      trace->span(location, choices_.assumes.empty() ? "build" : "variant", trace_file::host_track, begin, trace->now(),
                  json::object({{"device", device_.name},
                                {"image", to_string(spirv_ ? image::spirv : image::opencl_c)},
                                {"cached", was_loaded_},
                                {"constants", describe_constants()}}));
    return result;
  }

private:
  json describe_constants() const {
    json constants = json::object();
    for (std::size_t i = 0; i < choices_.assumes.size(); ++i)
      for (const knob& k = code_.knobs[i]; const parameter& p : code_.parameters)
        if (choices_.assumes[i].is_exact() && k.kind == knob_kind::value && p.kind == parameter_kind::value &&
            p.index == k.index && p.offset == k.offset && !p.name.empty())
          constants.add(p.name, choices_.assumes[i].bits);
    return constants;
  }

  program_handle load_or_build(const std::string& location) {
    const program_cache cache;
    if (!cache.enabled() || device_.quirk.binaries_are_useless) return build(location);
    const std::string key = device_.platform_name + '\n' + device_.name + '\n' + device_.driver_version + '\n' +
                            device_.driver_settings + flags_ + '\n' + definitions_ +
                            (spirv_ ? code_.spirv : code_.opencl_c);
    program_handle result = load(cache.load(key));
    if (result) return result;
    result = build(location);
    if (const std::string binary = binary_of(result.get()); !binary.empty()) cache.store(key, binary);
    return result;
  }

  void for_each_setting(auto visit) const {
    if (device_.quirk.guards_loops && (code_.workarounds & set_of(workaround::guard_loops)) != 0)
      visit(workaround_constant(workaround::guard_loops), 1);
    for (std::size_t i = 0; i < choices_.assumes.size(); ++i)
      if (const known_bits& known = choices_.assumes[i]; known != known_bits{}) {
        visit(2 * i, known.mask);
        visit(2 * i + 1, known.bits);
      }
  }

  cl_int finish(const program_handle& program) const {
    return clBuildProgram(program.get(), 1, &device_.id, flags_.c_str(), nullptr, nullptr);
  }

  program_handle build(const std::string& location) const {
    program_handle result;
    if (spirv_) {
      result = device_.create<program_handle>("clCreateProgramWithIL", clCreateProgramWithIL, context_,
                                              code_.spirv.data(), code_.spirv.size());
      for_each_setting([&](std::size_t id, std::uint64_t value) {
        if (device_.specialises_spirv)
          device_.check(
              clSetProgramSpecializationConstant(result.get(), static_cast<cl_uint>(id), sizeof value, &value),
              "clSetProgramSpecializationConstant");
      });
    } else {
      const char* parts[] = {definitions_.c_str(), code_.opencl_c.c_str()};
      result = device_.create<program_handle>("clCreateProgramWithSource", clCreateProgramWithSource, context_, 2U,
                                              parts, nullptr);
    }
    if (const cl_int status = finish(result); status != CL_SUCCESS)
      device_.fail("the driver could not build the " + std::string(to_string(spirv_ ? image::spirv : image::opencl_c)) +
                   " of the kernel at " + location + ". " + describe_status(status, "clBuildProgram") +
                   ". The driver says:\n" +
                   query_text(clGetProgramBuildInfo, result.get(), device_.id, CL_PROGRAM_BUILD_LOG));
    ++totals.programs_built;
    return result;
  }

  /// Null if the driver does not take it.
  program_handle load(const std::string& binary) {
    if (binary.empty()) return {};
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    program_handle result(clCreateProgramWithBinary(context_, 1, &device_.id, &size, &bytes, nullptr, nullptr));
    if (!result || finish(result) != CL_SUCCESS) return {};
    was_loaded_ = true;
    ++totals.programs_loaded;
    return result;
  }

  /// Empty if the driver has none to give.
  static std::string binary_of(cl_program program) {
    std::size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS) return {};
    std::string binary(size, '\0');
    char* into = binary.data();
    const cl_int status =
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof into, static_cast<void*>(&into), nullptr);
    return status == CL_SUCCESS ? binary : "";
  }

  const device_state& device_;
  cl_context context_;
  const form& code_;
  const build_choices& choices_;
  bool spirv_, was_loaded_ = false;
  std::string flags_, definitions_;
};

} // namespace ferry::detail
