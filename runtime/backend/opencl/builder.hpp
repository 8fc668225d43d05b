// Has a driver build one form of a kernel, or load it from the cache.
#pragma once

#include <ferry/runtime/backend/backend.hpp>
#include <ferry/runtime/backend/opencl/capabilities.hpp>
#include <ferry/runtime/backend/opencl/program_cache.hpp>
#include <ferry/runtime/trace/statistics.hpp>
#include <ferry/runtime/trace/trace_file.hpp>

#include <mutex>

namespace ferry::detail {

struct build_constant {
  std::uint32_t number;
  std::uint64_t value;
};

/// Those that differ from their defaults.
inline std::vector<build_constant> constants_for(const std::vector<knob>& knobs, const assumptions& assumes,
                                                 workaround_set workarounds) {
  std::vector<build_constant> constants;
  for (unsigned i = 0; i < static_cast<unsigned>(workaround::count); ++i)
    if (const auto one = static_cast<workaround>(i); (workarounds & set_of(one)) != 0)
      constants.push_back({workaround_constant(one), 1});
  for (std::uint32_t knob = 0; knob < assumes.size(); ++knob)
    if (assumes[knob] != known_bits{} && has_build_constants(knobs[knob].kind)) {
      constants.push_back({mask_constant(knob), assumes[knob].mask});
      constants.push_back({bits_constant(knob), assumes[knob].bits});
    }
  return constants;
}

/// See `quirks::reads_spirv_alone`. One driver may serve several devices.
FERRY_DETAIL_SHARED inline std::mutex spirv_reading;

class builder {
public:
  /// Without `uses_sub_groups`, each item is one of its own.
  builder(const device_info& device, const compiler_info& compiler, cl_context context, image chosen, const form& code,
          const build_choices& choices, bool uses_sub_groups)
      : device_(device), compiler_(compiler), context_(context), code_(code), choices_(choices),
        constants_(constants_for(code.knobs, choices.assumes, compiler.quirk.workarounds & code.workarounds)) {
    const image usual = spirv_serves(uses_sub_groups) ? chosen : image::opencl_c;
    image_ = style() == build_style::usual ? usual : image::opencl_c;
    if (compiler.has_warps) constants_.push_back({has_warps_constant, 1});

    if (!is_spirv()) flags_ = compiler.opencl_c_options + (uses_sub_groups ? compiler.sub_group_options : "");
    // It must round as the SPIR-V does, which always fuses.
    if (image_ != usual) flags_ += " -DFERRY_FMA";
    flags_ += (code.features & feature_fast_math) != 0 ? compiler.fast_options : compiler.exact_options;
    const bool follows_pointers =
        std::any_of(code.captures.begin(), code.captures.end(), [](const capture& one) { return one.deep; });
    if (follows_pointers && code.has_loops && choices.fixed_group[0] == 0) flags_ += compiler.quirk.more_registers;
    if (!is_spirv() && device.has_aligned_arguments()) flags_ += " -DFERRY_ALIGNED";
    if (choices.wide_axis != none) flags_ += " -DFERRY_WIDE_AXIS=" + std::to_string(choices.wide_axis);
    if (!is_spirv()) define_layout();
    for (const auto [number, value] : constants_)
      definitions_ += join({"#define FERRY_CONSTANT_", number, " ", value, "ul\n"});
  }

  /// Whether the kernel has its local memory as a variable, and ignores that argument.
  bool fixes_local_memory() const { return !is_spirv() && assumed(knob_kind::local_bytes); }

  program_handle get(const std::string& location) {
    trace_file* trace = trace_file::instance();
    const double begin = trace ? trace->now() : 0;
    program_handle result = load_or_build(location);
    if (trace)
      trace->span(location, choices_.assumes.empty() ? "build" : "variant", trace_file::host_track, begin, trace->now(),
                  json::object({{"device", device_.name},
                                {"image", to_string(image_)},
                                {"cached", was_loaded_},
                                {"constants", describe_constants()}}));
    return result;
  }

private:
  bool is_spirv() const { return image_ == image::spirv; }

  std::optional<std::uint64_t> assumed(knob_kind kind) const { return assumed_value(code_, choices_.assumes, kind); }
  build_style style() const { return static_cast<build_style>(assumed(knob_kind::build_style).value_or(0)); }

  /// The macros for the knobs that have no build constants.
  void define_layout() {
    const std::optional<std::uint64_t> shape = assumed(knob_kind::group_shape);
    if (const auto [x, y, z] = shape ? unpack_shape(*shape) : choices_.fixed_group; x != 0)
      definitions_ += join({"#define FERRY_GROUP_SIZE ", x, ",", y, ",", z, "\n"});
    if (const std::optional<std::uint64_t> bytes = assumed(knob_kind::local_bytes))
      definitions_ += join({"#define FERRY_LOCAL_BYTES ", *bytes, "\n"});
    if (style() == build_style::items_apart) definitions_ += "#define FERRY_ITEMS_APART\n";
  }

