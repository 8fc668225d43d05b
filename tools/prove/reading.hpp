// Gets a kernel's portable IR back from a built program. The embedded OpenCL C has a statement for each instruction,
// and the user's line beside each access, so Clang can read it back, and programs need to carry nothing more.
#pragma once

#include "kernel.hpp"

namespace ferry::prove {

/// The form whose items are nearest to those of the source: one index each, and no fixed size of group.
const detail::form& form_to_prove(const detail::descriptor& description);

struct read_form {
  std::unique_ptr<llvm::Module> module; ///< All its calls with a body are inlined.
  std::vector<std::string> notes;       ///< The comment on each line of the OpenCL C; see NoteSources.cpp.
};
read_form read_opencl_c(const detail::form& code, llvm::LLVMContext& context);

void run_passes(llvm::Module& module, const char* passes);

} // namespace ferry::prove
