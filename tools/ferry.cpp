// The command line: lists devices, and shows the kernels inside a program.
#include <ferry/ferry.hpp>
#include <ferry/runtime/descriptor.hpp>

#include <spirv-tools/libspirv.hpp>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <set>

namespace {

using namespace ferry::detail;

constexpr const char* usage = R"(usage: ferry devices
       ferry inspect [--opencl-c | --spirv] PROGRAM

devices   lists the OpenCL devices, their features, and the image that each would get
inspect   lists the kernels in a program, library or object file with their captures, or prints their code
)";

void describe(const ferry::device& device) {
  const ferry::device_limits& limits = device.limits();
  const ferry::device_features& has = device.features();
  std::cout << "   platform:      " << device.platform_name() << (device.is_gpu() ? " (GPU)" : "")
            << "\n   features:     ";
  const char* separator = " ";
  for (const auto& [present, name] : {std::pair{has.spirv, "SPIR-V"},
                                      {true, "OpenCL C"},
                                      {has.fp64, "double"},
                                      {has.atomics64, "64-bit atomics"},
                                      {has.sub_groups, "sub-groups"},
                                      {has.shared_virtual_memory, "shared virtual memory"},
                                      {has.shares_host_memory, "no copies"},
                                      {has.watchdog, "watchdog"}})
    if (present) std::cout << std::exchange(separator, ", ") << name;
  std::cout << "\n   memory:        " << (limits.global_memory >> 20) << " MiB, " << (limits.max_allocation >> 20)
            << " MiB in one buffer, " << (limits.local_memory >> 10) << " KiB local\n   group size:    up to "
            << limits.max_group_size << "\n";
  try {
    const ferry::image image = device.image();
    std::cout << "   image:         " << to_string(image) << "\n";
    ferry::queue q(device);
    const std::size_t groups = ferry::occupancy(q, [](ferry::grid g) { g.sync(); });
    std::cout << "   compute units: " << limits.compute_units << "; discovered occupancy: " << groups << " groups\n";
  } catch (const ferry::error& problem) {
    std::cout << "   cannot run:    " << problem.what() << "\n";
  }
}

void list_devices() {
  const std::vector<ferry::device> all = ferry::devices();
  // With no device at all, this throws the advice.
  if (all.empty()) ferry::default_device();
  std::optional<ferry::device> chosen;
  try {
    chosen = ferry::default_device();
  } catch (const ferry::error& problem) {
    std::cerr << "ferry: " << problem.what() << "\n";
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::cout << i << ": " << all[i].name() << (all[i] == chosen ? "  [default]" : "") << "\n";
    describe(all[i]);
  }
}

std::string describe(const form& code) {
  std::string text = code.group_size == 0 ? "any group size" : "groups of " + std::to_string(code.group_size);
  if (code.turns > 1) text += ", " + std::to_string(code.turns) + " indices for each item";
  if (code.distinct) text += ", captures that do not overlap";
  if (code.irregular_barriers) text += ", conditional barriers";
  if (code.local_bytes != 0) text += ", " + std::to_string(code.local_bytes) + " bytes of local memory";
  if (code.scratch_bytes != 0) text += ", " + std::to_string(code.scratch_bytes) + " bytes of scratch";
  if ((code.features & feature_double) != 0) text += ", needs double";
  if ((code.features & feature_atomics64) != 0) text += ", needs 64-bit atomics";
  return text;
}

void list_captures(const form& code) {
  for (const capture& c : code.captures) {
    if (c.name.empty() || !(c.accessed || c.deep)) continue;
    const char* kind = c.kind == capture_kind::object  ? "object"
                       : c.kind == capture_kind::range ? "range"
                       : c.kind == capture_kind::local ? "local memory"
                                                       : "pointer";
    std::cout << "  " << c.name << ": " << kind << (c.written ? ", written" : ", read")
              << (c.deep ? ", holds pointers" : "") << "\n";
  }
  std::set<std::string> values;
  for (const parameter& p : code.parameters)
    if (p.kind == parameter_kind::value && !p.name.empty() && values.insert(p.name).second)
      std::cout << "  " << p.name << ": value\n";
}

std::string disassemble(const std::string& module) {
  std::vector<std::uint32_t> words(module.size() / 4);
  std::copy_n(module.data(), words.size() * 4, reinterpret_cast<char*>(words.data()));
  std::string text;
  if (!spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_3).Disassemble(words, &text, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES))
    throw ferry::error("a kernel's SPIR-V is damaged");
  return text;
}

void show(const descriptor& kernel, std::string_view what) {
  constexpr const char* kinds[] = {"parallel_for", "parallel_groups", "parallel_items", "persistent"};
  const std::string title = kernel.location + ": " + (kernel.kind < std::size(kinds) ? kinds[kernel.kind] : "kernel");
  if (what.empty()) {
    std::cout << title << "\n";
    list_captures(kernel.forms.front());
  }
  for (const form& code : kernel.forms) {
    if (what.empty())
      std::cout << "  compiled for " << describe(code) << "\n";
    else if (what == "--spirv")
      std::cout << "; " << title << ", for " << describe(code) << "\n" << disassemble(code.spirv) << "\n";
    else
      std::cout << "// " << title << ", for " << describe(code) << "\n" << code.opencl_c << "\n";
  }
}

void inspect(const std::string& path, std::string_view what) {
  std::ifstream file(path, std::ios::binary);
  if (!file || !std::filesystem::is_regular_file(path)) throw ferry::error("cannot read the file '" + path + "'");
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  std::size_t found = 0;
  for (std::size_t at = bytes.find(descriptor_magic); at != std::string::npos;
       at = bytes.find(descriptor_magic, at + 1))
    if (const auto kernel = deserialize(std::string_view(bytes).substr(at))) {
      show(*kernel, what);
      ++found;
    }
  if (found == 0) throw ferry::error("'" + path + "' holds no kernels that this version of Ferry can read");
}

} // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::string command = arguments.empty() ? "" : arguments[0];
  const bool has_option = arguments.size() == 3 && (arguments[1] == "--opencl-c" || arguments[1] == "--spirv");
  if (command == "devices" && arguments.size() == 1) {
    list_devices();
  } else if (command == "inspect" && (has_option || (arguments.size() == 2 && !arguments[1].starts_with("--")))) {
    inspect(arguments.back(), has_option ? arguments[1] : "");
  } else {
    const bool asked = command == "--help" || command == "-h" || command == "help";
    (asked ? std::cout : std::cerr) << usage;
    return asked ? 0 : 2;
  }
  return 0;
} catch (const std::exception& problem) {
  std::cerr << "ferry: " << problem.what() << "\n";
  return 1;
}
