#include "options.hpp"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"

#include <functional>

using namespace llvm;

namespace ferry::cuda {

namespace {

enum class takes : std::uint8_t {
  nothing,
  value,  ///< After `=`, or as the next word.
  joined, ///< Likewise, or right after the name.
};

struct option {
  /// With a space between. nvcc takes the long ones with one dash too.
  StringRef names;
  takes argument;
  std::function<void(StringRef value)> apply;
};

/// These only concern NVIDIA's tools, or allow what Clang always allows.
constexpr StringLiteral ignored_switches =
    "m64 G device-debug lineinfo generate-line-info src-in-ptx keep save-temps res-usage resource-usage restrict "
    "expt-relaxed-constexpr expt-extended-lambda extended-lambda allow-unsupported-compiler use-local-env "
    "forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts Wno-deprecated-gpu-targets "
    "extra-device-vectorization dlto no-compress display-error-number Wreorder Wdefault-stream-launch link";
constexpr StringLiteral ignored_values =
    "Xptxas ptxas-options Xnvlink nvlink-options Xcudafe Xfatbin Xcicc ccbin compiler-bindir code gpu-code "
    "maxrregcount "
    "cudart cudadevrt default-stream t threads machine ftz keep-dir diag-suppress diag-warn diag-error dopt "
    "split-compile Werror static-global-template-stub device-entity-has-hidden-visibility";

SmallVector<StringRef> split_at(StringRef text, StringRef separators) {
  SmallVector<StringRef> parts;
  SplitString(text, parts, separators);
  return parts;
}

/// NVIDIA's headers would stand in front of Ferry's.
bool is_nvidias(StringRef folder) { return sys::fs::exists(folder + "/crt/host_config.h"); }

bool is_built(StringRef file) {
  return file.starts_with("-l") || file.contains(".so.") ||
         is_contained({".o", ".a", ".so"}, sys::path::extension(file));
}

class parser {
public:
  explicit parser(words arguments) : rest_(std::move(arguments)) {
    add_goals();
    add_preprocessing();
    add_code_generation();
    add_linking();
    add(ignored_switches, takes::nothing, [](StringRef) {});
    add(ignored_values, takes::value, [](StringRef) {});
  }

  Expected<options> run() {
    while (problem_.empty() && !rest_.empty()) take(next());
    if (!problem_.empty()) return createStringError(problem_);
    for (input& one : made_.inputs)
      if (forced_ && !is_built(one.path)) one.is = *forced_;
    return made_;
  }

private:
  void add(StringRef names, takes argument, std::function<void(StringRef)> apply) {
    table_.push_back({names, argument, std::move(apply)});
  }
  /// An option that becomes Clang's `flag`.
  void add_flag(StringRef names, words& to, StringRef flag) {
    add(names, takes::nothing, [&to, flag](StringRef) { to.emplace_back(flag); });
  }
  /// One that gives Clang's `flag` each of a list of values.
  void add_list(StringRef names, takes argument, words& to, StringRef flag) {
    add(names, argument, [&to, flag](StringRef list) {
      for (const StringRef value : split_at(list, ","))
        if (!is_nvidias(value)) to.insert(to.end(), {flag.str(), value.str()});
    });
  }
  void add_goal(StringRef names, goal wanted) {
    add(names, takes::nothing, [this, wanted](StringRef) { made_.wanted = wanted; });
  }

  void add_goals() {
    add_goal("c compile dw device-w", goal::objects);
    add_goal("dlink device-link", goal::device_link);
    add_goal("lib", goal::archive);
    add_goal("E preprocess", goal::preprocessed);
    add_goal("V version", goal::version);
    add_goal("h help", goal::help);
    add("dc device-c", takes::nothing, [this](StringRef) {
      made_.wanted = goal::objects;
      made_.is_relocatable = true;
    });
    add("rdc relocatable-device-code", takes::value,
        [this](StringRef value) { made_.is_relocatable = is_true(value); });
    add("o output-file", takes::value, [this](StringRef path) { made_.output = path; });
    add("run", takes::nothing, [this](StringRef) { made_.runs = true; });
    add("run-args", takes::value, [this](StringRef list) {
      append_range(made_.run_arguments, map_range(split_at(list, ","), std::mem_fn(&StringRef::str)));
    });
    add("v verbose", takes::nothing, [this](StringRef) { made_.shows_commands = true; });
    add("dryrun", takes::nothing, [this](StringRef) { made_.shows_commands = made_.is_dry_run = true; });
    add("optf options-file", takes::value, [this](StringRef path) { read_options(path); });
    add("x", takes::value, [this](StringRef name) {
      forced_ = language_of("." + name.str());
      if (forced_ == language::linked) problem_ = "-x takes cu, c++ or c";
    });
    add("ptx cubin fatbin cuda optix-ir", takes::nothing, [this](StringRef) {
      problem_ = "Ferry makes no PTX or cubin; 'ferry inspect --opencl-c' shows a program's kernels";
    });
  }

