// An OpenCL device as a back end, and the search for them.
#pragma once

#include <ferry/runtime/backend/opencl/builder.hpp>
#include <ferry/runtime/backend/opencl/driver_environment.hpp>
#include <ferry/runtime/backend/opencl/stream.hpp>
#include <ferry/runtime/support/catching.hpp>

namespace ferry::detail {

class opencl_backend final : public backend {
public:
  /// `given` is the program's own context, if any. Memory there is in memory objects, as the program's is.
  opencl_backend(cl_platform_id platform, cl_device_id id, context_handle given = {})
      : platform_(platform), context_(std::move(given)) {
    device_survey(info, compiler_, !context_).run(platform, id);
  }

  cl_device_id id() const { return compiler_.id; }
  bool has_context(cl_context other) const { return context_.get() == other; }

  [[gnu::cold]] cl_context context() {
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform_),
                                                0};
    if (!context_)
      context_ = create<context_handle>(info, "clCreateContext", clCreateContext, properties, 1U, &compiler_.id,
                                        nullptr, nullptr);
    return context_.get();
  }

  [[gnu::cold]] std::unique_ptr<stream> make_stream(stream_timing timing) override {
    auto queue = create<queue_handle>(info, "clCreateCommandQueue", clCreateCommandQueue, context(), id(),
                                      timing == stream_timing::nothing ? 0U : CL_QUEUE_PROFILING_ENABLE);
    return std::make_unique<opencl_stream>(info, context(), std::move(queue), timing == stream_timing::everything);
  }

  [[gnu::cold]] std::unique_ptr<device_memory> allocate(std::size_t size) override {
    return allocate_memory(info, context_.get(), size);
  }
  std::unique_ptr<device_memory> wrap(interval host_bytes, bool is_written) override {
    return wrap_memory(info, context_.get(), host_bytes, is_written);
  }

  [[gnu::cold]] std::unique_ptr<program> build(const form& code, const build_choices& choices,
                                               const std::string& location) override {
    const auto build_with = [&](bool sub_groups) {
      builder job(info, compiler_, context_.get(), chosen_image(), code, choices, sub_groups);
      return std::make_unique<opencl_program>(info, id(), job.get(location), job.fixes_local_memory());
    };
    std::unique_ptr<opencl_program> built = build_with(true);
    // A ballot has 64 bits.
    const bool may_be_too_wide = (code.features & feature_sub_groups) != 0 && info.features.sub_groups &&
                                 compiler_.reports_sub_group_size && !compiler_.has_warps;
    if (may_be_too_wide && built->sub_group_size(id()) > 64) built = build_with(false);
    if (choices.fixed_group[0] != 0) built->max_group_size = info.limits.max_group_size;
    return built;
  }

  [[gnu::cold]] image chosen_image() const override {
    const std::string_view wanted = setting("FERRY_IMAGE");
    if (wanted.empty()) return info.features.spirv ? image::spirv : image::opencl_c;
    if (wanted == "opencl-c") return image::opencl_c;
    if (wanted != "spirv") refuse_setting("FERRY_IMAGE", "'spirv' or 'opencl-c'");
    if (!info.features.spirv)
      info.fail("FERRY_IMAGE is 'spirv', but the device takes no SPIR-V; unset it, or set it to 'opencl-c'");
    return image::spirv;
  }

  [[gnu::cold]] void bequeath(const form& code, const assumptions& assumes) const override {
    if (const program_cache cache; cache.enabled())
      cache.store(key_of_latest_variant(code),
                  {reinterpret_cast<const char*>(assumes.data()), assumes.size() * sizeof(known_bits)});
  }
  [[gnu::cold]] assumptions inherit(const form& code) const override {
    const program_cache cache;
    const std::string bytes = cache.enabled() ? cache.load(key_of_latest_variant(code)) : "";
    if (bytes.empty() || bytes.size() != code.knobs.size() * sizeof(known_bits)) return {};
    assumptions assumes(code.knobs.size());
    bytes.copy(reinterpret_cast<char*>(assumes.data()), bytes.size());
    return assumes;
  }

private:
  /// A launch checks all that a variant assumes, so two forms with one hash would do no harm.
  std::string key_of_latest_variant(const form& code) const {
    return join({"latest variant\n", info.name, "\n", hash_bytes(code.opencl_c)});
  }

  cl_platform_id platform_;
  context_handle context_;
  compiler_info compiler_;
};

inline std::vector<cl_platform_id> find_platforms() {
  constexpr cl_int platform_not_found = -1001;
  prepare_environment_for_loading();
  cl_uint count = 0;
  cl_int status = clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(status == CL_SUCCESS ? count : 0);
  if (!platforms.empty()) status = clGetPlatformIDs(count, platforms.data(), nullptr);
  if (status != CL_SUCCESS && status != platform_not_found) raise(describe_status(status, "clGetPlatformIDs"));
  return platforms;
}

inline std::vector<cl_device_id> find_devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  std::vector<cl_device_id> ids(status == CL_SUCCESS ? count : 0);
  if (!ids.empty()) status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
  if (status != CL_SUCCESS && status != CL_DEVICE_NOT_FOUND)
    raise({"on '", query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME),
           "': ", describe_status(status, "clGetDeviceIDs")});
  return ids;
}

/// Loads the drivers. One that is broken or too old, or one such device, does not hide the others.
inline std::vector<std::unique_ptr<backend>> find_opencl_devices() {
  std::vector<std::unique_ptr<backend>> found;
  std::vector<std::string> problems;
  const auto attempt = [&](auto action) {
    if (std::optional<std::string> problem = error_from(action)) problems.push_back(std::move(*problem));
  };
  for (cl_platform_id platform : find_platforms()) {
    std::vector<cl_device_id> ids;
    attempt([&] { ids = find_devices_of(platform); });
    for (cl_device_id id : ids) attempt([&] { found.push_back(std::make_unique<opencl_backend>(platform, id)); });
  }
  if (found.empty() && !problems.empty()) raise(problems.front());
  for (const std::string& problem : problems) report({"skipping a device: ", problem});
  return found;
}

} // namespace ferry::detail
