#include "flatten/Flatten.h"
#include "flatten/KeptFunctions.h"
#include "heap/Heap.h"
#include "import/Allocation.h"
#include "import/Import.h"
#include "import/SupportLibrary.h"

using namespace llvm;
using namespace ferry;
using rt::heap_value;
using rt::parameter_kind;

static constexpr char OutOfMemory[] =
    "ran out of memory to allocate; FERRY_HEAP_SIZE raises the limit, in MiB";

static Value *heapMemory(Kernel &K, IRBuilderBase &B) {
  return K.parameter(B, B.getPtrTy(GlobalSpace), parameter_kind::heap);
}

static Value *heapOperation(IRBuilderBase &B, StringRef Name,
                            ArrayRef<Value *> Args) {
  return callOperation(B, HeapOperationPrefix + Name, Effect::Opaque,
                       B.getInt64Ty(), Args);
}

static Value *lowerAllocate(Kernel &K, CallInst &Call) {
  IRBuilder<> B(&Call);
  Value *Offset = heapOperation(B, "take", SmallVector<Value *>(Call.args()));
  Value *Block = B.CreatePtrAdd(
      B.CreateAddrSpaceCast(heapMemory(K, B), B.getPtrTy()), Offset);
  K.require(B.CreateIsNotNull(Offset), &Call, OutOfMemory);
  return Block;
}

static void lowerRelease(Kernel &K, CallInst &Call) {
  IRBuilder<> B(&Call);
  Value *Outcome = heapOperation(
      B, "give", B.CreatePtrToInt(Call.getArgOperand(0), B.getInt64Ty()));
  auto IsNot = [&](rt::free_outcome Bad) {
    return B.CreateICmpNE(Outcome, B.getInt64(uint64_t(Bad)));
  };
  using enum rt::free_outcome;
  Value *MayFree = IsNot(is_hosts), *IsBlock = IsNot(is_no_block),
        *HasRoom = IsNot(has_no_room);
  K.require(MayFree, &Call,
            "freed memory that it had not allocated, perhaps to resize a "
            "captured container; that needs the package ferry-managed, with "
            "Ferry's malloc as the process's");
  K.require(IsBlock, &Call,
            "freed a block twice, or through a pointer that is not its start");
  K.require(HasRoom, &Call, OutOfMemory);
}

/// The size of the host's block is not known, but it does no harm to copy what
/// follows it.
static Value *lowerRoom(CallInst &Call) {
  IRBuilder<> B(&Call);
  Value *Block = Call.getArgOperand(0);
  Value *Own =
      heapOperation(B, "room", B.CreatePtrToInt(Block, B.getInt64Ty()));
  Value *Hosts =
      callOperation(B, BytesAfterName, Effect::Pure, B.getInt64Ty(), {Block});
  return B.CreateSelect(B.CreateIsNull(Own), Hosts, Own);
}

void ferry::lowerAllocation(Kernel &K, Function &F) {
  for (CallInst *Call : collect<CallInst>(F)) {
    StringRef Name = calleeName(Call);
    if (Name == AllocateName) {
      replaceAndErase(Call, lowerAllocate(K, *Call));
    } else if (Name == RoomName) {
      replaceAndErase(Call, lowerRoom(*Call));
    } else if (Name == ReleaseName) {
      lowerRelease(K, *Call);
      Call->eraseFromParent();
    }
  }
}

/// The allocator's first parameters; see `heap` in stdlib/support/heap.hpp.
static SmallVector<Value *> describeHeap(Kernel &K, IRBuilderBase &B) {
  auto Narrow = [&](heap_value Which) {
    return B.CreateTrunc(K.heapValue(B, Which), B.getInt32Ty());
  };
  Value *Group = linearId(B, Primitive::group_id, Primitive::group_count);
  Value *Item = linearId(B, Primitive::local_id, Primitive::local_size);
  Value *Spread = Narrow(heap_value::shards_in_group);
  Value *Shard =
      B.CreateAdd(B.CreateMul(Group, Spread),
                  B.CreateAnd(Item, B.CreateSub(Spread, B.getInt32(1))));
  return {heapMemory(K, B), K.heapValue(B, heap_value::address),
          K.heapValue(B, heap_value::size), Narrow(heap_value::shards), Shard};
}

void ferry::callAllocator(Kernel &K) {
  SetVector<Function *> Called;
  for (CallInst *Call : collect<CallInst>(K)) {
    StringRef Name = calleeName(Call);
    if (!Name.consume_front(HeapOperationPrefix))
      continue;
    IRBuilder<> B(Call);
    SmallVector<Value *> Args = describeHeap(K, B);
    append_range(Args, Call->args());
    CallInst *Result = callSupport(B, "heap_" + Name, B.getInt64Ty(), Args);
    Called.insert(Result->getCalledFunction());
    replaceAndErase(Call, Result);
  }
  if (Called.empty())
    return;
  K.Form.may_keep_blocks = K.Source.S.IsManaged;
  // Their atomics cost far more than a call.
  for (Function *F : Called) {
    importCallees(K, *F);
    keep(*F);
  }
  inlineSupport(K);
}