  void add_preprocessing() {
    add_list("I include-path", takes::joined, made_.everywhere, "-I");
    add_list("isystem system-include", takes::value, made_.everywhere, "-isystem");
    add_list("include pre-include", takes::value, made_.everywhere, "-include");
    add_list("U undefine-macro", takes::joined, made_.everywhere, "-U");
    add("D define-macro", takes::joined, [this](StringRef macro) { made_.everywhere.push_back("-D" + macro.str()); });
    add("std", takes::value, [this](StringRef name) { set_standard(name); });
    add_flag("MD generate-dependencies-with-compile", made_.for_host, "-MD");
    add_flag("MMD generate-nonsystem-dependencies-with-compile", made_.for_host, "-MMD");
    add_flag("MP generate-dependency-targets", made_.for_host, "-MP");
    add_list("MF dependency-output", takes::value, made_.for_host, "-MF");
    add_list("MT dependency-target-name", takes::value, made_.for_host, "-MT");
    for (auto [names, flag] :
         {std::pair{"M generate-dependencies", "-M"}, {"MM generate-nonsystem-dependencies", "-MM"}})
      add(names, takes::nothing, [this, flag](StringRef) {
        made_.wanted = goal::preprocessed;
        made_.for_host.emplace_back(flag);
      });
  }

  void add_code_generation() {
    add("optimize", takes::value, [this](StringRef level) { made_.for_host.push_back("-O" + level.str()); });
    add_flag("g debug", made_.for_host, "-g");
    add_flag("w disable-warnings", made_.everywhere, "-w");
    add_flag("use_fast_math", made_.for_device, "-fapprox-func");
    add("fmad", takes::value, [this](StringRef value) {
      if (!is_true(value)) made_.for_device.emplace_back("-ffp-contract=off");
    });
    // An exact result is among those that these allow.
    add("prec-div prec-sqrt", takes::value, [this](StringRef value) { is_true(value); });
    add("arch gpu-architecture gencode generate-code", takes::value, [this](StringRef text) {
      // As in sm_80, or arch=compute_80,code=sm_80. Several have their earliest in common.
      unsigned number = 0;
      if (text.split('_').second.consumeInteger(10, number)) return;
      made_.architecture = has_architecture_ ? std::min(made_.architecture, number) : number;
      has_architecture_ = true;
    });
    add("Xcompiler compiler-options", takes::value, [this](StringRef list) {
      for (const StringRef word : split_at(list, " \""))
        for (const StringRef flag : split_at(word, word.starts_with("-Wl,") ? "" : ",")) pass_to_compiler(flag);
    });
    add("ferry-lockstep", takes::nothing, [this](StringRef) { made_.keeps_lockstep = true; });
    add("ferry-stack-depth", takes::value, [this](StringRef depth) {
      if (depth.getAsInteger(10, made_.stack_depth) || made_.stack_depth == 0)
        problem_ = "--ferry-stack-depth needs a number of at least 1";
    });
  }

