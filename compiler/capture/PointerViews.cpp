#include "capture/PointerViews.h"

#include "import/Globals.h"
#include "import/SupportLibrary.h"
#include "support/Accesses.h"
#include "support/RunPasses.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;
using rt::parameter_kind;

bool ferry::followsStoredPointers(const Kernel &K) {
  return any_of(K.Form.captures, [](auto &C) { return C.deep; });
}

static Function &functionOf(IRBuilderBase &B) {
  return *B.GetInsertBlock()->getParent();
}

/// A copy of a constant as plain bytes in constant memory.
static GlobalVariable *toConstantSpace(GlobalVariable &G) {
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

PointerViews::PointerViews(Kernel &K, const Origins &Roots)
    : K(K), Roots(Roots), Int64(Type::getInt64Ty(K.context())),
      IsIndirect(followsStoredPointers(K)),
      HeapIsExposed(any_of(Roots.exposed(), [&](Value *Root) {
        return memoryOf(Root) == View::Heap;
      })) {
  for (Function *F : K.functions())
    Starts[F] = IRBuilder<>(&*startOf(*F))
                    .Insert(new FreezeInst(PoisonValue::get(Int64)));
}

Type *PointerViews::typeOf(View V) const {
  constexpr Space Spaces[] = {PrivateSpace, LocalSpace,  ConstantSpace,
                              GlobalSpace,  GlobalSpace, GlobalSpace};
  return V >= View::Address ? Int64
                            : PointerType::get(K.context(), Spaces[size_t(V)]);
}

View PointerViews::memoryOf(Value *Root) const {
  if (isa<AllocaInst>(Root) || isItemVariable(Root))
    return View::Private;
  if (isa<GlobalVariable>(Root))
    return spaceOf(Root) == LocalSpace ? View::Local : View::Constant;
  if (auto P = Kernel::parameterOf(Root))
    return P->kind == parameter_kind::heap ? View::Heap : View::Scratch;
  auto Index = Kernel::captureOf(Root);
  return Index && K.Form.captures[*Index].kind == rt::capture_kind::local
             ? View::Local
             : View::Host;
}

Value *PointerViews::nativeRoot(Value *Root, IRBuilderBase &B) {
  if (memoryOf(Root) == View::Constant) {
    GlobalVariable *&Table = Tables[Root];
    return Table = Table ? Table : toConstantSpace(*cast<GlobalVariable>(Root));
  }
  auto Index = Kernel::captureOf(Root);
  if (!Index)
    return isRootCall(Root) ? B.Insert(cast<Instruction>(Root)->clone()) : Root;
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
  // The mask changes nothing, but tells the driver that it may use wide loads.
  Offset = B.CreateAnd(Offset, -LargestAlignment.value());
  return B.CreatePtrAdd(Base, B.CreateAdd(Padding, Offset));
}

Value *PointerViews::lookUp(Value *Root, View V, IRBuilderBase &B) {
  Type *Global = typeOf(View::Host);
  Value *Address = of(Root, View::Address, functionOf(B));
  Value *&Entry = Entries[Root];
  if (!Entry)
    Entry = callSupport(
        B, "find_address", Global,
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
void PointerViews::findBaseOfSlot(Instruction &StandIn) {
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

void PointerViews::findBasesOfSlots() {
  for (Instruction *StandIn : SlotBases)
    findBaseOfSlot(*StandIn);
}

/// If its blocks may outlive the launch, the heap has host addresses.
Value *PointerViews::tagOf(Value *Root, IRBuilderBase &B) {
  Value *HeapTag = B.getInt64(tagFor(View::Heap));
  if (memoryOf(Root) == View::Heap)
    return HeapTag;
  Value *Address = of(Root, View::Address, functionOf(B));
  Value *Tag = B.CreateLShr(Address, TagShift);
  if (!HeapIsExposed || !K.Source.S.IsManaged || !isa<IntToPtrInst>(Root))
    return Tag;
  Value *Offset = B.CreateSub(Address, K.heapValue(B, rt::heap_value::address));
  Value *Size = K.heapValue(B, rt::heap_value::size);
  return B.CreateSelect(B.CreateICmpULE(Offset, Size), HeapTag, Tag);
}

Value *PointerViews::ofParameter(Argument &Arg, View V, IRBuilderBase &B) {
  DenseMap<CallInst *, WeakTrackingVH> Passed;
  for (CallInst *Site : callSitesOf(*Arg.getParent()))
    Passed[Site] =
        of(Site->getArgOperand(Arg.getArgNo()), V, *Site->getFunction());
  Value *StandIn = B.Insert(new FreezeInst(PoisonValue::get(typeOf(V))));
  Added[Arg.getParent()].push_back(
      {StandIn, [Passed = std::move(Passed)](CallInst &Site) -> Value * {
         return Passed.lookup(&Site);
       }});
  return StandIn;
}

void PointerViews::replaceParameters() {
  for (Function *F : K.functions()) {
    runPasses(K, *F, "adce");
    if (F != &K.entry())
      changeParameters(*F, Added.lookup(F));
  }
}

Value *PointerViews::ofRoot(Value *Root, View V, IRBuilderBase &B) {
  if (auto *Arg = dyn_cast<Argument>(Root);
      Arg && Arg->getParent() != &K.entry())
    return ofParameter(*Arg, V, B);
  if (V == View::Tag)
    return tagOf(Root, B);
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
  if (V == View::Address && Memory == View::Heap)
    return K.Source.S.IsManaged ? K.heapValue(B, rt::heap_value::address)
                                : B.getInt64(rt::temporary_heap_address);
  if (V == View::Address) {
    uint64_t Number =
        ObjectNumbers.try_emplace(Root, ObjectNumbers.size()).first->second;
    return B.getInt64(tagFor(Memory) << TagShift | Number << ObjectShift);
  }
  if (V == View::Delta && Index && Memory == View::Host) {
    Value *Native = of(Root, Memory, functionOf(B)),
          *Address = of(Root, View::Address, functionOf(B));
    return B.CreateSub(B.CreatePtrToInt(Native, Int64), Address);
  }
  if (V == View::Delta)
    return B.getInt64(rt::missing_delta);
  // A view of another kind of memory is never used for this root.
  return V == Memory && !isa<Function>(Root) ? nativeRoot(Root, B)
                                             : PoisonValue::get(typeOf(V));
}

Value *PointerViews::of(Value *Pointer, View V, Function &In) {
  const bool IsShared = isRootCall(Pointer);
  if (IsShared)
    Pointer = Roots.of(Pointer).front().Root;
  std::tuple Key{Pointer, unsigned(V), &In};
  if (Value *Earlier = Known.lookup(Key))
    return Earlier;
  auto *I = dyn_cast<Instruction>(Pointer);
  assert(!I || IsShared || I->getFunction() == &In);
  // A view at the start may use earlier ones, so it goes after them.
  IRBuilder<> B(I && !IsShared ? I : Starts.lookup(&In));

  if (auto *Phi = dyn_cast<PHINode>(Pointer)) {
    PHINode *Copy = B.CreatePHI(typeOf(V), Phi->getNumIncomingValues());
    Known[Key] = Copy;
    for (Use &U : Phi->incoming_values())
      Copy->addIncoming(of(U, V, In), Phi->getIncomingBlock(U));
    return Copy;
  }
  SmallVector<Value *, 2> Inputs;
  if (isa<GetElementPtrInst, SelectInst, AddrSpaceCastInst, FreezeInst>(
          Pointer))
    for (Value *Operand : I->operands())
      if (Operand->getType()->isPointerTy())
        Inputs.push_back(of(Operand, V, In));
  // A loop may have led back here.
  if (Value *Earlier = Known.lookup(Key))
    return Earlier;

  Value *Result = nullptr;
  auto *Element = dyn_cast<GetElementPtrInst>(Pointer);
  if (Inputs.empty())
    Result = ofRoot(Pointer, V, B);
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
  return Known[Key] = Result;
}
