#include "cuda/Retarget.h"

#include "cuda/DefineEdges.h"

#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;
using namespace ferry;

SmallVector<Function *> ferry::findCudaKernels(Module &M) {
  // Clang 19 lists them, and Clang 22 gives them a calling convention.
  SmallPtrSet<const Constant *, 16> Listed;
  if (NamedMDNode *Notes = M.getNamedMetadata("nvvm.annotations"))
    for (const MDNode *Note : Notes->operands())
      if (Note->getOperand(1).equalsStr("kernel"))
        Listed.insert(
            mdconst::dyn_extract_or_null<Constant>(Note->getOperand(0)));
  SmallVector<Function *> Kernels;
  for (Function &F : M)
    if (!F.isDeclaration() &&
        (F.getCallingConv() == CallingConv::PTX_Kernel || Listed.contains(&F)))
      Kernels.push_back(&F);
  return Kernels;
}

/// A grid may be launched in pieces, so a block's place is that of its piece
/// too.
static Value *readRegister(IRBuilderBase &B, StringRef Name) {
  auto [Register, Letter] = Name.split('.');
  const unsigned Axis = StringRef("xyz").find(Letter);
  auto LaunchValue = [&](unsigned Slot) {
    return B.CreateTrunc(callPrimitive(B, Primitive::launch_value,
                                       B.getInt64Ty(),
                                       {B.getInt32(Slot + Axis)}),
                         B.getInt32Ty());
  };
  if (Register == "tid")
    return callForAxis(B, Primitive::local_id, Axis);
  if (Register == "ntid")
    return callForAxis(B, Primitive::local_size, Axis);
  if (Register == "nctaid")
    return LaunchValue(rt::launch_total);
  if (Register == "ctaid")
    return B.CreateAdd(callForAxis(B, Primitive::group_id, Axis),
                       LaunchValue(rt::launch_origin), "", /*HasNUW=*/true,
                       /*HasNSW=*/true);
  return nullptr;
}

/// Null if the call stays.
static Value *replacementFor(CallInst &Call) {
  IRBuilder<> B(&Call);
  StringRef Name = calleeName(&Call);
  if (Name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return readRegister(B, Name);
  if (Name == "llvm.nvvm.barrier0" ||
      Name == "llvm.nvvm.barrier.cta.sync.aligned.all")
    return callPrimitive(B, Primitive::barrier, B.getVoidTy());
  if (Name == "ferry.cuda.increment" || Name == "ferry.cuda.decrement")
    return B.CreateAtomicRMW(Name.ends_with("increment")
                                 ? AtomicRMWInst::UIncWrap
                                 : AtomicRMWInst::UDecWrap,
                             Call.getArgOperand(0), Call.getArgOperand(1),
                             Align(4), AtomicOrdering::Monotonic);
  return nullptr;
}

static void moveToGenericSpace(GlobalVariable &Old) {
  // The host may write a `__constant__`.
  bool IsConstant = Old.isConstant() && !Old.isExternallyInitialized();
  auto *New = new GlobalVariable(
      *Old.getParent(), Old.getValueType(), IsConstant, Old.getLinkage(),
      Old.hasInitializer() ? Old.getInitializer() : nullptr);
  New->setAlignment(Old.getAlign());
  New->setSection(Old.getSection());
  New->takeName(&Old);
  Old.replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(New, Old.getType()));
  Old.eraseFromParent();
}

/// Every `extern __shared__` array starts where the launch's `local<T>` does.
static void redirectDynamicShared(GlobalVariable &Array) {
  Module &M = *Array.getParent();
  IRBuilder<> B(M.getContext());
  Constant *Holder = M.getOrInsertGlobal(
      SharedMemoryName, StructType::get(B.getPtrTy(), B.getInt64Ty()));
  convertUsersOfConstantsToInstructions({&Array});
  DenseMap<Function *, Value *> Starts;
  for (Use &U : make_early_inc_range(Array.uses()))
    if (auto *By = dyn_cast<Instruction>(U.getUser())) {
      Value *&Start = Starts[By->getFunction()];
      B.SetInsertPoint(afterVariables(*By->getFunction()));
      if (!Start)
        Start = B.CreateLoad(B.getPtrTy(), Holder);
      // Clang casts each use to a generic pointer.
      replaceAndErase(cast<AddrSpaceCastInst>(By), Start);
    }
}

void ferry::retarget(Module &M) {
  // Clang has given all types the host's layout.
  M.setDataLayout("e-i64:64-i128:128-n8:16:32:64");
  for (GlobalVariable &G : make_early_inc_range(M.globals())) {
    if (G.getName().starts_with("llvm.") || G.getAddressSpace() == 0)
      continue;
    if (G.getAddressSpace() != LocalSpace)
      moveToGenericSpace(G);
    else if (G.isDeclaration())
      redirectDynamicShared(G);
  }
  for (Function &F : M) {
    F.setCallingConv(CallingConv::C);
    if (F.getName().starts_with("ferry.builtin."))
      setEffect(F, Effect::Pure);
    else if (F.getName().starts_with(ThreadOperationPrefix))
      setEffect(F, Effect::Collective);
    for (CallInst *Call : collect<CallInst>(F))
      if (Value *Result = replacementFor(*Call))
        replaceAndErase(Call, Result);
    defineEdgeCases(F);
  }
}
