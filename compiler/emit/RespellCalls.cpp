#include "emit/RespellCalls.h"

#include "support/Accesses.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace ferry;

namespace {

/// Operands of SPIR-V's barriers and atomics, from its specification.
enum : uint16_t {
  DeviceScope = 1,
  WorkgroupScope = 2,
  AcquireSemantics = 0x2,
  ReleaseSemantics = 0x4,
  AcquireReleaseSemantics = 0x8,
  SequentialSemantics = 0x10,
  WorkgroupMemory = 0x100,
  CrossWorkgroupMemory = 0x200,
};

Value *callFunction(IRBuilderBase &B, const Twine &Symbol, Type *Result,
                    ArrayRef<Value *> Args) {
  CallInst *Call = callOperation(B, Symbol, Effect::Collective, Result, Args);
  Call->setCallingConv(CallingConv::SPIR_FUNC);
  Call->getCalledFunction()->setCallingConv(CallingConv::SPIR_FUNC);
  return Call;
}

/// Calls Name, mangled as OpenCL C would for these arguments.
Value *callMangled(IRBuilderBase &B, const Twine &Name, Type *Result,
                   ArrayRef<Value *> Args, bool IsSigned = false) {
  auto Code = [&](Type *Ty) {
    if (Ty->isFloatingPointTy())
      return Ty->isFloatTy() ? 'f' : 'd';
    if (Ty->isIntegerTy(64))
      return IsSigned ? 'l' : 'm';
    return IsSigned ? 'i' : 'j';
  };
  std::string Symbol = "_Z" + std::to_string(Name.str().size()) + Name.str();
  for (Value *Arg : Args)
    if (Arg->getType()->isPointerTy())
      Symbol += "PU3AS" + std::to_string(spaceOf(Arg)) +
                Code(Result->isVoidTy() ? Args.back()->getType() : Result);
    else
      Symbol += Code(Arg->getType());
  return callFunction(B, Symbol + (Args.empty() ? "v" : ""), Result, Args);
}

Value *semantics(IRBuilderBase &B, AtomicOrdering Order) {
  constexpr unsigned AllMemory = WorkgroupMemory | CrossWorkgroupMemory;
  switch (Order) {
  case AtomicOrdering::Monotonic:
    return B.getInt32(0);
  case AtomicOrdering::Acquire:
    return B.getInt32(AllMemory | AcquireSemantics);
  case AtomicOrdering::Release:
    return B.getInt32(AllMemory | ReleaseSemantics);
  case AtomicOrdering::AcquireRelease:
    return B.getInt32(AllMemory | AcquireReleaseSemantics);
  default:
    return B.getInt32(AllMemory | SequentialSemantics);
  }
}

/// SPIR-V's own floating-point addition needs an extension that few devices
/// have.
Value *addByCompareAndSwap(CallInst &Call, AtomicOperation Op) {
  IRBuilder<> B(&Call);
  Type *Word = B.getIntNTy(Call.getType()->getScalarSizeInBits());
  Value *Pointer = Call.getArgOperand(0);
  Value *First =
      AtomicOperation{"load", AtomicOrdering::Monotonic, Op.GroupScope}.call(
          B, Word, Pointer);
  BasicBlock *Before = Call.getParent(), *Loop = Before->splitBasicBlock(&Call);
  BasicBlock *After = Loop->splitBasicBlock(&Call);
  Loop->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Loop);
  PHINode *Expected = B.CreatePHI(Word, 2);
  Value *Old = B.CreateBitCast(Expected, Call.getType());
  Op.Name = "cmpxchg";
  Value *Seen = Op.call(
      B, Word,
      {Pointer, Expected,
       B.CreateBitCast(B.CreateFAdd(Old, Call.getArgOperand(1)), Word)});
  Expected->addIncoming(First, Before);
  Expected->addIncoming(Seen, Loop);
  B.CreateCondBr(B.CreateICmpEQ(Seen, Expected), After, Loop);
  return Old;
}

Value *respellAtomic(IRBuilderBase &B, CallInst &Call, AtomicOperation Op) {
  Value *Scope = B.getInt32(Op.GroupScope ? WorkgroupScope : DeviceScope);
  if (Op.Name == "fence")
    return callMangled(B, "__spirv_MemoryBarrier", B.getVoidTy(),
                       {Scope, semantics(B, Op.Order)});
  SmallVector<Value *> Args{Call.getArgOperand(0), Scope,
                            semantics(B, Op.Order)};
  if (Op.Name == "cmpxchg")
    Args.push_back(
        semantics(B, AtomicCmpXchgInst::getStrongestFailureOrdering(Op.Order)));
  // The new value comes before the expected one.
  append_range(Args, reverse(drop_begin(Call.args())));
  StringRef Name = StringSwitch<StringRef>(Op.Name)
                       .Case("load", "Load")
                       .Case("store", "Store")
                       .Case("xchg", "Exchange")
                       .Case("cmpxchg", "CompareExchange")
                       .Case("add", "IAdd")
                       .Case("and", "And")
                       .Case("or", "Or")
                       .Case("xor", "Xor")
                       .Case("min", "SMin")
                       .Case("max", "SMax")
                       .Case("umin", "UMin")
                       .Case("umax", "UMax");
  return callMangled(B, "__spirv_Atomic" + Name, Call.getType(), Args);
}

