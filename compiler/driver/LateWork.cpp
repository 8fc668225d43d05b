#include "driver/LateWork.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

/// The runtime's functions that give a device work to do.
static bool givesWork(const Function &F) {
  StringRef Name = F.getName();
  return Name.starts_with("_ZN5ferry6detail14enqueue_kernelE") ||
         Name.starts_with("_ZN5ferry6detail12enqueue_copyE");
}

static bool isDestructor(const Function &F) {
  ItaniumPartialDemangler Demangler;
  std::string Symbol = F.getName().str();
  if (Demangler.partialDemangle(Symbol.c_str()) || !Demangler.isCtorOrDtor())
    return false;
  std::unique_ptr<char, decltype(&std::free)> Name(
      Demangler.getFunctionBaseName(nullptr, nullptr), &std::free);
  return Name && *Name == '~';
}

static bool registersExitHandler(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee &&
         is_contained({"atexit", "__cxa_atexit", "on_exit"}, Callee->getName());
}

/// Whether F's result is registered as an exit handler.
static bool isConvertedForExit(const Function &F) {
  return any_of(F.users(), [](const User *Conversion) {
    return any_of(Conversion->users(), [](const User *Next) {
      return isa<CallBase>(Next) && registersExitHandler(*cast<CallBase>(Next));
    });
  });
}

/// An object of any class may be static, in this file or in another.
static bool hasLateWork(Module &M) {
  SetVector<Function *> Workers;
  for (Function &F : M)
    if (givesWork(F))
      Workers.insert(&F);
  for (size_t I = 0; I < Workers.size(); ++I) {
    if (isDestructor(*Workers[I]))
      return true;
    // `atexit([] { ... })` gets its function from a conversion.
    if (isConvertedForExit(*Workers[I]))
      return true;
    for (Use &U : Workers[I]->uses()) {
      auto *User = dyn_cast<Instruction>(U.getUser());
      auto *Call = dyn_cast_or_null<CallBase>(User);
      if (Call && registersExitHandler(*Call))
        return true;
      // A function that only takes the address may pass it to one that calls.
      if (User)
        Workers.insert(User->getFunction());
    }
  }
  return false;
}

void ferry::announceLateWork(Module &M) {
  if (!hasLateWork(M))
    return;
  IRBuilder<> B(M.getContext());
  auto *Handle =
      cast<GlobalValue>(M.getOrInsertGlobal("__dso_handle", B.getInt8Ty()));
  Handle->setVisibility(GlobalValue::HiddenVisibility);
  Function *Start =
      Function::Create(FunctionType::get(B.getVoidTy(), false),
                       Function::InternalLinkage, "ferry.late_work", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Start));
  B.CreateCall(M.getOrInsertFunction("ferry_keep_drivers_for_destructors",
                                     B.getVoidTy(), B.getPtrTy()),
               {Handle});
  B.CreateRetVoid();
  constexpr int DefaultPriority = 65535;
  appendToGlobalCtors(M, Start, DefaultPriority);
}
