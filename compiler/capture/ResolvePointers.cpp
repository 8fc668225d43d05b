// Gives each access a typed pointer; see PointerViews.h. One that may reach
// several kinds of memory branches on its pointer's tag.

#include "capture/Capture.h"
#include "capture/CheckedSpans.h"
#include "capture/HoistBounds.h"
#include "capture/PointerViews.h"
#include "flatten/Flatten.h"
#include "support/Accesses.h"
#include "support/RunPasses.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

namespace {

class Resolver {
public:
  Resolver(Kernel &K, Function &F, const Origins &Roots, PointerViews &Views)
      : K(K), F(F), Roots(Roots), Views(Views),
        Int64(Type::getInt64Ty(K.context())) {}

  void resolveAll();
  /// Once all views are made.
  void finish();

private:
  Value *viewOf(Value *Pointer, View V) { return Views.of(Pointer, V, F); }
  bool isUnknown(Value *Pointer) const {
    return any_of(Roots.of(Pointer), [](const Origin &O) { return !O.Root; });
  }
  SmallVector<View, 4> kindsOf(Value *Pointer) const;
  Value *isInBounds(Value *Pointer, const Access &A, Instruction &At);
  Value *decode(Value *Pointer, const Access &A, View Memory, Instruction &At);
  void refuseEscape(Instruction &Write, bool IsCertain);
  void resolve(Instruction &I, unsigned FirstAccess);

  Kernel &K;
  Function &F;
  const Origins &Roots;
  PointerViews &Views;
  Type *Int64;
  CheckedSpans Spans;
  SmallVector<ICmpInst *> BoundsChecks;
  /// Each instruction that only gives a number, and that number.
  SmallVector<std::pair<Instruction *, WeakTrackingVH>> Numbers;
};

/// Leaves integers as the only values that go into memory.
void storePointersAsIntegers(Function &F) {
  for (Instruction *I : collect(F)) {
    IRBuilder<> B(I);
    if (isa<StoreInst, AtomicRMWInst>(I))
      for (Use &U : I->operands())
        if (U->getType()->isPointerTy() && exposesPointer(U))
          U.set(B.CreatePtrToInt(U, B.getInt64Ty()));
    if (isa<LoadInst, AtomicRMWInst>(I) && I->getType()->isPointerTy()) {
      Instruction *Integer = B.Insert(I->clone());
      Integer->mutateType(B.getInt64Ty());
      Integer->dropUnknownNonDebugMetadata({LLVMContext::MD_tbaa});
      replaceAndErase(I, B.CreateIntToPtr(Integer, I->getType()));
    } else if (auto *Assume = dyn_cast<AssumeInst>(I);
               Assume && Assume->hasOperandBundles()) {
      Assume->eraseFromParent();
    }
  }
}

void setPointer(Instruction &I, unsigned Operand, Value *Pointer) {
  I.setOperand(Operand, Pointer);
  auto *Memory = dyn_cast<MemIntrinsic>(&I);
  if (!Memory)
    return;
  SmallVector<Type *, 3> Types{Memory->getRawDest()->getType()};
  if (isa<MemTransferInst>(I))
    Types.push_back(I.getOperand(1)->getType());
  Types.push_back(Memory->getLength()->getType());
  Memory->setCalledFunction(
      declareIntrinsic(I.getModule(), Memory->getIntrinsicID(), Types));
}

StringRef describeStrayPointer(const KernelSource &Source) {
  if (Source.IsCuda)
    return "followed a pointer out of all allocations, or from device memory "
           "into managed memory that no argument leads to";
  if (Source.S.IsManaged)
    return "followed a raw or stored pointer out of all memory that was found "
           "for the kernel; unless it is null or dangling, call ferry::manage "
           "for memory that is not from the heap, a global or the launching "
           "thread's stack, and store each pointer whole, aligned and not in "
           "a ferry::buffer, so that it can be found";
  return "followed a raw or stored pointer out of all that the kernel "
         "captures; unless it is null or dangling, capture the whole of its "
         "target, keep that in a ferry::vector, call ferry::manage for it, or "
         "build with the package ferry-managed";
}

} // namespace

