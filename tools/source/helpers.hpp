// What stands in C and in CUDA for OpenCL's built-in functions and for Ferry's primitives.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace ferry::tools {

/// C's name for one of OpenCL C's types of numbers; empty for any other word.
llvm::StringRef c_number_type(llvm::StringRef opencl_type);

/// The function to call in place of `callee`, whose result is of OpenCL C's `type`. Empty if there is none.
std::string helper_for(llvm::StringRef callee, llvm::StringRef type, bool is_cuda);

/// The definitions of all helpers that `code` calls.
std::string define_helpers(llvm::StringRef code, bool is_cuda);

} // namespace ferry::tools
