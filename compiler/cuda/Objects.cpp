#include "cuda/Objects.h"

#include "cuda/Retarget.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ConstantFolding.h"

using namespace llvm;
using namespace ferry;
using rt::object_role;

static object_role roleOf(const GlobalValue &G) {
  object_role Usual = isa<Function>(G) ? object_role::function
                      : G.getSection() == ManagedSection
                          ? object_role::managed
                          : object_role::variable;
  return StringSwitch<object_role>(G.getName())
      .Case(SharedMemoryName, object_role::shared_memory)
      .Case(SharedExtentName, object_role::shared_memory_extent)
      .Case(GridName, object_role::grid)
      .Case(HeapName, object_role::heap)
      .Default(Usual);
}

void ObjectList::write(Constant &Value, uint64_t Offset, const DataLayout &DL,
                       rt::cuda_object &Into) {
  if (Value.isNullValue() || isa<UndefValue>(Value))
    return;
  auto PutBytes = [&](StringRef Bytes) {
    Into.bytes.resize(Offset);
    Into.bytes += Bytes;
  };
  Type *Ty = Value.getType();
  if (auto *Data = dyn_cast<ConstantDataSequential>(&Value))
    return PutBytes(Data->getRawDataValues());
  if (isa<ConstantAggregate>(Value)) {
    auto *Record = dyn_cast<StructType>(Ty);
    for (auto [N, Part] : enumerate(Value.operand_values()))
      write(*cast<Constant>(Part),
            Offset + (Record ? DL.getStructLayout(Record)->getElementOffset(N)
                             : N * DL.getTypeAllocSize(Part->getType())),
            DL, Into);
    return;
  }
  GlobalValue *Target = nullptr;
  APInt Addend;
  Constant *Plain = ConstantFoldConstant(&Value, DL);
  if (IsConstantOffsetFromGlobal(Plain, Target, Addend, DL))
    return Into.relocations.push_back(
        {Offset, indexOf(*Target), Addend.getSExtValue()});
  const uint64_t Size = DL.getTypeStoreSize(Ty);
  auto *Number = cast<ConstantInt>(ConstantFoldLoadFromConst(
      Plain, Type::getIntNTy(Ty->getContext(), 8 * Size), DL));
  PutBytes(
      {reinterpret_cast<const char *>(Number->getValue().getRawData()), Size});
}

uint32_t ObjectList::indexOf(GlobalValue &G) {
  auto [It, IsNew] = Indices.try_emplace(&G, Objects.size());
  const uint32_t Index = It->second;
  if (!IsNew)
    return Index;
  // Its value may lead to more, and back to itself.
  rt::cuda_object Object =
      Objects.emplace_back(rt::cuda_object{G.getName().str(), roleOf(G)});
  if (Object.role > object_role::managed)
    return Index;
  auto *Variable = dyn_cast<GlobalVariable>(&G);
  if (Variable && Variable->hasInitializer()) {
    Object.size = G.getDataLayout().getTypeAllocSize(G.getValueType());
    write(*Variable->getInitializer(), 0, G.getDataLayout(), Object);
  } else {
    Undefined.push_back(Object.name);
  }
  Objects[Index] = std::move(Object);
  return Index;
}
