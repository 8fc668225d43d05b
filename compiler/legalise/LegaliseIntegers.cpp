// An integer of an odd width becomes limbs, the lowest first: one of the next
// legal width, or several of 64 bits. Bits above its width are always zero.

#include "legalise/Legalise.h"
#include "support/RunPasses.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace ferry;

namespace {

using Limbs = SmallVector<Value *, 2>;

bool isOdd(const Value *V) {
  return V->getType()->isIntegerTy() &&
         !is_contained({1, 8, 16, 32, 64}, V->getType()->getIntegerBitWidth());
}

unsigned widthOf(const Value *V) { return V->getType()->getIntegerBitWidth(); }
unsigned limbCount(unsigned Width) { return divideCeil(Width, 64); }
unsigned limbWidth(unsigned Width) {
  return Width == 1 ? 1 : std::clamp<unsigned>(PowerOf2Ceil(Width), 8, 64);
}

class Legaliser {
public:
  explicit Legaliser(Kernel &K) : K(K), B(K.context()) {}
  void run(Function &F);

private:
  Limbs limbsOf(Value *V);
  Limbs signExtended(Value *V);
  Limbs resize(Limbs X, unsigned Width, bool IsSigned);
  Limbs add(const Limbs &X, const Limbs &Y, bool Subtract);
  Limbs multiply(const Limbs &X, const Limbs &Y);
  Limbs shift(Limbs X, Value *By, unsigned Opcode);
  Limbs binary(BinaryOperator &Op);
  Value *compare(ICmpInst &Compare);
  Limbs access(Instruction &I);
  std::optional<Limbs> rewrite(Instruction &I);

  Kernel &K;
  IRBuilder<> B;
  DenseMap<Value *, Limbs> Known;
};

} // namespace

Limbs Legaliser::limbsOf(Value *V) {
  if (auto It = Known.find(V); It != Known.end())
    return It->second;
  if (!isOdd(V))
    return {V};
  unsigned Step = limbWidth(widthOf(V)), Count = limbCount(widthOf(V));
  auto *Constant = dyn_cast<ConstantInt>(V);
  APInt Bits = Constant ? Constant->getValue().zext(Step * Count)
                        : APInt(Step * Count, 0);
  Limbs Result;
  for (unsigned N = 0; N < Count; ++N)
    Result.push_back(B.getInt(Bits.extractBits(Step, N * Step)));
  return Result;
}

/// V's limbs, with its sign in the bits above its width.
Limbs Legaliser::signExtended(Value *V) {
  Limbs X = limbsOf(V);
  if (unsigned Spare = X.size() * widthOf(X.back()) - widthOf(V))
    X.back() = B.CreateAShr(B.CreateShl(X.back(), Spare), Spare);
  return X;
}

/// The limbs of X, cut or extended to Width.
Limbs Legaliser::resize(Limbs X, unsigned Width, bool IsSigned) {
  unsigned Step = limbWidth(Width);
  X.truncate(std::min<size_t>(X.size(), limbCount(Width)));
  X.back() = B.CreateIntCast(X.back(), B.getIntNTy(Step), IsSigned);
  if (X.size() < limbCount(Width))
    X.resize(limbCount(Width),
             IsSigned ? B.CreateAShr(X.back(), 63) : B.getInt64(0));
  if (Width % Step)
    X.back() = B.CreateAnd(X.back(), APInt::getLowBitsSet(Step, Width % Step));
  return X;
}

Limbs Legaliser::add(const Limbs &X, const Limbs &Y, bool Subtract) {
  assert(X.size() == Y.size());
  Limbs Result;
  Value *Carry = ConstantInt::get(X[0]->getType(), Subtract);
  for (auto [Left, Right] : zip(X, Y)) {
    Value *Sum = B.CreateAdd(Left, Subtract ? B.CreateNot(Right) : Right);
    Result.push_back(B.CreateAdd(Sum, Carry));
    Value *First = B.CreateICmpULT(Sum, Left);
    Carry = B.CreateZExt(B.CreateOr(First, B.CreateICmpULT(Result.back(), Sum)),
                         Sum->getType());
  }
  return Result;
}

