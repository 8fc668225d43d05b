#include "support/Primitives.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace ferry;

static constexpr StringLiteral PrimitivePrefix = "ferry_device_";
static constexpr struct {
  StringLiteral Name;
  Effect Does;
} PrimitiveTable[] = {
#define FERRY_DESCRIBE(Name, Does, ...) {#Name, Effect::Does},
    FERRY_PRIMITIVES(FERRY_DESCRIBE)
#undef FERRY_DESCRIBE
};

StringRef ferry::calleeName(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee ? Callee->getName() : StringRef();
}

std::optional<Primitive> ferry::primitiveNamed(StringRef Name) {
  if (Name.consume_front(PrimitivePrefix))
    for (auto [Index, Entry] : enumerate(PrimitiveTable))
      if (Entry.Name == Name)
        return Primitive(Index);
  return {};
}

SmallVector<CallInst *, 0> ferry::callsTo(Function &F, Primitive P) {
  SmallVector<CallInst *, 0> Calls;
  // Most kernels use few primitives, and need not be searched for the others.
  const Function *Declared = F.getParent()->getFunction(
      (PrimitivePrefix + PrimitiveTable[unsigned(P)].Name).str());
  if (!Declared || Declared->use_empty())
    return Calls;
  for (Instruction &I : instructions(F))
    if (primitiveOf(&I) == P)
      Calls.push_back(cast<CallInst>(&I));
  return Calls;
}

bool ferry::isBracket(Primitive P) {
  return P == Primitive::inner_begin || P == Primitive::inner_end ||
         P == Primitive::hold_begin || P == Primitive::hold_end;
}

void ferry::keepSingle(CallInst &Bracket) {
  Bracket.setCannotDuplicate();
  Bracket.setCannotMerge();
}

Effect ferry::effectOf(Primitive P) { return PrimitiveTable[size_t(P)].Does; }

void ferry::setEffect(Function &F, Effect E) {
  F.setAttributes({});
  F.setDoesNotThrow();
  F.setWillReturn();
  if (E == Effect::Pure) {
    F.setDoesNotAccessMemory();
    F.setSpeculatable();
    F.setNoSync();
    F.setDoesNotFreeMemory();
  } else if (E == Effect::Collective) {
    F.setConvergent();
  }
}

CallInst *ferry::callOperation(IRBuilderBase &B, const Twine &Name, Effect E,
                               Type *Result, ArrayRef<Value *> Args) {
  Module &M = *B.GetInsertBlock()->getModule();
  Function *F = M.getFunction(Name.str());
  if (!F) {
    auto Types = map_to_vector(Args, [](Value *V) { return V->getType(); });
    F = Function::Create(FunctionType::get(Result, Types, false),
                         Function::ExternalLinkage, Name, M);
    setEffect(*F, E);
  }
  assert(F->getReturnType() == Result && "one name has one type");
  return B.CreateCall(F, Args);
}

CallInst *ferry::callPrimitive(IRBuilderBase &B, Primitive P, Type *Result,
                               ArrayRef<Value *> Args) {
  return callOperation(B, PrimitivePrefix + PrimitiveTable[size_t(P)].Name,
                       effectOf(P), Result, Args);
}

bool ferry::isSubGroupCall(const Value *V) {
  auto P = primitiveOf(V);
  return P >= Primitive::sub_group_size && P <= Primitive::ballot;
}

bool ferry::isSubGroupQuestion(const Value *V) {
  return isSubGroupCall(V) && primitiveOf(V) <= Primitive::lane_id;
}

std::optional<rt::thread_operation> ferry::threadOperationOf(const Value *V) {
  if (StringRef Name = calleeName(V); Name.consume_front(ThreadOperationPrefix))
    for (auto [Index, Known] : enumerate(rt::thread_operation_names))
      if (Name == Known)
        return rt::thread_operation(Index);
  return {};
}

Value *ferry::callForAxis(IRBuilderBase &B, Primitive P, unsigned Axis) {
  assert(Axis < 3);
  return callPrimitive(B, P, B.getInt32Ty(), {B.getInt32(Axis)});
}

Value *ferry::linearId(IRBuilderBase &B, Primitive Id, Primitive Size) {
  Value *Position = B.getInt32(0);
  for (unsigned Axis : {2, 1, 0}) {
    Position = B.CreateMul(Position, callForAxis(B, Size, Axis));
    Position = B.CreateAdd(Position, callForAxis(B, Id, Axis));
  }
  return Position;
}

Value *ferry::expandForLoneItem(IRBuilderBase &B, CallInst &Call) {
  assert(isSubGroupCall(&Call));
  auto P = primitiveOf(&Call);
  if (P == Primitive::shuffle || P == Primitive::ballot)
    return B.CreateZExt(Call.getArgOperand(1), Call.getType());
  if (P == Primitive::sub_group_id)
    return linearId(B, Primitive::local_id, Primitive::local_size);
  if (P == Primitive::lane_id)
    return B.getInt32(0);
  // The two sizes.
  return B.getInt32(1);
}

Value *ferry::callBuildConstant(IRBuilderBase &B, uint32_t Number) {
  return callOperation(B, BuildConstantName, Effect::Pure, B.getInt64Ty(),
                       {B.getInt32(Number)});
}

std::string ferry::typeSuffix(Type *Ty) {
  if (Ty->isPointerTy())
    return "p" + std::to_string(Ty->getPointerAddressSpace());
  return (Ty->isIntegerTy() ? "i" : "f") +
         std::to_string(Ty->getScalarSizeInBits());
}

static std::string suffixesOf(ArrayRef<Value *> Args) {
  std::string Text;
  for (Value *Arg : Args)
    Text += "." + typeSuffix(Arg->getType());
  return Text;
}

Value *ferry::callBuiltin(IRBuilderBase &B, StringRef Name, Type *Result,
                          ArrayRef<Value *> Args) {
  return callOperation(B, "ferry.builtin." + Name + suffixesOf(Args),
                       Effect::Pure, Result, Args);
}

StringRef ferry::builtinOf(const Value *V) {
  StringRef Name = calleeName(V);
  return Name.consume_front("ferry.builtin.") ? Name.split('.').first : "";
}

Value *AtomicOperation::call(IRBuilderBase &B, Type *Result,
                             ArrayRef<Value *> Args) const {
  return callOperation(B,
                       "ferry.atomic." + Name + "." + toIRString(Order) +
                           (GroupScope ? ".group." : ".device.") +
                           typeSuffix(Result) + suffixesOf(Args),
                       Effect::Opaque, Result, Args);
}

std::optional<AtomicOperation> AtomicOperation::of(const Value *V) {
  StringRef Name = calleeName(V);
  SmallVector<StringRef, 8> Parts;
  if (Name.consume_front("ferry.atomic."))
    Name.split(Parts, '.');
  if (Parts.size() < 3)
    return {};
  using enum AtomicOrdering;
  for (auto Order :
       {Monotonic, Acquire, Release, AcquireRelease, SequentiallyConsistent})
    if (Parts[1] == toIRString(Order))
      return AtomicOperation{Parts[0], Order, Parts[2] == "group"};
  return {};
}
