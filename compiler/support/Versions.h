// All that differs between the versions of LLVM that Ferry builds with.

#ifndef FERRY_SUPPORT_VERSIONS_H
#define FERRY_SUPPORT_VERSIONS_H

#include "llvm/ADT/MapVector.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/TargetParser/Triple.h"

namespace ferry {

#if LLVM_VERSION_MAJOR >= 22

using OffsetTerms = llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4>;

inline llvm::Triple asTarget(const llvm::Triple &T) { return T; }
inline llvm::BasicBlock::iterator asLoopPosition(llvm::Instruction *I) {
  return I->getIterator();
}
inline llvm::Function *declareIntrinsic(llvm::Module *M, llvm::Intrinsic::ID Id,
                                        llvm::ArrayRef<llvm::Type *> Types) {
  return llvm::Intrinsic::getOrInsertDeclaration(M, Id, Types);
}
/// A template, so that only its users need SCEVExpander's header.
template <class Expander> Expander makeExpander(auto &Evolution) {
  return Expander(Evolution, "");
}

#else

using OffsetTerms = llvm::MapVector<llvm::Value *, llvm::APInt>;
using CmpPredicate = llvm::CmpInst::Predicate;

inline std::string asTarget(const llvm::Triple &T) { return T.str(); }
inline llvm::Instruction *asLoopPosition(llvm::Instruction *I) { return I; }
inline llvm::Function *declareIntrinsic(llvm::Module *M, llvm::Intrinsic::ID Id,
                                        llvm::ArrayRef<llvm::Type *> Types) {
  return llvm::Intrinsic::getDeclaration(M, Id, Types);
}
template <class Expander> Expander makeExpander(auto &Evolution) {
  return Expander(Evolution, Evolution.getDataLayout(), "");
}

inline void setLoadStoreAlignment(llvm::Value *I, llvm::Align To) {
  if (auto *Load = llvm::dyn_cast<llvm::LoadInst>(I))
    Load->setAlignment(To);
  else
    llvm::cast<llvm::StoreInst>(I)->setAlignment(To);
}

inline void setAtomicSyncScopeID(llvm::Instruction *I, llvm::SyncScope::ID To) {
  using namespace llvm;
  if (auto *Load = dyn_cast<LoadInst>(I))
    Load->setSyncScopeID(To);
  else if (auto *Store = dyn_cast<StoreInst>(I))
    Store->setSyncScopeID(To);
  else if (auto *Update = dyn_cast<AtomicRMWInst>(I))
    Update->setSyncScopeID(To);
  else
    cast<AtomicCmpXchgInst>(I)->setSyncScopeID(To);
}

#endif

// For these two, the versions have no shorter form in common.

void insertAll(auto &Set, auto &&Range) {
  Set.insert(Range.begin(), Range.end());
}

inline void moveBefore(llvm::Instruction &I, llvm::Instruction &Position) {
  I.moveBefore(*Position.getParent(), Position.getIterator());
}

} // namespace ferry

#endif
