// C++ has one kind of pointer; OpenCL C 1.2 has four, and no common one. This
// pass mirrors each pointer's computation in several views, on demand: its
// integer address, a tag for its kind of memory, a typed pointer for each kind
// that it may point into, the distance from its host address to its device
// address, and the bounds of the host memory that it may reach.

#include "capture/Capture.h"
#include "capture/HoistBounds.h"
#include "flatten/Flatten.h"
#include "import/Globals.h"
#include "import/SupportLibrary.h"
#include "support/Accesses.h"
#include "support/Origins.h"
#include "support/RunPasses.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;
using rt::parameter_kind;

namespace {

/// The first five are kinds of memory.
enum class View : uint8_t {
  Private,
  Local,
  Constant,
  Scratch,
  Host,
  Address,
  Tag,
  // The last three come from the address table, and an offset changes none.
  Delta,
  Begin,
  End
};

Space spaceFor(View Memory) {
  constexpr Space Spaces[] = {PrivateSpace, LocalSpace, ConstantSpace,
                              GlobalSpace, GlobalSpace};
  return Spaces[size_t(Memory)];
}

/// Memory that the host does not have gets addresses that no host uses: a tag
/// in the top byte, then the object's number, then the offset.
constexpr unsigned TagShift = 56, ObjectShift = 40;
uint64_t tagFor(View Memory) { return 0xFE - uint64_t(Memory); }

bool followsStoredPointers(const Kernel &K) {
  return any_of(K.Form.captures, [](auto &C) { return C.deep; });
}

class Resolver {
public:
  explicit Resolver(Kernel &K)
      : K(K), F(K.entry()), Roots(F), Int64(Type::getInt64Ty(K.context())),
        IsIndirect(followsStoredPointers(K)) {}
  void run();

private:
  View memoryOf(Value *Root) const;
  Type *typeOf(View V) const {
    return V >= View::Address ? Int64
                              : PointerType::get(K.context(), spaceFor(V));
  }
  Value *mirror(Value *Pointer, View V);
  Value *mirrorRoot(Value *Root, View V, IRBuilderBase &B);
  Value *nativeRoot(Value *Root, IRBuilderBase &B);
  Value *lookUp(Value *Root, View V, IRBuilderBase &B);
  void findBaseOfSlot(Instruction &StandIn);
  Value *isInBounds(Value *Pointer, const Access &A, Instruction &At);
  Value *decode(Value *Pointer, const Access &A, View Memory, Instruction &At);
  void resolve(Instruction &I, unsigned FirstAccess);

