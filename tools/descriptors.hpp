// Finds the kernels in a program, a library or an object file.
#pragma once

#include <ferry/runtime/abi/descriptor.hpp>

namespace ferry::tools {

struct found_kernel {
  const char* bytes;
  detail::descriptor description;
};

inline std::vector<found_kernel> find_kernels(std::string_view file) {
  std::vector<found_kernel> found;
  for (std::size_t at = file.find(detail::descriptor_magic); at != std::string::npos;
       at = file.find(detail::descriptor_magic, at + 1))
    if (auto kernel = detail::deserialize(file.substr(at))) found.push_back({&file[at], std::move(*kernel)});
  return found;
}

} // namespace ferry::tools