  void add_linking() {
    add_flag("shared", made_.for_linker, "-shared");
    add("L library-path", takes::joined, [this](StringRef list) {
      for (const StringRef folder : split_at(list, ",")) made_.library_folders.emplace_back(folder);
    });
    add("l library", takes::joined, [this](StringRef list) {
      for (const StringRef name : split_at(list, ","))
        // Clang's OpenMP has another library, which serves GCC's too.
        if (name == "gomp")
          made_.for_linker.emplace_back("-fopenmp");
        else if (!is_contained({"cuda", "cudart", "cudart_static", "cudadevrt", "culibos", "nvToolsExt"}, name))
          made_.inputs.push_back({"-l" + name.str(), language::linked});
    });
    add("Xlinker linker-options", takes::value, [this](StringRef list) {
      for (const StringRef flag : split_at(list, ", "))
        made_.for_linker.insert(made_.for_linker.end(), {"-Xlinker", flag.str()});
    });
  }

  static language language_of(StringRef extension) {
    if (extension == ".cu") return language::cuda;
    if (extension == ".c") return language::c;
    return is_contained({".cpp", ".cc", ".cxx", ".c++", ".C"}, extension) ? language::cpp : language::linked;
  }

  bool is_true(StringRef value) {
    if (value != "true" && value != "false") problem_ = "'" + value.str() + "' should be 'true' or 'false'";
    return value == "true";
  }

  /// The headers need C++14.
  void set_standard(StringRef name) {
    const bool is_old =
        name.ends_with("++98") || name.ends_with("++03") || name.ends_with("++11") || name.ends_with("++0x");
    if (name.contains("++")) made_.standard = is_old ? "c++14" : name;
  }

  void pass_to_compiler(StringRef flag) {
    if (flag.consume_front("-std=")) return set_standard(flag);
    if (flag.starts_with("-ffile-prefix-map=") || flag.starts_with("-fdebug-prefix-map="))
      made_.prefix_map.emplace_back(flag.split('=').second.split('='));
    // These would change the kernels' arithmetic, or instrument them.
    const bool is_hosts = flag.starts_with("-O") || flag.starts_with("-g") || flag.contains("math") ||
                          flag.starts_with("-ffp") || flag.starts_with("-fsanitize") || flag.starts_with("-flto") ||
                          flag.contains("coverage") || flag == "-pg";
    (is_hosts ? made_.for_host : made_.everywhere).emplace_back(flag);
    made_.for_linker.emplace_back(flag);
  }

  void read_options(StringRef path) {
    const auto file = MemoryBuffer::getFile(path);
    if (!file || ++files_read_ > 100) {
      problem_ = "cannot read the options in '" + path.str() + "'";
      return;
    }
    BumpPtrAllocator memory;
    StringSaver saver(memory);
    SmallVector<const char*> found;
    cl::TokenizeGNUCommandLine((*file)->getBuffer(), saver, found);
    rest_.insert(rest_.begin(), found.begin(), found.end());
  }

  std::string next() {
    std::string word = rest_.front();
    rest_.erase(rest_.begin());
    return word;
  }

  /// Returns whether the word is one of the table's.
  bool take_known(StringRef word) {
    const StringRef bare = word.ltrim('-');
    const auto [name, value] = bare.split('=');
    for (const option& one : table_) {
      if (!is_contained(split_at(one.names, " "), one.argument == takes::nothing ? bare : name)) continue;
      const bool is_separate = one.argument != takes::nothing && name == bare;
      if (is_separate && rest_.empty())
        problem_ = "'" + word.str() + "' needs a value";
      else
        one.apply(is_separate ? next() : value.str());
      return true;
    }
    for (const option& one : table_)
      if (one.argument == takes::joined && word.size() > 2 && word[1] == one.names[0]) {
        one.apply(word.drop_front(2));
        return true;
      }
    return false;
  }

  void take(const std::string& word) {
    const StringRef text = word;
    if (!text.starts_with("-"))
      made_.inputs.push_back({word, language_of(sys::path::extension(text))});
    else if (take_known(text))
      return;
    else if (text.size() > 1 && (StringRef("OfWmg").contains(text[1]) || text == "-pthread" || text == "-pg"))
      pass_to_compiler(text);
    else
      problem_ = "unknown option '" + word + "'; pass one for the host's compiler with -Xcompiler";
  }

  words rest_;
  std::vector<option> table_;
  options made_;
  std::optional<language> forced_;
  bool has_architecture_ = false;
  unsigned files_read_ = 0;
  std::string problem_;
};

} // namespace

Expected<options> parse_options(words arguments) { return parser(std::move(arguments)).run(); }

} // namespace ferry::cuda
