#include "flatten/KeptFunctions.h"

#include "import/Rewrites.h"
#include "support/Calls.h"
#include "support/GroupScope.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace ferry;

static constexpr StringLiteral KeptAttribute = "ferry.kept";

// These three count instructions.
/// A kernel that is no larger with all its calls inlined keeps none for size.
static constexpr double SmallKernel = 12000;
/// A call costs little beside a function of this size,
static constexpr double LargeFunction = 150;
/// which is kept if further copies would add more than this.
static constexpr double MostRepeatedCode = 1500;

/// In any kernel, further copies of a function's variables may take so many
/// bytes.
static constexpr double MostRepeatedMemory = 16 << 10;

void ferry::keep(Function &F) { F.addFnAttr(KeptAttribute); }
bool ferry::isKept(const Function &F) {
  return F.hasFnAttribute(KeptAttribute);
}

/// Leaves out what inlining removes.
static double ownSize(Function &F) {
  return double(count_if(instructions(F), [](Instruction &I) {
    return !isa<AllocaInst, ReturnInst>(I) && !hasBody(I);
  }));
}

KeepingPolicy::KeepingPolicy(ArrayRef<CallGroup> Groups) {
  auto ForEachCallee = [](const CallGroup &Group, auto Visit) {
    for (Function *F : Group.Functions)
      for (CallInst *Call : collect<CallInst>(*F))
        if (hasBody(*Call) &&
            !is_contained(Group.Functions, Call->getCalledFunction()))
          Visit(Call->getCalledFunction());
  };
  Copies[Groups.back().Functions.front()] = 1;
  double Size = 0;
  for (const CallGroup &Group : reverse(Groups)) {
    double Own = 0;
    for (Function *F : Group.Functions)
      Own += isKept(*F) ? 1 : Copies.lookup(F);
    for (Function *F : Group.Functions)
      Size += Own * ownSize(*F);
    ForEachCallee(Group, [&](Function *Callee) { Copies[Callee] += Own; });
  }
  IsLargeKernel = Size > SmallKernel;
}

/// No other thread sees a function's own variables.
static bool isVolatileBetweenThreads(const Instruction &I) {
  const Value *Pointer = getLoadStorePointerOperand(&I);
  return I.isVolatile() &&
         !(Pointer && isa<AllocaInst>(getUnderlyingObject(Pointer)));
}

/// Whether I means something only beside the rest of the entry point's code.
static bool belongsInEntry(const Kernel &K, Instruction &I) {
  if (K.Source.IsCuda && (threadOperationOf(&I) || isVolatileBetweenThreads(I)))
    return true;
  auto P = primitiveOf(&I);
  return isPin(&I) || isSubGroupCall(&I) || P == Primitive::barrier ||
         P == Primitive::local_memory || P == Primitive::yield ||
         P == Primitive::inner_index || P == Primitive::item_element ||
         (P && isBracket(*P));
}

/// Whether I is an error, unless a caller's constants change or remove it.
static bool mayNeedCaller(Instruction &I) {
  if (isLongDouble(I.getType()))
    return true;
  auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return false;
  if (StringRef Format; calleeName(Call) == PrintName)
    return !getConstantStringInfo(Call->getArgOperand(0), Format);
  Function *Callee = Call->getCalledFunction();
  return Call->isInlineAsm() || (Callee && isHostFunction(*Callee));
}

void KeepingPolicy::decide(Kernel &K, Function &F,
                           ArrayRef<Function *> Sources) const {
  double Further = -1, Size = ownSize(F), Bytes = 0;
  for (Function *Source : Sources)
    Further += Copies.lookup(Source);
  for (AllocaInst *Variable : collect<AllocaInst>(F))
    Bytes += double(sizeOf(*Variable));
  bool RepeatsCode = IsLargeKernel && Size >= LargeFunction &&
                     Size * Further > MostRepeatedCode;
  // With one call, it is better to keep the caller.
  if ((!RepeatsCode && Bytes * Further <= MostRepeatedMemory) ||
      callSitesOf(F).size() < 2)
    return;

  auto All = collect(F);
  auto *Bound =
      find_if(All, [&](Instruction *I) { return belongsInEntry(K, *I); });
  if (Bound != All.end()) {
    if (Size > HugeFunction)
      K.error(*Bound, "this is reached by too many paths of calls; every "
                      "function on the way to a barrier, a lock or a group's "
                      "operation is inlined");
    return;
  }
  bool PrefersInlining =
      any_of(All, [](Instruction *I) { return mayNeedCaller(*I); });
  if (!F.isVarArg() && (!PrefersInlining || Size > SmallKernel))
    keep(F);
}

