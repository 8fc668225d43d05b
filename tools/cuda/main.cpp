// ferry-cuda. Clang compiles a CUDA file twice: for the device, to bitcode that Ferry then compiles; and for the host,
// which embeds the result.
#include "device_code.hpp"
#include "emit/SPIRVEncoder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;
using namespace ferry::cuda;

namespace {

constexpr const char* usage = R"(usage: ferry-cuda [OPTIONS] FILES...

Compiles and links CUDA source for any OpenCL device. It takes nvcc's usual options; docs/cuda.md lists them.
)";

// Makefiles look for the second line, which is as nvcc's.
constexpr const char* version = "ferry-cuda " FERRY_VERSION "\nCuda compilation tools, release 12.8, V12.8.0\n";

words operator+(words first, const words& second) {
  append_range(first, second);
  return first;
}

bool complain(const Twine& message) {
  errs() << "ferry-cuda: error: " << message << "\n";
  return false;
}

/// Each step returns whether it has succeeded.
class build {
public:
  build(const options& given, const std::string& prefix, StringRef scratch)
      : given_(given), prefix_(prefix), scratch_(scratch) {}

  bool run() {
    words files;
    for (const input& one : given_.inputs) {
      if (one.is == language::linked) {
        files.push_back(one.path);
      } else if (given_.wanted == goal::preprocessed) {
        if (!execute(host_command(one) + words{"-E", one.path, "-o", output_or("-")})) return false;
      } else {
        const bool is_wanted = given_.wanted == goal::objects;
        files.push_back(is_wanted ? output_or(sys::path::stem(one.path).str() + ".o")
                                  : temporary(sys::path::stem(one.path) + ".o"));
        if (!compile(one, files.back())) return false;
      }
    }
    if (given_.wanted == goal::device_link) return link_device(files, output_or("a_dlink.o"));
    if (given_.wanted == goal::archive) return make_archive(files);
    return given_.wanted != goal::program || link(files);
  }

private:
  std::string output_or(const std::string& usual) const { return given_.output.empty() ? usual : given_.output; }
  std::string temporary(const Twine& name) { return (scratch_ + "/" + Twine(++temporaries_) + "-" + name).str(); }
  device_settings settings() const {
    return {prefix_ + "/include", given_.prefix_map, given_.stack_depth, given_.keeps_lockstep};
  }

  bool execute(const words& command) const {
    if (given_.shows_commands) {
      errs() << "#$";
      for (const std::string& word : command) sys::printArg(errs() << " ", word, false);
      errs() << "\n";
    }
    if (given_.is_dry_run) return true;
    std::string problem;
    const SmallVector<StringRef> arguments(command.begin(), command.end());
    const int status = sys::ExecuteAndWait(command[0], arguments, std::nullopt, {}, 0, 0, &problem);
    return status == 0 || (status < 0 && complain(command[0] + ": " + problem));
  }

  /// Returns the file's name; or nothing.
  std::string write(const Twine& name, StringRef bytes) {
    std::string path = temporary(name);
    if (Error problem = writeToOutput(path, [&](raw_ostream& out) {
          out << bytes;
          return Error::success();
        })) {
      complain(toString(std::move(problem)));
      return {};
    }
    return path;
  }