Limbs Legaliser::multiply(const Limbs &X, const Limbs &Y) {
  Limbs Result(X.size(), ConstantInt::get(X[0]->getType(), 0));
  const Limbs Zero = Result;
  for (size_t I = 0; I < X.size(); ++I)
    for (size_t J = 0; I + J < X.size(); ++J) {
      Limbs Term = Zero;
      Term[I + J] = B.CreateMul(X[I], Y[J]);
      if (I + J + 1 < X.size())
        Term[I + J + 1] =
            callBuiltin(B, "mul_hi", B.getInt64Ty(), {X[I], Y[J]});
      bool IsFirst = I == 0 && J == 0;
      Result = IsFirst ? Term : add(Result, Term, /*Subtract=*/false);
    }
  return Result;
}

Limbs Legaliser::shift(Limbs X, Value *By, unsigned Opcode) {
  assert(X.size() > 1 && widthOf(X[0]) == 64);
  // A right shift is a left shift in a mirror.
  bool IsLeft = Opcode == Instruction::Shl;
  Value *Fill =
      Opcode == Instruction::AShr ? B.CreateAShr(X.back(), 63) : B.getInt64(0);
  if (!IsLeft)
    std::reverse(X.begin(), X.end());
  auto Forth = IsLeft ? Instruction::Shl : Instruction::LShr;
  auto Back = IsLeft ? Instruction::LShr : Instruction::Shl;
  Value *Bits = B.CreateAnd(By, 63), *Words = B.CreateLShr(By, 6);
  Value *Rest = B.CreateXor(Bits, 63);

  Limbs Moved, Result;
  for (size_t N = 0; N < X.size(); ++N) {
    // Two steps, so that no shift is by the whole width.
    Value *Spill = B.CreateBinOp(
        Back, B.CreateBinOp(Back, N ? X[N - 1] : Fill, B.getInt64(1)), Rest);
    Moved.push_back(B.CreateOr(B.CreateBinOp(Forth, X[N], Bits), Spill));
    Result.push_back(Fill);
    for (size_t From = 0; From <= N; ++From)
      Result[N] = B.CreateSelect(B.CreateICmpEQ(Words, B.getInt64(N - From)),
                                 Moved[From], Result[N]);
  }
  if (!IsLeft)
    std::reverse(Result.begin(), Result.end());
  return Result;
}

Limbs Legaliser::binary(BinaryOperator &Op) {
  auto Opcode = Op.getOpcode();
  bool IsSigned = is_contained(
      {Instruction::SDiv, Instruction::SRem, Instruction::AShr}, Opcode);
  Limbs X =
      IsSigned ? signExtended(Op.getOperand(0)) : limbsOf(Op.getOperand(0));
  Limbs Y = IsSigned && !Op.isShift() ? signExtended(Op.getOperand(1))
                                      : limbsOf(Op.getOperand(1));
  if (X.size() == 1 || Op.isBitwiseLogicOp())
    for (auto [Left, Right] : zip(X, Y))
      Left = B.CreateBinOp(Opcode, Left, Right);
  else if (Op.isShift())
    X = shift(X, Y[0], Opcode);
  else if (Opcode == Instruction::Mul)
    X = multiply(X, Y);
  else if (Op.isIntDivRem())
    K.internalError("a wide division was not expanded");
  else
    X = add(X, Y, Opcode == Instruction::Sub);
  return resize(X, widthOf(&Op), false);
}

Value *Legaliser::compare(ICmpInst &Compare) {
  auto Operand = [&](unsigned N) {
    return Compare.isSigned() ? signExtended(Compare.getOperand(N))
                              : limbsOf(Compare.getOperand(N));
  };
  Limbs X = Operand(0), Y = Operand(1);
  Value *Result = nullptr;
  for (size_t N = 0; N < X.size(); ++N) {
    // The highest limbs that differ decide; only the top one has a sign.
    Value *Here =
        B.CreateICmp(N + 1 == X.size() ? Compare.getPredicate()
                                       : Compare.getUnsignedPredicate(),
                     X[N], Y[N]);
    Result = Result ? B.CreateSelect(B.CreateICmpEQ(X[N], Y[N]), Result, Here)
                    : Here;
  }
  return Result;
}

