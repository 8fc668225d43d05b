#include "cuda/Entry.h"

#include "cuda/Retarget.h"
#include "support/Calls.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;
using Kind = TypeFacts::Kind;

/// In <cooperative_groups.h>. It takes the closure's head, and says whether the
/// block is to run.
static constexpr StringLiteral SeatName = "ferry_cuda_take_seat";

/// A larger argument goes to the device as memory, and not number by number.
static constexpr uint64_t LargestSplitArgument = 1024;

static TypeId addType(TypeMap &Types, TypeFacts Facts) {
  Types.Types.push_back(std::move(Facts));
  return Types.Types.size() - 1;
}

static void addField(TypeMap &Types, TypeFacts &Record, std::string Name,
                     uint64_t Offset, TypeId Type) {
  Record.Fields.push_back({std::move(Name), Offset, Type});
  Record.HasPointers |= Types[Type].HasPointers;
  Record.HasArrays |= Types[Type].HasArrays;
}

/// IR has no names for members, so they get their numbers.
static TypeId describe(TypeMap &Types, Type *Ty, const DataLayout &DL) {
  TypeFacts Facts;
  Facts.Size = DL.getTypeAllocSize(Ty);
  Facts.Alignment = DL.getABITypeAlign(Ty).value();
  if (Ty->isPointerTy()) {
    Facts.Is = Kind::Pointer;
    Facts.HasPointers = true;
  } else if (Ty->isArrayTy()) {
    Facts.Is = Kind::Array;
    Facts.Target = describe(Types, Ty->getArrayElementType(), DL);
    Facts.HasPointers = Types[Facts.Target].HasPointers;
    Facts.HasArrays = true;
  } else if (auto *Record = dyn_cast<StructType>(Ty)) {
    Facts.Is = Kind::Record;
    for (auto [N, Member] : enumerate(Record->elements()))
      addField(Types, Facts, std::to_string(N),
               DL.getStructLayout(Record)->getElementOffset(N),
               describe(Types, Member, DL));
  } else if (Ty->isFloatTy() || Ty->isDoubleTy()) {
    Facts.Number = Ty->isFloatTy() ? 'f' : 'd';
  } else if (Ty->isIntegerTy() && Facts.Size <= 8) {
    Facts.Number = "bhiq"[Log2_64(Facts.Size)];
  }
  return addType(Types, std::move(Facts));
}

TypeId ferry::describeSharedMemory(TypeMap &Types) {
  TypeFacts Byte, Pointer, Holder;
  Byte.Size = 1;
  Byte.Alignment = LargestAlignment.value();
  Pointer.Is = Kind::Pointer;
  Pointer.Size = sizeof(void *);
  Pointer.HasPointers = true;
  Holder.Is = Kind::Record;
  Holder.Size = sizeof(rt::dynamic_shared_memory);
  Holder.IsRange = Holder.IsLocal = true;
  Holder.Target = addType(Types, Byte);
  addField(Types, Holder, "", 0, addType(Types, Pointer));
  return Types.Globals[SharedMemoryName] = addType(Types, Holder);
}

/// Copies each pointer and number by itself, so that each can be promoted. The
/// bytes between them may be those of a union's other member.
static void copyArgument(IRBuilderBase &B, const TypeMap &Types, TypeId Id,
                         Value *To, Value *From) {
  const uint64_t Size = Types[Id].Size;
  if (Size > LargestSplitArgument) {
    B.CreateMemCpy(To, Align(Types[Id].Alignment), From,
                   Align(Types[Id].Alignment), Size);
    return;
  }
  for (uint64_t Offset = 0; Offset < Size;) {
    const TypeFacts &Leaf = Types[Types.locate(Id, int64_t(Offset)).Leaf];
    Type *Ty = Leaf.Is == Kind::Pointer ? cast<Type>(B.getPtrTy())
               : Leaf.Number == 'f'     ? B.getFloatTy()
               : Leaf.Number == 'd'
                   ? B.getDoubleTy()
                   : B.getIntNTy(Leaf.Number ? 8 * Leaf.Size : 8);
    const Align Known = commonAlignment(Align(Types[Id].Alignment), Offset);
    B.CreateAlignedStore(
        B.CreateAlignedLoad(Ty, B.CreatePtrAdd(From, B.getInt64(Offset)),
                            Known),
        B.CreatePtrAdd(To, B.getInt64(Offset)), Known);
    Offset +=
        Ty->isPointerTy() ? sizeof(void *) : Ty->getScalarSizeInBits() / 8;
  }
}

static Value *readArgument(IRBuilderBase &B, const TypeMap &Types, TypeId Id,
                           const Argument &Parameter, Value *From) {
  Type *Ty = Parameter.getType();
  if (Ty->isIntegerTy(1))
    return B.CreateIsNotNull(B.CreateLoad(B.getInt8Ty(), From));
  if (!Parameter.hasByValAttr())
    return B.CreateLoad(Ty, From);
  AllocaInst *Copy = B.CreateAlloca(Parameter.getParamByValType());
  Copy->setAlignment(
      std::max(Copy->getAlign(), Parameter.getParamAlign().valueOrOne()));
  copyArgument(B, Types, Id, Copy, From);
  return Copy;
}

static bool synchronisesGrid(Function &Kernel) {
  const GlobalVariable *Grid = Kernel.getParent()->getNamedGlobal(GridName);
  const SetVector<Function *> Reached = reachedFrom(Kernel);
  return Grid && any_of(Grid->users(), [&](const User *By) {
           const auto *I = dyn_cast<Instruction>(By);
           return I &&
                  Reached.contains(const_cast<Function *>(I->getFunction()));
         });
}

CudaEntry ferry::makeEntry(Function &Kernel, TypeMap &Types) {
  Module &M = *Kernel.getParent();
  const DataLayout &DL = M.getDataLayout();
  IRBuilder<> B(M.getContext());
  CudaEntry Entry{
      Function::Create(FunctionType::get(B.getVoidTy(), {B.getPtrTy()}, false),
                       Function::InternalLinkage, "ferry_cuda_entry", M),
      0,
      {},
      synchronisesGrid(Kernel)};
  Value *Closure = Entry.Wrapper->getArg(0);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Entry.Wrapper));

  TypeFacts Layout;
  Layout.Is = Kind::Record;
  Layout.IsPrivate = true;
  Layout.Size = sizeof(rt::cuda_closure_head);
  Layout.Alignment = LargestAlignment.value();
  SmallVector<Value *> Arguments;
  for (const Argument &Parameter : Kernel.args()) {
    Type *Ty = Parameter.hasByValAttr() ? Parameter.getParamByValType()
                                        : Parameter.getType();
    const TypeId Id = describe(Types, Ty, DL);
    const uint64_t Offset = alignTo(Layout.Size, Types[Id].Alignment);
    Layout.Size = Offset + Types[Id].Size;
    addField(Types, Layout, Parameter.getName().str(), Offset, Id);
    Entry.Parameters.push_back({int64_t(Offset), int64_t(Layout.Size)});
    Arguments.push_back(readArgument(
        B, Types, Id, Parameter, B.CreatePtrAdd(Closure, B.getInt64(Offset))));
  }
  Entry.ClosureType = addType(Types, std::move(Layout));

  B.SetInsertPoint(B.CreateRetVoid());
  if (Entry.IsCooperative)
    B.SetInsertPoint(SplitBlockAndInsertIfThen(
        B.CreateCall(M.getFunction(SeatName), Closure), B.GetInsertPoint(),
        false));
  B.CreateCall(&Kernel, Arguments);
  return Entry;
}
