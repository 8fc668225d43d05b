#include "checks/Checks.h"
#include "import/Globals.h"
#include "support/Calls.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace ferry;

/// The name without its parameters.
static std::string readableName(StringRef Symbol) {
  ItaniumPartialDemangler Demangler;
  std::string Mangled = Symbol.str();
  if (Demangler.partialDemangle(Mangled.c_str()) || !Demangler.isFunction())
    return Mangled;
  std::unique_ptr<char, decltype(&std::free)> Name(
      Demangler.getFunctionName(nullptr, nullptr), &std::free);
  return Name.get();
}

/// What to write in place of one of the host's functions; empty if nothing.
static StringRef adviceFor(StringRef Name) {
  if (is_contained({"rand", "rand_r", "srand", "random", "srandom", "drand48",
                    "erand48", "lrand48", "mrand48", "srand48"},
                   Name) ||
      Name.starts_with("std::random_device"))
    return "give each item an engine from <random>, seeded with its index";
  if (Name.contains("stringstream") || Name.contains("basic_ios") ||
      Name.contains("ios_base") || Name.starts_with("std::locale") ||
      is_contained({"sprintf", "snprintf", "vsnprintf"}, Name))
    return "use 'std::to_string' or 'std::to_chars' for integers, or 'printf'";
  if (Name.contains("ostream") || Name.contains("operator<<") ||
      is_contained({"puts", "putchar", "fprintf", "fputs"}, Name))
    return "use 'printf', or guard it with '!ferry::on_device()'";
  if (Name.starts_with("strto") || Name.starts_with("ato") ||
      Name == "std::from_chars")
    return "read integers with 'std::from_chars', and other numbers on the "
           "host";
  if (Name == "qsort" || Name == "bsearch")
    return "use 'std::sort' and 'std::lower_bound'";
  if (Name.starts_with("str"))
    return "use the members of 'std::string_view'";
  if (Name.starts_with("pthread_mutex"))
    return "use 'ferry::mutex'";
  if (Name.contains("exception_ptr") || Name.ends_with("_exception"))
    return "an exception cannot outlive its handlers there";
  if (Name.ends_with("clock::now") || Name == "time" || Name == "clock")
    return "time the launch on the host";
  return {};
}

static std::string describeCall(const Kernel &K, const CallBase &Call) {
  if (Call.isInlineAsm())
    return K.Source.IsCuda
               ? "inline PTX is not supported; use CUDA's functions"
               : "the host's inline assembly cannot run on a device";
  const Function *Callee = Call.getCalledFunction();
  if (!Callee)
    return "no function that this call could reach is visible in this file";
  StringRef Name = Callee->getName();
  if (Callee->isTargetIntrinsic() && K.Source.IsCuda)
    return ("NVIDIA's instruction '" + Name + "' is not supported").str();
  if (Callee->isTargetIntrinsic())
    return ("the host's instruction '" + Name + "' cannot run on a device")
        .str();
  if (!isHostFunction(*Callee))
    return {};
  if (Name.starts_with("__cxa_guard"))
    return "a static variable that is initialised at run time cannot be "
           "declared in a kernel; make it constexpr, or capture it";
  if (Name == "__errno_location")
    return "'errno' does not exist on a device, so 'std::stoi' and its like "
           "cannot run there; read integers with 'std::from_chars'";
  if (Name.contains("__to_xstring"))
    return "'std::to_string' cannot format floating point on a device; use "
           "'printf', or format it on the host";
  std::string Readable = readableName(Name);
  std::string Text = "'" + Readable + "' cannot run on a device";
  if (StringRef Advice = adviceFor(Readable); !Advice.empty())
    return Text + "; " + Advice.str();
  const GlobalValue *Host = findGlobal(K, Name);
  if (Host && !Host->isDeclaration())
    return Text +
           ": it takes a variable number of arguments; use a parameter pack";
  if (K.Source.IsCuda)
    return Text + ": its definition is not in this file; if another has it, "
                  "compile both with -rdc=true, and link them";
  // The C and C++ libraries cannot be imported.
  if (!Name.starts_with("_Z") || StringRef(Text).starts_with("'std::"))
    return Text + ": its definition is not visible in this file";
  return Text + ": its definition is not visible in this file; share it with "
                "CMake's ferry_share_functions(), or with "
                "-fplugin-arg-ferry-export and -fplugin-arg-ferry-import";
}

static std::string describe(const Kernel &K, const Instruction &I) {
  auto IsExotic = [](const Value *V) {
    Type *Ty = V->getType()->getScalarType();
    return Ty->isFloatingPointTy() && Ty->getScalarSizeInBits() > 64;
  };
  if (IsExotic(&I) || any_of(I.operands(), IsExotic))
    return "'long double' and '__float128' cannot run on a device; use "
           "'double'";
  for (const Value *Operand : I.operands())
    if (const auto *G = dyn_cast<GlobalVariable>(Operand);
        G && G->isThreadLocal())
      return "the thread_local variable '" + demangle(G->getName()) +
             "' does not exist on a device; use a local variable, or capture a "
             "reference to it";
  if (isa<IndirectBrInst>(I))
    return "a computed 'goto' cannot run on a device; use a 'switch'";
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return describeCall(K, *Call);
  return {};
}

void ferry::checkHostOnlyCode(Kernel &K) {
  // The optimiser drops the lines of some instructions; prefer one that has
  // one.
  const Instruction *Culprit = nullptr;
  for (const Instruction *I : collect(K)) {
    if (describe(K, *I).empty())
      continue;
    bool HasLine = K.Source.S.userFrame(I->getDebugLoc());
    if (!Culprit || HasLine)
      Culprit = I;
    if (HasLine)
      break;
  }
  if (Culprit)
    K.error(Culprit, describe(K, *Culprit));
}