/// Loads or stores exactly the bytes that the odd type covers.
Limbs Legaliser::access(Instruction &I) {
  bool Loads = isa<LoadInst>(I);
  unsigned Width = widthOf(Loads ? &I : I.getOperand(0));
  Limbs X = limbsOf(Loads ? UndefValue::get(I.getType()) : I.getOperand(0));
  for (unsigned Offset = 0, Bytes = divideCeil(Width, 8); Offset < Bytes;) {
    unsigned Size = std::min(bit_floor(Bytes - Offset), 8U);
    uint64_t Position = uint64_t(Offset % 8) * 8;
    Value *&Limb = X[Offset / 8];
    Value *Pointer =
        B.CreatePtrAdd(getLoadStorePointerOperand(&I), B.getInt64(Offset));
    Align Alignment = commonAlignment(getLoadStoreAlignment(&I), Offset);
    Type *PartTy = B.getIntNTy(Size * 8);
    if (Loads) {
      Value *Part =
          B.CreateAlignedLoad(PartTy, Pointer, Alignment, I.isVolatile());
      Limb = B.CreateOr(
          Limb, B.CreateShl(B.CreateZExt(Part, Limb->getType()), Position));
    } else {
      B.CreateAlignedStore(B.CreateTrunc(B.CreateLShr(Limb, Position), PartTy),
                           Pointer, Alignment, I.isVolatile());
    }
    Offset += Size;
  }
  return resize(X, Width, false);
}

std::optional<Limbs> Legaliser::rewrite(Instruction &I) {
  Value *First = I.getNumOperands() ? I.getOperand(0) : nullptr;
  if (auto *Op = dyn_cast<BinaryOperator>(&I))
    return binary(*Op);
  switch (I.getOpcode()) {
  case Instruction::ICmp:
    return Limbs{compare(cast<ICmpInst>(I))};
  case Instruction::Load:
  case Instruction::Store:
    return access(I);
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::Freeze:
    return resize(limbsOf(First), widthOf(&I), false);
  case Instruction::SExt:
    return resize(signExtended(First), widthOf(&I), true);
  case Instruction::UIToFP:
    return Limbs{B.CreateUIToFP(limbsOf(First)[0], I.getType())};
  case Instruction::SIToFP:
    return Limbs{B.CreateSIToFP(signExtended(First)[0], I.getType())};
  case Instruction::FPToUI:
  case Instruction::FPToSI:
    return resize({B.CreateCast(cast<CastInst>(I).getOpcode(), First,
                                B.getIntNTy(limbWidth(widthOf(&I))))},
                  widthOf(&I), false);
  case Instruction::Select: {
    Limbs X = limbsOf(I.getOperand(1));
    for (auto [Left, Right] : zip(X, limbsOf(I.getOperand(2))))
      Left = B.CreateSelect(First, Left, Right);
    return X;
  }
  case Instruction::PHI: {
    Limbs X = limbsOf(UndefValue::get(I.getType()));
    for (Value *&Limb : X)
      Limb = B.CreatePHI(Limb->getType(), I.getNumOperands());
    return X;
  }
  default:
    return {};
  }
}

void Legaliser::run(Function &F) {
  SmallVector<Instruction *> Old;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block)
      if (isOdd(&I) || any_of(I.operands(), isOdd))
        Old.push_back(&I);

  for (Instruction *I : Old) {
    B.SetInsertPoint(I);
    std::optional<Limbs> Result = rewrite(*I);
    if (!Result)
      return K.error(
          I, Twine("'") + I->getOpcodeName() +
                 "' on an integer of this width cannot run on a device");
    if (isOdd(I))
      Known[I] = *Result;
    else if (!I->getType()->isVoidTy())
      I->replaceAllUsesWith(Result->front());
  }
  for (Instruction *I : Old)
    if (auto *Phi = dyn_cast<PHINode>(I))
      for (Use &U : Phi->incoming_values())
        for (auto [Limb, Incoming] : zip(limbsOf(Phi), limbsOf(U)))
          cast<PHINode>(Limb)->addIncoming(Incoming, Phi->getIncomingBlock(U));
  for (Instruction *I : Old)
    I->dropAllReferences();
  for (Instruction *I : Old)
    I->eraseFromParent();
}

void ferry::legaliseIntegers(Kernel &K, Function &F) {
  // An index of any width becomes one of 64 bits.
  for (GetElementPtrInst *Element : collect<GetElementPtrInst>(F))
    for (Use &Index : Element->indices())
      if (isOdd(Index))
        Index.set(IRBuilder<>(Element).CreateSExtOrTrunc(
            Index, Type::getInt64Ty(K.context())));
  runPasses(K, F, "lower-switch");
  removeUnreachableBlocks(F);
  Legaliser(K).run(F);
  runPasses(K, F, "instsimplify,adce");
}