static bool isPassedAsItIs(Type *Ty) {
  return Ty->isPointerTy() || Ty->isFloatTy() || Ty->isDoubleTy() ||
         (Ty->isIntegerTy() &&
          is_contained({1, 8, 16, 32, 64}, Ty->getIntegerBitWidth()));
}

namespace {

/// Other values pass through variables of the caller. A pointer that is
/// returned is an integer, and so counts as a stored one.
class Signature {
public:
  explicit Signature(Function &Old)
      : Old(Old), B(Old.getContext()), Result(Old.getReturnType()),
        ReturnsInMemory(!Result->isVoidTy() && !isPassedAsItIs(Result)) {}

  void simplify() {
    Function &New = moveBody(Old, newType());
    adaptBody(New);
    for (CallInst *Site : callSitesOf(Old))
      adaptCall(*Site, New);
    Old.deleteBody();
  }

private:
  FunctionType *newType() {
    SmallVector<Type *> Types;
    for (Type *Ty : Old.getFunctionType()->params())
      Types.push_back(isPassedAsItIs(Ty) ? Ty : B.getPtrTy());
    if (ReturnsInMemory)
      Types.push_back(B.getPtrTy());
    Type *Direct = Result->isPointerTy() ? B.getInt64Ty() : Result;
    return FunctionType::get(ReturnsInMemory ? B.getVoidTy() : Direct, Types,
                             false);
  }

  void adaptBody(Function &New) {
    B.SetInsertPoint(afterVariables(New));
    for (auto [Before, After] : zip(Old.args(), New.args()))
      Before.replaceAllUsesWith(isPassedAsItIs(Before.getType())
                                    ? cast<Value>(&After)
                                    : B.CreateLoad(Before.getType(), &After));
    for (ReturnInst *Return : collect<ReturnInst>(New)) {
      B.SetInsertPoint(Return);
      Value *Given = Return->getReturnValue();
      if (ReturnsInMemory) {
        B.CreateStore(Given, New.getArg(Old.arg_size()));
        replaceAndErase(Return, B.CreateRetVoid());
      } else if (Result->isPointerTy()) {
        Return->setOperand(0, B.CreatePtrToInt(Given, B.getInt64Ty()));
      }
    }
  }

  void adaptCall(CallInst &Site, Function &New) {
    B.SetInsertPoint(&Site);
    auto NewVariable = [&](Type *Ty) {
      return IRBuilder<>(&*startOf(*Site.getFunction())).CreateAlloca(Ty);
    };
    SmallVector<Value *> Args(Site.args());
    for (Value *&Arg : Args)
      if (!isPassedAsItIs(Arg->getType())) {
        Value *Given = std::exchange(Arg, NewVariable(Arg->getType()));
        B.CreateStore(Given, Arg);
      }
    if (ReturnsInMemory)
      Args.push_back(NewVariable(Result));
    Value *Got = B.CreateCall(&New, Args);
    if (ReturnsInMemory)
      Got = B.CreateLoad(Result, Args.back());
    else if (Result->isPointerTy())
      Got = B.CreateIntToPtr(Got, Result);
    replaceAndErase(&Site, Got);
  }

  Function &Old;
  IRBuilder<> B;
  Type *Result;
  bool ReturnsInMemory;
};

} // namespace

void ferry::simplifySignatures(Kernel &K) {
  auto Functions = K.functions();
  // The old function may stay, as the address that an indirect call names.
  for (Function *F : drop_end(Functions))
    if (!F->getName().starts_with("ferry_function"))
      Signature(*F).simplify();
}
