// Devices have no call stack. The functions of a recursive cycle become blocks
// of one function, and whatever must survive a call moves to a frame in a
// private array.

#include "flatten/Flatten.h"
#include "flatten/FrameValues.h"
#include "flatten/SteadyParameters.h"
#include "support/RunPasses.h"

using namespace llvm;
using namespace ferry;

namespace {

class StackMachine {
public:
  StackMachine(Kernel &K, ArrayRef<Function *> Functions)
      : K(K), Functions(Functions), B(K.context()) {}
  Function &build();

private:
  /// Arguments and results pass through variables outside the frames.
  struct Member {
    SmallVector<AllocaInst *> Arguments;
    AllocaInst *Result = nullptr;
    unsigned Start = 0;
    /// The first of the machine's parameters that are for this function: one
    /// for each of its own, and then the place for its result.
    unsigned FirstParameter = 0;
  };

  void declareMachine();
  void replaceSteadyParameters();
  void absorb(Function &F);
  void moveToFrame(AllocaInst &Variable, uint64_t &FrameSize);
  void expandCall(CallInst &Call);
  void expandReturn(ReturnInst &Return, const Member &Of);
  void defineWrapper(Function &F);
  unsigned addState(BasicBlock *Block);
  void jumpTo(Value *State);
  Value *frameAddress(uint64_t Offset);

  Kernel &K;
  ArrayRef<Function *> Functions;
  IRBuilder<> B;
  DenseMap<Function *, Member> Members;
  Function *Machine = nullptr;
  /// Stand for the size of a frame and for the stack, until they are known.
  Instruction *FrameSize = nullptr;
  AllocaInst *Stack = nullptr, *Depth = nullptr, *NextState = nullptr;
  SwitchInst *Dispatch = nullptr;
  uint64_t LargestFrame = 0;
  Align FrameAlignment{4};
};

/// A frame starts with the state to go to when its function returns.
constexpr uint64_t ReturnStateSize = 4;
constexpr unsigned ExitState = 0;
constexpr StringLiteral StackMetadata = "ferry.stack";

} // namespace

unsigned StackMachine::addState(BasicBlock *Block) {
  unsigned State = Dispatch->getNumCases() + 1;
  Dispatch->addCase(B.getInt32(State), Block);
  return State;
}

void StackMachine::jumpTo(Value *State) {
  B.CreateStore(State, NextState);
  B.CreateBr(Dispatch->getParent());
}

Value *StackMachine::frameAddress(uint64_t Offset) {
  Value *Frame = B.CreateMul(B.CreateLoad(B.getInt32Ty(), Depth), FrameSize);
  return B.CreatePtrAdd(
      Stack,
      B.CreateZExt(B.CreateAdd(Frame, B.getInt32(Offset)), B.getInt64Ty()));
}

void StackMachine::moveToFrame(AllocaInst &Variable, uint64_t &Size) {
  FrameAlignment = std::max(FrameAlignment, Variable.getAlign());
  uint64_t Offset = alignTo(Size, Variable.getAlign());
  Size = Offset + sizeOf(Variable);
  for (Use &U : make_early_inc_range(Variable.uses())) {
    auto *Phi = dyn_cast<PHINode>(U.getUser());
    B.SetInsertPoint(Phi ? Phi->getIncomingBlock(U)->getTerminator()
                         : cast<Instruction>(U.getUser()));
    U.set(frameAddress(Offset));
  }
  Variable.eraseFromParent();
}

void StackMachine::expandCall(CallInst &Call) {
  assert(Members.contains(Call.getCalledFunction()));
  const Member &Callee = Members[Call.getCalledFunction()];
  B.SetInsertPoint(&Call);
  Value *Deeper =
      B.CreateAdd(B.CreateLoad(B.getInt32Ty(), Depth), B.getInt32(1));
  unsigned Limit = K.Source.S.StackDepth;
  K.require(
      B.CreateICmpULT(Deeper, B.getInt32(Limit)), &Call,
      "recursion went deeper than " + Twine(Limit) +
          " calls; raise the limit with -fplugin-arg-ferry-stack-depth=N");
  BasicBlock *Block = Call.getParent();
  BasicBlock *Resume = Block->splitBasicBlock(&Call);
  Block->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Block);
  for (auto [Arg, Variable] : zip(Call.args(), Callee.Arguments))
    B.CreateStore(Arg, Variable);
  B.CreateStore(Deeper, Depth);
  B.CreateStore(B.getInt32(addState(Resume)), frameAddress(0));
  jumpTo(B.getInt32(Callee.Start));

  B.SetInsertPoint(&Call);
  replaceAndErase(&Call, Callee.Result
                             ? B.CreateLoad(Call.getType(), Callee.Result)
                             : nullptr);
}

