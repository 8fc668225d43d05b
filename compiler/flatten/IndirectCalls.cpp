// A kernel sees function pointers and vtable pointers as host addresses, so an
// indirect call becomes a comparison with the address of each possible target.

#include "flatten/Flatten.h"
#include "import/Globals.h"
#include "import/Import.h"
#include "import/Rewrites.h"
#include "import/SharedCode.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace ferry;

namespace {

struct Target {
  /// The function's address, or an address point of a vtable that holds it.
  Constant *Key;
  Function *Callee;
};

bool isVTable(const GlobalVariable &G) {
  return G.getName().starts_with("_ZTV") && G.hasDefinitiveInitializer();
}

/// The vtable pointer that a virtual call's target is loaded from, and the
/// offset of its slot.
std::pair<Value *, int64_t> virtualSlot(CallInst &Call) {
  auto *Load = dyn_cast<LoadInst>(Call.getCalledOperand());
  if (!Load || !Load->hasMetadata(VirtualSlotMetadata))
    return {};
  APInt Offset(64, 0);
  Value *Table = Load->getPointerOperand()->stripAndAccumulateConstantOffsets(
      Call.getDataLayout(), Offset, true);
  return {Table, Offset.getSExtValue()};
}

/// Each address point follows an offset and a type_info, and starts a run of
/// functions.
void addVirtualTargets(Kernel &K, GlobalVariable &Table, int64_t Slot,
                       FunctionType *Ty, SmallVectorImpl<Target> &Targets) {
  const DataLayout &DL = K.layout();
  auto FunctionAt = [&](int64_t Offset) {
    Constant *Word = ConstantFoldLoadFromConst(
        Table.getInitializer(), Table.getType(), APInt(64, Offset), DL);
    return Word ? dyn_cast<Function>(Word->stripPointerCastsAndAliases())
                : nullptr;
  };
  auto Size = int64_t(DL.getTypeAllocSize(Table.getValueType()));
  for (int64_t Point = 16; Point + Slot < Size; Point += 8) {
    Function *Callee = FunctionAt(Point + Slot);
    if (FunctionAt(Point) && !FunctionAt(Point - 8) && Callee &&
        Callee->getFunctionType() == Ty)
      Targets.push_back(
          {ConstantExpr::getGetElementPtr(
               Type::getInt8Ty(K.context()), &Table,
               ConstantInt::get(Type::getInt64Ty(K.context()), Point)),
           Callee});
  }
}

class Expander {
public:
  explicit Expander(Kernel &K) : K(K) {}
  void expandAll();

private:
  SmallVector<Target> findTargets(CallInst &Call);
  bool runsOnDevice(Function &F);
  void expand(CallInst &Call);

  Kernel &K;
};

} // namespace

/// A candidate may have nothing to do with the kernel but its type, so one that
/// calls the host is no error: it only fails if it is really called.
bool Expander::runsOnDevice(Function &F) {
  importCallees(K, F);
  SetVector<Function *> Reached;
  Reached.insert(&F);
  for (size_t I = 0; I < Reached.size(); ++I) {
    Function &Next = *Reached[I];
    if (Next.getName() == "ferry.try" ||
        (Next.isDeclaration() && !Next.isIntrinsic() &&
         !Next.getName().starts_with("ferry.") &&
         !primitiveNamed(Next.getName())))
      return false;
    for (CallInst *Call : collect<CallInst>(Next))
      if (Function *Callee = Call->getCalledFunction())
        Reached.insert(Callee);
  }
  return true;
}

SmallVector<Target> Expander::findTargets(CallInst &Call) {
  FunctionType *Ty = Call.getFunctionType();
  SmallVector<Target> Targets;
  StringSet<> Seen;
  for (Module *M : visibleModules(K))
    if (auto [Table, Slot] = virtualSlot(Call); Table) {
      for (GlobalVariable &G : M->globals())
        if (isVTable(G) && Seen.insert(G.getName()).second)
          addVirtualTargets(K, G, Slot, Ty, Targets);
    } else {
      for (Function &F : *M)
        if (F.getFunctionType() == Ty && isAddressTaken(F) &&
            Seen.insert(F.getName()).second)
          Targets.push_back({&F, &F});
    }
  for (Target &T : Targets)
    T = {importConstant(K, T.Key), cast<Function>(importConstant(K, T.Callee))};

  // A function of the C library runs on the device only as a direct call.
  for (Target &T : Targets)
    if (T.Callee->isDeclaration() && !T.Callee->getName().starts_with("_Z") &&
        !Ty->isVarArg()) {
      Function *Wrapper = Function::Create(Ty, Function::InternalLinkage,
                                           "ferry.wrapper", *K.M);
      IRBuilder<> B(BasicBlock::Create(K.context(), "", Wrapper));
      SmallVector<Value *> Args(make_pointer_range(Wrapper->args()));
      Value *Result = B.CreateCall(T.Callee, Args);
      B.CreateRet(Result->getType()->isVoidTy() ? nullptr : Result);
      replaceLibraryCalls(K, *Wrapper);
      T.Callee = Wrapper;
    }
  // With no good target at all, the bad ones stay, to be reported.
  auto IsBad = [&](const Target &T) { return !runsOnDevice(*T.Callee); };
  if (!all_of(Targets, IsBad))
    erase_if(Targets, IsBad);
  return Targets;
}

void Expander::expand(CallInst &Call) {
  SmallVector<Target> Targets = findTargets(Call);
  // checkHostOnlyCode() reports it, if it can still be reached by then.
  if (Targets.empty())
    return;
  Value *Table = virtualSlot(Call).first;
  Value *Key = Table ? Table : Call.getCalledOperand();

  BasicBlock *Block = Call.getParent();
  BasicBlock *After = Block->splitBasicBlock(&Call);
  Block->getTerminator()->eraseFromParent();
  PHINode *Result = nullptr;
  if (!Call.getType()->isVoidTy())
    Result =
        PHINode::Create(Call.getType(), Targets.size(), "", After->begin());
  IRBuilder<> B(Block);
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  for (const Target &T : Targets) {
    auto *Match =
        BasicBlock::Create(K.context(), "", Block->getParent(), After);
    auto *Next = BasicBlock::Create(K.context(), "", Block->getParent(), After);
    B.CreateCondBr(B.CreateICmpEQ(Key, T.Key), Match, Next);
    B.SetInsertPoint(Match);
    Value *Direct = B.CreateCall(T.Callee, SmallVector<Value *>(Call.args()));
    if (Result)
      Result->addIncoming(Direct, Match);
    B.CreateBr(After);
    B.SetInsertPoint(Next);
  }
  K.fail(B, "the target of this call is not visible here, or cannot run on a "
            "device");
  replaceAndErase(&Call, Result);
}

void Expander::expandAll() {
  SetVector<Function *> Reached;
  Reached.insert(&K.entry());
  for (size_t I = 0; I < Reached.size(); ++I) {
    Function &F = *Reached[I];
    importCallees(K, F);
    for (CallInst *Call : collect<CallInst>(F))
      if (Call->isIndirectCall())
        expand(*Call);
    for (CallInst *Call : collect<CallInst>(F))
      if (Function *Callee = Call->getCalledFunction();
          Callee && !Callee->isDeclaration())
        Reached.insert(Callee);
  }
}

void ferry::expandIndirectCalls(Kernel &K) {
  if (any_of(collect<CallInst>(K.entry()), [](CallInst *Call) {
        Function *Callee = Call->getCalledFunction();
        return Callee ? !Callee->isDeclaration() : Call->isIndirectCall();
      }))
    Expander(K).expandAll();
}