  words clang_for(language is) const {
    const words common{
        "-isystem",           prefix_ + "/include/ferry/cuda", "-isystem", prefix_ + "/include", "-DFERRY_PREBUILT",
        "-Qunused-arguments", "-Wno-unknown-warning-option"};
    // What GCC lets pass, which nvcc's programs were written for.
    if (is == language::c)
      return words{FERRY_CLANG, "-x", "c"} + common +
             words{"-fcommon",
                   "-Wno-error=implicit-function-declaration",
                   "-Wno-error=implicit-int",
                   "-Wno-error=int-conversion",
                   "-Wno-error=incompatible-pointer-types",
                   "-Wno-error=return-mismatch"};
    const words cpp = common + words{"-std=" + given_.standard,
                                     "-fplugin=" + prefix_ + "/lib/libferry-plugin.so",
                                     "-fno-strict-return",
                                     "-Wno-c++11-narrowing",
                                     "-Wno-register",
                                     "-Wno-reserved-user-defined-literal",
                                     "-Wno-dynamic-exception-spec",
                                     "-Wno-vla-cxx-extension",
                                     "-Wno-missing-template-arg-list-after-template-kw"};
    if (is == language::cpp) return words{FERRY_CLANG, "-x", "c++"} + cpp;
    // The version makes Clang use the launch calls that the runtime has.
    return words{FERRY_CLANG, "-x", "cuda"} + cpp +
           words{"-nocudainc",
                 "-nocudalib",
                 "--cuda-path=" + scratch_,
                 "--cuda-gpu-arch=sm_75",
                 "--cuda-feature=+ptx63",
                 "--no-cuda-version-check",
                 "-Wno-unknown-cuda-version",
                 "-Xclang",
                 "-target-sdk-version=12.0",
                 "-Xclang",
                 "-fcuda-allow-variadic-functions",
                 "-D__CUDACC__",
                 "-D__NVCC__",
                 "-D__CUDACC_VER_MAJOR__=12",
                 "-D__CUDACC_VER_MINOR__=8",
                 "-D__CUDACC_VER_BUILD__=0",
                 "-D__CUDACC_EXTENDED_LAMBDA__",
                 "-D__CUDACC_RELAXED_CONSTEXPR__",
                 "-D__FERRY_CUDA__",
                 "-include",
                 "cuda_runtime.h"} +
           (given_.is_relocatable ? words{"-D__CUDACC_RDC__"} : words{});
  }

  words host_command(const input& file) const {
    return clang_for(file.is) +
           (file.is == language::cuda ? words{"--cuda-host-only", "-ffp-contract=on", "-fwrapv"} : words{}) +
           given_.everywhere + given_.for_host;
  }

  /// Unoptimised, with lines and the names of parameters. CUDA programs read one type's bytes as another's.
  words device_command() const {
    return clang_for(language::cuda) + given_.everywhere +
           words{"--cuda-device-only",
                 "-fgpu-defer-diag",
                 "-U__CUDA_ARCH__",
                 "-D__CUDA_ARCH__=" + std::to_string(10 * given_.architecture),
                 "-w",
                 "-O2",
                 "-Xclang",
                 "-disable-llvm-passes",
                 "-emit-llvm",
                 "-c",
                 "-gline-tables-only",
                 "-fno-discard-value-names",
                 "-fno-strict-aliasing",
                 "-fno-builtin-printf",
                 "-fno-math-errno",
                 "-fno-finite-loops",
                 "-ffp-contract=fast-honor-pragmas"} +
           given_.for_device;
  }

  /// The arguments that make the host's compile embed the file's device code.
  std::optional<words> compile_for_device(const input& file) {
    const std::string bitcode_path = temporary("device.bc");
    if (!execute(device_command() + words{file.path, "-o", bitcode_path})) return {};
    if (given_.is_dry_run) return words{};
    const std::unique_ptr<MemoryBuffer> bitcode =
        ExitOnError("ferry-cuda: error: ")(errorOrToExpected(MemoryBuffer::getFile(bitcode_path)));
    const auto embed = [&](StringRef module) {
      return words{"-Xclang", "-fcuda-include-gpubinary", "-Xclang", write("module", module)};
    };
    if (!given_.is_relocatable) {
      const std::optional<std::string> module = compile_device_code(settings(), bitcode->getBuffer());
      return module ? std::optional(embed(*module)) : std::nullopt;
    }
    // Clang embeds the first only in a file that has a kernel or a variable. Linkers drop the second.
    const relocatable_code code = make_relocatable(bitcode->getBuffer(), file.path);
    return embed(code.for_runtime) + words{"-Xclang", "-fembed-offload-object=" + write("part", code.for_linker)};
  }