/// OpenCL converts half precision only on the way to or from memory.
Value *respellHalf(IRBuilderBase &B, CallInst &Call) {
  Value *Place =
      IRBuilder<>(&*startOf(*Call.getFunction())).CreateAlloca(B.getInt16Ty());
  Value *Given = Call.getArgOperand(0), *Index = B.getInt64(0);
  if (Call.getType()->isFloatTy()) {
    B.CreateStore(Given, Place);
    return callFunction(B, "_Z10vload_halfmPKDh", Call.getType(),
                        {Index, Place});
  }
  callFunction(B, "_Z15vstore_half_rtefmPDh", B.getVoidTy(),
               {Given, Index, Place});
  return B.CreateLoad(Call.getType(), Place);
}

Value *respellPrimitive(IRBuilderBase &B, CallInst &Call, Primitive P) {
  Type *Ty = Call.getType();
  auto Ask = [&](StringRef Name) {
    // The flags tell mergeIntegerCasts() that nothing is cut off.
    return B.CreateTrunc(
        callMangled(B, Name, B.getInt64Ty(), {Call.getArgOperand(0)}), Ty, "",
        /*IsNUW=*/true, /*IsNSW=*/true);
  };
  switch (P) {
  case Primitive::global_id:
    return Ask("get_global_id");
  case Primitive::local_id:
    return Ask("get_local_id");
  case Primitive::local_size:
    return Ask("get_local_size");
  case Primitive::group_id:
    return Ask("get_group_id");
  case Primitive::group_count:
    return Ask("get_num_groups");
  case Primitive::sub_group_size:
    return callMangled(B, "get_max_sub_group_size", Ty, {});
  case Primitive::sub_group_items:
    return callMangled(B, "get_sub_group_size", Ty, {});
  case Primitive::sub_group_id:
    return callMangled(B, "get_sub_group_id", Ty, {});
  case Primitive::lane_id:
    return callMangled(B, "get_sub_group_local_id", Ty, {});
  case Primitive::shuffle:
    return callMangled(B, "sub_group_shuffle", Ty,
                       {Call.getArgOperand(1), Call.getArgOperand(2)});
  case Primitive::ballot: {
    Value *Votes = callMangled(
        B, "sub_group_ballot", FixedVectorType::get(B.getInt32Ty(), 4),
        {B.CreateZExt(Call.getArgOperand(1), B.getInt32Ty())}, true);
    Value *Low = B.CreateZExt(B.CreateExtractElement(Votes, B.getInt32(0)), Ty);
    return B.CreateOr(
        Low, B.CreateShl(
                 B.CreateZExt(B.CreateExtractElement(Votes, B.getInt32(1)), Ty),
                 32));
  }
  default:
    assert(P == Primitive::barrier);
    return callMangled(B, "__spirv_ControlBarrier", Ty,
                       {B.getInt32(WorkgroupScope), B.getInt32(WorkgroupScope),
                        semantics(B, AtomicOrdering::AcquireRelease)});
  }
}

} // namespace

void ferry::respellCalls(Function &F) {
  // These two make calls that the loop below respells.
  for (CallInst *Call : collect<CallInst>(F)) {
    IRBuilder<> B(Call);
    if (auto Op = AtomicOperation::of(Call); Op && Op->Name == "fadd")
      replaceAndErase(Call, addByCompareAndSwap(*Call, *Op));
    else if (isSubGroupCall(Call) &&
             cast<Constant>(Call->getArgOperand(0))->isNullValue())
      replaceAndErase(Call, expandForLoneItem(B, *Call));
  }
  // An id may name only one constant.
  DenseMap<uint64_t, Value *> BuildConstants;
  for (CallInst *Call : collect<CallInst>(F)) {
    if (hasBody(*Call))
      continue;
    IRBuilder<> B(Call);
    StringRef Builtin = builtinOf(Call);
    bool IsFast = Builtin.consume_front(FastBuiltinPrefix);
    if (calleeName(Call) == BuildConstantName) {
      uint64_t Id = cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue();
      B.SetInsertPointPastAllocas(&F);
      if (!BuildConstants.contains(Id))
        BuildConstants[Id] = callMangled(
            B, "__spirv_SpecConstant", Call->getType(),
            {B.getInt32(Id), B.getInt64(rt::default_of_constant(Id))}, true);
      replaceAndErase(Call, BuildConstants[Id]);
    } else if (auto Op = AtomicOperation::of(Call))
      replaceAndErase(Call, respellAtomic(B, *Call, *Op));
    else if (auto P = primitiveOf(Call))
      replaceAndErase(Call, respellPrimitive(B, *Call, *P));
    else if (IsFast && Builtin == "mad")
      replaceAndErase(Call, B.CreateFAdd(B.CreateFMul(Call->getOperand(0),
                                                      Call->getOperand(1)),
                                         Call->getOperand(2)));
    else if (Builtin == "divide")
      replaceAndErase(Call,
                      B.CreateFDiv(Call->getOperand(0), Call->getOperand(1)));
    else if (Builtin.ends_with("_half"))
      replaceAndErase(Call, respellHalf(B, *Call));
    else // OpenCL's `mad` may be as inexact as it likes.
      replaceAndErase(Call, callMangled(B, Builtin == "mad" ? "fma" : Builtin,
                                        Call->getType(),
                                        SmallVector<Value *>(Call->args()),
                                        Call->getType()->isFloatingPointTy()));
  }
}