/// Whether the access stays in the host memory that its pointer came from.
Value *Resolver::isInBounds(Value *Pointer, const Access &A, Instruction &At) {
  Value *Address = viewOf(Pointer, View::Address);
  Value *Delta = viewOf(Pointer, View::Delta);
  Value *Begin = viewOf(Pointer, View::Begin),
        *End = viewOf(Pointer, View::End);
  IRBuilder<> B(&At);
  Value *Size =
      A.Size ? B.getInt64(*A.Size)
             : B.CreateZExtOrTrunc(cast<MemIntrinsic>(At).getLength(), Int64);
  if (auto Joined = Spans.find(&At); Joined != Spans.end()) {
    auto [First, Last] = Joined->second;
    if (First == Last)
      return B.getTrue();
    Address = B.CreateAdd(Address, B.getInt64(First));
    Size = B.getInt64(Last - First);
  }
  // Only the last comparison depends on an index.
  Value *Length = B.CreateSelect(
      B.CreateICmpEQ(Delta, B.getInt64(rt::missing_delta)), B.getInt64(0),
      B.CreateAnd(B.CreateSub(End, Begin),
                  maskTrailingOnes<uint64_t>(TagShift)));
  Value *ValidStarts = B.CreateBinaryIntrinsic(
      Intrinsic::usub_sat, B.CreateAdd(Length, B.getInt64(1)), Size);
  Value *Holds = B.CreateICmpULT(B.CreateSub(Address, Begin), ValidStarts);
  return isa<MemIntrinsic>(At) ? B.CreateOr(Holds, B.CreateIsNull(Size))
                               : Holds;
}

/// Makes a typed pointer from the address of a pointer of unknown origin.
Value *Resolver::decode(Value *Pointer, const Access &A, View Memory,
                        Instruction &At) {
  Value *Address = viewOf(Pointer, View::Address);
  if (Memory == View::Host) {
    // The launch has seen to it that no memory needs translating.
    if (K.Form.trusts_addresses)
      return IRBuilder<>(&At).CreateIntToPtr(Address, Views.typeOf(Memory));
    Value *Delta = viewOf(Pointer, View::Delta);
    Value *IsKnown = isInBounds(Pointer, A, At);
    IRBuilder<> B(&At);
    Value *Native =
        B.CreateIntToPtr(B.CreateAdd(Address, Delta), Views.typeOf(Memory));
    if (IsKnown != B.getTrue())
      K.require(IsKnown, &At, describeStrayPointer(K.Source));
    if (auto *Check = dyn_cast<ICmpInst>(IsKnown))
      BoundsChecks.push_back(Check);
    return Native;
  }
  SetVector<Value *> Candidates = Roots.exposed();
  for (const Origin &O : Roots.of(Pointer))
    if (O.Root)
      Candidates.insert(O.Root);
  IRBuilder<> B(&At);
  Candidates.remove_if(
      [&](Value *Root) { return Views.memoryOf(Root) != Memory; });
  if (Memory == View::Heap) {
    Value *Start = viewOf(Candidates.front(), View::Address);
    return B.CreatePtrAdd(viewOf(Candidates.front(), Memory),
                          B.CreateSub(Address, Start));
  }
  Value *Offset = B.CreateAnd(Address, maskTrailingOnes<uint64_t>(ObjectShift));
  Value *Start = B.CreateSub(Address, Offset), *Base = nullptr;
  for (Value *Root : Candidates)
    Base =
        Base
            ? B.CreateSelect(B.CreateICmpEQ(Start, viewOf(Root, View::Address)),
                             viewOf(Root, Memory), Base)
            : viewOf(Root, Memory);
  return B.CreatePtrAdd(Base, Offset);
}

/// The kinds of memory that Pointer may lead to, but for what only the address
/// table has.
SmallVector<View, 4> Resolver::kindsOf(Value *Pointer) const {
  SmallVector<View, 4> Kinds;
  for (const Origin &O : Roots.of(Pointer))
    for (Value *Root :
         O.Root ? ArrayRef(O.Root) : Roots.exposed().getArrayRef())
      if (!isa<Function>(Root))
        Kinds.push_back(Views.memoryOf(Root));
  sort(Kinds);
  Kinds.erase(unique(Kinds), Kinds.end());
  return Kinds;
}

/// Write is to host memory, which must not be left with a pointer into a heap
/// that ends with the launch.
void Resolver::refuseEscape(Instruction &Write, bool IsCertain) {
  if (!isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(Write))
    return;
  auto *Cast = dyn_cast<PtrToIntInst>(
      Write.getOperand(isa<StoreInst>(Write) ? 0 : Write.getNumOperands() - 1));
  Value *Stored = Cast ? Cast->getOperand(0) : nullptr;
  if (!Stored || !is_contained(kindsOf(Stored), View::Heap))
    return;
  constexpr StringLiteral Cure =
      " a pointer to its own allocation in captured memory, as when it resizes "
      "a container there; that needs the package ferry-managed";
  auto Sources = Roots.of(Stored);
  if (IsCertain && !K.Source.S.IsManaged && Sources.size() == 1 &&
      Sources[0].Root)
    return K.error(&Write, "this kernel stores" + Cure);
  Value *Address = viewOf(Stored, View::Address);
  IRBuilder<> B(&Write);
  K.require(B.CreateICmpNE(B.CreateLShr(Address, TagShift),
                           B.getInt64(tagFor(View::Heap))),
            &Write,
            "stored" + Cure +
                (K.Source.S.IsManaged ? ", with its own malloc" : ""));
}