  bool compile(const input& file, const std::string& object) {
    if (!sys::fs::exists(file.path)) return complain("there is no file '" + file.path + "'");
    const std::optional<words> embedding = file.is == language::cuda ? compile_for_device(file) : words{};
    return embedding && execute(host_command(file) + *embedding + words{"-c", file.path, "-o", object});
  }

  /// The files themselves, with the archives that their -l options name.
  words with_archives(const words& files) const {
    words found;
    for (StringRef file : files)
      if (!file.consume_front("-l"))
        found.emplace_back(file);
      else
        for (const std::string& folder : given_.library_folders) found.push_back(folder + "/lib" + file.str() + ".a");
    return found;
  }

  bool compile_linked(StringRef bitcode, const std::string& object) {
    return execute({FERRY_CLANG, "-w", "-fPIC", "-c", "-x", "ir", write("linked.bc", bitcode), "-o", object});
  }

  bool link_device(const words& files, const std::string& object) {
    const std::optional<std::string> bitcode = link_device_code(settings(), with_archives(files));
    return bitcode && compile_linked(*bitcode, object);
  }

  bool make_archive(const words& files) const {
    const std::string archive = output_or("a.a");
    if (!given_.is_dry_run && sys::fs::remove(archive)) return complain("cannot replace '" + archive + "'");
    const ErrorOr<std::string> archiver = sys::findProgramByName("ar");
    return archiver ? execute(words{*archiver, "rcs", archive} + files) : complain("'ar' is not on the PATH");
  }

  bool link(words files) {
    const std::string linked = temporary("linked.o"), program = output_or("a.out");
    const std::optional<std::string> bitcode = link_device_code(settings(), with_archives(files));
    if (!bitcode) return false;
    if (!bitcode->empty()) {
      if (!compile_linked(*bitcode, linked)) return false;
      files.insert(files.begin(), linked);
    }
    words command{FERRY_CLANG, "-Qunused-arguments", "-o", program};
    for (const std::string& folder : given_.library_folders) command.push_back("-L" + folder);
    const words libraries{prefix_ + "/lib/libferry-cuda.a", prefix_ + "/lib/libferry.a", "-lOpenCL", "-pthread"};
    if (!execute(command + files + given_.for_linker + libraries)) return false;
    return !given_.runs || execute(words{program} + given_.run_arguments);
  }

  const options& given_;
  const std::string prefix_, scratch_;
  unsigned temporaries_ = 0;
};

bool has_what_it_needs(const options& given) {
  const auto sources = count_if(given.inputs, [](const input& one) { return one.is != language::linked; });
  if (given.inputs.empty()) return complain("no input files");
  if (given.wanted == goal::objects && !given.output.empty() && sources > 1)
    return complain("-o with -c takes only one source file");
  return true;
}

} // namespace

int main(int argc, char** argv) {
  const InitLLVM init(argc, argv);
  const options given = ExitOnError("ferry-cuda: error: ")(parse_options({argv + 1, argv + argc}));
  if (given.wanted == goal::help || given.wanted == goal::version) {
    outs() << (given.wanted == goal::help ? usage : version);
    return 0;
  }
  if (!has_what_it_needs(given)) return 1;

  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  ferry::prepareEncoder();

  SmallString<128> scratch;
  if (const std::error_code problem = sys::fs::createUniqueDirectory("ferry-cuda", scratch)) {
    complain("cannot make a temporary folder: " + problem.message());
    return 1;
  }
  const std::string self = sys::fs::getMainExecutable(argv[0], reinterpret_cast<void*>(&complain));
  const bool has_succeeded = build(given, sys::path::parent_path(sys::path::parent_path(self)).str(), scratch).run();
  if (sys::fs::remove_directories(scratch)) complain("cannot remove '" + scratch + "'");
  return has_succeeded ? 0 : 1;
}
