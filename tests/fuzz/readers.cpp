// libFuzzer's target for the readers of files. FUZZ_READER names one. An error is fine; a crash or a hang is not.
#include "mesh/read.hpp"
#include "read.hpp"
#include "trace.hpp"

#include <ferry/runtime/abi/descriptor.hpp>
#include <ferry/runtime/backend/opencl/program_cache.hpp>
#include <ferry/stdlib/tuning_file.hpp>

#include <sstream>

namespace {

using namespace ferry::detail;

void require(bool holds) {
  if (!holds) std::abort();
}

void inspect(std::string_view bytes) {
  // With a fitting header too, or the checksum would turn nearly all away.
  descriptor_header header{
      {}, descriptor_version, static_cast<std::uint32_t>(sizeof header + bytes.size()), hash_bytes(bytes)};
  descriptor_magic.copy(header.magic, sizeof header.magic);
  const std::string file = std::string(reinterpret_cast<const char*>(&header), sizeof header).append(bytes);
  std::ostringstream out;
  for (const char* what : {"", "--opencl-c", "--spirv"}) ferry::tools::show_kernels(file, what, out);
}

void trace(std::string_view bytes) {
  ferry::tools::trace first;
  first.add(bytes, "input");
  ferry::tools::trace second = first;
  std::ostringstream out;
  // No file that the input names is opened.
  print_profile(first, {}, out);
  require(compare_steps(first, second, "a", "b", 0, out));
  for (auto& step : second.steps)
    for (auto& range : step.ranges)
      if (!range.data.empty()) range.data.back() ^= 1;
  compare_steps(first, second, "a", "b", 0, out);
}

void tuning(std::string_view bytes) {
  const tuning_file file = tuning_file::parse(bytes), again = tuning_file::parse(file.text());
  require(!again.damaged && again.winners == file.winners);
}

void cache(std::string_view bytes) {
  const std::string_view binary = open_cache_entry(bytes, "key");
  require(binary.empty() || make_cache_entry("key", binary) == bytes);
  require(open_cache_entry(make_cache_entry("key", bytes), "key") == bytes);
}

void graph_file(std::string_view bytes) {
  std::istringstream in{std::string(bytes)};
  const graphs::listed_graph list = graphs::read_edges(in, "input");
  require(list.size <= graphs::most_vertices);
  for (const graphs::edge& e : list.edges) require(e.from < list.size && e.to < list.size);
  // One line may name a hundred million vertices, which take half a minute under the sanitizers.
  if (list.size < 10000) require(graphs::graph(list.size, list.edges).offsets.back() <= 2 * list.edges.size());
}

/// A .node file, a bar, and an .ele file.
void mesh_files(std::string_view bytes) {
  const std::size_t bar = bytes.find('|');
  meshes::mesh m = meshes::read_mesh({"nodes", bytes.substr(0, bar)}, {"elements", bytes.substr(bar + 1)});
  make_delaunay(m);
  require(make_delaunay(m) == 0);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto reader =
      std::map<std::string_view, void (*)(std::string_view)>{{"inspect", inspect},  {"trace", trace},
                                                             {"tuning", tuning},    {"cache", cache},
                                                             {"graph", graph_file}, {"mesh", mesh_files}}
          .at(setting("FUZZ_READER"));
  try {
    reader({reinterpret_cast<const char*>(data), size});
  } catch (const std::runtime_error& problem) {
    require(*problem.what() != '\0');
  }
  return 0;
}
