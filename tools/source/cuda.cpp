// The CUDA file. Its entry point is a host function, which launches as many grids as the sizes need.
#include "source/body.hpp"
#include "source/helpers.hpp"
#include "source/writers.hpp"

namespace ferry::tools {

namespace {

using detail::parameter_kind;

/// A kernel takes its ids to fit 31 bits, which so many blocks of the largest size do.
constexpr std::uint64_t most_blocks = 1 << 20, most_threads = 1024;
constexpr std::uint64_t most_scratch = 64 << 20;
/// A kernel gets more shared memory than this only if it asks.
constexpr std::uint64_t plain_shared_memory = 48 << 10;

/// The parameters of the `__global__` function that follow the user's: their types and their names.
std::vector<std::pair<std::string, std::string>> own_parameters(const entry_point& entry) {
  std::vector<std::pair<std::string, std::string>> all;
  all.reserve(entry.kernel.dimensions);
  for (std::size_t axis = 0; axis < entry.kernel.dimensions; ++axis)
    all.emplace_back("size_t", formatted("ferry_{0}", axis_letters[axis]));
  if (entry.has(parameter_kind::scratch)) all.emplace_back("uint8_t*", "ferry_scratch");
  if (entry.may_fail()) all.emplace_back("uint64_t*", "ferry_failure");
  return all;
}

std::string global_function(const entry_point& entry) {
  std::vector<std::string> parameters;
  for (const argument& one : entry.parameters())
    parameters.push_back(one.declaration(entry.code.distinct && !one.written ? "__restrict__ " : ""));
  for (const auto& [type, name] : own_parameters(entry)) parameters.push_back(type + " " + name);

  std::string body = entry.constants();
  if (entry.has(parameter_kind::local_memory))
    body += formatted("  extern __shared__ __align__({0}) uint8_t ferry_local[];\n", shared_alignment);
  body += call_of("  ferry_body", entry.values) + ";\n";
  const std::vector<llvm::StringRef> used = words_of(body);
  std::string unused;
  for (const std::string& one : parameters)
    if (const llvm::StringRef name = words_of(one).back(); !llvm::is_contained(used, name))
      unused += formatted("  (void){0};\n", name);

  const bool knows_block = llvm::isDigit(entry.shape[0].front());
  const std::string bounds = knows_block ? formatted("__launch_bounds__({0}) ", llvm::join(entry.shape, " * ")) : "";
  return call_of("static __global__ void " + bounds + "ferry_kernel", parameters) + " {\n" + unused + body + "}\n\n";
}

/// Sets `ferry_most` to the blocks of one grid along each axis, and `ferry_span` to what a block covers of the sizes.
std::string plan_grids(const entry_point& entry) {
  const std::uint64_t scratch = entry.code.scratch_bytes;
  const std::uint64_t blocks =
      scratch == 0 ? most_blocks : std::clamp<std::uint64_t>(most_scratch / scratch, 1, most_blocks);
  return formatted(R"(  const dim3 ferry_block((unsigned){0});
  const size_t ferry_size[3] = {{{1}}, ferry_span[3] = {{{2}};
  size_t ferry_blocks[3], ferry_most[3], ferry_room = {3};
  for (int ferry_axis = 0; ferry_axis < 3; ++ferry_axis) {{
    if (ferry_size[ferry_axis] == 0) return cudaSuccess;
    ferry_blocks[ferry_axis] = (ferry_size[ferry_axis] - 1) / ferry_span[ferry_axis] + 1;
    if (ferry_axis > 0) ferry_room = ferry_least(ferry_room, 65535);
    ferry_most[ferry_axis] = ferry_least(ferry_blocks[ferry_axis], ferry_room);
    ferry_room /= ferry_most[ferry_axis];
  }
  cudaError_t ferry_status = cudaSuccess;
)",
                   llvm::join(entry.shape, ", (unsigned)"), llvm::join(entry.size, ", "),
                   entry.kind() == detail::launch_kind::flat ? llvm::join(entry.shape, ", ") : "1, 1, 1", blocks);
}

/// A step that is taken only if all before it went well.
std::string checked(const std::string& call) {
  return "  if (ferry_status == cudaSuccess)\n    ferry_status = " + call + ";\n";
}

std::string acquire_memory(const entry_point& entry) {
  std::string text = formatted("  const size_t ferry_local_bytes = {0};\n", entry.local_bytes);
  if (entry.has(parameter_kind::local_memory))
    text +=
        formatted("  if (ferry_local_bytes > INT32_MAX) return cudaErrorInvalidValue;\n"
                  "  if (ferry_local_bytes + {0} > {1})\n"
                  "    ferry_status = cudaFuncSetAttribute(ferry_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,\n"
                  "                                        (int)ferry_local_bytes);\n",
                  llvm::alignTo(entry.code.local_bytes, shared_alignment), plain_shared_memory);
  if (entry.has(parameter_kind::scratch))
    text += formatted("  const size_t ferry_scratch_bytes = ferry_most[0] * ferry_most[1] * ferry_most[2] * {0};\n"
                      "  uint8_t* ferry_scratch = NULL;\n",
                      entry.code.scratch_bytes) +
            checked("cudaMallocAsync((void**)&ferry_scratch, ferry_scratch_bytes, stream)");
  if (entry.may_fail())
    text += formatted("  uint64_t ferry_record[{0}] = {{0}, *ferry_failure = NULL;\n", failure_words) +
            checked("cudaMallocAsync((void**)&ferry_failure, sizeof ferry_record, stream)") +
            checked("cudaMemsetAsync(ferry_failure, 0, sizeof ferry_record, stream)");
  return text;
}

std::string launch_grids(const entry_point& entry) {
  std::vector<std::string> given;
  for (const argument& one : entry.parameters()) given.push_back("&" + one.name);
  for (const auto& [type, name] : own_parameters(entry)) given.push_back("&" + name);
  std::string origins;
  for (std::size_t axis = 0; axis < entry.kernel.dimensions; ++axis)
    origins += formatted("        size_t ferry_{0} = ferry_at[{1}] * ferry_span[{1}];\n", axis_letters[axis], axis);
  return formatted(R"(  size_t ferry_at[3];
  for (ferry_at[2] = 0; ferry_at[2] < ferry_blocks[2]; ferry_at[2] += ferry_most[2])
    for (ferry_at[1] = 0; ferry_at[1] < ferry_blocks[1]; ferry_at[1] += ferry_most[1])
      for (ferry_at[0] = 0; ferry_at[0] < ferry_blocks[0] && ferry_status == cudaSuccess;
           ferry_at[0] += ferry_most[0]) {{
        const dim3 ferry_grid((unsigned)ferry_least(ferry_blocks[0] - ferry_at[0], ferry_most[0]),
                              (unsigned)ferry_least(ferry_blocks[1] - ferry_at[1], ferry_most[1]),
                              (unsigned)ferry_least(ferry_blocks[2] - ferry_at[2], ferry_most[2]));
{0}{1}};
        ferry_status = cudaLaunchKernel((const void*)ferry_kernel, ferry_grid, ferry_block, ferry_arguments,
                                        ferry_local_bytes, stream);
      }
)",
                   origins, wrap("        void* ferry_arguments[] = {", "            ", given, ","));
}

std::string finish_launch(const entry_point& entry) {
  std::string text;
  if (entry.has(parameter_kind::scratch)) text += "  if (ferry_scratch) cudaFreeAsync(ferry_scratch, stream);\n";
  if (entry.may_fail())
    text +=
        checked("cudaMemcpyAsync(ferry_record, ferry_failure, sizeof ferry_record, cudaMemcpyDeviceToHost, stream)") +
        "  if (ferry_failure) cudaFreeAsync(ferry_failure, stream);\n" + checked("cudaStreamSynchronize(stream)") +
        formatted("  if (ferry_status == cudaSuccess && ferry_record[0] != 0) {{\n"
                  "    if (failure) *failure = (int)ferry_record[{0}] + 1;\n"
                  "    return cudaErrorAssert;\n  }\n",
                  failure_site_word);
  return text + "  return ferry_status;\n";
}

std::string host_function(const entry_point& entry, const std::string& head) {
  std::string text = "static size_t ferry_least(size_t a, size_t b) { return a < b ? a : b; }\n\n" + head + " {\n";
  text += entry.constants();
  if (entry.may_fail()) text += "  if (failure) *failure = 0;\n";
  if (const std::string test = test_for_bad_sizes(entry, most_threads); !test.empty())
    text += test + "    return cudaErrorInvalidValue;\n";
  return text + plan_grids(entry) + acquire_memory(entry) + launch_grids(entry) + finish_launch(entry) + "}\n";
}

std::string describe_cuda_function(const entry_point& entry) {
  const char* ending = entry.may_fail()
                           ? "and waits for it. If an item fails, it returns cudaErrorAssert, and leaves the failure's "
                             "number in the host's `*failure`, unless that is null. The device stays usable."
                           : "and does not wait for it.";
  return formatted("The pointers above lead to device memory. The function launches the kernel in `stream`, {0} This "
                   "file is C++17, for compute capability 7.0 or later.",
                   ending);
}

} // namespace

std::string write_cuda(const entry_point& entry) {
  std::vector<std::string> parameters;
  for (const argument& one : entry.parameters()) parameters.push_back(one.declaration());
  if (entry.may_fail()) parameters.emplace_back("int* failure");
  parameters.emplace_back("cudaStream_t stream");
  const std::string head = call_of("extern \"C\" cudaError_t " + entry.name, parameters);
  const std::string code = translate_body(entry).text + global_function(entry) + host_function(entry, head);
  return document(entry, "//", describe_cuda_function(entry)) +
         "\n#include <cuda_runtime.h>\n#include <math.h>\n#include <stdint.h>\n#include <string.h>\n\n" + head +
         ";\n\n" + define_helpers(code, true) + code;
}

} // namespace ferry::tools
