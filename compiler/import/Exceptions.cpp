#include "import/Exceptions.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace ferry;

/// Calls a function of stdlib/support/exceptions.cpp.
static Value *callRuntime(IRBuilderBase &B, StringRef Name, Type *Result,
                          ArrayRef<Value *> Args = {}) {
  auto Types = map_to_vector(Args, [](Value *V) { return V->getType(); });
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                          ("ferry_exception_" + Name).str(),
                          FunctionType::get(Result, Types, false)),
                      Args);
}

/// The blocks that follow Start if nothing throws again.
static SetVector<const BasicBlock *> blocksFrom(const BasicBlock &Start) {
  SetVector<const BasicBlock *> Blocks;
  Blocks.insert(&Start);
  for (size_t I = 0; I < Blocks.size(); ++I)
    if (const auto *Invoke = dyn_cast<InvokeInst>(Blocks[I]->getTerminator()))
      Blocks.insert(Invoke->getNormalDest());
    else
      insertAll(Blocks, successors(Blocks[I]));
  return Blocks;
}

/// A library's handler that only cleans up and throws again does not count.
static bool catchesExceptions(const Session &S, const InvokeInst &Invoke) {
  bool HasHandler = false, GoesOn = false;
  for (const BasicBlock *Block : blocksFrom(*Invoke.getUnwindDest())) {
    GoesOn |= isa<ReturnInst>(Block->getTerminator());
    HasHandler |= any_of(*Block, [](const Instruction &Call) {
      return calleeName(&Call) == "__cxa_begin_catch";
    });
  }
  return HasHandler && (GoesOn || S.userFrame(Invoke.getDebugLoc()));
}

static void dropEdges(Kernel &K, Function &F) {
  for (InvokeInst *Invoke : collect<InvokeInst>(F)) {
    if (catchesExceptions(K.Source.S, *Invoke)) {
      IRBuilder<> B(Invoke);
      callOperation(B, TryName, Effect::Opaque, B.getVoidTy(), {});
    }
    changeToCall(Invoke);
  }
}

namespace {

class EdgeLowering {
public:
  EdgeLowering(Kernel &K, Function &F) : K(K), F(F), B(K.context()) {}
  void run();

private:
  bool mustNotUnwind();
  BasicBlock *newExit(bool Fails, const DebugLoc &Loc);
  void testAfter(CallInst &Call, BasicBlock *Handler);
  Value *selectorFor(Value *TypeInfo);
  void lowerPad(LandingPadInst &Pad);

  Kernel &K;
  Function &F;
  IRBuilder<> B;
  SetVector<Value *> CaughtTypes;
};

} // namespace

/// An exception cannot leave the kernel, an inner loop or a hold.
bool EdgeLowering::mustNotUnwind() {
  return &F == &K.entry() || any_of(instructions(F), [](Instruction &I) {
    auto P = primitiveOf(&I);
    return P && isBracket(*P);
  });
}

BasicBlock *EdgeLowering::newExit(bool Fails, const DebugLoc &Loc) {
  auto *Exit = BasicBlock::Create(K.context(), "", &F);
  B.SetInsertPoint(Exit);
  B.SetCurrentDebugLocation(Loc);
  if (Fails)
    K.failAs(B, callRuntime(B, "failure", B.getInt32Ty(),
                            callRuntime(B, "land", B.getPtrTy())));
  else
    B.Insert(returnAnything(F));
  return Exit;
}

void EdgeLowering::testAfter(CallInst &Call, BasicBlock *Handler) {
  // It throws by returning.
  if (Function *Callee = Call.getCalledFunction())
    Callee->removeFnAttr(Attribute::NoReturn);
  BasicBlock *Block = Call.getParent();
  BasicBlock *Rest = Block->splitBasicBlock(Call.getNextNode());
  Block->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Block);
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  B.CreateCondBr(
      callOperation(B, ThrowingName, Effect::Opaque, B.getInt1Ty(), {}),
      Handler, Rest);
}

/// 0 is for no match.
Value *EdgeLowering::selectorFor(Value *TypeInfo) {
  CaughtTypes.insert(TypeInfo);
  return B.getInt32(find(CaughtTypes, TypeInfo) - CaughtTypes.begin() + 1);
}

