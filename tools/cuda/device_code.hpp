// The steps that ferry-cuda takes itself, between its calls of Clang. Each prints its own errors.
#pragma once

#include "options.hpp"

namespace ferry::cuda {

struct device_settings {
  std::string library_folder; ///< Errors point outside it.
  renamed_prefixes prefix_map;
  unsigned stack_depth;
  bool keeps_lockstep;
};

/// From the bitcode that Clang made of a file to its stored `cuda_module`.
std::optional<std::string> compile_device_code(const device_settings& settings, llvm::StringRef bitcode);

/// A file's device code when it is only compiled in the link.
struct relocatable_code {
  std::string for_runtime, for_linker;
};
relocatable_code make_relocatable(llvm::StringRef bitcode, llvm::StringRef source);

/// Compiles the relocatable code in some objects and archives, and gives the bitcode of an object that registers it.
/// That is empty if there is no such code, or if the files have it linked already.
std::optional<std::string> link_device_code(const device_settings& settings, const words& files);

} // namespace ferry::cuda