void StackMachine::expandReturn(ReturnInst &Return, const Member &Of) {
  B.SetInsertPoint(&Return);
  if (Of.Result)
    B.CreateStore(Return.getReturnValue(), Of.Result);
  Value *State = B.CreateLoad(B.getInt32Ty(), frameAddress(0));
  B.CreateStore(B.CreateSub(B.CreateLoad(B.getInt32Ty(), Depth), B.getInt32(1)),
                Depth);
  jumpTo(State);
  Return.eraseFromParent();
}

void StackMachine::absorb(Function &F) {
  const Member &Self = Members[&F];
  B.SetInsertPoint(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  SmallVector<LoadInst *> Loads;
  for (Argument &Arg : F.args()) {
    // The variable belongs to the machine, so it is filled in after the move.
    Loads.push_back(
        B.CreateLoad(Arg.getType(), PoisonValue::get(B.getPtrTy())));
    Arg.replaceAllUsesWith(Loads.back());
  }
  auto Calls = collect<CallInst>(F);
  erase_if(Calls, [&](CallInst *Call) {
    return !is_contained(Functions, Call->getCalledFunction());
  });
  auto InFrame = findFrameValues(F, Calls);
  auto Variables = collect<AllocaInst>(F);
  auto Returns = collect<ReturnInst>(F);

  Dispatch->findCaseValue(B.getInt32(Self.Start))
      ->setSuccessor(&F.getEntryBlock());
  Machine->splice(Machine->end(), &F);
  for (auto [Load, Variable] : zip(Loads, Self.Arguments))
    Load->setOperand(0, Variable);
  uint64_t Size = ReturnStateSize;
  for (AllocaInst *Variable : Variables) {
    bool IsFixed = isa<ConstantInt>(Variable->getArraySize());
    if (!IsFixed)
      K.error(Variable, "a recursive function cannot have an array of variable "
                        "length on a device; use a std::vector");
    // An inner recursion has ended before this one goes on, so one stack serves
    // all frames.
    if (Variable->hasMetadata(StackMetadata) ||
        (IsFixed && !InFrame.contains(Variable)))
      moveBefore(*Variable, *Stack);
    else
      moveToFrame(*Variable, Size);
  }
  LargestFrame = std::max(LargestFrame, Size);
  for (CallInst *Call : Calls)
    expandCall(*Call);
  for (ReturnInst *Return : Returns)
    expandReturn(*Return, Self);
}

/// Gives F a body that starts the machine at F's state.
void StackMachine::defineWrapper(Function &F) {
  const Member &Self = Members[&F];
  B.SetInsertPoint(BasicBlock::Create(K.context(), "", &F));
  SmallVector<Value *> Args;
  for (Argument &Parameter : Machine->args())
    Args.push_back(Constant::getNullValue(Parameter.getType()));
  Args[0] = B.getInt32(Self.Start);
  for (Argument &Arg : F.args())
    Args[Self.FirstParameter + Arg.getArgNo()] = &Arg;
  for (Function *Other : Functions)
    if (const Member &Its = Members[Other]; Its.Result)
      Args[Its.FirstParameter + Other->arg_size()] =
          B.CreateAlloca(Other->getReturnType());
  B.CreateCall(Machine, Args);
  B.CreateRet(Self.Result
                  ? B.CreateLoad(F.getReturnType(),
                                 Args[Self.FirstParameter + F.arg_size()])
                  : nullptr);
}

/// Its first parameter is the state to start in.
void StackMachine::declareMachine() {
  SmallVector<Type *> Types{B.getInt32Ty()};
  for (Function *F : Functions) {
    Members[F].FirstParameter = Types.size();
    append_range(Types, F->getFunctionType()->params());
    if (!F->getReturnType()->isVoidTy())
      Types.push_back(B.getPtrTy());
  }
  Machine = Function::Create(FunctionType::get(B.getVoidTy(), Types, false),
                             Function::InternalLinkage, "ferry_machine", *K.M);
  Machine->setConvergent();
  Machine->setDoesNotThrow();
  Machine->addFnAttr(Attribute::NullPointerIsValid);
}

/// Each is whatever the function that starts the machine was given.
void StackMachine::replaceSteadyParameters() {
  for (const SteadyParameters &Same : findSteadyParameters(Functions)) {
    Value *Given = nullptr;
    for (Argument *Arg : Same) {
      const Member &Of = Members[Arg->getParent()];
      Value *Own = Machine->getArg(Of.FirstParameter + Arg->getArgNo());
      Value *Starts = B.CreateICmpEQ(Machine->getArg(0), B.getInt32(Of.Start));
      Given = Given ? B.CreateSelect(Starts, Own, Given) : Own;
    }
    for (Argument *Arg : Same)
      Arg->replaceAllUsesWith(Given);
  }
}

Function &StackMachine::build() {
  LLVMContext &Ctx = K.context();
  declareMachine();
  auto *Entry = BasicBlock::Create(Ctx, "", Machine);
  auto *Loop = BasicBlock::Create(Ctx, "", Machine);
  auto *Exit = BasicBlock::Create(Ctx, "", Machine);
  B.SetInsertPoint(Loop);
  Dispatch = B.CreateSwitch(PoisonValue::get(B.getInt32Ty()), Exit);

  B.SetInsertPoint(Entry);
  Stack = B.CreateAlloca(B.getInt8Ty());
  Depth = B.CreateAlloca(B.getInt32Ty());
  NextState = B.CreateAlloca(B.getInt32Ty());
  for (Function *F : Functions) {
    Member &New = Members[F];
    for (Argument &Arg : F->args())
      New.Arguments.push_back(B.CreateAlloca(Arg.getType()));
    if (!F->getReturnType()->isVoidTy())
      New.Result = B.CreateAlloca(F->getReturnType());
    New.Start = addState(Exit);
  }
  FrameSize = B.Insert(new FreezeInst(B.getInt32(0)));
  B.CreateStore(B.getInt32(0), Depth);
  B.CreateStore(B.getInt32(ExitState), Stack);
  B.CreateStore(Machine->getArg(0), NextState);
  IRBuilder<> AtExit(Exit);
  for (Function *F : Functions) {
    const Member &Self = Members[F];
    Argument *Next = Machine->getArg(0) + Self.FirstParameter;
    for (AllocaInst *Variable : Self.Arguments)
      B.CreateStore(Next++, Variable);
    if (Self.Result)
      AtExit.CreateStore(AtExit.CreateLoad(F->getReturnType(), Self.Result),
                         Next);
  }
  AtExit.CreateRetVoid();
  replaceSteadyParameters();
  B.CreateBr(Loop);
  B.SetInsertPoint(Dispatch);
  Dispatch->setCondition(B.CreateLoad(B.getInt32Ty(), NextState));

  for (Function *F : Functions)
    absorb(*F);
  uint64_t Frame = alignTo(LargestFrame, FrameAlignment);
  replaceAndErase(FrameSize, B.getInt32(Frame));
  Stack->setAllocatedType(
      ArrayType::get(B.getInt8Ty(), Frame * K.Source.S.StackDepth));
  Stack->setAlignment(FrameAlignment);
  Stack->setMetadata(StackMetadata, MDNode::get(Ctx, {}));

  B.SetCurrentDebugLocation({});
  for (Function *F : Functions)
    defineWrapper(*F);
  return *Machine;
}

Function *ferry::lowerRecursion(Kernel &K, ArrayRef<Function *> Functions) {
  for (Function *F : Functions)
    for (CallInst *Call : callsTo(*F, Primitive::inner_begin)) {
      K.error(Call, "a group's parallel loop cannot be inside a recursion");
      return nullptr;
    }
  // The machine would enter and leave such a hold at any depth.
  bool HeldAcrossCalls = removeHoldsAroundCalls(Functions);
  K.HasRecursion = true;
  for (CallInst *Call : collect<CallInst>(*Functions.front()))
    if (is_contained(Functions, Call->getCalledFunction()))
      K.remark(Call, "this recursion keeps its frames in private memory");
  Function &Machine = StackMachine(K, Functions).build();
  if (HeldAcrossCalls)
    holdThroughout(Machine);
  tidy(K, Machine);
  return &Machine;
}