  Kernel &K;
  Function &F;
  Origins Roots;
  Type *Int64;
  bool IsIndirect;
  DenseMap<std::pair<Value *, unsigned>, WeakTrackingVH> Mirrors;
  DenseMap<Value *, uint64_t> ObjectNumbers;
  /// The address table's entry for each pointer that is made from an integer.
  DenseMap<Value *, Value *> Entries;
  /// Each stands for the address of the memory object in the slot that is its
  /// operand. Finding that splits a block, which must wait for all mirrors.
  SmallVector<Instruction *> SlotBases;
  SmallVector<ICmpInst *> BoundsChecks;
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

StringRef describeStrayPointer(const Session &S) {
  if (S.IsManaged)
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

/// A copy of a constant as plain bytes in constant memory.
GlobalVariable *toConstantSpace(GlobalVariable &G) {
  const DataLayout &DL = G.getDataLayout();
  Type *Byte = Type::getInt8Ty(G.getContext());
  uint64_t Size = DL.getTypeAllocSize(G.getValueType());
  // Whole words, because narrow atomics work on the word around them.
  std::vector<uint8_t> Bytes(alignTo(std::max<uint64_t>(Size, 1), 4));
  for (uint64_t I = 0; I < Size; ++I)
    if (auto *Value = dyn_cast_or_null<ConstantInt>(ConstantFoldLoadFromConst(
            G.getInitializer(), Byte, APInt(64, I), DL)))
      Bytes[I] = Value->getZExtValue();
  Constant *Data = ConstantDataArray::get(G.getContext(), Bytes);
  auto *Table = new GlobalVariable(
      *G.getParent(), Data->getType(), true, GlobalValue::InternalLinkage, Data,
      "ferry.table", nullptr, GlobalValue::NotThreadLocal, ConstantSpace);
  Table->setAlignment(std::max(G.getAlign().valueOrOne(), Align(8)));
  return Table;
}

} // namespace

View Resolver::memoryOf(Value *Root) const {
  if (isa<AllocaInst>(Root))
    return View::Private;
  if (isa<GlobalVariable>(Root))
    return spaceOf(Root) == LocalSpace ? View::Local : View::Constant;
  if (Kernel::parameterOf(Root))
    return View::Scratch;
  auto Index = Kernel::captureOf(Root);
  return Index && K.Form.captures[*Index].kind == rt::capture_kind::local
             ? View::Local
             : View::Host;
}

Value *Resolver::nativeRoot(Value *Root, IRBuilderBase &B) {
  if (memoryOf(Root) == View::Constant)
    return toConstantSpace(*cast<GlobalVariable>(Root));
  auto Index = Kernel::captureOf(Root);
  if (!Index)
    return Root;
  Value *Offset =
      K.parameter(B, Int64, parameter_kind::offset, int32_t(*Index));
  if (memoryOf(Root) == View::Host)
    return B.CreatePtrAdd(K.parameter(B, typeOf(View::Host),
                                      parameter_kind::memory, int32_t(*Index)),
                          Offset);
  // Drivers promise no alignment beyond that of the argument's type.
  uint64_t Alignment = 16;
  for (const rt::capture &C : K.Form.captures)
    if (C.kind == rt::capture_kind::local)
      Alignment = std::max<uint64_t>(Alignment, C.alignment);
  Value *Base =
      K.parameter(B, typeOf(View::Local), parameter_kind::local_memory);
  Value *Padding =
      B.CreateAnd(B.CreateNeg(B.CreatePtrToInt(Base, Int64)), Alignment - 1);
  return B.CreatePtrAdd(Base, B.CreateAdd(Padding, Offset));
}

Value *Resolver::lookUp(Value *Root, View V, IRBuilderBase &B) {
  Type *Global = typeOf(View::Host);
  Value *Address = mirror(Root, View::Address);
  Value *&Entry = Entries[Root];
  if (!Entry)
    Entry = B.CreateCall(
        K.M->getOrInsertFunction((SupportPrefix + "find_address").str(), Global,
                                 Global, Int64),
        {K.parameter(B, Global, parameter_kind::address_table), Address});
  auto Field = [&](size_t Offset) {
    return B.CreateLoad(Int64, B.CreatePtrAdd(Entry, B.getInt64(Offset)));
  };
  if (V == View::Begin)
    return Field(offsetof(rt::address_entry, begin));
  if (V == View::End)
    return Field(offsetof(rt::address_entry, end));
  Value *Slot = Field(offsetof(rt::address_entry, slot));
  SlotBases.push_back(B.Insert(new FreezeInst(Slot)));
  return B.CreateAdd(SlotBases.back(),
                     Field(offsetof(rt::address_entry, delta)));
}

/// Shared virtual memory has no slot, and skips the choice among them.
void Resolver::findBaseOfSlot(Instruction &StandIn) {
  Value *Slot = StandIn.getOperand(0);
  BasicBlock *Head = StandIn.getParent();
  IRBuilder<> B(&StandIn);
  Instruction *Choice = SplitBlockAndInsertIfThen(
      B.CreateICmpULT(Slot, B.getInt64(rt::address_slots)),
      StandIn.getIterator(), /*Unreachable=*/false);
  B.SetInsertPoint(Choice);
  Value *Base = nullptr;
  for (unsigned I = 0; I < rt::address_slots; ++I) {
    Value *Address =
        B.CreatePtrToInt(K.parameter(B, typeOf(View::Host),
                                     parameter_kind::address_slot, int32_t(I)),
                         Int64);
    Base = Base ? B.CreateSelect(B.CreateICmpEQ(Slot, B.getInt64(I)), Address,
                                 Base)
                : Address;
  }
  B.SetInsertPoint(&StandIn);
  PHINode *Result = B.CreatePHI(Int64, 2);
  Result->addIncoming(B.getInt64(0), Head);
  Result->addIncoming(Base, Choice->getParent());
  replaceAndErase(&StandIn, Result);
}

Value *Resolver::mirrorRoot(Value *Root, View V, IRBuilderBase &B) {
  if (V == View::Tag)
    return B.CreateLShr(mirror(Root, View::Address), TagShift);
  auto *Cast = dyn_cast<IntToPtrInst>(Root);
  if (Cast && V == View::Address)
    return B.CreateZExtOrTrunc(Cast->getOperand(0), Int64);
  if (Cast && IsIndirect)
    return lookUp(Root, V, B);
  // The launch answers for the extent of a capture.
  if (V == View::Begin || V == View::End)
    return B.getInt64(V == View::Begin ? 0 : ~uint64_t(0));
  if (Cast || isa<ConstantPointerNull, UndefValue>(Root))
    return V == View::Delta ? B.getInt64(rt::missing_delta)
                            : Constant::getNullValue(typeOf(V));
  if (!Roots.of(Root).front().Root) {
    K.error(dyn_cast<Instruction>(Root),
            "this way of making a pointer cannot run on a device");
    return PoisonValue::get(typeOf(V));
  }

  View Memory = memoryOf(Root);
  auto Index = Kernel::captureOf(Root);
  if (V == View::Address && Index && Memory == View::Host)
    return K.parameter(B, Int64, parameter_kind::address, int32_t(*Index));
  if (auto *Target = dyn_cast<Function>(Root); Target && V == View::Address)
    return K.parameter(B, Int64, parameter_kind::symbol,
                       K.Source.symbolIndex(hostGlobal(K, *Target)));
  if (V == View::Address) {
    uint64_t Number =
        ObjectNumbers.try_emplace(Root, ObjectNumbers.size()).first->second;
    return B.getInt64(tagFor(Memory) << TagShift | Number << ObjectShift);
  }
  if (V == View::Delta && Index && Memory == View::Host) {
    Value *Native = mirror(Root, Memory),
          *Address = mirror(Root, View::Address);
    return B.CreateSub(B.CreatePtrToInt(Native, Int64), Address);
  }
  if (V == View::Delta)
    return B.getInt64(rt::missing_delta);
  // A view of another kind of memory is never used for this root.
  return V == Memory && !isa<Function>(Root) ? nativeRoot(Root, B)
                                             : PoisonValue::get(typeOf(V));
}

Value *Resolver::mirror(Value *Pointer, View V) {
  std::pair<Value *, unsigned> Key{Pointer, unsigned(V)};
  if (Value *Known = Mirrors.lookup(Key))
    return Known;
  auto *I = dyn_cast<Instruction>(Pointer);
  IRBuilder<> B(I ? I : &*startOf(F));

  if (auto *Phi = dyn_cast<PHINode>(Pointer)) {
    PHINode *Copy = B.CreatePHI(typeOf(V), Phi->getNumIncomingValues());
    Mirrors[Key] = Copy;
    for (Use &U : Phi->incoming_values())
      Copy->addIncoming(mirror(U, V), Phi->getIncomingBlock(U));
    return Copy;
  }
  SmallVector<Value *, 2> Inputs;
  if (isa<GetElementPtrInst, SelectInst, AddrSpaceCastInst, FreezeInst>(
          Pointer))
    for (Value *Operand : I->operands())
      if (Operand->getType()->isPointerTy())
        Inputs.push_back(mirror(Operand, V));
  // A loop may have led back here.
  if (Value *Known = Mirrors.lookup(Key))
    return Known;

  Value *Result = nullptr;
  auto *Element = dyn_cast<GetElementPtrInst>(Pointer);
  if (Inputs.empty())
    Result = mirrorRoot(Pointer, V, B);
  else if (isa<SelectInst>(Pointer))
    Result = B.CreateSelect(I->getOperand(0), Inputs[0], Inputs[1]);
  else if (!Element || V >= View::Tag)
    Result = Inputs[0];
  else if (V == View::Address)
    Result =
        B.CreateAdd(Inputs[0], emitGEPOffset(&B, K.layout(), Element, true));
  else
    Result = B.CreateGEP(Element->getSourceElementType(), Inputs[0],
                         SmallVector<Value *>(Element->indices()), "",
                         Element->getNoWrapFlags());
  return Mirrors[Key] = Result;
}

/// Whether the access stays in the host memory that its pointer came from.
Value *Resolver::isInBounds(Value *Pointer, const Access &A, Instruction &At) {
  Value *Address = mirror(Pointer, View::Address);
  Value *Delta = mirror(Pointer, View::Delta);
  Value *Begin = mirror(Pointer, View::Begin),
        *End = mirror(Pointer, View::End);
  IRBuilder<> B(&At);
  Value *Size =
      A.Size ? B.getInt64(*A.Size)
             : B.CreateZExtOrTrunc(cast<MemIntrinsic>(At).getLength(), Int64);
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
  Value *Address = mirror(Pointer, View::Address);
  if (Memory == View::Host) {
    Value *Delta = mirror(Pointer, View::Delta);
    Value *IsKnown = isInBounds(Pointer, A, At);
    IRBuilder<> B(&At);
    Value *Native =
        B.CreateIntToPtr(B.CreateAdd(Address, Delta), typeOf(Memory));
    K.require(IsKnown, &At, describeStrayPointer(K.Source.S));
    if (auto *Check = dyn_cast<ICmpInst>(IsKnown))
      BoundsChecks.push_back(Check);
    return Native;
  }
  SetVector<Value *> Candidates = Roots.exposed();
  for (const Origin &O : Roots.of(Pointer))
    if (O.Root)
      Candidates.insert(O.Root);
  IRBuilder<> B(&At);
  Value *Offset = B.CreateAnd(Address, maskTrailingOnes<uint64_t>(ObjectShift));
  Value *Start = B.CreateSub(Address, Offset), *Base = nullptr;
  for (Value *Root : Candidates)
    if (memoryOf(Root) == Memory)
      Base = Base ? B.CreateSelect(
                        B.CreateICmpEQ(Start, mirror(Root, View::Address)),
                        mirror(Root, Memory), Base)
                  : mirror(Root, Memory);
  return B.CreatePtrAdd(Base, Offset);
}

void Resolver::resolve(Instruction &I, unsigned FirstAccess) {
  auto Accesses = accessesOf(I);
  if (FirstAccess >= Accesses.size())
    return;
  Access A = Accesses[FirstAccess];
  Value *Pointer = *A.Pointer;
  unsigned Operand = A.Pointer->getOperandNo();

  SmallVector<View, 4> Kinds;
  bool IsUnknown = false;
  for (const Origin &O : Roots.of(Pointer)) {
    IsUnknown |= !O.Root;
    for (Value *Root :
         O.Root ? ArrayRef(O.Root) : Roots.exposed().getArrayRef())
      if (!isa<Function>(Root))
        Kinds.push_back(memoryOf(Root));
  }
  if (A.Writes)
    erase(Kinds, View::Constant);
  if (Kinds.empty() || (IsUnknown && IsIndirect))
    Kinds.push_back(View::Host);
  sort(Kinds);
  Kinds.erase(unique(Kinds), Kinds.end());

  auto Finish = [&](Instruction &Use, View Memory) {
    setPointer(Use, Operand,
               IsUnknown ? decode(Pointer, A, Memory, Use)
                         : mirror(Pointer, Memory));
    resolve(Use, FirstAccess + 1);
  };
  // Host memory has no tag, and comes last.
  for (View Memory : drop_end(Kinds)) {
    Value *Tag = mirror(Pointer, View::Tag);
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

void Resolver::run() {
  auto Instructions = collect(F);
  auto Casts = collect<PtrToIntInst>(F);
  for (Instruction *I : Instructions) {
    if (isa<ICmpInst>(I) && I->getOperand(0)->getType()->isPointerTy())
      for (Use &U : I->operands())
        U.set(mirror(U, View::Address));
    resolve(*I, 0);
  }
  for (PtrToIntInst *Cast : Casts) {
    Value *Address = mirror(Cast->getOperand(0), View::Address);
    replaceAndErase(
        Cast, IRBuilder<>(Cast).CreateZExtOrTrunc(Address, Cast->getType()));
  }
  for (Instruction *StandIn : SlotBases)
    findBaseOfSlot(*StandIn);
  hoistBounds(K, BoundsChecks, describeStrayPointer(K.Source.S));
}

void ferry::resolvePointers(Kernel &K) {
  storePointersAsIntegers(K.entry());
  if (followsStoredPointers(K))
    runPasses(K, K.entry(), "loop-simplify");
  Resolver(K).run();
  runPasses(K, K.entry(), "adce");
  inlineEverything(K);
}
