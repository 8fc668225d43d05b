#include "import/Rewrites.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace ferry;

/// Calls that instrument the host's code, or guard its static variables.
static bool isInstrumentation(const CallBase &Call) {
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

static bool catchesExceptions(const InvokeInst &Invoke) {
  const LandingPadInst *Pad = Invoke.getLandingPadInst();
  if (!Pad || !Pad->getNumClauses())
    return false;
  // A `noexcept` function catches everything too, to terminate.
  SmallSetVector<const BasicBlock *, 8> Blocks;
  Blocks.insert(Pad->getParent());
  for (size_t I = 0; I < Blocks.size(); ++I) {
    if (any_of(*Blocks[I], [](const Instruction &Call) {
          return calleeName(&Call) == "__cxa_begin_catch";
        }))
      return true;
    insertAll(Blocks, successors(Blocks[I]));
  }
  return false;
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

/// Clang loads a virtual function from the vtable that the call's own `this`
/// starts with. Optimisation blurs that pattern, so it is noted at once.
static void markVirtualCall(CallInst &Call) {
  auto *Slot = dyn_cast<LoadInst>(Call.getCalledOperand());
  auto *Element =
      Slot ? dyn_cast<GetElementPtrInst>(Slot->getPointerOperand()) : nullptr;
  auto *Table =
      Element ? dyn_cast<LoadInst>(Element->getPointerOperand()) : nullptr;
  if (Table && Element->hasAllConstantIndices() &&
      is_contained(Call.args(), Table->getPointerOperand()))
    Slot->setMetadata(VirtualSlotMetadata, MDNode::get(Call.getContext(), {}));
}

void ferry::stripHostResidue(Kernel &K, Function &F) {
  for (InvokeInst *Invoke : collect<InvokeInst>(F)) {
    // The standard library's handlers only clean up and throw again.
    if (K.Source.S.userFrame(Invoke->getDebugLoc()) &&
        catchesExceptions(*Invoke)) {
      IRBuilder<> B(Invoke);
      callOperation(B, "ferry.try", Effect::Opaque, B.getVoidTy(), {});
    }
    changeToCall(Invoke);
  }

  copyByValueArguments(F);
  // `restrict` and `dereferenceable` go too: they speak of one thread.
  F.setAttributes({});
  F.setConvergent();
  F.setDoesNotThrow();
  // Some drivers put their first variable at address 0.
  F.addFnAttr(Attribute::NullPointerIsValid);
  // Keeps work on a float's bits in integers: a GPU's `fabs` changes a NaN's.
  F.addFnAttr(Attribute::NoImplicitFloat);

  for (Instruction *I : collect(F)) {
    I->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    auto *Call = dyn_cast<CallInst>(I);
    if (!Call) {
      // UBSan's checks: take the branch on which they pass.
      if (auto *Branch = dyn_cast<BranchInst>(I);
          Branch && Branch->isConditional() &&
          Branch->hasMetadata(LLVMContext::MD_nosanitize))
        Branch->setCondition(ConstantInt::getTrue(K.context()));
      continue;
    }
    if (dropEmptyAssembly(*Call))
      continue;
    // The public function too, so that what it rules out is never copied.
    auto P = calleeName(Call) == "_ZN5ferry9on_deviceEv" ? Primitive::on_device
                                                         : primitiveOf(Call);
    if (isInstrumentation(*Call)) {
      replaceAndErase(Call, Call->use_empty()
                                ? nullptr
                                : PoisonValue::get(Call->getType()));
    } else if (P == Primitive::on_device || P == Primitive::single_item) {
      replaceAndErase(
          Call,
          ConstantInt::getBool(K.context(), P == Primitive::on_device ||
                                                K.Shape == GroupShape::Single));
    } else if (P == Primitive::indices_per_item) {
      replaceAndErase(
          Call, ConstantInt::get(Call->getType(), K.Form.indices_per_item));
    } else if (!isa<IntrinsicInst>(Call)) {
      markVirtualCall(*Call);
      Call->setAttributes({});
      Call->setTailCallKind(CallInst::TCK_None);
      if (P == Primitive::inner_begin || P == Primitive::inner_end) {
        // Each inner loop keeps one way in and one way out.
        Call->setCannotDuplicate();
        Call->setCannotMerge();
      }
    }
  }
  removeUnreachableBlocks(F);
}
