// The steps of planCaptures(). Each file of this folder has a few of them.

#ifndef FERRY_CAPTURE_PLANNER_H
#define FERRY_CAPTURE_PLANNER_H

#include "support/Accesses.h"
#include "support/Kernel.h"
#include "support/Origins.h"

namespace ferry {

class Planner {
public:
  explicit Planner(Kernel &K)
      : K(K), Types(K.Source.S.Types), Captures(K.Form.captures) {}
  void run();

private:
  /// What the plan knows about a capture besides what the runtime is told.
  struct Node {
    CapturePath Path;
    /// Of the object or of one element; 0 for the target of a raw pointer.
    TypeId Type = 0;
    /// What a raw pointer is declared to lead to, if that is plain data.
    TypeId Pointee = 0;
    llvm::SmallVector<rt::byte_span, 1> Writes{};
    bool IsWrittenAnywhere = false;
  };

  // CapturePlan.cpp
  unsigned add(rt::capture Capture, Node Facts);
  llvm::Value *addressOf(unsigned Index, llvm::Function &In);
  void dropDeadCode();
  using AccessVisitor = llvm::function_ref<void(
      llvm::Instruction &, const Access &, unsigned Index, const Origin &)>;
  void forEachAccess(const Origins &Roots, AccessVisitor Visit);
  bool isObject(unsigned Index) const {
    return Captures[Index].kind == rt::capture_kind::object;
  }
  bool needsCheckedForm(unsigned Index) const;

  // Globals.cpp
  std::optional<unsigned> addGlobal(llvm::GlobalVariable &G);
  void captureGlobal(llvm::GlobalVariable &G);
  void captureGlobals();
  void captureObservedConstants();
  void listOtherConstants();

  // Promotion.cpp
  /// Gives the value at an offset in an object, or null if it must be loaded.
  using Promotion =
      llvm::function_ref<llvm::Value *(unsigned Index, int64_t Offset)>;
  std::optional<unsigned> childAt(unsigned Parent, int64_t Offset);
  bool isSafeInCheckedForm(const rt::capture &Child,
                           const CapturePath &Path) const;
  bool promote(llvm::LoadInst &Load, Promotion Leaf);
  void promoteParameter(llvm::Argument &Arg);
  void promotePointers();
  llvm::Value *promoteValue(unsigned Index, int64_t Offset,
                            llvm::LoadInst &Load);
  void promoteValues();

  // Writes.cpp
  void findWrites(const Origins &Roots);
  void noteWrite(llvm::Instruction &I, unsigned Index, const ObjectAccess &A,
                 bool MayBeStoredPointer);
  bool isRisky(unsigned Index, const ObjectAccess &A) const;
  void noteRisk(unsigned Index, const ObjectAccess &A);
  void noteWriteBesidePointer(unsigned Index, int64_t Offset);
  void noteWritesInSource(unsigned Index);
  void refuseResizing(llvm::Instruction &At, unsigned Index, int64_t Offset);
  void findWriteUnit(const Origins &Roots);

  // StoredPointers.cpp
  bool holdsPointer(unsigned Index, const ObjectAccess &A) const;
  bool mayHidePointer(unsigned Index) const;
  void findHoldersOfPointers(const Origins &Roots);
  void leaveOutUnusedMembers(const Origins &Roots);
  void addTargetsOfConstants();
  void findIndirectUses(const Origins &Roots);

  // Extents.cpp
  const ObjectUses *allSourceUses(unsigned Index) const;
  std::optional<ArrayPlace> arrayOf(unsigned Index,
                                    const ObjectAccess &A) const;
  bool indexMayLeave(unsigned Index, const ObjectAccess &A) const;
  void reach(unsigned Index, rt::byte_span Bytes);
  void touch(unsigned Index, const ObjectAccess &A, llvm::Value *Pointer);
  void findExtents(const Origins &Roots);

  Kernel &K;
  const TypeMap &Types;
  std::vector<rt::capture> &Captures;
  std::vector<Node> Nodes;
  std::map<std::pair<unsigned, int64_t>, unsigned> Children;
  llvm::DenseMap<llvm::GlobalVariable *, unsigned> Globals;
  /// Captures that a pointer of unknown origin may come from or lead to.
  llvm::SetVector<unsigned> Reachable;
};

inline ObjectAccess describeAccess(const llvm::Instruction &I, const Access &A,
                                   const Origin &O) {
  return {O.Min, O.Max, O.Stride, A.Size, A.Writes && mayWritePointer(I)};
}

/// The bytes of an access that is not indexed.
inline rt::byte_span bytesOf(const ObjectAccess &A) {
  assert(!A.isIndexed());
  return {A.Min, A.Max + int64_t(*A.Size)};
}

} // namespace ferry

#endif
