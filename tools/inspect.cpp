#include "commands.hpp"
#include "descriptors.hpp"

#include <ferry/runtime/abi/primitives.hpp>

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <set>

namespace {

using namespace ferry::detail;

std::string describe(const descriptor& kernel, const form& code) {
  std::string text = code.group_size == 0 ? "any group size" : "groups of " + std::to_string(code.group_size);
  if (code.indices_per_item > 1) text += ", " + std::to_string(code.indices_per_item) + " indices for each item";
  if (code.distinct) text += ", captures that do not overlap";
  if (code.checked) text += ", with each pointer checked";
  if (code.irregular_barriers) text += ", conditional barriers";
  if (code.trusts_addresses) text += ", shared virtual memory";
  if (code.on_failure == group_failure::items_end)
    text += kernel.is_cuda ? ", NVIDIA's warps" : ", a device that goes on without failed items";
  if (code.on_failure == group_failure::items_stay)
    text += kernel.is_cuda ? ", a device without NVIDIA's warps" : ", a device that waits for failed items";
  if (code.local_bytes != 0) text += ", " + std::to_string(code.local_bytes) + " bytes of local memory";
  if (code.scratch_bytes != 0) text += ", " + std::to_string(code.scratch_bytes) + " bytes of scratch";
  if ((code.features & feature_double) != 0) text += ", needs double";
  if ((code.features & feature_atomics64) != 0) text += ", needs 64-bit atomics";
  return text;
}

void list_captures(const form& code, std::ostream& out) {
  for (const capture& c : code.captures) {
    if (c.name.empty() || !c.is_needed()) continue;
    const char* kind = c.kind == capture_kind::object  ? "object"
                       : c.kind == capture_kind::range ? "range"
                       : c.kind == capture_kind::local ? "local memory"
                                                       : "pointer";
    out << "  " << c.name << ": " << kind << (c.written ? ", written" : ", read") << (c.deep ? ", holds pointers" : "")
        << "\n";
  }
  std::set<std::string> values;
  for (const parameter& p : code.parameters)
    if (p.kind == parameter_kind::value && !p.name.empty() && values.insert(p.name).second)
      out << "  " << p.name << ": value\n";
}

std::string disassemble(const std::string& module) {
  std::vector<std::uint32_t> words(module.size() / 4);
  std::copy_n(module.data(), words.size() * 4, reinterpret_cast<char*>(words.data()));
  std::string text;
  if (!spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_3).Disassemble(words, &text, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES))
    throw ferry::error("a kernel's SPIR-V is damaged");
  return text;
}

void show(const descriptor& kernel, std::string_view what, std::ostream& out) {
  const std::string title =
      kernel.location + ": " + (kernel.is_cuda ? "__global__" : name_of(static_cast<launch_kind>(kernel.kind)));
  if (what.empty()) {
    out << title << "\n";
    list_captures(kernel.forms.front(), out);
    for (const std::string& remark : kernel.remarks) out << "  remark: " << remark << "\n";
  }
  for (const form& code : kernel.forms) {
    if (what.empty())
      out << "  compiled for " << describe(kernel, code) << "\n";
    else if (what != "--spirv")
      out << "// " << title << ", for " << describe(kernel, code) << "\n" << code.opencl_c << "\n";
    else if (!code.spirv.empty())
      out << "; " << title << ", for " << describe(kernel, code) << "\n" << disassemble(code.spirv) << "\n";
  }
}

} // namespace

std::size_t ferry::tools::show_kernels(std::string_view bytes, std::string_view what, std::ostream& out) {
  const std::vector<found_kernel> kernels = find_kernels(bytes);
  for (const found_kernel& kernel : kernels) show(kernel.description, what, out);
  return kernels.size();
}
