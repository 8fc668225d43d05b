// C++ has one kind of pointer; OpenCL C 1.2 has four, and no common one. So
// each pointer's computation is done again in several views, on demand: its
// integer address, a tag for its kind of memory, a typed pointer for each kind
// that it may point into, the distance from its host address to its device
// address, and the bounds of the host memory that it may reach. A function gets
// a parameter for each view that it needs of a pointer that it is passed.

#ifndef FERRY_CAPTURE_POINTERVIEWS_H
#define FERRY_CAPTURE_POINTERVIEWS_H

#include "support/Calls.h"
#include "support/Origins.h"

namespace ferry {

/// The first six are kinds of memory.
enum class View : uint8_t {
  Private,
  Local,
  Constant,
  Scratch,
  Heap,
  Host,
  Address,
  Tag,
  // The last three come from the address table, and an offset changes none.
  Delta,
  Begin,
  End
};

/// Memory that the host does not have gets addresses that no host uses: a tag
/// in the top byte, then the object's number, then the offset.
inline constexpr unsigned TagShift = 56, ObjectShift = 40;
constexpr uint64_t tagFor(View Memory) { return 0xFE - uint64_t(Memory); }
static_assert(tagFor(View::Heap) << TagShift == rt::temporary_heap_address);

bool followsStoredPointers(const Kernel &K);

class PointerViews {
public:
  PointerViews(Kernel &K, const Origins &Roots);

  View memoryOf(llvm::Value *Root) const;
  llvm::Type *typeOf(View V) const;
  /// Pointer belongs to In, unless it is a constant or a root call.
  llvm::Value *of(llvm::Value *Pointer, View V, llvm::Function &In);

  /// After the last view: finishes the look-ups, which splits blocks.
  void findBasesOfSlots();
  /// Last of all: gives each function its new parameters in place of the old.
  void replaceParameters();

private:
  llvm::Value *ofRoot(llvm::Value *Root, View V, llvm::IRBuilderBase &B);
  llvm::Value *ofParameter(llvm::Argument &Arg, View V, llvm::IRBuilderBase &B);
  llvm::Value *tagOf(llvm::Value *Root, llvm::IRBuilderBase &B);
  llvm::Value *nativeRoot(llvm::Value *Root, llvm::IRBuilderBase &B);
  llvm::Value *lookUp(llvm::Value *Root, View V, llvm::IRBuilderBase &B);
  void findBaseOfSlot(llvm::Instruction &StandIn);

  Kernel &K;
  const Origins &Roots;
  llvm::Type *Int64;
  bool IsIndirect, HeapIsExposed;
  llvm::DenseMap<std::tuple<llvm::Value *, unsigned, llvm::Function *>,
                 llvm::WeakTrackingVH>
      Known;
  /// An unused instruction, before all of each function's own.
  llvm::DenseMap<llvm::Function *, llvm::Instruction *> Starts;
  llvm::DenseMap<llvm::Value *, uint64_t> ObjectNumbers;
  llvm::DenseMap<llvm::Value *, llvm::GlobalVariable *> Tables;
  /// The address table's entry for each pointer that is made from an integer.
  llvm::DenseMap<llvm::Value *, llvm::Value *> Entries;
  /// Each stands for the address of the memory object in the slot that is its
  /// operand.
  llvm::SmallVector<llvm::Instruction *> SlotBases;
  llvm::DenseMap<llvm::Function *, llvm::SmallVector<NewParameter, 0>> Added;
};

} // namespace ferry

#endif