void EdgeLowering::lowerPad(LandingPadInst &Pad) {
  B.SetInsertPoint(&Pad);
  Value *Exception = callRuntime(B, "land", B.getPtrTy());
  Value *Type = callRuntime(B, "type", B.getInt32Ty(), Exception);
  Value *Selector = B.getInt32(0), *Offset = B.getInt64(0),
        *IsPointer = B.getFalse();
  // The first clause that matches counts. One with no type takes anything.
  for (unsigned N = Pad.getNumClauses(); N-- != 0;) {
    Constant *Info = Pad.getClause(N);
    if (!Pad.isCatch(N) || Info->isNullValue())
      continue;
    Value *Own = callOperation(B, CatchOffsetName, Effect::Pure, B.getInt64Ty(),
                               {Type, Info});
    Value *Matches = B.CreateIsNotNeg(Own);
    Selector = B.CreateSelect(Matches, selectorFor(Info), Selector);
    Offset = B.CreateSelect(Matches, Own, Offset);
    IsPointer = B.CreateSelect(
        Matches, B.getInt1(Info->getName().starts_with("_ZTIP")), IsPointer);
  }
  if (!isa<Constant>(Selector))
    callRuntime(B, "match", B.getVoidTy(), {Exception, Offset, IsPointer});
  Value *Pair =
      B.CreateInsertValue(PoisonValue::get(Pad.getType()), Exception, 0);
  replaceAndErase(&Pad, B.CreateInsertValue(Pair, Selector, 1));
}

void EdgeLowering::run() {
  const bool Fails = mustNotUnwind();
  auto Calls = collect<CallBase>(F);
  for (CallBase *Call : Calls) {
    B.SetInsertPoint(Call);
    if (Call->getIntrinsicID() == Intrinsic::eh_typeid_for) {
      replaceAndErase(Call, selectorFor(Call->getArgOperand(0)));
      continue;
    }
    if (calleeName(Call) == "__clang_call_terminate") {
      Value *Number =
          callRuntime(B, "failure", B.getInt32Ty(), Call->getArgOperand(0));
      Call->getParent()->getTerminator()->eraseFromParent();
      B.SetInsertPoint(Call->getParent());
      K.failAs(B, Number);
      Call->eraseFromParent();
      continue;
    }
    // Only the call itself can tell: a callee that has been copied already
    // counts as one that does not unwind.
    bool MayThrow = !Call->getAttributes().hasFnAttr(Attribute::NoUnwind) &&
                    !isa<IntrinsicInst>(Call) && !Call->isInlineAsm() &&
                    !primitiveOf(Call);
    auto *Invoke = dyn_cast<InvokeInst>(Call);
    BasicBlock *Pad = Invoke && !Fails ? Invoke->getUnwindDest() : nullptr;
    auto *Plain = Invoke ? changeToCall(Invoke) : cast<CallInst>(Call);
    if (MayThrow)
      testAfter(*Plain, Pad ? Pad : newExit(Fails, Plain->getDebugLoc()));
  }
  for (LandingPadInst *Pad : collect<LandingPadInst>(F))
    lowerPad(*Pad);
  for (ResumeInst *Resume : collect<ResumeInst>(F)) {
    B.SetInsertPoint(Resume);
    callRuntime(B, "resume", B.getVoidTy(),
                B.CreateExtractValue(Resume->getValue(), 0));
    ReplaceInstWithInst(Resume, returnAnything(F));
  }
}

void ferry::lowerExceptionEdges(Kernel &K, Function &F) {
  if (K.Source.Catches)
    EdgeLowering(K, F).run();
  else
    dropEdges(K, F);
}

/// This function formats its message, from a name and up to two sizes.
static void passArgumentsByName(IRBuilderBase &B, CallInst &Call) {
  SmallVector<Value *> Args(Call.args());
  if (Args.size() < 2 || !Args[1]->getType()->isPointerTy())
    Args.insert(Args.begin() + 1, Constant::getNullValue(B.getPtrTy()));
  Args.resize(4, B.getInt64(0));
  callRuntime(B, "throw_out_of_range", B.getVoidTy(), Args);
  Call.eraseFromParent();
}

void ferry::lowerThrow(Kernel &K, CallInst &Call, StringRef Message) {
  IRBuilder<> B(&Call);
  // The stand-ins have no lines, and their callers have said more.
  if (Call.getDebugLoc()) {
    K.Form.failures.push_back(Message.str());
    CallInst *Number =
        callOperation(B, PlacedFailureName, Effect::Opaque, B.getInt32Ty(),
                      B.getInt32(K.Form.failures.size() - 1));
    Number->setCannotMerge();
    callRuntime(B, "blame", B.getVoidTy(), Number);
  }
  if (calleeName(&Call).contains("__throw_out_of_range_fmt"))
    return passArgumentsByName(B, Call);
  if (calleeName(&Call) != "__cxa_throw")
    return;

  StringRef Type = Call.getArgOperand(1)->getName();
  auto IsIt = [&](const ThrownType &Known) { return Known.Name == Type; };
  size_t Index = find_if(K.ThrownTypes, IsIt) - K.ThrownTypes.begin();
  if (Index == K.ThrownTypes.size())
    K.ThrownTypes.push_back(
        {Type.str(), dyn_cast<Function>(Call.getArgOperand(2))});
  callRuntime(B, "throw", B.getVoidTy(),
              {Call.getArgOperand(0), B.getInt32(Index)});
  Call.eraseFromParent();
}
