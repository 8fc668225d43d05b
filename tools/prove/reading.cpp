#include "reading.hpp"

#include "system.hpp"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/SourceMgr.h>

#include <fstream>

namespace ferry::prove {

namespace {

/// Writes the code with its helpers, the atomic operations and other primitives, as declarations. Returns the notes.
std::vector<std::string> write_without_helpers(llvm::StringRef code, std::ostream& out) {
  std::vector<std::string> notes{""};
  bool is_in_helper = false;
  for (llvm::StringRef line : llvm::split(code, '\n')) {
    notes.push_back(line.split("; // ").second.str());
    if (is_in_helper) {
      is_in_helper = line != "}";
    } else if (line.consume_front("static inline __attribute__((always_inline, nodebug)) ")) {
      is_in_helper = true;
      out << line.rtrim(" {").str() << ';';
    } else {
      out << line.str();
    }
    out << '\n';
  }
  return notes;
}

} // namespace

const detail::form& form_to_prove(const detail::descriptor& description) {
  for (const detail::form& code : description.forms) {
    // Where items stay for those that have failed, the form's twin still has the barriers of the source.
    if (code.indices_per_item == 1 && code.group_size == 0 && code.on_failure != detail::group_failure::items_stay)
      return code;
  }
  throw undecided("it has no form for groups of any size");
}

void run_passes(llvm::Module& module, const char* passes) {
  const std::unique_ptr<LLVMOpaquePassBuilderOptions, decltype(&LLVMDisposePassBuilderOptions)> options(
      LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  llvm::cantFail(llvm::unwrap(LLVMRunPasses(llvm::wrap(&module), passes, nullptr, options.get())));
}

read_form read_opencl_c(const detail::form& code, llvm::LLVMContext& context) {
  const tools::temporary_folder folder;
  const std::string source = folder.path / "kernel.cl", bitcode = folder.path / "kernel.bc";
  read_form result;
  std::ofstream out(source);
  result.notes = write_without_helpers(code.opencl_c, out);
  if (!out.flush()) throw error("cannot write the file '" + source + "'");

  // Work-arounds hide a zero behind this, as every launch has three dimensions.
  const std::string dimensions = "-Dget_work_dim()=3u";
  const int status = tools::run_program({FERRY_CLANG, "--target=spir64", "-cl-std=CL1.2", "-O0", "-Xclang",
                                         "-disable-O0-optnone", "-Xclang", "-disable-llvm-passes", "-gline-tables-only",
                                         "-w", dimensions, "-c", "-emit-llvm", source, "-o", bitcode},
                                        {});
  llvm::SMDiagnostic problem;
  if (status == 0) result.module = llvm::parseIRFile(bitcode, problem, context);
  if (!result.module) throw error("Clang cannot read a kernel's OpenCL C");

  for (llvm::Function& function : *result.module) {
    if (function.isDeclaration()) continue;
    for (llvm::Argument& argument : function.args()) argument.removeAttr(llvm::Attribute::NoAlias);
    function.removeFnAttr(llvm::Attribute::NoInline);
    function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
  // None of these adds, moves or merges an access to shared memory.
  run_passes(*result.module, "function(sroa<preserve-cfg>),always-inline,function(sroa<preserve-cfg>,instsimplify)");
  return result;
}

} // namespace ferry::prove
