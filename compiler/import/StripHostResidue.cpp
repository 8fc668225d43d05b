#include "import/Rewrites.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace ferry;

bool ferry::isInstrumentation(const CallBase &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
  case Intrinsic::invariant_start:
  case Intrinsic::invariant_end:
  case Intrinsic::experimental_noalias_scope_decl:
  case Intrinsic::prefetch:
  case Intrinsic::var_annotation:
    return true;
  default:
    StringRef Name = calleeName(&Call);
    return isa<InstrProfInstBase>(Call) || Name == "llvm.fake.use" ||
           Name.starts_with("__ubsan_handle") ||
           Name.starts_with("__sanitizer_") || Name.starts_with("__asan_") ||
           Name.starts_with("__cyg_profile");
  }
}

/// Assembly without instructions is a comment, or hides a value from the host's
/// optimiser. Returns whether Call was such a one.
static bool dropEmptyAssembly(CallInst &Call) {
  auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
  if (!Assembly)
    return false;
  StringRef Text = StringRef(Assembly->getAsmString()).trim();
  if (!Text.empty() && (!Text.starts_with("#") || Text.contains('\n')))
    return false;
  // A result must be the one value that went in.
  if (!Call.getType()->isVoidTy() &&
      (Call.arg_size() != 1 ||
       Call.getArgOperand(0)->getType() != Call.getType()))
    return false;
  replaceAndErase(&Call, Call.use_empty() ? nullptr : Call.getArgOperand(0));
  return true;
}

/// Makes the callee copy what it takes by value, so that the copy is one of its
/// own variables.
static void copyByValueArguments(Function &F) {
  IRBuilder<> B(&*startOf(F));
  B.SetCurrentDebugLocation({});
  for (Argument &Arg : F.args())
    if (Type *Ty = Arg.getParamByValType()) {
      AllocaInst *Copy = B.CreateAlloca(Ty);
      Copy->setAlignment(
          std::max(Copy->getAlign(), Arg.getParamAlign().valueOrOne()));
      Arg.replaceAllUsesWith(Copy);
      B.CreateMemCpy(Copy, Copy->getAlign(), &Arg, Arg.getParamAlign(),
                     sizeOf(*Copy));
    }
}

/// Takes the branch on which each of UBSan's checks passes.
static void passSanitizerChecks(Function &F) {
  for (BranchInst *Branch : collect<BranchInst>(F))
    if (Branch->isConditional() &&
        Branch->hasMetadata(LLVMContext::MD_nosanitize))
      Branch->setCondition(ConstantInt::getTrue(F.getContext()));
}

/// libstdc++ updates its counts without atomics while the process has only one
/// thread. A kernel always has many.
static void denySingleThread(Function &F) {
  for (LoadInst *Load : collect<LoadInst>(F))
    if (auto *G = dyn_cast<GlobalVariable>(Load->getPointerOperand());
        G && G->getName() == "__libc_single_threaded")
      replaceAndErase(Load, Constant::getNullValue(Load->getType()));
}

void ferry::stripHostResidue(Function &F) {
  denySingleThread(F);
  passSanitizerChecks(F);
  copyByValueArguments(F);

  // `restrict` and `dereferenceable` go too: they speak of one thread.
  F.setAttributes({});
  F.setConvergent();
  F.setDoesNotThrow();
  // OpenCL lets a driver put a variable at address 0.
  F.addFnAttr(Attribute::NullPointerIsValid);

  for (Instruction &I : instructions(F))
    I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  for (CallInst *Call : collect<CallInst>(F)) {
    if (dropEmptyAssembly(*Call))
      continue;
    if (isInstrumentation(*Call)) {
      replaceAndErase(Call, Call->use_empty()
                                ? nullptr
                                : PoisonValue::get(Call->getType()));
    } else if (!isa<IntrinsicInst>(Call)) {
      Call->setAttributes({});
      Call->setTailCallKind(CallInst::TCK_None);
    }
  }
}