  /// The OpenCL C can do all of these, and the SPIR-V none.
  bool spirv_serves(bool uses_sub_groups) const {
    const auto has = [&](feature one) { return (code_.features & one) != 0; };
    const bool changes_groups = choices_.wide_axis != none || choices_.fixed_group[0] != 0;
    const bool lacks_sub_groups = has(feature_sub_groups) && !(uses_sub_groups && compiler_.spirv_sub_groups);
    const bool lacks_constants = !constants_.empty() && !compiler_.specialises_spirv;
    const bool is_slow = has(feature_contraction) && !compiler_.has_fma && setting("FERRY_IMAGE").empty();
    return !changes_groups && !lacks_sub_groups && !lacks_constants && !is_slow;
  }

  /// The captured values that the variant knows, by name.
  json describe_constants() const {
    json constants = json::object();
    for (std::size_t i = 0; i < choices_.assumes.size(); ++i) {
      const knob& k = code_.knobs[i];
      if (!choices_.assumes[i].is_exact() || k.kind != knob_kind::value) continue;
      for (const parameter& p : code_.parameters)
        if (p.kind == parameter_kind::value && p.index == k.index && p.offset == k.offset && !p.name.empty())
          constants.add(p.name, choices_.assumes[i].bits);
    }
    return constants;
  }

  program_handle load_or_build(const std::string& location) {
    const program_cache cache;
    if (!cache.enabled() || compiler_.quirk.binaries_are_useless) return build(location);
    const std::string key =
        join({device_.platform_name, "\n", device_.name, "\n", device_.driver_version, "\n", compiler_.driver_settings,
              flags_, "\n", definitions_, (is_spirv() ? code_.spirv : code_.opencl_c)});
    program_handle result = load(cache.load(key));
    if (result) return result;
    result = build(location);
    if (const std::string binary = binary_of(result.get()); !binary.empty()) cache.store(key, binary);
    return result;
  }

  program_handle from_spirv() const {
    std::unique_lock alone(spirv_reading, std::defer_lock);
    if (compiler_.quirk.reads_spirv_alone) alone.lock();
    auto result = create<program_handle>(device_, "clCreateProgramWithIL", clCreateProgramWithIL, context_,
                                         code_.spirv.data(), code_.spirv.size());
    for (const auto [number, value] : constants_)
      check(device_, set_specialisation_constant()(result.get(), number, sizeof value, &value),
            "clSetProgramSpecializationConstant");
    return result;
  }

  program_handle from_opencl_c() const {
    const char* parts[] = {definitions_.c_str(), code_.opencl_c.c_str()};
    return create<program_handle>(device_, "clCreateProgramWithSource", clCreateProgramWithSource, context_, 2U, parts,
                                  nullptr);
  }

  cl_int compile(const program_handle& made) const {
    is_in_drivers_compiler = true;
    const cl_int status = clBuildProgram(made.get(), 1, &compiler_.id, flags_.c_str(), nullptr, nullptr);
    is_in_drivers_compiler = false;
    return status;
  }

  program_handle build(const std::string& location) const {
    program_handle result;
    cl_int status = CL_BUILD_PROGRAM_FAILURE;
    for (int tries = compiler_.quirk.builds_collide ? 3 : 1; tries != 0 && status == CL_BUILD_PROGRAM_FAILURE;
         --tries) {
      result = is_spirv() ? from_spirv() : from_opencl_c();
      status = compile(result);
    }
    if (status != CL_SUCCESS)
      device_.fail({"the driver could not build the ", to_string(image_), " of the kernel at ", location, ". ",
                    describe_status(status, "clBuildProgram"), ". The driver says:\n",
                    query_text(clGetProgramBuildInfo, result.get(), compiler_.id, CL_PROGRAM_BUILD_LOG)});
    count_one(totals.programs_built);
    return result;
  }

  /// Null if the driver does not take it.
  program_handle load(const std::string& binary) {
    if (binary.empty()) return {};
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    program_handle result(clCreateProgramWithBinary(context_, 1, &compiler_.id, &size, &bytes, nullptr, nullptr));
    if (!result || compile(result) != CL_SUCCESS) return {};
    was_loaded_ = true;
    count_one(totals.programs_loaded);
    return result;
  }

  /// Empty if the driver has none to give.
  static std::string binary_of(cl_program built) {
    std::size_t size = 0;
    if (clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS) return {};
    std::string binary(size, '\0');
    char* into = binary.data();
    const cl_int status = clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof into, static_cast<void*>(&into), nullptr);
    return status == CL_SUCCESS ? binary : "";
  }

  const device_info& device_;
  const compiler_info& compiler_;
  cl_context context_;
  const form& code_;
  const build_choices& choices_;
  std::vector<build_constant> constants_;
  image image_;
  bool was_loaded_ = false;
  std::string flags_, definitions_;
};

} // namespace ferry::detail
