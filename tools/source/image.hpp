// A form's OpenCL C, in its parts. compiler/emit/OpenCLC.cpp writes it: one statement on each line, and all of a
// function's variables at its top.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <string>
#include <vector>

namespace ferry::tools {

struct image {
  struct variable {
    std::string type, name;
  };
  /// Of bytes.
  struct array {
    std::string name;
    std::uint64_t size = 0, alignment = 1;
    bool is_local = false;
    std::string contents{}; ///< Of a constant table.
  };
  struct line {
    bool is_barrier() const { return code.starts_with("if (!FERRY_ALONE) barrier("); }

    std::size_t indent = 0;
    std::string code, note;
  };
  struct function {
    std::string result, name;
    std::vector<variable> parameters{}, variables{};
    std::vector<array> arrays{};
    std::vector<line> lines{};
  };

  /// Leaves out the prelude, the functions behind primitives, and all that is only for some driver.
  static image parse(llvm::StringRef opencl_c);

  std::vector<array> tables;
  std::vector<function> kept; ///< Each comes after those that it calls.
  function entry;
};

} // namespace ferry::tools