void Resolver::resolve(Instruction &I, unsigned FirstAccess) {
  auto Accesses = accessesOf(I);
  if (FirstAccess >= Accesses.size())
    return;
  Access A = Accesses[FirstAccess];
  Value *Pointer = *A.Pointer;
  unsigned Operand = A.Pointer->getOperandNo();

  SmallVector<View, 4> Kinds = kindsOf(Pointer);
  bool IsUnknown = isUnknown(Pointer);
  if (A.Writes)
    erase(Kinds, View::Constant);
  bool LeavesKernel = followsStoredPointers(K) || K.Form.trusts_addresses;
  if ((Kinds.empty() || (IsUnknown && LeavesKernel)) &&
      !is_contained(Kinds, View::Host))
    Kinds.push_back(View::Host);

  auto Finish = [&](Instruction &Use, View Memory) {
    if (Memory == View::Host)
      refuseEscape(Use, Kinds.size() == 1 && !IsUnknown);
    setPointer(Use, Operand,
               IsUnknown ? decode(Pointer, A, Memory, Use)
                         : viewOf(Pointer, Memory));
    resolve(Use, FirstAccess + 1);
  };
  // Host memory has no tag, and comes last.
  for (View Memory : drop_end(Kinds)) {
    Value *Tag = viewOf(Pointer, View::Tag);
    IRBuilder<> B(&I);
    Instruction *Then = nullptr, *Else = nullptr;
    SplitBlockAndInsertIfThenElse(
        B.CreateICmpEQ(Tag, B.getInt64(tagFor(Memory))), I.getIterator(), &Then,
        &Else);
    Instruction *Copy = I.clone();
    Copy->insertBefore(Then->getIterator());
    if (!I.getType()->isVoidTy()) {
      PHINode *Result = PHINode::Create(I.getType(), 2, "", I.getIterator());
      I.replaceAllUsesWith(Result);
      Result->addIncoming(Copy, Then->getParent());
      Result->addIncoming(&I, Else->getParent());
    }
    moveBefore(I, *Else);
    Finish(*Copy, Memory);
  }
  Finish(I, Kinds.back());
}

void Resolver::resolveAll() {
  Spans = joinChecks(F, [&](Value *Pointer) {
    return isUnknown(Pointer) && all_of(kindsOf(Pointer), [](View Memory) {
             return Memory == View::Host;
           });
  });
  for (Instruction *I : collect(F)) {
    IRBuilder<> B(I);
    if (isa<ICmpInst>(I) && I->getOperand(0)->getType()->isPointerTy()) {
      for (Use &U : I->operands())
        U.set(viewOf(U, View::Address));
    } else if (isa<PtrToIntInst>(I)) {
      Value *Address = viewOf(I->getOperand(0), View::Address);
      Numbers.emplace_back(I, B.CreateZExtOrTrunc(Address, I->getType()));
    } else if (calleeName(I) == BytesAfterName) {
      Value *End = viewOf(I->getOperand(0), View::End);
      Numbers.emplace_back(
          I, B.CreateSub(End, viewOf(I->getOperand(0), View::Address)));
    } else {
      resolve(*I, 0);
    }
  }
}

void Resolver::finish() {
  for (auto &[I, Number] : Numbers)
    replaceAndErase(I, Number);
  hoistBounds(K, F, BoundsChecks, describeStrayPointer(K.Source));
}

void ferry::resolvePointers(Kernel &K) {
  for (Function *F : K.functions()) {
    storePointersAsIntegers(*F);
    if (followsStoredPointers(K))
      runPasses(K, *F, "loop-simplify");
  }
  Type *Frame = gatherFrame(K);
  const Origins Roots(K);
  // Resolving one function adds views to its callers, so those come first.
  std::vector<Resolver> Resolvers;
  PointerViews Views(K, Roots);
  for (auto Functions = K.functions(); Function *F : reverse(Functions))
    Resolvers.emplace_back(K, *F, Roots, Views).resolveAll();
  Views.findBasesOfSlots();
  for (Resolver &One : Resolvers)
    One.finish();
  Views.replaceParameters();
  if (AllocaInst *Variable = defineItemVariable(K, FrameVariable, Frame))
    Variable->setAlignment(LargestAlignment);
  inlineSupport(K);
}
