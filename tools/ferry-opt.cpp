// Runs passes of the pipeline alone, on a module whose entry point is @ferry_kernel, and prints the result.
#include "driver/Pipeline.h"
#include "emit/Emit.h"

#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using ferry::GroupShape;
using ferry::detail::launch_kind;

int main(int argc, char** argv) {
  const InitLLVM init(argc, argv);
  cl::OptionCategory category("Ferry");
  const cl::opt<std::string> input(cl::Positional, cl::desc("<module>"), cl::init("-"), cl::cat(category));
  cl::list<std::string> names("ferry-passes", cl::CommaSeparated, cl::desc("The passes to run"), cl::cat(category));
  const cl::opt<bool> list("list", cl::desc("Print the whole pipeline's passes, in order"), cl::cat(category));
  const cl::opt<bool> distinct("distinct", cl::desc("Assume that captures do not overlap"), cl::cat(category));
  const cl::opt<launch_kind> kind(
      "launch", cl::desc("The kind of launch"), cl::cat(category),
      cl::values(clEnumValN(launch_kind::flat, "flat", ""), clEnumValN(launch_kind::groups, "groups", ""),
                 clEnumValN(launch_kind::items, "items", ""), clEnumValN(launch_kind::persistent, "persistent", "")));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Runs Ferry's passes\n");
  if (list) {
    for (const ferry::NamedPass& pass : ferry::pipeline()) outs() << pass.Name << "\n";
    return 0;
  }
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();

  LLVMContext context;
  SMDiagnostic problem;
  const std::unique_ptr<Module> host = parseIRFile(input, problem, context);
  if (!host) {
    problem.print(argv[0], errs());
    return 1;
  }
  if (!host->getFunction(ferry::detail::entry_point_name)) {
    errs() << "error: the module has no @" << ferry::detail::entry_point_name << "\n";
    return 1;
  }

  ferry::Session session;
  session.Show = [](ferry::Severity level, const ferry::SourcePlace&, StringRef message) {
    errs() << (level == ferry::Severity::Error ? "error: " : "note: ") << message << "\n";
  };
  ferry::KernelSource source{session, *host};
  source.Kind = kind;
  ferry::Kernel kernel(source, CloneModule(*host));
  kernel.Shape = kind == launch_kind::groups ? GroupShape::Wide : GroupShape::Any;
  kernel.Form.distinct = distinct;
  for (const std::string& name : names) {
    const auto* pass = find_if(ferry::pipeline(), [&](const ferry::NamedPass& p) { return p.Name == name; });
    if (pass == ferry::pipeline().end()) {
      errs() << "error: no pass is called '" << name << "'; see -list\n";
      return 1;
    }
    pass->Run(kernel);
    finishSPIRV(kernel);
    if (source.Failed) return 1;
  }
  if (!kernel.Form.spirv.empty())
    outs() << kernel.Form.spirv;
  else if (!kernel.Form.opencl_c.empty())
    outs() << kernel.Form.opencl_c;
  else
    outs() << *kernel.M;
}
