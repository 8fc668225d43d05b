#ifndef FERRY_SUPPORT_ACCESSES_H
#define FERRY_SUPPORT_ACCESSES_H

#include "llvm/IR/IntrinsicInst.h"

namespace ferry {

/// One operand through which an instruction reads or writes memory.
struct Access {
  llvm::Use *Pointer;
  std::optional<uint64_t> Size;
  bool Writes;
};

inline llvm::SmallVector<Access, 2> accessesOf(llvm::Instruction &I) {
  using namespace llvm;
  auto Of = [&](unsigned Operand, const Value *Data, bool Writes) {
    return Access{&I.getOperandUse(Operand),
                  I.getDataLayout().getTypeStoreSize(Data->getType()), Writes};
  };
  if (isa<LoadInst>(I))
    return {Of(0, &I, false)};
  if (isa<StoreInst>(I))
    return {Of(1, I.getOperand(0), true)};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return {Of(0, I.getOperand(1), true)};
  SmallVector<Access, 2> Found;
  if (auto *Memory = dyn_cast<MemIntrinsic>(&I)) {
    std::optional<uint64_t> Size;
    if (auto *Length = dyn_cast<ConstantInt>(Memory->getLength()))
      Size = Length->getZExtValue();
    Found.push_back({&Memory->getRawDestUse(), Size, true});
    if (auto *Transfer = dyn_cast<MemTransferInst>(Memory))
      Found.push_back({&Transfer->getRawSourceUse(), Size, false});
  }
  return Found;
}

/// Whether I, which writes, may change a pointer or a part of one. A program
/// may do so with bytes, and the compiler with 64-bit integers, but neither
/// with other numbers.
inline bool mayWritePointer(const llvm::Instruction &I) {
  using namespace llvm;
  if (isa<MemIntrinsic>(I))
    return true;
  Type *Ty = I.getOperand(isa<StoreInst>(I) ? 0 : 1)->getType();
  return !Ty->isFPOrFPVectorTy() && !Ty->isIntegerTy(16) &&
         !Ty->isIntegerTy(32);
}

inline unsigned spaceOf(const llvm::Value *Pointer) {
  return Pointer->getType()->getPointerAddressSpace();
}

/// Whether U lets a pointer come back later as a value of unknown origin: it is
/// stored, or becomes an integer for more than a difference or a comparison.
inline bool exposesPointer(const llvm::Use &U) {
  using namespace llvm;
  const User *By = U.getUser();
  if (isa<PtrToIntInst>(By))
    return !all_of(By->users(), [](const User *Next) {
      return isa<ICmpInst>(Next) ||
             (Operator::getOpcode(Next) == Instruction::Sub &&
              all_of(Next->operands(), IsaPred<PtrToIntInst>));
    });
  if (isa<StoreInst>(By))
    return U.getOperandNo() == 0;
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(By) && U.getOperandNo() != 0;
}

} // namespace ferry

#endif
