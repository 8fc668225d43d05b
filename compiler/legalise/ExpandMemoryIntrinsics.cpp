#include "legalise/Legalise.h"
#include "support/Accesses.h"
#include "support/Aliasing.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace ferry;

/// A constant size of at most this many words needs no loop.
static constexpr uint64_t UnrolledWords = 32;

/// The widest word that the alignments and the length allow.
static Align widestWord(MemIntrinsic &Call, Value *Length) {
  constexpr unsigned WidestShift = 3;
  unsigned Zeros =
      computeKnownBits(Length, Call.getDataLayout()).countMinTrailingZeros();
  Align Word(uint64_t(1) << std::min(Zeros, WidestShift));
  Word = std::min(Word, Call.getDestAlign().valueOrOne());
  if (auto *Transfer = dyn_cast<MemTransferInst>(&Call))
    Word = std::min(Word, Transfer->getSourceAlign().valueOrOne());
  return Word;
}

static void expand(Kernel &K, MemIntrinsic &Call) {
  IRBuilder<> B(&Call);
  auto *Transfer = dyn_cast<MemTransferInst>(&Call);
  Value *To = Call.getRawDest(),
        *From = Transfer ? Transfer->getRawSource() : nullptr;
  Value *Length = B.CreateZExtOrTrunc(Call.getLength(), B.getInt64Ty());

  Align Word = widestWord(Call, Length);
  Type *Ty = B.getIntNTy(Word.value() * 8);
  Value *Count = B.CreateLShr(Length, Log2(Word));
  Value *Fill = nullptr;
  if (!Transfer)
    Fill =
        B.CreateMul(B.CreateZExt(cast<MemSetInst>(Call).getValue(), Ty),
                    B.getInt(APInt::getSplat(Word.value() * 8, APInt(8, 1))));
  auto Read = [&](Value *Index) {
    return Fill ? Fill
                : B.CreateAlignedLoad(Ty, B.CreateInBoundsGEP(Ty, From, Index),
                                      Word, Call.isVolatile());
  };
  auto Write = [&](Value *Data, Value *Index) {
    B.CreateAlignedStore(Data, B.CreateInBoundsGEP(Ty, To, Index), Word,
                         Call.isVolatile());
  };

  if (auto *Words = dyn_cast<ConstantInt>(Count);
      Words && Words->getZExtValue() <= UnrolledWords) {
    // Reading everything first is right for memmove too.
    SmallVector<Value *, UnrolledWords> Data;
    for (uint64_t N = 0; N < Words->getZExtValue(); ++N)
      Data.push_back(Read(B.getInt64(N)));
    for (auto [N, Value] : enumerate(Data))
      Write(Value, B.getInt64(N));
    return;
  }
  Value *Backwards =
      isa<MemMoveInst>(Call) && mayOverlap(K, To, From)
          ? B.CreateICmpUGT(B.CreatePtrToInt(To, B.getInt64Ty()),
                            B.CreatePtrToInt(From, B.getInt64Ty()))
          : nullptr;
  Instruction *NotEmpty = SplitBlockAndInsertIfThen(B.CreateIsNotNull(Count),
                                                    Call.getIterator(), false);
  auto [Body, Index] =
      SplitBlockAndInsertSimpleForLoop(Count, asLoopPosition(NotEmpty));
  B.SetInsertPoint(Body);
  if (Backwards)
    Index = B.CreateSelect(Backwards, B.CreateAdd(Count, B.CreateNot(Index)),
                           Index);
  Write(Read(Index), Index);
}

void ferry::expandMemoryIntrinsics(Kernel &K, Function &F) {
  for (MemIntrinsic *Call : collect<MemIntrinsic>(F)) {
    expand(K, *Call);
    Call->eraseFromParent();
  }
}
