#include "checks/Checks.h"
#include "import/Globals.h"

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

static bool allocates(StringRef Name) {
  return Name.starts_with("_Znw") || Name.starts_with("_Zna") ||
         Name.starts_with("_Zdl") || Name.starts_with("_Zda") ||
         is_contained({"malloc", "calloc", "realloc", "free", "aligned_alloc"},
                      Name);
}

static std::string describeCall(const Kernel &K, const CallBase &Call) {
  if (Call.isInlineAsm())
    return "the host's inline assembly cannot run on a device";
  const Function *Callee = Call.getCalledFunction();
  if (!Callee)
    return "no function that this call could reach is visible in this file";
  StringRef Name = Callee->getName();
  if (Name == TryName)
    return "'try' and 'catch' cannot run on a device; a kernel's exception "
           "reaches the host as a ferry::error";
  if (Callee->isTargetIntrinsic())
    return ("the host's instruction '" + Name + "' cannot run on a device")
        .str();
  if (Callee->isIntrinsic() || Name.starts_with("ferry.") ||
      primitiveNamed(Name))
    return {};
  if (allocates(Name))
    return "a kernel cannot allocate or free memory, or resize a container";
  if (Name.starts_with("__cxa_guard"))
    return "a static variable that is initialised at run time cannot be "
           "declared in a kernel";
  std::string Text = "'" + readableName(Name) + "' cannot run on a device";
  const GlobalValue *Host = findGlobal(K, Name);
  if (Host && !Host->isDeclaration())
    return Text + ": it takes a variable number of arguments";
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
    return Ty->isFloatingPointTy() && !Ty->isFloatTy() && !Ty->isDoubleTy();
  };
  if (IsExotic(&I) || any_of(I.operands(), IsExotic))
    return "'long double' and other floating-point types than 'float' and "
           "'double' cannot run on a device";
  for (const Value *Operand : I.operands())
    if (const auto *G = dyn_cast<GlobalVariable>(Operand);
        G && G->isThreadLocal())
      return "the thread_local variable '" + demangle(G->getName()) +
             "' does not exist on a device";
  if (const auto *Variable = dyn_cast<AllocaInst>(&I);
      Variable && !isa<ConstantInt>(Variable->getArraySize()))
    return "an array of variable length cannot live on a device";
  if (isa<IndirectBrInst>(I))
    return "a computed 'goto' cannot run on a device";
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return describeCall(K, *Call);
  return {};
}

void ferry::checkHostOnlyCode(Kernel &K) {
  // The optimiser drops the lines of some instructions; prefer one that has
  // one.
  const Instruction *Culprit = nullptr;
  for (const Instruction &I : instructions(K.entry())) {
    if (describe(K, I).empty())
      continue;
    bool HasLine = K.Source.S.userFrame(I.getDebugLoc());
    if (!Culprit || HasLine)
      Culprit = &I;
    if (HasLine)
      break;
  }
  if (Culprit)
    K.error(Culprit, describe(K, *Culprit));
}
